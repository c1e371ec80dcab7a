"""`SearchAgent`: one search for all games, on priors and values from any evaluator.

Start here, where the stages follow one another. `plans.py` finds plans for the mover's turn,
`sequential_halving.py` decides which get rollouts, and `rollouts.py` plays them. `evaluator.py`
checks a user's function. For our own network, `compiled_rollouts.py` plays the same rollouts in
`rollout_kernel.py`.
"""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from future_energy_agents.batches import BatchAgent, as_states
from future_energy_agents.search.compiled_rollouts import CompiledRollouts
from future_energy_agents.search.evaluator import Evaluator, PriorsAndValues, Reals, call_evaluator
from future_energy_agents.search.plans import Plans, first_moves, other_endings
from future_energy_agents.search.rollouts import OutOfTime, Rollouts, plan_values
from future_energy_agents.search.sequential_halving import Budget, SequentialHalving
from future_energy_env import Game, OptionError, State, States, View, ViewBatch
from future_energy_env.core.backend import NONE, REWARDS
from future_energy_env.core.seeds import seeds_for
from future_energy_env.io.checks import Numbers
from future_energy_env.io.schema import Schema, Whole, one_of, validate, within

MAX_SIMULATIONS = 1_000_000
_MAX_ROLLOUTS = 256  # played side by side
_MAX_STARTED = 6 * _MAX_ROLLOUTS  # the sum of the budgets of the rows that are searched together
_MAX_STAGE_SHARE = 0.2  # of a time budget, since a stage that the clock cuts short is lost
_CALLS_PER_ROLLOUT = 20  # of the evaluator: a first guess, for planning under a clock


class _Settings(Schema):
    simulations: Annotated[Whole, within(1, MAX_SIMULATIONS)] | None
    seconds: Annotated[float, Field(gt=0, le=3600)] | None
    reward: Annotated[str, one_of("reward", REWARDS)] | None
    rounds: Annotated[Whole, within(0, 1000)]


@dataclass(frozen=True)
class Analysis:
    """What `SearchAgent.analyse` returns. A single state or view is one row."""

    action: Numbers
    """The move that the search would play in each row; -1 where the game is over."""
    shares: Reals
    """Rows × actions: roughly each candidate's chance of being the best; 0 for other actions."""
    values: Reals
    """Rows × actions: the mover's expected final reward after each candidate; NaN for others."""
    errors: Reals
    """The standard error of each value's gap to that of `action`; NaN under two rollouts."""
    simulations: Numbers
    """How many were made in each row. A clear decision takes fewer than the budget, or none."""


class _Stages:
    """Plays the rollouts of several rows' searches together, and measures how fast that goes."""

    def __init__(
        self,
        halvings: list[SequentialHalving],
        plan_values: Callable[[Rollouts, float], Reals],
        deadline: float,
    ) -> None:
        self.halvings, self._plan_values, self._deadline = halvings, plan_values, deadline
        self.speed = 0.0  # simulations a second, in the last stage

    def simulations_in_time(self) -> float:
        return (self._deadline - time.perf_counter()) * self.speed

    def play(
        self, wanted: dict[SequentialHalving, Rollouts]
    ) -> Iterable[tuple[SequentialHalving, Reals]]:
        """Each search with the values of its rollouts."""
        sizes = [len(each.rows) for each in wanted.values()]
        if not (size := sum(sizes)):
            return []
        began, values = time.perf_counter(), np.empty(size)
        columns = [np.concatenate(column) for column in zip(*wanted.values(), strict=True)]
        for first in range(0, size, _MAX_ROLLOUTS):
            part = slice(first, first + _MAX_ROLLOUTS)
            values[part] = self._plan_values(Rollouts(*(c[part] for c in columns)), self._deadline)
        self.speed = size / max(time.perf_counter() - began, 1e-6)
        return zip(wanted, np.split(values, np.cumsum(sizes)[:-1]), strict=True)


class SearchAgent(BatchAgent):
    """Compares plans for its turn by rollouts, in which the evaluator's priors play every seat.

    Args:
        evaluate: Takes a `States` of unfinished games, and returns priors (rows × actions) and
            expected final rewards (rows × seats, or just rows for the mover's own).
        simulations: At most so many rollouts a decision. Without `seconds`, by default 200.
        seconds: A time budget for each decision. With both, the first to run out ends the search.
        reward: The unit of those values, and so of final results. By default the game's.
        rounds: How many rounds ahead the values are read. A plan's later rollouts go two or three
            times as far.
    """

    _DEFAULT_SIMULATIONS = 200

    def __init__(
        self,
        evaluate: Evaluator,
        simulations: int | None = None,
        seconds: float | None = None,
        reward: str | None = None,
        rounds: int = 1,
    ) -> None:
        super().__init__()
        if not callable(evaluate):
            raise OptionError(f"evaluate must be a function of a States, not {evaluate!r:.60}")
        self._evaluate = evaluate
        given = {"simulations": simulations, "seconds": seconds, "reward": reward, "rounds": rounds}
        self._settings = validate(_Settings, given, OptionError)
        default = MAX_SIMULATIONS if seconds else self._DEFAULT_SIMULATIONS
        self._simulations = self._settings.simulations or default
        self._speed = 0.0  # simulations a second, as last seen

    def start(self, game: Game, player: int, seed: int) -> None:
        self._unit(game)
        super().start(game, player, seed)

    def act_batch(self, views: ViewBatch) -> Numbers:
        """One action for each row. Their rollouts reach the evaluator together."""
        halvings, _ = self._search(views.sample_states(1), self._seeds(views))
        return np.array([halving.best_action for halving in halvings])

    def rate(self, view: View) -> dict[int, float]:
        """The shares of the search that `act` would make next."""
        seeds = self._seeds(self._alone(view, self._stream.copy()))
        shares = self.analyse(view, seeds).shares[0]
        return {action: float(shares[action]) for action in view.legal_actions}

    def analyse(self, states: States | State | View, seed: ArrayLike | None = 0) -> Analysis:
        """Search each row, knowing only what its mover may. One seed, or one for each row."""
        states = as_states(states)
        seeds, rows = seeds_for(seed, len(states)), np.flatnonzero(~states.done)
        shape = len(states), states.game.num_actions
        tables = np.zeros(shape), np.full(shape, np.nan), np.full(shape, np.nan)
        found = Analysis(np.full(len(states), NONE), *tables, np.zeros(len(states), np.int64))
        searched = self._search(states.take(rows), seeds[rows])
        for row, halving, value in zip(rows, *searched, strict=True):
            found.action[row], found.simulations[row] = halving.best_action, halving.simulations
            actions, *columns = halving.estimates(value)
            for table, column in zip(tables, columns, strict=True):
                table[row, actions] = column
        return found

    def _priors_and_values(self, states: States) -> PriorsAndValues:
        return call_evaluator(self._evaluate, states)

    def _compiled_rollouts(self, game: Game) -> CompiledRollouts | None:
        """A faster way to play the evaluator's rollouts, if there is one."""
        return None

    def _reward(self, game: Game) -> str:
        return self._settings.reward or game.reward

    def _unit(self, game: Game) -> str:
        if (reward := self._reward(game)) != "score" and game.num_players == 1:
            raise OptionError(f"in solo play the search needs values in score, not in {reward}")
        return reward

    @staticmethod
    def _seeds(views: ViewBatch) -> Numbers:
        return (views.uniform * 2**53).astype(np.int64)

    def _search(
        self, states: States, seeds: Numbers
    ) -> tuple[list[SequentialHalving], list[float]]:
        """Each row's finished search, and the evaluator's own value for that row."""
        halvings: list[SequentialHalving] = []
        values: list[float] = []
        settings, reward = self._settings, self._unit(states.game)
        compiled = self._compiled_rollouts(states.game)  # loaded before the clock starts
        play = functools.partial(plan_values, self._priors_and_values)
        # Under a clock each decision is searched alone.
        together = 1 if settings.seconds else max(1, _MAX_STARTED // self._simulations)
        together = min(together, _MAX_ROLLOUTS)
        for first in range(0, len(states), together):
            began = time.perf_counter()
            rows = states.rows[first : first + together]
            roots = states.take(rows)
            roots.resample(roots.player, seeds[rows])
            found, simulations = self._priors_and_values(roots), float(self._simulations)
            if settings.seconds:
                taken = max(time.perf_counter() - began, 1e-6)
                self._speed = self._speed or 1 / (_CALLS_PER_ROLLOUT * taken)
                simulations = min(simulations, max(2, settings.seconds * self._speed))
            budget = Budget(simulations, bool(settings.seconds))
            moves = first_moves(found, seeds[rows]).by_row(len(rows))
            started = [
                SequentialHalving(own, seed, budget, reward, settings.rounds)
                for own, seed in zip(moves, seeds[rows], strict=True)
            ]
            deadline = began + (settings.seconds or math.inf)
            bound = functools.partial(compiled.plan_values if compiled else play, roots, reward)
            stages = _Stages(started, bound, deadline)
            with contextlib.suppress(OutOfTime):
                self._run_stages(stages, roots, seeds[rows], budget)
            if stages.speed:
                self._speed = stages.speed
            elif time.perf_counter() > deadline:  # even the first stage was too large
                self._speed /= 2
            halvings, values = halvings + started, values + found.values.tolist()
        return halvings, values

    def _run_stages(self, stages: _Stages, roots: States, seeds: Numbers, budget: Budget) -> None:
        """Try the first moves, then other endings for the best of them, and then halve."""
        searches = [halving for halving in stages.halvings if not halving.is_decided]
        for halving, values in stages.play({each: each.first_rollouts() for each in searches}):
            halving.record(values)

        if searches and budget.endings:
            leaders = functools.reduce(Plans.joined, (each.leaders() for each in searches))
            limits = budget.endings, budget.max_discrepancy
            found = other_endings(self._priors_and_values, roots, seeds, leaders, *limits)
            endings = dict(zip(stages.halvings, found.by_row(len(roots)), strict=True))
            wanted = {each: each.first_rollouts(endings[each]) for each in searches}
            for halving, values in stages.play(wanted):
                halving.add(endings[halving], values)

        while searches:
            wanted, most = {}, float(_MAX_ROLLOUTS)
            in_time = stages.simulations_in_time()
            if seconds := self._settings.seconds:
                most = min(most, _MAX_STAGE_SHARE * seconds * stages.speed)
            for halving in searches:
                left = min(self._simulations - halving.simulations, in_time)
                if rollouts := halving.next_stage(left, most):
                    wanted[halving] = rollouts
            for halving, values in stages.play(wanted):
                halving.record(values)
            searches = list(wanted)

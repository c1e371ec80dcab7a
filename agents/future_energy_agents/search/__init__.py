"""`SearchAgent`: one search for all games, on priors and values from any evaluator.

Start here, where the budget is shared out in stages. `sequential_halving.py` decides which moves
get rollouts, `rollouts.py` plays them, and `evaluator.py` checks a user's function.
`opponent_model.py` is what `guided` adds.
"""

import math
import time
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from future_energy_agents.batches import BatchAgent, as_states
from future_energy_agents.search.evaluator import Evaluator, PriorsAndValues, Reals, call_evaluator
from future_energy_agents.search.rollouts import ModelledRivals, action_values
from future_energy_agents.search.sequential_halving import Budget, SequentialHalving
from future_energy_env import Game, OptionError, State, States, View, ViewBatch
from future_energy_env.core.backend import NONE, REWARDS
from future_energy_env.core.seeds import seeds_for
from future_energy_env.io.checks import Numbers
from future_energy_env.io.schema import Schema, Whole, one_of, validate, within

MAX_SIMULATIONS = 1_000_000
_STAGES = 3  # of sequential halving, where the budget allows
_MAX_ROLLOUTS = 256  # played side by side, unless one decision has more candidates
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


class SearchAgent(BatchAgent):
    """Compares the likeliest moves by rollouts, in which the evaluator's priors play every seat.

    Args:
        evaluate: Takes a `States` of unfinished games, and returns priors (rows × actions) and
            expected final rewards (rows × seats, or just rows for the mover's own).
        simulations: At most so many rollouts a decision. Without `seconds`, by default 200.
        seconds: A time budget for each decision. With both, the first to run out ends the search.
        reward: The unit of those values, and so of final results. By default the game's.
        rounds: How many rounds ahead the values are read.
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
        shares = self._analyse(view, seeds, self._rivals(view)).shares[0]
        return {action: float(shares[action]) for action in view.legal_actions}

    def analyse(self, states: States | State | View, seed: ArrayLike | None = 0) -> Analysis:
        """Search each row, knowing only what its mover may. One seed, or one for each row."""
        return self._analyse(states, seed)

    def _rivals(self, view: View) -> ModelledRivals | None:
        """The rivals that an opponent model, rather than the priors, should play in rollouts."""
        return None

    def _analyse(
        self,
        states: States | State | View,
        seed: ArrayLike | None,
        rivals: ModelledRivals | None = None,
    ) -> Analysis:
        states = as_states(states)
        seeds, rows = seeds_for(seed, len(states)), np.flatnonzero(~states.done)
        shape = len(states), states.game.num_actions
        tables = np.zeros(shape), np.full(shape, np.nan), np.full(shape, np.nan)
        found = Analysis(np.full(len(states), NONE), *tables, np.zeros(len(states), np.int64))
        searched = self._search(states.take(rows), seeds[rows], rivals)
        for row, halving, value in zip(rows, *searched, strict=True):
            found.action[row], found.simulations[row] = halving.best_action, halving.simulations
            columns = halving.shares(), *halving.estimates(value)
            for table, column in zip(tables, columns, strict=True):
                table[row, halving.actions] = column
        return found

    def _priors_and_values(self, states: States) -> PriorsAndValues:
        return call_evaluator(self._evaluate, states)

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
        self, states: States, seeds: Numbers, rivals: ModelledRivals | None = None
    ) -> tuple[list[SequentialHalving], list[float]]:
        """Each row's finished search, and the evaluator's own value for that row."""
        halvings: list[SequentialHalving] = []
        values: list[float] = []
        seconds, reward = self._settings.seconds, self._unit(states.game)
        # Under a clock each decision is searched alone. Otherwise more are started together than
        # can be played side by side, since many turn out to need no rollout.
        together = 1 if seconds else max(1, 2 * _STAGES * _MAX_ROLLOUTS // self._simulations)
        together = min(together, _MAX_ROLLOUTS)
        for first in range(0, len(states), together):
            began = time.perf_counter()
            rows = states.rows[first : first + together]
            roots = states.take(rows)
            roots.resample(roots.player, seeds[rows])
            found, simulations = self._priors_and_values(roots), float(self._simulations)
            if seconds:
                taken = max(time.perf_counter() - began, 1e-6)
                self._speed = self._speed or 1 / (_CALLS_PER_ROLLOUT * taken)
                simulations = min(simulations, max(2, seconds * self._speed))
            budget = Budget(simulations, bool(seconds))
            cuts = np.searchsorted(found.rows, roots.rows[1:])
            by_row = np.split(found.actions, cuts), np.split(found.logits, cuts), seeds[rows]
            started = [
                SequentialHalving(actions, logits, seed, budget, reward)
                for actions, logits, seed in zip(*by_row, strict=True)
            ]
            self._run_stages(roots, started, began, rivals)
            halvings, values = halvings + started, values + found.values.tolist()
        return halvings, values

    def _run_stages(
        self,
        roots: States,
        halvings: list[SequentialHalving],
        began: float,
        rivals: ModelledRivals | None,
    ) -> None:
        """Play stages of rollouts for all rows together, until each is decided or spent."""
        budget, seconds = self._simulations, self._settings.seconds or math.inf
        rounds, reward, deadline = self._settings.rounds, self._unit(roots.game), began + seconds
        while True:
            now, stage = time.perf_counter(), min(budget / _STAGES, _MAX_ROLLOUTS)
            if self._settings.seconds:
                stage = min(stage, self._speed * min(seconds / _STAGES, deadline - now))
            wanted, size = {}, 0
            for row, halving in enumerate(halvings):
                left = budget - halving.simulations
                if size < _MAX_ROLLOUTS and 1 < len(halving.survivors) <= left:
                    wanted[row] = halving.next_rollouts(min(stage, left))
                    size += len(wanted[row][0])
            if not wanted:
                return
            sizes = [len(actions) for actions, _ in wanted.values()]
            actions, seeds = map(np.concatenate, zip(*wanted.values(), strict=True))
            starts = roots.take(np.repeat(list(wanted), sizes))
            values = action_values(
                self._priors_and_values, starts, actions, seeds, rounds, reward, deadline, rivals
            )
            ended = time.perf_counter()
            if values is None:
                if not halvings[0].simulations:  # even the first stage was too large
                    self._speed /= 2
                return
            if self._settings.seconds:
                self._speed = size / max(ended - now, 1e-6)
            for row, part in zip(wanted, np.split(values, np.cumsum(sizes)[:-1]), strict=True):
                used = (halvings[row].simulations + len(part)) / budget
                halvings[row].record(part, max(used, (ended - began) / seconds))

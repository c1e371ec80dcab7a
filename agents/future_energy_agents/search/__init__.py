"""`SearchAgent`: one search for all games, on priors and values from any evaluator."""

import math
import time
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from future_energy_agents.batches import BatchAgent, as_states
from future_energy_agents.search.evaluator import Evaluator, PriorsAndValues, Reals, ask
from future_energy_agents.search.lines import Rivals, play_lines
from future_energy_agents.search.race import Race, Terms
from future_energy_env import Game, OptionError, State, States, View, ViewBatch
from future_energy_env.compiled import NONE
from future_energy_env.compiled.payoffs import Reward
from future_energy_env.core.seeds import seeds_for
from future_energy_env.io.checks import Numbers
from future_energy_env.io.schema import Schema, Whole, one_of, validate, within

MAX_SIMULATIONS = 1_000_000
_WAVES = 3  # candidates are compared, and some dropped, this often
_MOST_LINES = 256  # that are played side by side, unless one decision has more candidates
_CALLS_A_LINE = 20  # a first guess, for planning by the clock


class _Settings(Schema):
    simulations: Annotated[Whole, within(1, MAX_SIMULATIONS)] | None
    seconds: Annotated[float, Field(gt=0, le=3600)] | None
    reward: Annotated[str, one_of("reward", Reward.labels())] | None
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
    """The standard error of each value's gap to that of `action`; NaN under two worlds."""
    simulations: Numbers
    """How many were made in each row. A clear decision takes fewer than the budget, or none."""


class SearchAgent(BatchAgent):
    """Tries the likeliest moves in sampled worlds, where the evaluator's priors play every seat.

    Args:
        evaluate: Takes a `States` of unfinished games, and returns priors (rows × actions) and
            expected final rewards (rows × seats, or just rows for the mover's own).
        simulations: At most so many lines of play a decision. Without `seconds`, by default 200.
        seconds: A time budget for each decision. With both, the first to run out ends the search.
        reward: The unit of those values, and so of endings. By default the game's.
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
        """One action for each row. Their lines reach the evaluator together."""
        races, _ = self._search(views.sample_states(1), self._seeds(views))
        return np.array([race.actions[race.live[0]] for race in races])

    def rate(self, view: View) -> dict[int, float]:
        """The shares of the search that `act` would make next."""
        seeds = self._seeds(self._alone(view, self._stream.copy()))
        shares = self._analyse(view, seeds, self._rivals(view)).shares[0]
        return {action: float(shares[action]) for action in view.legal_actions}

    def analyse(self, states: States | State | View, seed: ArrayLike | None = 0) -> Analysis:
        """Search each row, knowing only what its mover may. One seed, or one for each row."""
        return self._analyse(states, seed)

    def _rivals(self, view: View) -> Rivals | None:
        """Those whom the priors should not play, by what the seat has seen of them."""
        return None

    def _analyse(
        self, states: States | State | View, seed: ArrayLike | None, rivals: Rivals | None = None
    ) -> Analysis:
        states = as_states(states)
        seeds, rows = seeds_for(seed, len(states)), np.flatnonzero(~states.done)
        shape = len(states), states.game.num_actions
        tables = np.zeros(shape), np.full(shape, np.nan), np.full(shape, np.nan)
        found = Analysis(np.full(len(states), NONE), *tables, np.zeros(len(states), np.int64))
        searched = self._search(states.take(rows), seeds[rows], rivals)
        for row, race, value in zip(rows, *searched, strict=True):
            found.action[row], found.simulations[row] = race.actions[race.live[0]], race.simulations
            for table, column in zip(tables, (race.shares(), *race.estimates(value)), strict=True):
                table[row, race.actions] = column
        return found

    def _ask(self, states: States) -> PriorsAndValues:
        return ask(self._evaluate, states)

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
        self, states: States, seeds: Numbers, rivals: Rivals | None = None
    ) -> tuple[list[Race], list[float]]:
        """Each row's finished race, and the evaluator's own value for it."""
        races: list[Race] = []
        values: list[float] = []
        seconds = self._settings.seconds
        # A clock is each decision's own. Otherwise more start than can be played side by side,
        # since many are decided at once.
        step = 1 if seconds else max(1, 2 * _WAVES * _MOST_LINES // self._simulations)
        for first in range(0, len(states), min(step, _MOST_LINES)):
            began = time.perf_counter()
            rows = states.rows[first : first + min(step, _MOST_LINES)]
            roots = states.take(rows)
            roots.resample(roots.player, seeds[rows])
            opinion, budget = self._ask(roots), float(self._simulations)
            if seconds:
                taken = max(time.perf_counter() - began, 1e-6)
                self._speed = self._speed or 1 / (_CALLS_A_LINE * taken)
                budget = min(budget, max(2, seconds * self._speed))
            cuts = np.searchsorted(opinion.rows, roots.rows[1:])
            each = np.split(opinion.actions, cuts), np.split(opinion.logits, cuts), seeds[rows]
            terms = Terms(budget, bool(seconds), self._unit(states.game))
            started = [Race(a, logits, seed, terms) for a, logits, seed in zip(*each, strict=True)]
            self._run(roots, started, began, rivals)
            races, values = races + started, values + opinion.values.tolist()
        return races, values

    def _run(self, roots: States, races: list[Race], began: float, rivals: Rivals | None) -> None:
        budget, seconds = self._simulations, self._settings.seconds or math.inf
        horizon = self._settings.rounds, self._unit(roots.game), began + seconds
        while True:
            now, wave = time.perf_counter(), min(budget / _WAVES, _MOST_LINES)
            if self._settings.seconds:
                wave = min(wave, self._speed * min(seconds / _WAVES, began + seconds - now))
            plans, size = {}, 0
            for row, race in enumerate(races):
                if size < _MOST_LINES and 1 < len(race.live) <= budget - race.simulations:
                    plans[row] = race.next_lines(min(wave, budget - race.simulations))
                    size += len(plans[row][0])
            if not plans:
                return
            sizes = [len(actions) for actions, _ in plans.values()]
            actions, worlds = map(np.concatenate, zip(*plans.values(), strict=True))
            starts = roots.take(np.repeat(list(plans), sizes))
            results = play_lines(self._ask, starts, actions, worlds, *horizon, rivals)
            ended = time.perf_counter()
            if results is None:
                self._speed /= 1 if races[0].simulations else 2
                return
            if self._settings.seconds:
                self._speed = size / max(ended - now, 1e-6)
            for row, part in zip(plans, np.split(results, np.cumsum(sizes)[:-1]), strict=True):
                used = (races[row].simulations + len(part)) / budget
                races[row].record(part, max(used, (ended - began) / seconds))

"""`--boards`: playing an experiment on many generated boards, and estimating over them.

Deals on one board share its quirks, so the board is the unit of every interval and test, as in a
random-effects model.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from future_energy_env.arena.balance.measures import Measure
from future_energy_env.arena.balance.variants import is_under
from future_energy_env.arena.runs.statistics import Estimate, Sums, critical_value
from future_energy_env.core.game import Game
from future_energy_env.core.registry import drawn_stand_ins, load_game
from future_energy_env.core.seeds import child_seed
from future_energy_env.io.errors import OptionError
from future_energy_env.io.schema import differences

MAX_BOARDS = 1000
_FIRST_CHILD = 2**61  # of the run's seed, far from the low children that seed the deals
_SEED_LIMIT = 10**9  # keeps a board's seed short enough to type
# A few boards may happen to be alike, so their variance is taken at this upper confidence bound.
_VARIANCE_CONFIDENCE = 0.8


def refuse_own_stand_ins(games: Sequence[Game]) -> None:
    """Refuse a change to a component that each generated board would overwrite."""
    drawn, shipped = drawn_stand_ins(games[0].name, 0), load_game(games[0].name).components
    for game in games:
        for key, _, _ in differences(shipped, game.components):
            if any(is_under(key, own) or is_under(own, key) for own in drawn):
                raise OptionError(
                    f"--boards draws the stand-ins afresh, and so would undo the change to {key}; "
                    "leave out one of the two"
                )


class GeneratedBoards:
    """Shares deals among generated boards. With a count of 0, the game keeps its own."""

    def __init__(self, count: int, seed: int, first: int = 0) -> None:
        children = range(_FIRST_CHILD + first, _FIRST_CHILD + first + count)
        self._seeds = [child_seed(seed, child) % _SEED_LIMIT for child in children]
        self._drawn: dict[int, dict[str, Any]] = {}

    def share(self, game: Game, deals: range) -> Iterator[tuple[Game, range, dict[str, int]]]:
        """Each board's game, deals and condition details. A deal always gets the same board."""
        if not self._seeds:
            yield game, deals, {}
        for number, seed in enumerate(self._seeds[: len(deals)]):
            if seed not in self._drawn:
                self._drawn[seed] = drawn_stand_ins(game.name, seed)
            parts = {"components": game.ruleset.components, "overrides": self._drawn[seed]}
            arguments: dict[str, Any] = {**game.options, **parts}
            redrawn = load_game(game.name, observe_rules=game.observe_rules, **arguments)
            yield redrawn, deals[number :: len(self._seeds)], {"board": seed}


class EstimateOverBoards(Estimate):
    """A mean over boards. Its interval allows for the luck of both the deals and the boards."""

    board_means: list[float]
    deal_error: float  # the standard error that the deals would cause if all boards were alike

    @property
    def units(self) -> int:
        return len(self.board_means)

    @property
    def deviation(self) -> float:
        return self.deal_error * math.sqrt(self.deals)

    @property
    def board_error(self) -> float:
        """The rest of the standard error, which more deals would not shrink."""
        return math.sqrt(max(0.0, self.error**2 - self.deal_error**2))

    def prediction_interval(self) -> tuple[float, float]:
        """The range that holds one more board's true figure at least 95 times in 100."""
        from scipy.special import chdtri  # slow to import

        if self.units < 2:
            return -math.inf, math.inf
        freedom = self.units - 1
        upper = self.error**2 * freedom / float(chdtri(freedom, _VARIANCE_CONFIDENCE))
        between = self.units * max(0.0, upper - self.deal_error**2)
        half = critical_value(self.units) * math.sqrt(
            between + max(self.error, self.deal_error) ** 2
        )
        return self.mean - half, self.mean + half

    def share_p_value(self, null: float) -> float:
        return max(super().share_p_value(null), self.p_value(null) if 0 < null < 1 else 0.0)

    def _replace(self, **changes: Any) -> "EstimateOverBoards":
        changed = EstimateOverBoards(*Estimate(*self)._replace(**changes))
        vars(changed).update(vars(self))
        return changed


class _SumsOverBoards(Sums):
    def __init__(self, boards: list[Sums]) -> None:
        self._boards, self._by_board = boards, Sums()
        self._sums = sum(board._sums for board in boards)
        self._by_board.add(*np.stack([board.totals() for board in boards], axis=1))

    def __getitem__(self, index: Any) -> Estimate:
        boards = [(board[index], board.totals()[1][index]) for board in self._boards]
        boards = [(estimate, weight) for estimate, weight in boards if weight]
        deals = sum(estimate.deals for estimate, _ in boards)
        found = EstimateOverBoards(*self._by_board[index]._replace(deals=deals))
        found.board_means = [estimate.mean for estimate, _ in boards]
        squares = sum((estimate.error * weight) ** 2 for estimate, weight in boards)
        found.deal_error = math.sqrt(squares) / float(self.totals()[1][index] or math.nan)
        if not math.isfinite(found.deal_error):  # a board with one deal has no error of its own
            found.deal_error = found.error
        return found

    def p_value(self, index: Any) -> float:
        return min(1.0, max(self[index].p_value(), 0.5 ** (self.nonzero_deals(index) - 1.0)))


def pool_boards(boards: Iterable[Sums], is_generated: bool) -> Sums:
    """Combine each board's sums. Without generated boards there is only one."""
    listed = list(boards)
    return _SumsOverBoards(listed) if is_generated else listed[0]


@dataclass(frozen=True)
class Robustness:
    """How much a figure depends on the board."""

    subject: str  # the label of a variant or a gift; "" for the unchanged game
    agent: str
    measure: Measure
    value: Estimate
    each_board: list[float]
    deal_error: float
    board_error: float
    another_board: tuple[float, float]  # the prediction interval
    agreeing: int  # how many boards' own figures have the sign of the mean
    # For a clear finding: seen on "every board", likely on "any board", or true "on average".
    holds: str | None


def robustness(
    subject: str, agent: str, measure: Measure, value: Estimate, is_clear: bool
) -> Robustness:
    assert isinstance(value, EstimateOverBoards)
    low, high = value.prediction_interval()
    agreeing = sum(mean * value.mean > 0 for mean in value.board_means)
    holds = "on average" if is_clear else None
    if is_clear and low * high > 0:
        holds = "every board" if agreeing == value.units else "any board"
    spread = value.board_means, value.deal_error, value.board_error
    return Robustness(subject, agent, measure, value, *spread, (low, high), agreeing, holds)

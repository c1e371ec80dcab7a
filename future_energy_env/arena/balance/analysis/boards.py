"""Estimates over generated boards. The unit is the board: its deals share its peculiarities."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from future_energy_env.arena.balance.analysis.measures import Measure
from future_energy_env.arena.runs.statistics import Estimate, Sums, critical_value

# Boards may differ more than these few did. Their spread is taken at this upper quantile.
_CAUTION = 0.8


class Pooled(Estimate):
    """A mean over boards. Its interval allows for the luck of the deals and that of the boards."""

    each: list[float]  # board's own mean
    deal_error: float  # the part of the error that the deals would leave on their own

    @property
    def units(self) -> int:
        return len(self.each)

    @property
    def deviation(self) -> float:
        return self.deal_error * math.sqrt(self.deals)

    @property
    def board_error(self) -> float:
        """The other part. The squares of the two add up to that of `error`, or exceed it."""
        return math.sqrt(max(0.0, self.error**2 - self.deal_error**2))

    def on_another_board(self) -> tuple[float, float]:
        """The range in which one more board's true figure lies, 95 times in 100 or more."""
        from scipy.special import chdtri  # slow to import

        if self.units < 2:
            return -math.inf, math.inf
        seen = self.error**2 * (self.units - 1) / float(chdtri(self.units - 1, _CAUTION))
        between = self.units * max(0.0, seen - self.deal_error**2)
        half = critical_value(self.units) * math.sqrt(
            between + max(self.error, self.deal_error) ** 2
        )
        return self.mean - half, self.mean + half

    def share_p_value(self, null: float) -> float:
        return max(super().share_p_value(null), self.p_value(null) if 0 < null < 1 else 0.0)

    def _replace(self, **changes: Any) -> "Pooled":
        changed = Pooled(*Estimate(*self)._replace(**changes))
        vars(changed).update(vars(self))
        return changed


class _OverBoards(Sums):
    def __init__(self, boards: list[Sums]) -> None:
        self._boards, self._outer = boards, Sums()
        self._sums = sum(board._sums for board in boards)
        self._outer.add(*np.stack([board.totals() for board in boards], axis=1))

    def __getitem__(self, index: Any) -> Estimate:
        outer = self._outer[index]
        inner = [(board[index], board.totals()[1][index]) for board in self._boards]
        inner = [(estimate, weight) for estimate, weight in inner if weight]
        found = Pooled(*outer._replace(deals=sum(estimate.deals for estimate, _ in inner)))
        found.each = [estimate.mean for estimate, _ in inner]
        squares = sum((estimate.error * weight) ** 2 for estimate, weight in inner)
        found.deal_error = math.sqrt(squares) / float(self.totals()[1][index] or math.nan)
        if not math.isfinite(found.deal_error):  # a board with one deal tells nothing of it
            found.deal_error = found.error
        return found

    def p_value(self, index: Any) -> float:
        return min(1.0, max(self[index].p_value(), 0.5 ** (self.nonzero_deals(index) - 1.0)))


def pooled(boards: Iterable[Sums], is_generated: bool) -> Sums:
    """The sums of each board as one. Without generated boards there is only one."""
    listed = list(boards)
    return _OverBoards(listed) if is_generated else listed[0]


@dataclass(frozen=True)
class Robustness:
    """How far a figure depends on the board."""

    subject: str  # a variant's label or a thing dealt; "" for the unchanged game
    agent: str
    measure: Measure
    value: Estimate
    each_board: list[float]
    deal_error: float
    board_error: float
    another_board: tuple[float, float]
    agreeing: int  # boards whose own figure has the sign of the mean
    # For a clear finding: true on "every board", likely on "any board", or known only "on average".
    holds: str | None


def robustness(
    subject: str, agent: str, measure: Measure, value: Estimate, is_clear: bool
) -> Robustness:
    assert isinstance(value, Pooled)
    low, high = value.on_another_board()
    agreeing = sum(mean * value.mean > 0 for mean in value.each)
    holds = "on average" if is_clear else None
    if is_clear and low * high > 0:
        holds = "every board" if agreeing == value.units else "any board"
    split = value.each, value.deal_error, value.board_error
    return Robustness(subject, agent, measure, value, *split, (low, high), agreeing, holds)

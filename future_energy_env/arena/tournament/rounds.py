"""A standing tournament, which is played in rounds: what a changed field lacks, and what counts.

A round deals afresh to the field of its day, so nobody gets a deal from before it came. Of each
deal it plays only the games that seat an entrant in its `focus`. A game counts for as long as all
at its table are in the field. Each possible table has then had its chance in a known number of
deals, its depth, and weighting games by one over that gives the figures of a fresh tournament.
"""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.arena.runs.tallies import exchange_blocks
from future_energy_env.core.game import Game

Rounds = Iterable[tuple[Condition, int]]  # each with its number of deals

_ROUNDING = 1e-6


def make_round(game: Game, field: Sequence[int], deals: range) -> Condition:
    """A round in which every game of every deal is played."""
    rules, tallies = game.describe(), exchange_blocks(game)
    return Condition("tournament", "tournament", rules, tuple(field), deals, tallies)


def _worth(earlier: Condition, field: Sequence[int]) -> float:
    """How often a deal of that round seats a given table, if a deal of this field does so once."""
    then, now, seats = len(earlier.lineup), len(field), earlier.seats
    if min(then, now) < seats:  # entrants share a table among themselves in their own way
        return float(set(earlier.lineup) == set(field))
    return math.perm(now - 1, seats - 1) / math.perm(then - 1, seats - 1)


def lacking(
    rounds: Rounds, field: Sequence[int], seats: int, deals: int
) -> Iterator[tuple[list[int], int]]:
    """The focus and the deals of the rounds that bring every table to a depth of `deals`."""
    # Tables go by their latest entrant: a round covers them all if it had all the earlier ones.
    order, depths = np.sort(field), np.zeros(len(field))
    for earlier, count in rounds:
        covered = np.isin(order, earlier.focus)
        if seats > 1:
            covered &= np.logical_and.accumulate(np.isin(order, earlier.lineup))
        depths += count * _worth(earlier, field) * covered
    depths[:seats] = depths[:seats][-1]  # the first few are the latest of no table
    missing, planned = np.ceil(deals - depths - _ROUNDING).astype(int), 0
    for level in np.unique(missing[missing > 0]).tolist():
        yield order[missing >= level].tolist(), level - planned
        planned = level


class Weights:
    """Of games, by who sat at their tables. In a tournament of one round they are all 1."""

    def __init__(self, rounds: Rounds, field: Sequence[int], entrants: int) -> None:
        def members(numbers: Sequence[int]) -> NDArray[np.bool_]:
            return np.isin(np.arange(entrants), numbers)

        self._field, self._is_present = field, members(field)
        self._rounds = [
            (members(each.lineup), members(each.focus), count * _worth(each, field))
            for each, count in rounds
        ]

    def of(self, condition: Condition, seated: NDArray[np.int64]) -> NDArray[np.float64]:
        """For games × seats of entrants' numbers. A game that no longer counts gets 0."""
        counts = self._is_present[seated].all(axis=1) & bool(_worth(condition, self._field))
        if condition.seats == 1:  # a solo score owes nothing to the field
            return counts.astype(float)
        depths = np.zeros(len(seated))
        for in_field, in_focus, deals in self._rounds:
            depths += deals * (in_field[seated].all(axis=1) & in_focus[seated].any(axis=1))
        deepest = sum(deals for _, _, deals in self._rounds)
        weights: NDArray[np.float64] = np.divide(
            deepest, depths, np.zeros(len(seated)), where=counts
        )
        return weights

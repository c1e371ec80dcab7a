"""A tournament whose field changes is played in rounds. This plans them, and weights their games.

Each round has new deals, so nobody gets a deal that was played before it entered. Of each deal, a
round plays only the games that seat an entrant in its `focus`. A game counts for as long as all
at its table are in the field.

Each possible table (choice of entrants for the seats) could thus be drawn in a known number of
deals, its depth. Weighting each game by one over its table's depth is inverse probability
weighting, and estimates the figures of a fresh tournament of the present field.
"""

import dataclasses
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.arena.runs.run import ActiveRun
from future_energy_env.arena.runs.schedule import schedule_of
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.arena.runs.tallies import exchange_blocks
from future_energy_env.core.game import Game

Rounds = Iterable[tuple[Condition, int]]  # each with its number of deals

_ROUNDING = 1e-6
_GAMES_AT_ONCE = 100_000


def make_round(game: Game, field: Sequence[int], deals: range) -> Condition:
    """A round in which every game of every deal is played."""
    rules, tallies = game.describe(), exchange_blocks(game)
    return Condition("tournament", "tournament", rules, tuple(field), deals, tallies)


def plan_rounds(run: ActiveRun, game: Game, deals: int) -> list[Condition]:
    """The stored rounds of the present field, and the new ones that it needs."""
    field, stored = tuple(run.entrants), run.stored_conditions()
    planned = [each for each, _ in stored if each.lineup == field]
    # A round of an earlier field is never finished: it counts with the deals that it has.
    counts = [(each, len(each.deals) if each.lineup == field else n) for each, n in stored]
    last = stored[-1][0] if stored else None
    for focus, count in missing_rounds(counts, field, game.num_players, deals):
        first = last.deals.stop if last else 0
        added = make_round(game, field, range(first, first + count))
        if len(focus) < len(field):
            added = _partial(added, focus, run.seed)
        elif last and last.lineup == field and not last.is_partial:
            # More deals for an unchanged field lengthen its last round.
            added = dataclasses.replace(
                planned.pop(), deals=range(last.deals.start, added.deals.stop)
            )
        planned.append(last := added)
    return planned


def _partial(whole: Condition, focus: list[int], seed: int) -> Condition:
    """The round with only the games that seat one of `focus`, which are counted here."""
    condition = dataclasses.replace(whole, details={"focus": focus})
    step = max(1, _GAMES_AT_ONCE // len(whole.lineup))
    parts = (
        np.array(whole.deals[first : first + step]) for first in range(0, len(whole.deals), step)
    )
    games = sum(len(schedule_of(condition, seed, deals).games) for deals in parts)
    return dataclasses.replace(whole, details={"focus": focus, "games": games})


def _relative_chance(earlier: Condition, field: Sequence[int]) -> float:
    """A given table's chance in a deal of that round, relative to a deal of this field."""
    then, now, seats = len(earlier.lineup), len(field), earlier.seats
    if min(then, now) < seats:  # entrants then hold several seats, so only an equal field fits
        return float(set(earlier.lineup) == set(field))
    return math.perm(now - 1, seats - 1) / math.perm(then - 1, seats - 1)


def missing_rounds(
    rounds: Rounds, field: Sequence[int], seats: int, deals: int
) -> Iterator[tuple[list[int], int]]:
    """The rounds that bring every table to a depth of `deals`, as (focus, number of deals)."""
    # Tables are grouped by their newest entrant. A round covers such a group if it had that
    # entrant in focus, and all older ones in its field.
    order, depths = np.sort(field), np.zeros(len(field))
    for earlier, count in rounds:
        covered = np.isin(order, earlier.focus)
        if seats > 1:
            covered &= np.logical_and.accumulate(np.isin(order, earlier.lineup))
        depths += count * _relative_chance(earlier, field) * covered
    depths[:seats] = depths[:seats][-1]  # the oldest few are never a table's newest
    missing, planned = np.ceil(deals - depths - _ROUNDING).astype(int), 0
    for level in np.unique(missing[missing > 0]).tolist():
        yield order[missing >= level].tolist(), level - planned
        planned = level


class Weights:
    """Each game's weight in the present field's figures. With only one round, all are 1."""

    def __init__(self, run: StoredRun) -> None:
        def members(numbers: Sequence[int]) -> NDArray[np.bool_]:
            return np.isin(np.arange(len(run.entrants)), numbers)

        self._field, self._is_present = run.field, members(run.field)
        self._rounds = [
            (members(each.lineup), members(each.focus), count * _relative_chance(each, run.field))
            for each, count in zip(run.conditions, run.deals_played, strict=True)
        ]

    def of(self, condition: Condition, seated: NDArray[np.int64]) -> NDArray[np.float64]:
        """For games × seats of entrants' numbers. A game that no longer counts gets 0."""
        counts = self._is_present[seated].all(axis=1) & bool(
            _relative_chance(condition, self._field)
        )
        if condition.seats == 1:  # a solo score does not depend on the field
            return counts.astype(float)
        depths = np.zeros(len(seated))
        for in_field, in_focus, deals in self._rounds:
            depths += deals * (in_field[seated].all(axis=1) & in_focus[seated].any(axis=1))
        deepest = sum(deals for _, _, deals in self._rounds)
        weights: NDArray[np.float64] = np.divide(
            deepest, depths, np.zeros(len(seated)), where=counts
        )
        return weights

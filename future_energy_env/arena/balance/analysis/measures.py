"""The numbers by which one set of rules is compared with another, one for each game."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.arena.runs.statistics import Reals
from future_energy_env.arena.runs.storage.reader import Games

_SEAT_PREFIX = "seat_"
# What a designer would not notice: this much of a share, or of any other measure's size.
SMALL = 0.02
SMALL_IN_SPREADS = 0.05


class Measure(NamedTuple):
    key: str
    label: str
    is_share: bool = False
    is_main: bool = True  # the others explain a change, and are corrected as a family of their own

    @property
    def is_advantage(self) -> bool:
        return self.key.startswith(_SEAT_PREFIX)

    @property
    def is_plain_share(self) -> bool:
        """From 0 to 1, which an advantage is not."""
        return self.is_share and not self.is_advantage


ROUNDS = Measure("rounds", "rounds")
SCORE = Measure("score", "mean score")
MARGIN = Measure("margin", "winning margin")
LEAD_CHANGES = Measure("lead_changes", "lead changes")
COMEBACKS = Measure("comebacks", "comeback wins", is_share=True)


def ordinal(number: int) -> str:
    return f"{number}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(number, 'th') }"


def seat_measure(seat: int) -> Measure:
    """A seat's win share less the fair one, so that it compares between player counts."""
    return Measure(f"{_SEAT_PREFIX}{seat}", f"{ordinal(seat + 1)} seat's advantage", is_share=True)


def margins(games: Games) -> Reals:
    ordered = np.sort(games.score, axis=1)
    return ordered[:, -1] - ordered[:, -2]


def measures_of(condition: Condition) -> dict[Measure, Callable[[Games], Reals]]:
    """The measures that a condition's games have, each with the way to work it out."""
    seats = condition.seats
    found: dict[Measure, Callable[[Games], Reals]] = {
        ROUNDS: lambda games: games.rounds,
        SCORE: lambda games: games.score.mean(axis=1),
    }
    if seats > 1:
        found[MARGIN] = margins
        found[LEAD_CHANGES] = lambda games: games.lead_changes
        found[COMEBACKS] = lambda games: (games.halfway_place > 1).astype(float)
        found |= {seat_measure(seat): partial(_advantage, seat) for seat in range(seats)}
        for title, place in (condition.slices("accepted") | condition.slices("exchange")).items():
            key = title.lower().replace(" ", "_")
            found[Measure(key, title.lower())] = partial(_tallied, place, 1)
    for source, place in condition.slices("points").items():
        label = f"points from {source.replace('_', ' ')}"
        found[Measure(f"points.{source}", label, is_main=False)] = partial(_tallied, place, seats)
    kinds = [
        name for block in condition.tallies if block.section == "action" for name in block.names
    ]
    for place in condition.slices("action").values():
        for column, kind in enumerate(kinds, place.start):
            moves = Measure(f"moves.{kind}", f"moves: {kind.replace('_', ' ')}", is_main=False)
            found[moves] = partial(_tallied, slice(column, column + 1), 1)
    return found


def _advantage(seat: int, games: Games) -> Reals:
    return games.win[:, seat] - 1 / games.condition.seats


def _tallied(place: slice, divisor: int, games: Games) -> Reals:
    values: Reals = games.tallies[:, place].sum(axis=1) / divisor
    return values


def measure(games: Games) -> dict[Measure, Reals]:
    return {what: work_out(games) for what, work_out in measures_of(games.condition).items()}


def small_change(measure: Measure, size: float, spread: float = 0.0) -> float:
    """The largest change that counts as negligible, given the measure's mean and its deviation."""
    return SMALL if measure.is_share else max(SMALL * abs(size), SMALL_IN_SPREADS * spread)

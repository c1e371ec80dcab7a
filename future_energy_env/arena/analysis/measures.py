"""The numbers by which one set of rules is compared with another, one for each game."""

from typing import NamedTuple

import numpy as np

from future_energy_env.arena.analysis.statistics import Reals
from future_energy_env.arena.storage.reader import Games

SEAT_PREFIX = "seat_"
# What a designer would not notice: this much of a share, or of any other measure's size.
SMALL = 0.02
_SMALL_IN_SPREADS = 0.05


class Measure(NamedTuple):
    key: str
    label: str
    is_share: bool = False
    is_main: bool = True  # the others explain a change, and are corrected as a family of their own


ROUNDS = Measure("rounds", "rounds")
SCORE = Measure("score", "mean score")
MARGIN = Measure("margin", "winning margin")
LEAD_CHANGES = Measure("lead_changes", "lead changes")
COMEBACKS = Measure("comebacks", "comeback wins", is_share=True)


def ordinal(number: int) -> str:
    return f"{number}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(number, 'th') }"


def seat_measure(seat: int) -> Measure:
    """A seat's win share less the fair one, so that it compares between player counts."""
    return Measure(f"{SEAT_PREFIX}{seat}", f"{ordinal(seat + 1)} seat's advantage", is_share=True)


def margins(games: Games) -> Reals:
    ordered = np.sort(games.score, axis=1)
    return ordered[:, -1] - ordered[:, -2]


def measure(games: Games) -> dict[Measure, Reals]:
    seats = games.condition.seats
    values = {ROUNDS: games.rounds, SCORE: games.score.mean(axis=1)}
    if seats > 1:
        values[MARGIN] = margins(games)
        values[LEAD_CHANGES] = games.lead_changes
        values[COMEBACKS] = (games.halfway_place > 1).astype(float)
        values |= {seat_measure(seat): games.win[:, seat] - 1 / seats for seat in range(seats)}
        for title, counts in (games.tallied("accepted") | games.tallied("exchange")).items():
            values[Measure(title.lower().replace(" ", "_"), title.lower())] = counts.sum(axis=1)
    for source, points in games.tallied("points").items():
        label = f"points from {source.replace('_', ' ')}"
        values[Measure(f"points.{source}", label, is_main=False)] = points.mean(axis=1)
    kinds = [name for b in games.condition.tallies if b.section == "action" for name in b.names]
    for counts in games.tallied("action").values():
        for kind, column in zip(kinds, counts.T, strict=True):
            label = f"moves: {kind.replace('_', ' ')}"
            values[Measure(f"moves.{kind}", label, is_main=False)] = column.astype(float)
    return values


def small_change(measure: Measure, size: float, spread: float = 0.0) -> float:
    """The largest change that counts as negligible, given the measure's mean and its deviation."""
    return SMALL if measure.is_share else max(SMALL * abs(size), _SMALL_IN_SPREADS * spread)

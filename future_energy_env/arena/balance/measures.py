"""Measures: the numbers, one for each game, by which sets of rules are compared.

To add one, define a `Measure` and give it a line in `FOR_ALL_GAMES` or `FOR_GAMES_WITH_RIVALS`. It
then appears in the health report, the effects of `--vary`, the comparisons between agents and
between boards, and the JSON, and `--target` accepts its key. Stored runs get it too. Reports call
it by its label, unless `reports/wording.py` has words for it in the game's own units.

Its function is given `Games` (see `runs/storage/reader.py`), a batch of stored games as arrays. To
count an event that those do not hold, add it to that game's `BalanceHooks` instead.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.arena.runs.statistics import Reals
from future_energy_env.arena.runs.storage.reader import Games
from future_energy_env.core.house_rules.rule import HOUSE_RULE

# A change is negligible up to this size: 2 percentage points of a share, or 2% of any other mean.
NEGLIGIBLE_CHANGE = 0.02
# Or up to this many standard deviations, which matters for a measure whose mean is near zero.
NEGLIGIBLE_DEVIATIONS = 0.05
# With fewer deals than this nothing is called negligible: one game in fifty could go unseen.
DEALS_TO_RULE_OUT = 150

EQUAL_SEATS = "seats"  # the target that stands for every seat's advantage
_SEAT_PREFIX = "seat_"


class Measure(NamedTuple):
    key: str  # in JSON and in --target
    label: str  # what it is called
    is_share: bool = False  # shown as a percentage
    is_main: bool = True  # the others only explain a change, and are folded away in reports

    @property
    def is_advantage(self) -> bool:
        """Whether it is a seat's win share minus the fair share, which may be negative."""
        return self.key.startswith(_SEAT_PREFIX)

    @property
    def seat(self) -> int:
        """Whose advantage it is."""
        return int(self.key.removeprefix(_SEAT_PREFIX))

    @property
    def is_proportion(self) -> bool:
        """Whether it lies between 0 and 1."""
        return self.is_share and not self.is_advantage

    @property
    def target_key(self) -> str:
        return EQUAL_SEATS if self.is_advantage else self.key


Formula = Callable[[Games], Reals]  # returns one value for each game


def winning_margins(games: Games) -> Reals:
    ordered = np.sort(games.score, axis=1)
    return ordered[:, -1] - ordered[:, -2]


ROUNDS = Measure("rounds", "rounds")
SCORE = Measure("score", "mean score")
MARGIN = Measure("margin", "winning margin")
SPREAD = Measure("spread", "gap from first to last")
LEAD_CHANGES = Measure("lead_changes", "lead changes")
COMEBACKS = Measure("comebacks", "comeback wins", is_share=True)

FOR_ALL_GAMES: dict[Measure, Formula] = {
    ROUNDS: lambda games: games.rounds,
    SCORE: lambda games: games.score.mean(axis=1),
}
FOR_GAMES_WITH_RIVALS: dict[Measure, Formula] = {
    MARGIN: winning_margins,
    SPREAD: lambda games: np.ptp(games.score, axis=1),
    LEAD_CHANGES: lambda games: games.lead_changes,
    COMEBACKS: lambda games: (games.halfway_place > 1).astype(float),
}


def ordinal(seat: int) -> str:
    """Seat 0 is the "1st", and so on."""
    return f"{seat + 1}{ {0: 'st', 1: 'nd', 2: 'rd'}.get(seat, 'th') }"


def seat_advantage(seat: int) -> Measure:
    """A seat's win share minus the fair share, so that player counts can be compared."""
    return Measure(f"{_SEAT_PREFIX}{seat}", f"{ordinal(seat)} seat's advantage", is_share=True)


def measures_of(condition: Condition) -> dict[Measure, Formula]:
    """The tables above, and the measures that follow from a game's seats, hooks and actions."""
    seats, found = condition.seats, dict(FOR_ALL_GAMES)
    if seats > 1:
        found |= FOR_GAMES_WITH_RIVALS
        if seats == 2:  # it is the margin again
            del found[SPREAD]
        found |= {seat_advantage(seat): partial(_advantage, seat) for seat in range(seats)}
        for title, place in (condition.slices("accepted") | condition.slices("exchange")).items():
            key = title.lower().replace(" ", "_")
            found[Measure(key, title.lower())] = partial(_tallied, place, 1)
    for source, place in condition.slices("points").items():
        label = f"points from {source.replace('_', ' ')}"
        found[Measure(f"points.{source}", label, is_main=False)] = partial(_tallied, place, seats)
    for block in (block for block in condition.tallies if block.section == "action"):
        for column, kind in enumerate(block.names, condition.slices("action")[block.title].start):
            moves = Measure(f"moves.{kind}", f"moves: {kind.replace('_', ' ')}", is_main=False)
            if kind != HOUSE_RULE:  # `rule_use.py` counts its answers
                found[moves] = partial(_tallied, slice(column, column + 1), 1)
    return found


def _advantage(seat: int, games: Games) -> Reals:
    return games.win[:, seat] - 1 / games.condition.seats


def _tallied(place: slice, divisor: int, games: Games) -> Reals:
    values: Reals = games.tallies[:, place].sum(axis=1) / divisor
    return values


def measure_all(games: Games) -> dict[Measure, Reals]:
    return {measure: formula(games) for measure, formula in measures_of(games.condition).items()}


def negligible_change(measure: Measure, mean: float, deviation: float = 0.0) -> float:
    """The largest change that a designer would not notice, given the measure's usual values."""
    if measure.is_share:
        return NEGLIGIBLE_CHANGE
    return max(NEGLIGIBLE_CHANGE * abs(mean), NEGLIGIBLE_DEVIATIONS * deviation)

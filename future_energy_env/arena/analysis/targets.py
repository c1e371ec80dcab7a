"""How near a set of rules comes to a designer's targets."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from future_energy_env.arena.analysis.measures import SEAT_PREFIX, Measure, measure, small_change
from future_energy_env.arena.analysis.statistics import Estimate, Sums
from future_energy_env.arena.storage.reader import StoredRun
from future_energy_env.core.errors import OptionError, unknown

EQUAL_SEATS = "seats"

Targets = Mapping[str, float]


@dataclass(frozen=True)
class Aim:
    measure: Measure
    target: float
    tolerance: float
    value: Estimate
    verdict: str  # "met", "missed" or "inconclusive", with all aims judged at once


def aims(run: StoredRun, number: int, targets: Targets) -> list[Aim]:
    """One for each target, and for equal seats one for each seat."""
    sums: dict[Measure, Sums] = defaultdict(Sums)
    for games in run.chunks(number):
        for what, values in measure(games).items():
            sums[what].add(values)
    wanted = []
    for key, target in targets.items():
        named = [what for what in sums if key in (what.key, _family(what))]
        if not named:
            known = dict.fromkeys(_family(what) for what in sums)
            raise OptionError(unknown("target", key, known))
        wanted += [(what, target) for what in named]
    found = []
    for what, target in wanted:
        value = sums[what].one()
        tolerance = small_change(what, target or 1.0)
        gap, reach = abs(value.mean - target), value.reach(len(wanted))
        verdict = "met" if gap + reach <= tolerance else "inconclusive"
        found.append(
            Aim(what, target, tolerance, value, "missed" if gap - reach > tolerance else verdict)
        )
    return found


def _family(what: Measure) -> str:
    return EQUAL_SEATS if what.key.startswith(SEAT_PREFIX) else what.key


def distance(found: list[Aim]) -> float:
    """The root mean square of the misses, each in multiples of its tolerance."""
    misses = [((aim.value.mean - aim.target) / aim.tolerance) ** 2 for aim in found]
    return math.sqrt(sum(misses) / len(misses))

"""How near a set of rules comes to a designer's targets."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from future_energy_env.arena.analysis.measures import Measure, measure, measures_of, small_change
from future_energy_env.arena.analysis.statistics import Estimate, Sums
from future_energy_env.arena.conditions import Condition
from future_energy_env.arena.storage.reader import StoredRun
from future_energy_env.core.input.errors import OptionError, unknown

EQUAL_SEATS = "seats"

Targets = Mapping[str, float]


@dataclass(frozen=True)
class Aim:
    measure: Measure
    target: float
    tolerance: float
    value: Estimate
    verdict: str  # "met", "missed" or "inconclusive", with all aims judged at once


def targeted(condition: Condition, targets: Targets) -> list[tuple[Measure, float]]:
    """One measure for each target, and for equal seats one for each seat."""
    known, wanted = measures_of(condition), []
    for key, target in targets.items():
        named = [what for what in known if key in (what.key, _family(what))]
        if not named:
            raise OptionError(unknown("target", key, dict.fromkeys(map(_family, known))))
        wanted += [(what, target) for what in named]
    return wanted


def aims(run: StoredRun, number: int, targets: Targets) -> list[Aim]:
    wanted = targeted(run.conditions[number], targets)
    sums: dict[Measure, Sums] = defaultdict(Sums)
    for games in run.chunks(number):
        for what, values in measure(games).items():
            sums[what].add(values)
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
    return EQUAL_SEATS if what.is_advantage else what.key


def distance(found: list[Aim]) -> float:
    """The root mean square of the misses, each in multiples of its tolerance."""
    misses = [((aim.value.mean - aim.target) / aim.tolerance) ** 2 for aim in found]
    return math.sqrt(sum(misses) / len(misses))

"""How near a set of rules comes to a designer's targets."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from future_energy_env.arena.balance.analysis.measures import (
    Measure,
    measure,
    measures_of,
    small_change,
)
from future_energy_env.arena.balance.analysis.series import chunks, summed
from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.arena.runs.statistics import ALPHA, Estimate
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.io.errors import OptionError, unknown

EQUAL_SEATS = "seats"

Targets = Mapping[str, float]


@dataclass(frozen=True)
class Aim:
    measure: Measure
    target: float
    tolerance: float
    value: Estimate
    verdict: str  # "met", "missed" or "inconclusive", with all aims judged at once


def check_targets(condition: Condition, targets: Targets) -> None:
    """Only for a run that is to be played: a stored one opens whatever it was asked."""
    known = {family(what): what for what in measures_of(condition)}
    for key, target in targets.items():
        if key not in known:
            raise OptionError(unknown("target", key, known))
        if key == EQUAL_SEATS and target:
            raise OptionError(f"target {key}: it means equal win shares, and takes no number")
        if known[key].is_plain_share and not 0 <= target <= 1:
            raise OptionError(f"target {key}: is a share, such as 40% or 0.4, not {target:g}")


def targeted(condition: Condition, targets: Targets) -> list[tuple[Measure, float]]:
    """One measure for each target, and for equal seats one for each seat."""
    known, wanted = measures_of(condition), []
    for key, target in targets.items():
        named = [what for what in known if key in (what.key, family(what))]
        if not named:
            raise OptionError(unknown("target", key, dict.fromkeys(map(family, known))))
        wanted += [(what, target) for what in named]
    return wanted


def aims(run: StoredRun, numbers: Sequence[int], targets: Targets) -> list[Aim]:
    condition = run.conditions[numbers[0]]
    wanted = targeted(condition, targets)
    sums = summed(chunks(run, numbers), lambda games: measure(games).items())
    found = []
    for what, target in wanted:
        value = sums[what].one()
        tolerance = small_change(what, target or 1.0)
        # An advantage is a share of the wins, less the fair one.
        shift = what.is_advantage / condition.seats
        shifted = value._replace(mean=value.mean + shift)
        told = verdict(shifted, target + shift, tolerance, what.is_share, len(wanted))
        found.append(Aim(what, target, tolerance, value, told))
    return found


def verdict(value: Estimate, target: float, tolerance: float, is_share: bool, aims: int) -> str:
    """Whether the value is clearly inside the tolerance, or clearly outside it."""
    test = value.share_p_value if is_share else value.p_value
    if max(test(target - tolerance), test(target + tolerance)) >= ALPHA / aims:
        return "inconclusive"
    return "met" if abs(value.mean - target) <= tolerance else "missed"


def family(what: Measure) -> str:
    return EQUAL_SEATS if what.is_advantage else what.key


def distance(found: list[Aim]) -> float:
    """The root mean square of the misses, each in multiples of its tolerance."""
    misses = [((aim.value.mean - aim.target) / aim.tolerance) ** 2 for aim in found]
    return math.sqrt(sum(misses) / len(misses))

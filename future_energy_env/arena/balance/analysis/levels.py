"""Where players of different skill find different things: in an effect, or in the game as it is."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from future_energy_env.arena.balance.analysis.boards import Pooled
from future_energy_env.arena.balance.analysis.effects import Effect
from future_energy_env.arena.balance.analysis.measures import Measure, measure
from future_energy_env.arena.balance.analysis.series import by_agent, chunks, summed
from future_energy_env.arena.runs.statistics import ALPHA, Estimate, holm, mean_of
from future_energy_env.arena.runs.storage.reader import StoredRun


@dataclass(frozen=True)
class Reading:
    """What one agent's games show."""

    change: str  # of which it is the effect; "" for a figure of the unchanged game
    measure: Measure
    agent: str
    value: Estimate


@dataclass(frozen=True)
class Gap:
    """Two agents' readings differ: clearly, or at least so that their intervals do not meet."""

    weak: Reading
    strong: Reading
    p_value: float  # after Holm's correction
    is_clear: bool


@dataclass(frozen=True)
class Disagreement:
    """The effect differs between two strengths of agent by more than chance would make it."""

    weak: Effect
    strong: Effect
    p_value: float


def base_figures(run: StoredRun) -> list[Reading]:
    return [
        Reading("", what, agent, sums.one().as_share() if what.is_plain_share else sums.one())
        for agent, numbers in by_agent(run, "baseline").items()
        for what, sums in summed(chunks(run, numbers), lambda g: measure(g).items()).items()
        if what.is_main
    ]


def gaps(base: Sequence[Reading], effects: Sequence[Effect]) -> list[Gap]:
    """The base figures and the effects are corrected as two families."""
    main = [Reading(e.change, e.measure, e.agent, e.effect) for e in effects if e.measure.is_main]
    return _gaps(main) + _gaps(base)


def _gaps(readings: Iterable[Reading]) -> list[Gap]:
    alike: dict[tuple[str, Measure], list[Reading]] = {}
    for reading in readings:
        alike.setdefault((reading.change, reading.measure), []).append(reading)
    pairs = [pair for group in alike.values() for pair in itertools.combinations(group, 2)]
    p_values = holm([_p_value(*pair) for pair in pairs])
    return [
        Gap(weak, strong, p_value, p_value < ALPHA)
        for (weak, strong), p_value in zip(pairs, p_values, strict=True)
        if p_value < ALPHA or _are_apart(weak.value, strong.value)
    ]


def _p_value(weak: Reading, strong: Reading) -> float:
    """The deals that the two share are taken as independent, which is cautious."""
    many, few = sorted([weak.value, strong.value], key=lambda value: -value.deals)
    if few.units < 2:
        return 1.0
    # A few games in which a seat never won have no spread of their own.
    least = many.deviation / math.sqrt(few.deals) if weak.measure.is_share else 0.0
    error = math.hypot(many.error, max(few.error, least))
    if isinstance(many, Pooled) and isinstance(few, Pooled) and many.units == few.units:
        error = max(least, mean_of(np.subtract(many.each, few.each)).error)  # the same boards
    return few._replace(mean=many.mean - few.mean, error=error).p_value()


def _are_apart(one: Estimate, other: Estimate) -> bool:
    has_widths = one.error > 0 and other.error > 0
    return has_widths and max(one.low, other.low) > min(one.high, other.high)


def disagreements(found: Iterable[Gap], effects: Sequence[Effect]) -> list[Disagreement]:
    """The clear gaps between effects, with all that is known of those."""
    known = {(e.change, e.measure, e.agent): e for e in effects}

    def effect(reading: Reading) -> Effect:
        return known[reading.change, reading.measure, reading.agent]

    clear = (gap for gap in found if gap.is_clear and gap.weak.change)
    return [Disagreement(effect(gap.weak), effect(gap.strong), gap.p_value) for gap in clear]

"""What a variant or a gift does: a paired comparison with the unchanged rules, deal by deal."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from future_energy_env.arena.balance.measures import (
    DEALS_TO_RULE_OUT,
    Measure,
    measure_all,
    negligible_change,
)
from future_energy_env.arena.balance.series import Term, find_series, outcome_checksums
from future_energy_env.arena.runs.statistics import ALPHA, Estimate, Reals, Sums, holm
from future_energy_env.arena.runs.storage.reader import Games, StoredRun

# The verdicts on an effect.
CLEAR, NEGLIGIBLE = "clear", "negligible"
INCONCLUSIVE = "inconclusive"  # the games are too few
NOT_MEASURED = "not measured"  # the change hardly ever acted
# A gift that acts in a smaller share of games is not measured: its mean would be near zero
# whatever it is worth.
LEAST_SHARE_ACTED = 0.1

OWN_WINS = Measure("win_share", "win share", is_share=True)
OWN_SCORE = Measure("score", "score")
_ACTED = Measure("acted", "games that it changed", is_share=True)

_BEFORE, _AFTER, _DIFFERENCE = range(3)  # the columns of a comparison's sums


@dataclass(frozen=True)
class PairedEffect:
    change: str  # the label of a variant or a gift
    agent: str
    measure: Measure
    before: float
    after: float
    effect: Estimate  # NaN if it was not measured
    p_value: float  # after Holm's correction
    verdict: str
    deals_needed: int | None  # to settle one that is inconclusive
    size: float  # the effect, in multiples of a negligible one
    acted_in: int  # the deals whose outcome the change altered
    at_most: float  # the largest effect, up or down, that is plausible after the correction
    negligible: float  # the largest that would be negligible

    @property
    def is_notable(self) -> bool:
        """Whether it is clear, and large enough for players to notice."""
        return self.verdict == CLEAR and abs(self.size) >= 1


def unmeasured(deals: int) -> Estimate:
    """Stands for an effect that so many deals did not measure."""
    return Estimate(math.nan, -math.inf, math.inf, math.inf, deals)


class _Comparison(NamedTuple):
    change: str
    agent: str
    measure: Measure
    sums: Sums
    acted_in: int
    is_gift: bool


def effects_and_worth(run: StoredRun) -> tuple[list[PairedEffect], list[PairedEffect]]:
    """The effects of the variants, and those of the gifts. They are corrected together."""
    # A kind of move or a source of points that never occurs is no comparison.
    variants = [
        each
        for each in _compare(run, "variant", _variant_terms)
        if each.sums.nonzero_deals(_BEFORE) or each.sums.nonzero_deals(_AFTER)
    ]
    comparisons = [*variants, *_compare(run, "given", _gift_terms)]
    found: dict[bool, list[PairedEffect]] = {False: [], True: []}
    for is_main in (True, False):
        family = [each for each in comparisons if each.measure.is_main == is_main]
        p_values = holm([each.sums.p_value(_DIFFERENCE) for each in family])
        for each, p_value in zip(family, p_values, strict=True):
            found[each.is_gift].append(_judge(each, p_value, len(family)))
    return found[False], found[True]


def _variant_terms(games: Games, base: Games) -> dict[Measure, tuple[Reals, Reals]]:
    before, after = measure_all(base), measure_all(games)
    # A source of points or a kind of move that only one side has is zero on the other.
    zero = np.zeros(len(games))
    return {
        measure: (before.get(measure, zero), after.get(measure, zero))
        for measure in before | after
        if (measure in before and measure in after) or not measure.is_main
    }


def _gift_terms(games: Games, base: Games) -> dict[Measure, tuple[Reals, Reals]]:
    """The results of the seat that has the gift."""
    seat = games.condition.details["seat"]
    wins = {OWN_WINS: (base.win[:, seat], games.win[:, seat])} if games.condition.seats > 1 else {}
    return wins | {OWN_SCORE: (base.score[:, seat], games.score[:, seat])}


def _compare(
    run: StoredRun,
    role: str,
    pairs: Callable[[Games, Games], Mapping[Measure, tuple[Reals, Reals]]],
) -> Iterable[_Comparison]:
    def terms(games: Games, base: Games) -> Iterator[Term[Measure]]:
        # A raised limit may add a decision that is always declined. That is no sign of its use.
        acted = (outcome_checksums(games) != outcome_checksums(base)) & (role == "given")
        for measure, (before, after) in pairs(games, base).items():
            acted |= (before != after) & measure.is_main
            yield measure, np.column_stack([before, after, after - before])
        yield _ACTED, acted

    for (label, agent), series in find_series(run, role).items():
        if found := series.paired_sums(terms):
            acted_in = found.pop(_ACTED).nonzero_deals(())
            for measure, sums in found.items():
                yield _Comparison(label, agent, measure, sums, acted_in, role == "given")


def _judge(compared: _Comparison, p_value: float, family_size: int) -> PairedEffect:
    before, after, effect = compared.sums.all()
    deviation = max(before.deviation, after.deviation)
    small = negligible_change(compared.measure, before.mean or after.mean, deviation)
    size = effect.mean / small if small else 0.0
    # A gift is negligible only if it is so in the games in which it acted. A rule that seldom
    # comes into play, on the other hand, does matter little.
    share_acted = compared.acted_in / effect.deals if compared.is_gift else 1.0
    largest_plausible = abs(effect.mean) + effect.reach(family_size)
    needed = None
    if p_value < ALPHA:
        verdict = CLEAR
    elif not compared.acted_in or share_acted < LEAST_SHARE_ACTED:
        verdict, size, effect = NOT_MEASURED, 0.0, unmeasured(effect.deals)
    elif effect.deals >= DEALS_TO_RULE_OUT and largest_plausible <= small * share_acted:
        verdict = NEGLIGIBLE
    else:
        verdict = INCONCLUSIVE
        needed = effect.deals_to_settle(small * share_acted, family_size, DEALS_TO_RULE_OUT)
    return PairedEffect(
        change=compared.change,
        agent=compared.agent,
        measure=compared.measure,
        before=before.mean,
        after=after.mean,
        effect=effect,
        p_value=p_value,
        verdict=verdict,
        deals_needed=needed,
        size=size,
        acted_in=compared.acted_in,
        at_most=largest_plausible,
        negligible=small * share_acted,
    )

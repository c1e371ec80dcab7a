"""What a change does: each game beside the game on the same deal under the unchanged rules."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from future_energy_env.arena.balance.analysis.measures import Measure, measure, small_change
from future_energy_env.arena.balance.analysis.series import Term, beside_baseline, series, summed
from future_energy_env.arena.runs.statistics import ALPHA, Estimate, Reals, Sums, holm
from future_energy_env.arena.runs.storage.reader import Games, StoredRun

OWN_WINS = Measure("win_share", "win share", is_share=True)
OWN_SCORE = Measure("score", "score")

# In fewer deals, something that changes one game in fifty could go unseen.
_DEALS_TO_DISMISS = 150


@dataclass(frozen=True)
class Effect:
    change: str  # a variant's label, or what a seat was given
    agent: str
    measure: Measure
    before: float
    after: float
    effect: Estimate
    p_value: float  # after Holm's correction
    verdict: str  # "clear", "negligible" or "inconclusive"
    deals_needed: int | None  # if inconclusive
    size: float  # the effect, in multiples of a negligible one


class _Key(NamedTuple):
    change: str
    agent: str
    measure: Measure


def effects_and_worth(run: StoredRun) -> tuple[list[Effect], list[Effect]]:
    """Of the variants, and of the things dealt to a seat. They are corrected together."""
    variants = _of_variants(run)
    judged = _judge(variants | _of_gifts(run))
    changes = {key.change for key in variants}
    effects = [effect for effect in judged if effect.change in changes]
    return effects, [effect for effect in judged if effect.change not in changes]


def _pairs(before: Reals, after: Reals) -> Reals:
    return np.column_stack([before, after, after - before])


def _compared(run: StoredRun, role: str, terms: Callable[..., Any]) -> dict[_Key, Sums]:
    return {
        _Key(label, agent, what): sums
        for (label, agent), numbers in series(run, role).items()
        for what, sums in summed(beside_baseline(run, numbers), terms).items()
    }


def _of_variants(run: StoredRun) -> dict[_Key, Sums]:
    def terms(games: Games, base: Games) -> Iterator[Term[Measure]]:
        after = measure(games)
        for what, before in measure(base).items():
            if what in after:
                yield what, _pairs(before, after[what])

    # A kind of move or a source of points that never occurs is no comparison.
    found = _compared(run, "variant", terms).items()
    return {key: sums for key, sums in found if sums.nonzero_deals(0) or sums.nonzero_deals(1)}


def _of_gifts(run: StoredRun) -> dict[_Key, Sums]:
    """The worth of each intervention to the seat that gets it, over all seats alike."""

    def terms(games: Games, base: Games) -> Iterator[Term[Measure]]:
        seat = games.condition.details["seat"]
        if games.condition.seats > 1:
            yield OWN_WINS, _pairs(base.win[:, seat], games.win[:, seat])
        yield OWN_SCORE, _pairs(base.score[:, seat], games.score[:, seat])

    return _compared(run, "given", terms)


def _judge(found: dict[_Key, Sums]) -> list[Effect]:
    effects = []
    for is_main in (True, False):
        family = {key: sums.all() for key, sums in found.items() if key.measure.is_main == is_main}
        p_values = holm([found[key].p_value(-1) for key in family])
        for (key, (before, after, effect)), p_value in zip(family.items(), p_values, strict=True):
            spread = max(side.deviation for side in (before, after))
            small = small_change(key.measure, before.mean or after.mean, spread)
            verdict, needed = "inconclusive", None
            if p_value < ALPHA:
                verdict = "clear"
            elif effect.deals < _DEALS_TO_DISMISS or (
                abs(effect.mean) + effect.reach(len(family)) > small
            ):
                needed = effect.deals_needed(max(abs(effect.mean), small), len(family))
            else:
                verdict = "negligible"
            size = effect.mean / small if small else 0.0
            told = (before.mean, after.mean, effect, p_value, verdict, needed, size)
            effects.append(Effect(key.change, key.agent, key.measure, *told))
    return effects

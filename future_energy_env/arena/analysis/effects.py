"""What a change does: each game beside the game on the same deal under the unchanged rules."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from future_energy_env.arena.analysis.measures import Measure, measure, small_change
from future_energy_env.arena.analysis.statistics import ALPHA, Estimate, Reals, Sums, holm
from future_energy_env.arena.storage.reader import StoredRun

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


@dataclass(frozen=True)
class Disagreement:
    """The effect differs between the two strengths of agent by more than chance would make it."""

    weak: Effect
    strong: Effect
    p_value: float


class _Key(NamedTuple):
    change: str
    agent: str
    measure: Measure


class _Comparison(Sums):
    def add_pairs(self, after: Reals, before: Reals) -> None:
        self.add(np.column_stack([before, after, after - before]))


def _with_baselines(run: StoredRun, role: str) -> Iterator[tuple[int, int, str]]:
    baselines = {run.conditions[number].lineup: number for number in run.find("baseline")}
    for number in run.find(role):
        if (lineup := run.conditions[number].lineup) in baselines:
            yield number, baselines[lineup], run.entrants[lineup[0]].name


def effects_and_worth(run: StoredRun) -> tuple[list[Effect], list[Effect]]:
    """Of the variants, and of the things dealt to a seat. They are corrected together."""
    variants = _of_variants(run)
    judged = _judge(variants | _of_gifts(run))
    changes = {key.change for key in variants}
    effects = [effect for effect in judged if effect.change in changes]
    return effects, [effect for effect in judged if effect.change not in changes]


def _of_variants(run: StoredRun) -> dict[_Key, _Comparison]:
    found: dict[_Key, _Comparison] = defaultdict(_Comparison)
    for number, baseline, agent in _with_baselines(run, "variant"):
        for games, base in run.paired(number, baseline):
            after = measure(games)
            for what, before in measure(base).items():
                if what in after:
                    found[_Key(games.condition.label, agent, what)].add_pairs(after[what], before)
    # A kind of move or a source of points that never occurs is no comparison.
    return {k: c for k, c in found.items() if c[0].error or c[0].mean or c[1].error or c[1].mean}


def _of_gifts(run: StoredRun) -> dict[_Key, _Comparison]:
    """The worth of each intervention to the seat that gets it, over all seats alike."""
    found: dict[_Key, _Comparison] = defaultdict(_Comparison)
    for number, baseline, agent in _with_baselines(run, "given"):
        condition = run.conditions[number]
        seat = condition.details["seat"]
        for games, base in run.paired(number, baseline):
            if condition.seats > 1:
                wins = found[_Key(condition.label, agent, OWN_WINS)]
                wins.add_pairs(games.win[:, seat], base.win[:, seat])
            scores = found[_Key(condition.label, agent, OWN_SCORE)]
            scores.add_pairs(games.score[:, seat], base.score[:, seat])
    return found


def _judge(found: dict[_Key, _Comparison]) -> list[Effect]:
    effects = []
    for is_main in (True, False):
        family = {key: sums.all() for key, sums in found.items() if key.measure.is_main == is_main}
        p_values = holm([found[key].p_value(-1) for key in family])
        for (key, (before, after, effect)), p_value in zip(family.items(), p_values, strict=True):
            spread = max(side.error for side in (before, after)) * math.sqrt(effect.deals)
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


def disagreements(effects: Sequence[Effect], weak: str) -> list[Disagreement]:
    """The two estimates are taken as independent; the deals they share make that cautious."""
    main = [effect for effect in effects if effect.measure.is_main]
    of_weak = {(e.change, e.measure): e for e in main if e.agent == weak}
    pairs = [
        (of_weak[e.change, e.measure], e)
        for e in main
        if e.agent != weak and (e.change, e.measure) in of_weak
    ]
    gaps = [
        Estimate.student(
            strong.effect.mean - first.effect.mean,
            math.hypot(strong.effect.error, first.effect.error),
            min(strong.effect.deals, first.effect.deals),
        )
        for first, strong in pairs
    ]
    p_values = holm([gap.p_value() for gap in gaps])
    return [Disagreement(*pair, p) for pair, p in zip(pairs, p_values, strict=True) if p < ALPHA]

"""Which cards are out of line with their peers: those of their kind that cost about as much."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from future_energy_env.arena.runs.statistics import ALPHA, Estimate, Reals, mean_of
from future_energy_env.compiled import NONE

SPREADS = 2.5  # of the peers' true worths, within which a card is like them
_FEWEST_ALIKE, _FEWEST_NEAR, _MOST_NEAR = 2, 3, 8  # peers
_MAD_TO_DEVIATION = 1.4826


class Comparison(NamedTuple):
    peers: list[int]
    expected: Reals  # by deal: what its peers achieve, or would at its cost
    excess: Estimate
    tolerance: float

    def p_value(self) -> float:
        """That the true excess lies within the tolerance."""
        if abs(self.excess.mean) <= self.tolerance:
            return 1.0
        return self.excess.p_value(math.copysign(self.tolerance, self.excess.mean))


def compare_all(
    results: Reals, kinds: Sequence[str], costs: Sequence[int], least: float
) -> tuple[dict[int, Comparison], dict[int, float]]:
    """Each card that has peers, and the corrected p-values of those named, the worst first.

    `results` is cards × deals. A card that is named is no longer anybody's peer, and one whose
    cost is NONE is compared with nothing.
    """
    named: dict[int, float] = {}
    found: dict[int, Comparison] = {}
    while True:
        for card in range(len(results)):
            if comparison := _compare(card, results, kinds, costs, named, least):
                found[card] = comparison
            elif card not in named:
                found.pop(card, None)
        left = {card: each.p_value() for card, each in found.items() if card not in named}
        clear = [card for card, p_value in left.items() if p_value * len(left) < ALPHA]
        beyond = {card: abs(each.excess.mean) - each.tolerance for card, each in found.items()}
        if not clear:
            return found, {card: named[card] for card in sorted(named, key=lambda c: -beyond[c])}
        worst = max(clear, key=beyond.__getitem__)
        named[worst] = left[worst] * len(left)


def _compare(
    card: int,
    results: Reals,
    kinds: Sequence[str],
    costs: Sequence[int],
    named: Collection[int],
    least: float,
) -> Comparison | None:
    if costs[card] == NONE:
        return None
    kin = [n for n, kind in enumerate(kinds) if kind == kinds[card] and n not in {card, *named}]
    peers = [other for other in kin if costs[other] == costs[card]]
    if len(peers) < _FEWEST_ALIKE:
        peers = sorted(kin, key=lambda other: abs(costs[other] - costs[card]))[:_MOST_NEAR]
        if len(peers) < _FEWEST_NEAR or len({costs[other] for other in peers}) < 2:
            return None
    # A straight line through the peers, which at one cost is their mean.
    design = np.array([[1.0, costs[other] - costs[card]] for other in peers])
    line = np.linalg.pinv(design) @ results[peers]
    misses = results[peers] - design @ line
    means = misses.mean(axis=1)
    # A median, so that a second odd card does not hide the first.
    seen = _MAD_TO_DEVIATION * np.median(abs(means - np.median(means)))
    spread = math.sqrt(max(0.0, seen**2 - misses.var(axis=1).mean() / results.shape[1]))
    return Comparison(
        peers, line[0], mean_of(results[card] - line[0]), max(least, SPREADS * spread)
    )

"""Which cards are out of line with their peers: the cards of their kind that cost about as much."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from future_energy_env.arena.balance.measures import DEALS_TO_RULE_OUT
from future_energy_env.arena.runs.statistics import ALPHA, Estimate, Reals, mean_of
from future_energy_env.core.backend import NONE

PEER_DEVIATIONS = 2.5  # a card within so many standard deviations of its peers is in line
# A card is cleared once it is shown to lie within this many tolerances. With 1, a card near the
# tolerance could be neither named nor cleared, however many games were played.
CLEARED_WITHIN = 2

_FEWEST_OF_SAME_COST, _FEWEST_FOR_A_LINE, _MOST_FOR_A_LINE = 2, 3, 8  # peers
_MAD_TO_DEVIATION = 1.4826  # for a normal distribution


class PeerComparison(NamedTuple):
    peers: list[int]
    expected: Reals  # by deal: what the peers achieve, adjusted to this card's cost
    excess: Estimate  # the card's result minus that
    tolerance: float

    def p_value(self) -> float:
        """Of the hypothesis that the true excess lies within the tolerance."""
        if abs(self.excess.mean) <= self.tolerance:
            return 1.0
        return self.excess.p_value(math.copysign(self.tolerance, self.excess.mean))

    def is_cleared(self) -> bool:
        """Whether the games show it to be in line, which is more than not showing the opposite."""
        excess = self.excess
        return (
            excess.deals >= DEALS_TO_RULE_OUT
            and abs(excess.mean) <= self.tolerance
            and max(excess.high, -excess.low) <= CLEARED_WITHIN * self.tolerance
        )


def find_outliers(
    results: Reals, kinds: Sequence[str], costs: Sequence[int], least_tolerance: float
) -> tuple[dict[int, PeerComparison], dict[int, float]]:
    """Each card's comparison, and the corrected p-values of the outliers, worst first.

    `results` is cards × deals. This is Holm's step-down procedure, except that each outlier is
    removed from the others' peers before the next step. A card whose cost is NONE takes no part.
    """
    outliers: dict[int, float] = {}
    found: dict[int, PeerComparison] = {}
    while True:
        for card in range(len(results)):
            if comparison := _compare(card, results, kinds, costs, outliers, least_tolerance):
                found[card] = comparison
            elif card not in outliers:
                found.pop(card, None)
        left = {card: each.p_value() for card, each in found.items() if card not in outliers}
        clear = [card for card, p_value in left.items() if p_value * len(left) < ALPHA]
        beyond = {card: abs(each.excess.mean) - each.tolerance for card, each in found.items()}
        if not clear:
            worst_first = sorted(outliers, key=lambda card: -beyond[card])
            return found, {card: outliers[card] for card in worst_first}
        worst = max(clear, key=beyond.__getitem__)
        outliers[worst] = left[worst] * len(left)


def _compare(
    card: int,
    results: Reals,
    kinds: Sequence[str],
    costs: Sequence[int],
    outliers: Collection[int],
    least_tolerance: float,
) -> PeerComparison | None:
    if costs[card] == NONE:
        return None
    same_kind = [
        other
        for other, kind in enumerate(kinds)
        if kind == kinds[card] and costs[other] != NONE and other not in {card, *outliers}
    ]
    peers = [other for other in same_kind if costs[other] == costs[card]]
    if len(peers) < _FEWEST_OF_SAME_COST:
        by_nearness = sorted(same_kind, key=lambda other: abs(costs[other] - costs[card]))
        peers = by_nearness[:_MOST_FOR_A_LINE]
        if len(peers) < _FEWEST_FOR_A_LINE or len({costs[other] for other in peers}) < 2:
            return None
    # Least squares of the peers' results on their cost. If all cost the same, this is their mean.
    design = np.array([[1.0, costs[other] - costs[card]] for other in peers])
    line = np.linalg.pinv(design) @ results[peers]
    residuals = results[peers] - design @ line
    means = residuals.mean(axis=1)
    # The median absolute deviation, so that a second outlier does not hide the first.
    observed = _MAD_TO_DEVIATION * np.median(abs(means - np.median(means)))
    sampling_variance = residuals.var(axis=1).mean() / results.shape[1]
    deviation = math.sqrt(max(0.0, observed**2 - sampling_variance))
    tolerance = max(least_tolerance, PEER_DEVIATIONS * deviation)
    return PeerComparison(peers, line[0], mean_of(results[card] - line[0]), tolerance)

"""Payments and offers between each two entrants, and a test for pairs that favour each other."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.statistics import ALPHA, Estimate, Grouped, Reals, Sums, holm

FAVOUR = 1.5  # a pair is pointed out above this many times its expected rate
FEWEST_ENTRANTS = 4  # with fewer, a favour cannot be told from the two entrants' habits
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Favour:
    """A pair whose `rate` is clearly above the `usual` one that their other dealings imply."""

    giver: str
    receiver: str
    rate: float
    usual: float


@dataclass(frozen=True)
class PairTable:
    """One kind of dealing, such as tolls paid, between each two entrants."""

    title: str
    is_acceptance: bool  # a share of the receiver's offers, rather than an amount for each meeting
    rates: dict[str, dict[str, Estimate]]  # by giver, then receiver
    favours: list[Favour]


class PairSums:
    """Running sums of one kind of dealing, by giver and receiver."""

    def __init__(self, size: int) -> None:
        self.sums = Sums()
        self.totals, self.counts = Grouped((size, size)), Grouped((size, size))

    def add(self, deals: NDArray[np.int64], totals: Reals, counts: Reals) -> None:
        self.sums.add(totals, counts)
        self.totals.add(deals, totals)
        self.counts.add(deals, counts)

    def table(
        self, names: list[str], is_share: bool, unit: float
    ) -> dict[str, dict[str, Estimate]]:
        return {
            name: {
                other: self.sums.share((a, b), unit) if is_share else self.sums[a, b]
                for b, other in enumerate(names)
                if self.sums[a, b].deals
            }
            for a, name in enumerate(names)
        }

    def favours(self, names: list[str], tables: int) -> list[Favour]:
        """Pairs whose rate is clearly over `FAVOUR` times what their dealings with others imply.

        One pair's favour makes all other pairs look partial too, so the rate must also be that
        far above the giver's rate with the others. `tables` is the number of kinds tested.
        """
        if len(names) < FEWEST_ENTRANTS:
            return []
        totals, counts = self.totals.total, self.counts.total
        rate, implied, basis = _rates(totals, counts)
        rates, implieds, bases = _rates(self.totals.resampled(), self.counts.resampled())
        excess, resampled = rate * basis - FAVOUR * implied, rates * bases - FAVOUR * implieds
        usual = _ratio(implied, basis)
        to_others = _ratio(*(part.sum(axis=1, keepdims=True) - part for part in (totals, counts)))

        def p_value(a: int, b: int) -> float:
            if not (excess[a, b] > 0 and rate[a, b] > FAVOUR * to_others[a, b]):
                return 1.0
            # In a large field two entrants seldom meet. Their few dealings may happen to be alike,
            # which makes the bootstrap's variance too small, so a parametric test must agree.
            found = self.totals.estimate(excess[a, b], resampled[:, a, b])
            found = found._replace(deals=min(found.deals, self.sums.nonzero_deals((a, b))))
            return max(found.p_value(), self.sums.excess_p_value((a, b), usual[a, b]))

        cells = list(itertools.permutations(range(len(names)), 2))
        return [
            Favour(names[a], names[b], float(rate[a, b]), float(usual[a, b]))
            for (a, b), p in zip(cells, holm([p_value(*cell) for cell in cells]), strict=True)
            if p < ALPHA / tables
        ]


def _ratio(totals: Reals, counts: Reals) -> Reals:
    ratio: Reals = np.divide(totals, counts, out=np.zeros_like(totals), where=counts > _ROUNDING)
    return ratio


def _rates(totals: Reals, counts: Reals) -> tuple[Reals, Reals, Reals]:
    """The rates, and the usual ones as a numerator and a denominator.

    If a rate is the giver's habit times the receiver's, then rate[a, b] × rate[c, d] equals
    rate[a, d] × rate[c, b]. Both sides are summed over all other entrants c and d, weighted by how
    often those three pairs met, so that a pair that never met does not pass for an unwilling one.
    """
    return (
        _ratio(totals, counts),
        _sum_over_other_pairs(totals, counts),
        _sum_over_other_pairs(counts, totals),
    )


def _sum_over_other_pairs(own: Reals, others: Reals) -> Reals:
    """For each a and b, the sum of own[a, d] × others[c, d] × own[c, b] with c ≠ a and d ≠ b."""
    both = own * others
    through_the_pair = own * (both.sum(-1, keepdims=True) + both.sum(-2, keepdims=True) - both)
    total: Reals = own @ others.swapaxes(-1, -2) @ own - through_the_pair
    # The subtraction leaves rounding errors, which must not pass for a few dealings.
    return np.where(total > _ROUNDING * through_the_pair, total, 0.0)

"""What passes between each two entrants, and which pairs favour each other more than is usual."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.analysis.statistics import ALPHA, Estimate, Grouped, Reals, Sums, holm

FAVOUR = 1.5  # times the usual rate
FEWEST_ENTRANTS = 4  # with fewer, a favour cannot be told from one's style and the other's


@dataclass(frozen=True)
class Favour:
    giver: str
    receiver: str
    rate: float
    usual: float


@dataclass(frozen=True)
class PairTable:
    title: str
    is_acceptance: bool  # a share of the receiver's offers, rather than an amount for each meeting
    rates: dict[str, dict[str, Estimate]]  # by giver, then receiver
    favours: list[Favour]


def by_pair(values: Reals, entrant: NDArray[np.int64], size: int, deals: int) -> Reals:
    """From games × seats × seats to deals × entrants × entrants, less an entrant with itself."""
    deal = np.arange(len(entrant)) // (len(entrant) // deals)
    cells = (deal[:, None, None] * size + entrant[:, :, None]) * size + entrant[:, None, :]
    totals = np.bincount(cells.ravel(), values.ravel(), deals * size * size)
    return totals.reshape(deals, size, size) * (1 - np.eye(size))


class PairSums:
    def __init__(self, size: int) -> None:
        self.sums = Sums()
        self.totals, self.counts = Grouped((size, size)), Grouped((size, size))

    def add(self, deals: NDArray[np.int64], totals: Reals, counts: Reals) -> None:
        self.sums.add(totals, counts)
        self.totals.add(deals, totals)
        self.counts.add(deals, counts)

    def table(self, names: list[str], is_share: bool) -> dict[str, dict[str, Estimate]]:
        return {
            name: {
                other: self.sums[a, b].as_share() if is_share else self.sums[a, b]
                for b, other in enumerate(names)
                if self.sums[a, b].deals
            }
            for a, name in enumerate(names)
        }

    def favours(self, names: list[str], tables: int) -> list[Favour]:
        """Pairs whose rate is clearly over `FAVOUR` times what their dealings with others imply.

        One pair's favour makes the rest look partial to each other, so the rate must also be that
        far over the giver's own rate with the others.
        """
        if len(names) < FEWEST_ENTRANTS:
            return []
        rate, implied, basis = _rates(self.totals.total, self.counts.total)
        rates, implieds, bases = _rates(self.totals.resampled(), self.counts.resampled())
        excess, resampled = rate * basis - FAVOUR * implied, rates * bases - FAVOUR * implieds
        to_others = (rate.sum(axis=1, keepdims=True) - rate) / (len(names) - 2)
        cells = [(a, b) for a in range(len(names)) for b in range(len(names)) if a != b]
        p_values = [
            self.totals.estimate(excess[a, b], resampled[:, a, b]).p_value()
            if excess[a, b] > 0 and rate[a, b] > FAVOUR * to_others[a, b]
            else 1.0
            for a, b in cells
        ]
        return [
            Favour(names[a], names[b], float(rate[a, b]), float(implied[a, b] / basis[a, b]))
            for (a, b), p_value in zip(cells, holm(p_values), strict=True)
            if p_value < ALPHA / tables
        ]


def _rates(totals: Reals, counts: Reals) -> tuple[Reals, Reals, Reals]:
    """The rates, and the usual ones as a numerator and a denominator.

    If a rate is the giver's habit times the receiver's, then rate[a, b] × rate[c, d] equals
    rate[a, d] × rate[c, b]. Both sides are summed over all other entrants c and d.
    """
    rate = np.divide(totals, counts, out=np.zeros_like(totals), where=counts > 0)
    given, received = rate.sum(-1, keepdims=True), rate.sum(-2, keepdims=True)
    implied = (given - rate) * (received - rate) - rate @ rate
    involving = given + received.swapaxes(-1, -2)
    everything = rate.sum((-1, -2), keepdims=True)
    basis = everything - involving - involving.swapaxes(-1, -2) + rate + rate.swapaxes(-1, -2)
    return rate, implied.clip(0), basis.clip(0)

"""Estimates from running sums. The unit is the deal: games on one deal are not independent."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

ALPHA = 0.05
POWER = 0.8
GROUPS = 100  # of deals, for resampling
_RESAMPLES = 200
_ROUNDING = 1e-12

Reals = NDArray[np.float64]


def critical_value(samples: int, alpha: float = ALPHA) -> float:
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(samples - 1, 1 - alpha / 2)) if samples > 1 else math.inf


def _least_p_value(deals: int) -> float:
    return math.ldexp(1, 1 - deals)


def is_too_few(deals: int, comparisons: int) -> bool:
    """Whether no result of these deals could survive the correction."""
    return _least_p_value(deals) * comparisons >= ALPHA


class Estimate(NamedTuple):
    """A mean with its 95% interval and standard error. Without data the mean is NaN."""

    mean: float
    low: float
    high: float
    error: float
    deals: int

    @classmethod
    def student(cls, mean: float, error: float, deals: int) -> "Estimate":
        if deals < 2:
            return cls(mean, -math.inf, math.inf, math.inf, deals)
        half = critical_value(deals) * error
        return cls(mean, mean - half, mean + half, error, deals)

    def as_share(self) -> "Estimate":
        """With Wilson's interval, which keeps a width when every game is won or lost."""
        mean = min(max(self.mean, 0.0), 1.0)
        if self.deals < 2:
            return self._replace(low=0.0, high=1.0)
        spread = mean * (1 - mean)
        size = spread / self.error**2 if self.error and spread else self.deals
        margin = critical_value(self.deals) ** 2 / size
        centre = (mean + margin / 2) / (1 + margin)
        half = math.sqrt(margin * (spread + margin / 4)) / (1 + margin)
        low, high = max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half))
        return self._replace(low=low, high=high)

    def p_value(self, null: float = 0.0) -> float:
        """Two-sided, and never smaller than the chance that all deals point the same way."""
        from scipy.special import stdtr

        gap = abs(self.mean - null)
        if self.deals < 2 or not gap > _ROUNDING:
            return 1.0
        student = 2 * float(stdtr(self.deals - 1, -gap / self.error)) if self.error else 0.0
        return max(student, _least_p_value(self.deals))

    def share_p_value(self, null: float) -> float:
        """The exact binomial test. Student's takes a few games without a win for proof."""
        from scipy.special import betainc

        if not 0 < null < 1:
            return 0.0  # no share lies beyond it
        share, null = (self.mean, null) if self.mean > null else (1 - self.mean, 1 - null)
        wins = min(share, 1.0) * self.deals
        return min(1.0, 2 * float(betainc(wins, self.deals - wins + 1, null)))

    def reach(self, comparisons: int) -> float:
        """Half the width of an interval that holds at once with that many others."""
        return critical_value(self.deals, ALPHA / comparisons) * self.error

    def deals_needed(self, effect: float, comparisons: int) -> int | None:
        """How many deals in all would show an effect of this size four times in five."""
        from scipy.special import ndtri

        if self.deals < 2 or not effect:
            return None
        sigmas = float(ndtri(1 - ALPHA / comparisons / 2) + ndtri(POWER))
        needed = max(self.deals * (sigmas * self.error / effect) ** 2, 2 * self.deals)
        unit = 10 ** max(0, int(math.log10(needed)) - 1)
        return int(math.ceil(needed / unit) * unit)


class Sums:
    """Running sums over deals, for many means or ratios at once."""

    def __init__(self) -> None:
        self._sums: Any = 0.0

    def add(self, totals: ArrayLike, counts: ArrayLike = 1.0) -> None:
        """One row for each deal. The estimate is the sum of `totals` over the sum of `counts`."""
        y = np.asarray(totals, float)
        x = np.broadcast_to(np.asarray(counts, float), y.shape)
        terms = (x > 0, y, x, y * y, x * y, x * x, abs(y) > _ROUNDING)
        self._sums += np.stack([term.sum(axis=0) for term in terms])

    def __getitem__(self, index: Any) -> Estimate:
        deals, y, x, yy, xy, xx, _ = (float(term[index]) for term in self._sums)
        if not x:
            return Estimate(math.nan, -math.inf, math.inf, math.inf, 0)
        mean = y / x
        residual = yy - 2 * mean * xy + mean * mean * xx
        variance = residual * deals / max(deals - 1, 1) if residual > _ROUNDING * yy else 0.0
        return Estimate.student(mean, math.sqrt(variance) / x, int(deals))

    def nonzero_deals(self, index: Any) -> int:
        return int(self._sums[-1][index])

    def p_value(self, index: Any) -> float:
        """That a paired difference is nothing. A deal in which there was none is no evidence."""
        return min(1.0, max(self[index].p_value(), _least_p_value(self.nonzero_deals(index))))

    def excess_p_value(self, index: Any, usual: float) -> float:
        """That the rate is only `usual`, if dealings come at random in lumps of the size seen."""
        from scipy.special import gammainc

        _, y, x, yy, *_ = (float(term[index]) for term in self._sums)
        return float(gammainc(y * y / yy, usual * x * y / yy)) if yy else 1.0

    def one(self) -> Estimate:
        return self[()]

    def all(self) -> list[Estimate]:
        return [self[index] for index in range(self._sums.shape[1])]


class Grouped:
    """Totals for each of a fixed number of groups of deals, which can then be resampled."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._totals = np.zeros((GROUPS, *shape))
        self._used = np.zeros(GROUPS, bool)

    def add(self, deals: NDArray[np.int64], values: Reals) -> None:
        np.add.at(self._totals, deals % GROUPS, values)
        self._used[deals % GROUPS] = True

    @property
    def total(self) -> Reals:
        total: Reals = self._totals.sum(axis=0)
        return total

    def resampled(self) -> Reals:
        """Totals under the Bayesian bootstrap's weights, which are the same for every instance."""
        weights = np.random.default_rng(0).exponential(size=(_RESAMPLES, int(self._used.sum())))
        weights /= weights.mean(axis=1, keepdims=True)
        return np.tensordot(weights, self._totals[self._used], axes=1)

    def estimate(self, value: float, resampled: Reals) -> Estimate:
        groups = int(self._used.sum())
        # These weights understate a mean's variance by this factor.
        correction = (groups + 1) / max(groups - 1, 1)
        return Estimate.student(float(value), math.sqrt(resampled.var(ddof=1) * correction), groups)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction: of the tests that end below 5%, any is false with at most that chance."""
    order = np.argsort(p_values, kind="stable")
    stepped = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(stepped).clip(max=1)
    return [float(p) for p in adjusted]

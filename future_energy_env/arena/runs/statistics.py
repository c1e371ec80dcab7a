"""Estimates from running sums. The unit is the deal: games on one deal are not independent."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

ALPHA = 0.05  # the significance level
POWER = 0.8  # for estimates of how many deals are needed
GROUPS = 100  # deals are pooled into so many groups for the bootstrap
_RESAMPLES = 200
FEW_DEALS = 10  # fewer say little about a variance
_ROUNDING = 1e-12
_NO_VARIANCE = 1e-20  # a variance below this is only rounding error

Reals = NDArray[np.float64]


@functools.lru_cache(maxsize=4096)
def critical_value(samples: int, alpha: float = ALPHA) -> float:
    """Of the two-sided t test."""
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(samples - 1, 1 - alpha / 2)) if samples > 1 else math.inf


def _least_p_value(deals: int) -> float:
    """The sign test's p-value if all deals point the same way. No test may claim less."""
    return math.ldexp(1, 1 - deals)


def is_too_few(deals: int, comparisons: int) -> bool:
    """Whether even a unanimous result of so few deals fails after correcting for `comparisons`."""
    return _least_p_value(deals) * comparisons >= ALPHA


def fewest_deals(comparisons: int) -> int:
    """The least number that is not too few."""
    return next(deals for deals in itertools.count(1) if not is_too_few(deals, comparisons))


class Estimate(NamedTuple):
    """A mean with its 95% interval and standard error. Without data the mean is NaN."""

    mean: float
    low: float
    high: float
    error: float
    deals: int

    @classmethod
    def student(cls, mean: float, error: float, deals: int) -> "Estimate":
        """With Student's t interval."""
        if deals < 2:
            return cls(mean, -math.inf, math.inf, math.inf, deals)
        half = critical_value(deals) * error
        return cls(mean, mean - half, mean + half, error, deals)

    @property
    def units(self) -> int:
        """The number of independent observations."""
        return self.deals

    @property
    def deviation(self) -> float:
        """The standard deviation of one deal."""
        return self.error * math.sqrt(self.deals)

    @property
    def board_error(self) -> float:
        """The part of the standard error that more deals would not shrink. One board has none."""
        return 0.0

    def as_share(self, trials: float = math.inf) -> "Estimate":
        """With Wilson's interval, which keeps a width when every game is won or lost.

        A few deals may agree by chance, and then pass for thousands of games. So the effective
        sample size is capped at the number of `trials`, as by Korn and Graubard (1998). Rotating
        the seats does remove luck, so the cap is eased as more deals show that.
        """
        mean = min(max(self.mean, 0.0), 1.0)
        if self.units < 2:
            return self._replace(low=0.0, high=1.0)
        variance = mean * (1 - mean)
        size = variance / self.error**2 if self.error and variance else self.deals
        size = min(size, trials * max(1, self.units / FEW_DEALS))
        margin = critical_value(self.units) ** 2 / size
        centre = (mean + margin / 2) / (1 + margin)
        half = math.sqrt(margin * (variance + margin / 4)) / (1 + margin)
        low, high = max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half))
        return self._replace(low=low, high=high)

    def p_value(self, null: float = 0.0) -> float:
        """Of the two-sided t test, but no smaller than the sign test allows."""
        from scipy.special import stdtr

        gap = abs(self.mean - null)
        if self.units < 2 or not gap > _ROUNDING:
            return 1.0
        student = 2 * float(stdtr(self.units - 1, -gap / self.error)) if self.error else 0.0
        return max(student, _least_p_value(self.deals))

    def share_p_value(self, null: float) -> float:
        """Of the exact binomial test. A t test would take a few winless games for proof."""
        from scipy.special import betainc

        if not 0 < null < 1:
            return 0.0  # no share lies beyond it
        share, null = (self.mean, null) if self.mean > null else (1 - self.mean, 1 - null)
        wins = min(share, 1.0) * self.deals
        return min(1.0, 2 * float(betainc(wins, self.deals - wins + 1, null)))

    def reach(self, comparisons: int) -> float:
        """The half-width of its interval, with Bonferroni's correction for that many."""
        return critical_value(self.units, ALPHA / comparisons) * self.error

    def deals_needed(self, effect: float, comparisons: int) -> int | None:
        """The deals in all that would detect an effect of this size with `POWER`, rounded up."""
        from scipy.special import ndtri

        if self.units < 2 or not effect:
            return None
        sigmas = float(ndtri(1 - ALPHA / comparisons / 2) + ndtri(POWER))
        return _rounded_up(max(self.deals * (sigmas * self.error / effect) ** 2, 2 * self.deals))

    def deals_to_settle(self, negligible: float, comparisons: int, least: int) -> int | None:
        """The deals in all that would show it either to differ from zero or to be `negligible`.

        One of the two is certain once its `reach` is half of `negligible`, whatever the mean turns
        out to be, so the number hardly moves as a run grows. Fewer do if the interval is already
        far from zero. It is `least` or more, and None if no number of deals would do.
        """
        reach = max(negligible / 2, abs(self.mean) - self.reach(1))
        error = reach / critical_value(self.units, ALPHA / comparisons)
        if self.units < 2 or not (room := error**2 - self.board_error**2) > 0:
            return None
        return _rounded_up(max(self.deviation**2 / room, least, self.deals + 1))


def _rounded_up(count: float) -> int:
    """To two significant digits."""
    unit = 10 ** max(0, int(math.log10(count)) - 1)
    return int(math.ceil(count / unit) * unit)


class Sums:
    """Running sums over deals, for an array of means or ratios. Index it to get an `Estimate`.

    A ratio's standard error comes from the delta method.
    """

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

    def share(self, index: Any, unit: float = 1.0, offset: float = 0.0) -> Estimate:
        """The estimate plus `offset` as a share. An average trial added `unit` to `counts`."""
        found = self[index]
        return found._replace(mean=found.mean + offset).as_share(self._sums[2][index].item() / unit)

    def nonzero_deals(self, index: Any) -> int:
        return int(self._sums[-1][index])

    def p_value(self, index: Any) -> float:
        """Tests whether a paired difference is zero. Deals without one are no evidence."""
        return float(self.p_values()[index])

    def totals(self) -> tuple[Reals, Reals]:
        """The sums of `totals` and of `counts`."""
        return self._sums[1], self._sums[2]

    def p_values(self) -> Reals:
        """`p_value` for all of them."""
        deals, y, x, yy, xy, xx, nonzero = self._sums
        x = np.where(x > 0, x, 1)
        residual = (yy - 2 * y / x * xy + (y / x) ** 2 * xx).clip(0)
        return p_values(y / x, np.sqrt(residual * deals / (deals - 1).clip(1)) / x, deals, nonzero)

    def excess_p_value(self, index: Any, usual: float) -> float:
        """Tests whether the rate is only `usual`, under an overdispersed Poisson model."""
        from scipy.special import gammainc

        _, y, x, yy, *_ = (float(term[index]) for term in self._sums)
        return float(gammainc(y * y / yy, usual * x * y / yy)) if yy else 1.0

    def one(self) -> Estimate:
        return self[()]

    def all(self) -> list[Estimate]:
        return [self[index] for index in range(self._sums.shape[1])]


def mean_of(values: Reals) -> Estimate:
    sums = Sums()
    sums.add(values)
    return sums.one()


def p_values(means: Reals, errors: Reals, deals: NDArray[Any], nonzero: NDArray[Any]) -> Reals:
    """As `Estimate.p_value`, for many differences. A deal that showed none is no evidence."""
    from scipy.special import stdtr

    student = 2 * stdtr(np.maximum(deals - 1, 1), -abs(means) / np.maximum(errors, _ROUNDING**2))
    least = 0.5 ** (np.minimum(deals, nonzero) - 1.0)
    return np.where(abs(means) > _ROUNDING, np.maximum(student, least).clip(max=1), 1.0)


class Covariance:
    """The covariance of many estimates, from each deal's influence on each of them.

    It is stratified, since the rounds of a tournament differ by design.
    """

    def __init__(self, size: int) -> None:
        self._covariance, self._products = np.zeros((2, size, size))
        self._sum, self._squared_shares, self._sizes, self._squared_sizes = np.zeros((4, size))
        self._deals = 0

    def add(self, influences: Reals, sizes: ArrayLike = 1.0) -> None:
        """Deals × estimates. `sizes` is the weight of each estimate's games in each deal."""
        self._products += influences.T @ influences
        self._sum += influences.sum(axis=0)
        sizes = np.broadcast_to(sizes, influences.shape)
        self._deals += int(sizes.any(axis=1).sum())
        self._sizes += sizes.sum(axis=0)
        self._squared_sizes += (sizes**2).sum(axis=0)

    def close_stratum(self) -> None:
        # Deals of unequal sizes count as fewer (Kish's effective sample size).
        deals = (self._sizes**2 / self._squared_sizes.clip(_ROUNDING)).clip(1)
        freedom = (deals - 1).clip(1)
        bessel = np.sqrt(deals / freedom)
        share = self._products - np.outer(self._sum, self._sum) / max(self._deals, 1)
        share *= np.outer(bessel, bessel)
        self._covariance += share
        self._squared_shares += share.diagonal() ** 2 / freedom
        self._products[:] = self._sum[:] = self._sizes[:] = self._squared_sizes[:] = self._deals = 0

    def estimates(self, means: Reals, deals: NDArray[Any], more: Any = 0.0) -> list[Estimate]:
        """`more` is added to the variances. A short round of great weight widens the intervals."""
        variances = self._covariance.diagonal()
        varies = variances > _NO_VARIANCE * (1 + means**2)
        # Satterthwaite's degrees of freedom.
        freedom = np.divide(variances**2, self._squared_shares, deals - 1.0, where=varies)
        counts = np.minimum(deals, freedom.round() + 1).astype(int)
        errors = np.sqrt(variances * varies + more)
        return list(map(Estimate.student, means.tolist(), errors.tolist(), counts.tolist()))

    def errors_of_gaps(self) -> Reals:
        """The standard error of the difference between each two estimates."""
        own = self._covariance.diagonal()
        errors: Reals = np.sqrt((own[:, None] + own - 2 * self._covariance).clip(0))
        return errors


class Grouped:
    """Totals by group of deals, so that a bootstrap needs little memory however long the run."""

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
        """A statistic with the error of its bootstrap replicates."""
        groups = int(self._used.sum())
        # These weights understate a mean's variance by this factor.
        correction = (groups + 1) / max(groups - 1, 1)
        return Estimate.student(float(value), math.sqrt(resampled.var(ddof=1) * correction), groups)


def holm(p_values: Sequence[float] | Reals) -> list[float]:
    """P-values adjusted by Holm's method (1979), which bounds the family-wise error rate."""
    order = np.argsort(p_values, kind="stable")
    stepped = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(stepped).clip(max=1)
    listed: list[float] = adjusted.tolist()
    return listed

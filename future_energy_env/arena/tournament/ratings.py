"""Bradley–Terry ratings on the Elo scale, from each pair's order of finish at every table.

Newton's method fits them. Their errors come from influence functions (the sandwich estimator),
since the results of one deal are not independent.
"""

import math

import numpy as np

from future_energy_env.arena.runs.statistics import Reals

MEAN_RATING = 1000
_ELO_SCALE = 400 / math.log(10)
_PRIOR_LOSSES = 0.5  # and as many wins, for each entrant: an unbeaten one gets a finite rating
_MOST_STEPS, _TOLERANCE = 1000, 1e-6


class Ratings:
    """`ahead[a, b]` is how often a finished ahead of b. An average game adds `unit` to it."""

    def __init__(self, ahead: Reals, unit: float = 1.0) -> None:
        size = len(ahead)
        prior = (1 - np.eye(size)) * unit * _PRIOR_LOSSES / (size - 1)
        counts = ahead + prior
        meetings, strengths = counts + counts.T, np.zeros(size)
        for _ in range(_MOST_STEPS):
            self._chances = 1 / (1 + np.exp(strengths - strengths[:, None]))
            information = meetings * self._chances * self._chances.T
            hessian = np.diag(information.sum(axis=1)) - information
            # The added constant pins the mean, along which the likelihood is flat.
            inverse = np.linalg.inv(hessian + hessian.trace() / size**2)
            step = inverse @ (counts - meetings * self._chances).sum(axis=1)
            if abs(step).max() < _TOLERANCE:
                break
            strengths += step / max(1, abs(step).max())  # a longer step may overshoot
        self.values: Reals = MEAN_RATING + _ELO_SCALE * strengths
        self._inverse_hessian = _ELO_SCALE * inverse
        # Count the prior's results as uncertain too, or an unbeaten entrant would have no error.
        variances = prior**2 * (self._chances**2 + self._chances.T**2)
        covariance = np.diag(variances.sum(axis=1)) - variances
        self.prior_variances: Reals = (
            self._inverse_hessian @ covariance * self._inverse_hessian
        ).sum(axis=1)

    def influences(self, ahead: Reals, meetings: Reals) -> Reals:
        """Deals × entrants: each deal's influence on each rating, given its results by pair."""
        influences: Reals = (ahead - meetings * self._chances).sum(axis=2) @ self._inverse_hessian
        return influences

"""Bradley–Terry ratings from every pair's order of finish at every table, fitted by choix."""

import math

import numpy as np

from future_energy_env.arena.runs.statistics import Reals

MEAN_RATING = 1000
_ELO_SCALE = 400 / math.log(10)
_PRIOR_LOSSES = 0.5  # and as many wins, for each entrant: an unbeaten one gets a finite rating


class Ratings:
    """`ahead[a, b]` counts how often a finished ahead of b, in games of the weight `unit`."""

    def __init__(self, ahead: Reals, unit: float = 1.0) -> None:
        import choix  # slow to import

        size = len(ahead)
        prior = (1 - np.eye(size)) * unit * _PRIOR_LOSSES / (size - 1)
        counts = ahead + prior
        strengths = choix.ilsr_pairwise_dense(counts / unit, max_iter=10_000, tol=1e-4)
        self.values: Reals = MEAN_RATING + _ELO_SCALE * strengths
        self._chances = 1 / (1 + np.exp(strengths - strengths[:, None]))
        information = (counts + counts.T) * self._chances * self._chances.T
        curvature = np.diag(information.sum(axis=1)) - information
        # The added constant pins the mean, along which the likelihood is flat.
        self._response = _ELO_SCALE * np.linalg.inv(curvature + curvature.trace() / size**2)
        # The prior's results are as uncertain as real ones, and all that an unbeaten entrant has.
        doubt = prior**2 * (self._chances**2 + self._chances.T**2)
        spread = np.diag(doubt.sum(axis=1)) - doubt
        self.prior_variances: Reals = (self._response @ spread * self._response).sum(axis=1)

    def influences(self, ahead: Reals, meetings: Reals) -> Reals:
        """From deals × entrants × entrants to how far each deal has moved each rating."""
        moved: Reals = (ahead - meetings * self._chances).sum(axis=2) @ self._response
        return moved

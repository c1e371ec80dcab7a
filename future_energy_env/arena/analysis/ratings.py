"""Bradley–Terry ratings from every pair's order of finish at every table, fitted by choix."""

import math

import numpy as np

from future_energy_env.arena.analysis.statistics import Estimate, Grouped, Reals

MEAN_RATING = 1000
_ELO_SCALE = 400 / math.log(10)
_PRIOR_LOSSES = 0.5  # and as many wins, for each entrant: an unbeaten one gets a finite rating


def ratings(ahead: Grouped) -> list[Estimate]:
    """`ahead[a, b]` counts how often a finished ahead of b. The intervals resample whole deals."""
    size = len(ahead.total)
    prior = (1 - np.eye(size)) * _PRIOR_LOSSES / (size - 1)
    fitted = _fit(ahead.total + prior, None)
    random = np.random.default_rng(1)
    resampled = np.array(
        [
            _fit(counts + prior * random.exponential(size=prior.shape), fitted)
            for counts in ahead.resampled()
        ]
    )
    return [
        ahead.estimate(MEAN_RATING + _ELO_SCALE * value, _ELO_SCALE * values)
        for value, values in zip(fitted, resampled.T, strict=True)
    ]


def _fit(counts: Reals, start: Reals | None) -> Reals:
    import choix  # slow to import

    return choix.ilsr_pairwise_dense(counts, initial_params=start, max_iter=10_000, tol=1e-4)

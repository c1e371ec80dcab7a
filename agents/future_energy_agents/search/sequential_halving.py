"""Sequential halving: each stage drops the worst candidate moves, and gives the rest more rollouts.

The method is from Karnin, Koren and Somekh, "Almost Optimal Exploration in Multi-Armed Bandits"
(2013). As in Danihelka et al., "Policy improvement by planning with Gumbel" (2022), the prior picks
the candidates and counts towards their rank. A candidate that is clearly behind also drops early.
"""

import math
from typing import NamedTuple

import numpy as np

from future_energy_agents.search.evaluator import Reals
from future_energy_env.core.seeds import child_seeds
from future_energy_env.io.checks import Numbers

_TIE_BREAK_CHILD = 1 << 32  # plus the action
_SIMULATIONS_PER_CANDIDATE = 3
# A trained network is overconfident: a move that it gives one chance in a million is still worth a
# try. The smallest prior that is tried is the best one's, divided by the budget to this power.
_PRIOR_CUTOFF_POWER = 4.5
# The weight of the log-prior in a candidate's rank, in standard deviations of the rollouts. The
# first part is divided by the number of determinizations, and the second stays.
_FADING_PRIOR_WEIGHT, _LASTING_PRIOR_WEIGHT = 0.06, 0.011
# How far a network's values may be off in all rollouts alike, by the unit of the values.
_VALUE_BIAS = {"win": 0.1, "rank": 0.1, "margin": 2.0, "score": 2.0}
_EARLY_DROP_CAUTION = 0.65  # times log(budget): a larger budget asks for a clearer deficit
_LOG_ODDS_PER_ERROR = 1.7  # the logistic curve with this slope is close to the normal one


class Budget(NamedTuple):
    """What one decision may spend."""

    simulations: float  # under a clock, as many as are expected
    is_timed: bool


class SequentialHalving:
    """The search of one decision, among its likeliest actions.

    Under a clock two candidates stay to the end. Otherwise it stops once one is clearly ahead.
    """

    def __init__(
        self, actions: Numbers, logits: Reals, seed: int, budget: Budget, reward: str
    ) -> None:
        total, self._bias = budget.simulations, _VALUE_BIAS[reward]
        self._min_kept = 2 if budget.is_timed else 1
        likely = int((logits >= logits.max() - _PRIOR_CUTOFF_POWER * math.log(total)).sum())
        affordable = min(max(2, int(total / _SIMULATIONS_PER_CANDIDATE)), int(total))
        by_prior = np.lexsort((child_seeds(seed, _TIE_BREAK_CHILD + actions), -logits))
        chosen = by_prior[: max(self._min_kept, min(likely, affordable))]
        self.actions, self._logits, self._seed = actions[chosen], logits[chosen], seed
        self._clear_deficit = math.sqrt(2 * _EARLY_DROP_CAUTION * math.log(total))
        self.survivors = np.arange(len(chosen))  # indices into `actions`, the best first
        self.simulations = 0
        self._results = np.empty((len(chosen), 0))  # candidates × determinizations; NaN if dropped
        self._log_shares = self._logits - self._logits[0]

    @property
    def best_action(self) -> int:
        return int(self.actions[self.survivors[0]])

    def next_rollouts(self, simulations: float) -> tuple[Numbers, Numbers]:
        """The actions and determinizations of about so many rollouts; one a survivor at least."""
        each = max(1, int(simulations / len(self.survivors)))
        seeds = child_seeds(self._seed, self._results.shape[1] + np.arange(each))
        return self.actions[self.survivors].repeat(each), np.tile(seeds, len(self.survivors))

    def record(self, values: Reals, progress: float) -> None:
        """Take those rollouts' values, and drop the worst, down to two as `progress` nears 1."""
        survivors = self.survivors
        new = np.full((len(self.actions), len(values) // len(survivors)), np.nan)
        new[survivors] = values.reshape(len(survivors), -1)
        self._results = np.hstack([self._results, new])
        self.simulations += len(values)
        # Subtracting each determinization's mean removes the luck that all candidates shared.
        advantages, count = self._results[survivors], self._results.shape[1]
        advantages = advantages - advantages.mean(0)
        deviation = math.sqrt((advantages**2).sum() / (advantages.size - count))
        weight = (_FADING_PRIOR_WEIGHT / count + _LASTING_PRIOR_WEIGHT) * max(deviation, self._bias)
        ranks = advantages.mean(1) + weight * self._logits[survivors]
        # How far each is behind the leader, in standard errors.
        deficits = (ranks.max() - ranks) * math.sqrt(count) / max(deviation, 1e-6 * self._bias)
        self._log_shares[survivors] = -_LOG_ODDS_PER_ERROR * deficits
        scheduled = max(2, math.ceil(len(self.actions) ** (1 - progress)))
        kept = max(self._min_kept, min(scheduled, int((deficits <= self._clear_deficit).sum())))
        self.survivors = survivors[np.argsort(deficits, kind="stable")[:kept]]

    def shares(self) -> Reals:
        """Roughly each candidate's chance of being the best. The priors, before any rollout."""
        weights = np.exp(self._log_shares)
        shares: Reals = weights / weights.sum()
        return shares

    def estimates(self, root_value: float) -> tuple[Reals, Reals]:
        """Each candidate's value, and the standard error of its gap to the best one's.

        Gaps are paired by determinization, since a candidate that was dropped met only the first
        few. Without any rollout, the best is given `root_value`.
        """
        values, errors = np.full((2, len(self.actions)), np.nan)
        best = self._results[self.survivors[0]]
        for candidate, gaps in enumerate(self._results - best):
            if len(gaps := gaps[~np.isnan(gaps)]):
                values[candidate] = best.mean() + gaps.mean()
            if len(gaps) > 1:
                errors[candidate] = gaps.std(ddof=1) / math.sqrt(len(gaps))
        if not len(best):
            values[self.survivors[0]] = root_value
        return values, errors

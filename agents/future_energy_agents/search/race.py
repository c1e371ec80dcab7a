"""One decision's candidates, of which ever fewer are tried in ever more worlds."""

import math
from typing import NamedTuple

import numpy as np

from future_energy_agents.search.evaluator import Reals
from future_energy_env.core.seeds import child_seeds
from future_energy_env.io.checks import Numbers

_FIRST_TIE_CHILD = 1 << 32
_SIMULATIONS_A_CANDIDATE = 3
# A trained network is too sure of itself: moves that it gives one chance in a million are still
# worth a try. The least prior that is tried is the best one's, over the budget to this power.
_DOUBT = 4.5
# A unit of log-prior's worth in spreads of the results: divided by the worlds played, and lasting.
_FADING_PRIOR, _LASTING_PRIOR = 0.06, 0.011
# A network's values may be off by this much of a win in all worlds alike, however well they agree.
_VALUE_ERROR = 0.1
_CAUTION = 0.65  # the larger the budget, the further behind a candidate must be to drop out early
_PROBIT = 1.7  # turns a lead in standard errors into log-odds


class Terms(NamedTuple):
    simulations: float  # or as many as are expected
    by_the_clock: bool
    reward: str


class Race:
    """Sequential halving among the likeliest of these actions.

    By the clock it goes on to the last. Otherwise it ends once a candidate is clearly ahead.
    """

    def __init__(self, actions: Numbers, logits: Reals, seed: int, terms: Terms) -> None:
        budget, self._error = (
            terms.simulations,
            2.0 if terms.reward in ("margin", "score") else _VALUE_ERROR,
        )
        self._least = 2 if terms.by_the_clock else 1
        likely = int((logits >= logits.max() - _DOUBT * math.log(budget)).sum())
        room = min(max(2, int(budget / _SIMULATIONS_A_CANDIDATE)), int(budget))
        by_prior = np.lexsort((child_seeds(seed, _FIRST_TIE_CHILD + actions), -logits))
        chosen = by_prior[: max(self._least, min(likely, room))]
        self.actions, self._logits, self._seed = actions[chosen], logits[chosen], seed
        self._clear_lead = math.sqrt(2 * _CAUTION * math.log(budget))
        self.live = np.arange(len(chosen))  # the best first
        self.simulations = 0
        self._results = np.empty((len(chosen), 0))  # candidates × worlds; NaN once it is out
        self._log_shares = self._logits - self._logits[0]

    def next_lines(self, simulations: float) -> tuple[Numbers, Numbers]:
        """About so many actions and worlds' seeds, but at least one world for all that are in."""
        numbers = self._results.shape[1] + np.arange(max(1, int(simulations / len(self.live))))
        worlds = child_seeds(self._seed, numbers)
        return self.actions[self.live].repeat(len(worlds)), np.tile(worlds, len(self.live))

    def record(self, values: Reals, progress: float) -> None:
        """Take those lines' values, and drop the worst, down to two as `progress` nears 1."""
        new = np.full((len(self.actions), len(values) // len(self.live)), np.nan)
        new[self.live] = values.reshape(len(self.live), -1)
        self._results = np.hstack([self._results, new])
        self.simulations += len(values)
        leads, worlds = self._results[self.live], self._results.shape[1]
        leads = leads - leads.mean(0)
        spread = math.sqrt((leads**2).sum() / (leads.size - worlds))
        trust = (_FADING_PRIOR / worlds + _LASTING_PRIOR) * max(spread, self._error)
        scores = leads.mean(1) + trust * self._logits[self.live]
        behind = (scores.max() - scores) * math.sqrt(worlds) / max(spread, 1e-6 * self._error)
        self._log_shares[self.live] = -_PROBIT * behind
        due = max(2, math.ceil(len(self.actions) ** (1 - progress)))
        kept = max(self._least, min(due, int((behind <= self._clear_lead).sum())))
        self.live = self.live[np.argsort(behind, kind="stable")[:kept]]

    def shares(self) -> Reals:
        """Roughly each candidate's chance of being the best. The priors, if no line was played."""
        weights = np.exp(self._log_shares)
        shares: Reals = weights / weights.sum()
        return shares

    def estimates(self, unsearched: float) -> tuple[Reals, Reals]:
        """Each candidate's value, and the standard error of its gap to the best one's.

        Gaps are taken world by world, since candidates that dropped out have met other luck.
        """
        values, errors = np.full((2, len(self.actions)), np.nan)
        best = self._results[self.live[0]]
        for candidate, gaps in enumerate(self._results - best):
            if len(gaps := gaps[~np.isnan(gaps)]):
                values[candidate] = best.mean() + gaps.mean()
            if len(gaps) > 1:
                errors[candidate] = gaps.std(ddof=1) / math.sqrt(len(gaps))
        if not len(best):
            values[self.live[0]] = unsearched
        return values, errors

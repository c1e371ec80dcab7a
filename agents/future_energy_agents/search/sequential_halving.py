"""Sequential halving: each stage drops the worst plans, and gives the rest more rollouts.

The method is from Karnin, Koren and Somekh, "Almost Optimal Exploration in Multi-Armed Bandits"
(2013). As in Danihelka et al., "Policy improvement by planning with Gumbel" (2022), the prior picks
the candidates and counts towards their rank. A candidate that is clearly behind also drops early.
"""

import math
from typing import NamedTuple

import numpy as np

from future_energy_agents.search.evaluator import Reals
from future_energy_agents.search.plans import Plans
from future_energy_agents.search.rollouts import Rollouts
from future_energy_env.core.seeds import child_seed
from future_energy_env.io.checks import Numbers

# The shares of the budget that give first moves, and other endings of the turn, one rollout each.
_FIRST_MOVE_SHARE, _ENDING_SHARE = 0.4, 0.15
_MAX_ENDINGS = 1024  # the beam search holds them all at once
_ENDINGS_KEPT = 0.25  # the share that goes on to a second rollout, at most
# A trained network is overconfident: a move that it gives one chance in a million is still worth a
# try. The smallest prior that is tried is the best one's, divided by the budget to this power.
_PRIOR_CUTOFF_POWER = 4.5
# The weight of the log-prior in a candidate's rank, in standard deviations of the rollouts. The
# first part is divided by the number of determinizations, and the second stays.
_FADING_PRIOR_WEIGHT, _LASTING_PRIOR_WEIGHT = 0.06, 0.011
# How far a network's values may be off in all rollouts alike, by the unit of the values.
_VALUE_BIAS = {"win": 0.1, "rank": 0.1, "margin": 2.0, "score": 2.0}
# After a few rollouts that bias is most of the error, and only longer rollouts reduce it. From each
# of these determinizations on, they go `rounds` rounds further.
_LONGER_FROM = (6, 32)
_EARLY_DROP_CAUTION = 0.65  # times log(budget): a larger budget asks for a clearer deficit
# Plans count as equal once the standard error is under this many biases, over the budget's root.
_CLOSE_ENOUGH = 2.0
_MIN_FOR_AN_ERROR = 3  # determinizations
_LOG_ODDS_PER_ERROR = 1.7  # the logistic curve with this slope is close to the normal one


class Budget(NamedTuple):
    """What one decision may spend, and how many candidates that pays for."""

    simulations: float  # under a clock, as many as are expected
    is_timed: bool

    @property
    def max_discrepancy(self) -> float:
        return _PRIOR_CUTOFF_POWER * math.log(self.simulations)

    @property
    def first_moves(self) -> int:
        return min(max(2, int(_FIRST_MOVE_SHARE * self.simulations)), int(self.simulations))

    @property
    def _all_endings(self) -> float:
        return min(_ENDING_SHARE * self.simulations, _MAX_ENDINGS)

    @property
    def leaders(self) -> int:
        """How many of the best first moves are tried with other endings."""
        return max(2, int(math.sqrt(self._all_endings / 2)))

    @property
    def endings(self) -> int:
        """For each of those. A single one would not repay the beam search."""
        endings = int(self._all_endings / self.leaders)
        return endings if endings > 1 else 0


class Estimates(NamedTuple):
    """What a search found out about each first move, by the best plan that begins with it."""

    actions: Numbers
    shares: Reals  # roughly the chance of being the best; the priors, before any rollout
    values: Reals
    errors: Reals  # of the gap to the best one's value


class SequentialHalving:
    """The search of one decision. It starts from all first moves, the likeliest first.

    Under a clock two first moves stay to the end. Otherwise it stops once one is clearly ahead, or
    the plans that are left are as good as equal.
    """

    def __init__(self, moves: Plans, seed: int, budget: Budget, reward: str, rounds: int) -> None:
        self._seed, self._budget, self._rounds = seed, budget, rounds
        self._bias = _VALUE_BIAS[reward]
        likely = int((moves.discrepancies <= budget.max_discrepancy).sum())
        size = min(max(likely, 2 * budget.is_timed), budget.first_moves)
        self._plans = moves.take(np.arange(min(size, len(moves.rows))))
        self.simulations = 0
        self._results = np.empty((len(self._plans.rows), 0))  # by determinization; NaN if dropped
        self._survivors = np.arange(len(self._results))  # the best first
        self._deficits = self._plans.discrepancies / _LOG_ODDS_PER_ERROR  # in standard errors
        self._error = math.inf  # of a survivor's mean

    @property
    def best_action(self) -> int:
        return int(self._plans.actions[self._survivors[0], 0])

    @property
    def is_decided(self) -> bool:
        return bool((self._plans.actions[self._survivors, 0] == self.best_action).all())

    def leaders(self) -> Plans:
        return self._plans.take(self._survivors[: self._budget.leaders])

    def first_rollouts(self, plans: Plans | None = None) -> Rollouts:
        """One rollout for each first move, or for each of these further plans."""
        return self._rollouts(self._plans if plans is None else plans, np.zeros(1, np.int64))

    def add(self, plans: Plans, values: Reals) -> None:
        """Take further plans with the values of their first rollouts, before any is dropped."""
        self._plans = self._plans.joined(plans)
        self._results = np.vstack([self._results, values[:, None]])
        self._survivors, self._deficits = (
            np.arange(len(self._results)),
            np.zeros(len(self._results)),
        )
        self.simulations += len(values)
        self._rank()
        # Endings share much of their first move's luck, and would crowd out the other first moves.
        firsts, lengths = self._plans.actions[self._survivors, 0], self._plans.lengths
        is_ending, stays = lengths[self._survivors] > 1, np.ones(len(firsts), bool)
        for first in np.unique(firsts[is_ending]):
            places = np.flatnonzero(is_ending & (firsts == first))
            stays[places[math.ceil(_ENDINGS_KEPT * len(places)) :]] = False
        self._survivors = self._survivors[stays]

    def next_stage(self, left: float, most: float) -> Rollouts | None:
        """Drop the worst plans, and return the rollouts for the rest. None if the search is over.

        Args:
            left: The simulations that remain of the budget.
            most: The simulations for this stage, though each survivor gets one at least.
        """
        count, total, is_timed = self._results.shape[1], *self._budget
        # As many stay as can be halved down to one, with twice the determinizations at each stage.
        sizes = np.arange(1, len(self._survivors) + 1)
        kept = self._survivors[: max(2, (sizes * np.log2(sizes) * count <= left).sum())]
        kept = kept[self._deficits[kept] <= math.sqrt(2 * _EARLY_DROP_CAUTION * math.log(total))]
        firsts = self._plans.actions[:, 0]
        if is_timed and (firsts[kept] == self.best_action).all():
            others = self._survivors[firsts[self._survivors] != self.best_action]
            kept = np.append(kept[:1], others[:1])
        self._survivors = kept
        is_close = self._error < _CLOSE_ENOUGH * self._bias / math.sqrt(total)
        if self.is_decided or len(kept) > left or (is_close and not is_timed):
            return None
        each = max(1, min(count, int(min(left, most) / len(kept))))
        return self._rollouts(self._plans.take(kept), count + np.arange(each))

    def record(self, values: Reals) -> None:
        """Take the values of the survivors' rollouts."""
        new = np.full((len(self._results), len(values) // len(self._survivors)), np.nan)
        new[self._survivors] = values.reshape(len(self._survivors), -1)
        self._results = np.hstack([self._results, new])
        self.simulations += len(values)
        self._rank()

    def _rollouts(self, plans: Plans, numbers: Numbers) -> Rollouts:
        """Each plan in each of the determinizations with these numbers."""
        places = np.arange(len(plans.rows) * len(numbers))
        plan, number = np.divmod(places, len(numbers))
        rounds = self._rounds * (1 + np.searchsorted(_LONGER_FROM, numbers, side="right"))
        seeds = np.array([child_seed(self._seed, each) for each in numbers.tolist()], np.int64)
        return Rollouts(plans.rows[plan], plans.actions[plan], seeds[number], rounds[number])

    def _rank(self) -> None:
        survivors, count = self._survivors, self._results.shape[1]
        # Subtracting each determinization's mean removes the luck that all candidates shared.
        advantages = self._results[survivors] - self._results[survivors].mean(0)
        deviation = math.sqrt((advantages**2).sum() / (advantages.size - count))
        weight = (_FADING_PRIOR_WEIGHT / count + _LASTING_PRIOR_WEIGHT) * max(deviation, self._bias)
        ranks = advantages.mean(1) - weight * self._plans.discrepancies[survivors]
        ranks = np.round(ranks / self._bias, 4) * self._bias  # or rounding would break ties
        error = max(deviation, 1e-4 * self._bias) / math.sqrt(count)
        self._deficits[survivors] = (ranks.max() - ranks) / error
        self._survivors = survivors[np.argsort(-ranks, kind="stable")]
        self._error = error if count >= _MIN_FOR_AN_ERROR else math.inf

    def estimates(self, root_value: float) -> Estimates:
        """Gaps are paired by determinization, since a plan that was dropped met only the first few.

        Without any rollout, the best move is given `root_value`.
        """
        lasted = (~np.isnan(self._results)).sum(1)
        order = np.r_[self._survivors[0], np.lexsort((self._deficits, -lasted))]
        actions, places = np.unique(self._plans.actions[order, 0], return_index=True)
        plans, best = order[places], self._results[self._survivors[0]]
        values, errors = np.full((2, len(actions)), np.nan)
        for move, gaps in enumerate(self._results[plans] - best):
            if len(gaps := gaps[~np.isnan(gaps)]):
                values[move] = best.mean() + gaps.mean()
            if len(gaps) > 1:
                errors[move] = gaps.std(ddof=1) / math.sqrt(len(gaps))
        if not len(best):
            values[actions == self.best_action] = root_value
        weights = np.exp(-_LOG_ODDS_PER_ERROR * self._deficits[plans])
        return Estimates(actions, weights / weights.sum(), values, errors)

"""What one move costs against another, from paired rollouts that are added until it is clear."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from future_energy_agents.review.judges import Judge, Move
from future_energy_env import States
from future_energy_env.core.seeds import child_seeds

_DETERMINIZATIONS = (64, 128, 256, 512)  # the total after each stage
# In standard errors:
_SIGNIFICANT = 3.0  # a mistake's cost is at least this far above 0
_MAY_BE_LARGE = 1.0  # another stage is played while the cost is this close to a large one,
_SETTLED = 5.0  # unless it is already this far above 0


class _Thresholds(NamedTuple):
    mistake: float  # the smallest cost that is called one
    large: float  # a cost that is worth more rollouts to confirm
    unseen_gap: float  # one such is added to the variance, so that equal gaps do not seem certain


_IN_WIN_CHANCE, _IN_SCORE = _Thresholds(0.05, 0.08, 1.0), _Thresholds(1.0, 1.5, 5.0)


class Cost(NamedTuple):
    cost: float = 0.0
    error: float = 0.0
    worlds: int = 0
    is_mistake: bool = False
    before: tuple[float, ...] = ()  # each seat's mean outcome with the best move,
    after: tuple[float, ...] = ()  # and with the played one

    def at_most(self, chance: float) -> "Cost":
        if self.cost <= chance:
            return self
        return self._replace(
            cost=chance, is_mistake=_is_mistake(chance, self.error, _IN_WIN_CHANCE)
        )


def _is_mistake(cost: float, error: float, limits: _Thresholds) -> bool:
    return cost >= max(limits.mistake, _SIGNIFICANT * error)


def cost_of(
    judge: Judge,
    position: States,
    played: Move,
    best: Move,
    seed: int,
    stop: Callable[[], bool],
) -> Cost | None:
    """The cost of `played` against `best`, or None if it was stopped.

    The determinizations are new: those that chose `best` would be biased in its favour.
    """
    if played == best:
        return Cost()
    limits = _IN_SCORE if position.game.num_players == 1 else _IN_WIN_CHANCE
    outcomes, seat = np.empty((2, 0, position.game.num_players)), position.player[0]
    for count in _DETERMINIZATIONS:
        if stop():
            return None
        seeds = child_seeds(seed, np.arange(outcomes.shape[1], count))
        outcomes = np.hstack([outcomes, judge.outcomes(position, [best, played], seeds)])
        gaps = outcomes[0, :, seat] - outcomes[1, :, seat]
        cost = float(gaps.mean())
        error = math.sqrt((gaps.var(ddof=1) + limits.unseen_gap**2 / count) / count)
        is_settled = cost > _SETTLED * error and count > _DETERMINIZATIONS[0]
        if is_settled or cost + _MAY_BE_LARGE * error < limits.large:
            break
    before, after = map(tuple, outcomes.mean(axis=1).tolist())
    return Cost(max(0.0, cost), error, count, _is_mistake(cost, error, limits), before, after)

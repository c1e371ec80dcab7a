"""What one move costs against another, from ever more worlds until that is clear enough."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from future_energy_agents.policy import Policy
from future_energy_agents.review.playouts import endings
from future_energy_env import States
from future_energy_env.core.seeds import child_seeds

_WORLDS = (64, 128, 256, 512)  # in all, after each wave
_CLEAR = 3.0  # standard errors, beyond which a cost is no longer noise
_HOPE = 1.0  # a cost is followed up while it is within so many errors of a large one
_SURE = 5.0  # and no further once it is this many errors above 0


class Scale(NamedTuple):
    least: float  # that is called a mistake
    large: float  # that is worth more worlds to find
    surprise: float  # a gap that a further world might hold, though none so far has


WIN_CHANCE, SCORE = Scale(0.05, 0.08, 1.0), Scale(1.0, 1.5, 5.0)


class Cost(NamedTuple):
    cost: float = 0.0
    error: float = 0.0
    worlds: int = 0
    is_mistake: bool = False


def cost_of(
    policy: Policy,
    position: States,
    played: int,
    best: int,
    seed: int,
    stop: Callable[[], bool],
) -> Cost | None:
    """None if it was stopped. The worlds are not those that chose `best`, which flatter it."""
    if played == best:
        return Cost()
    scale = SCORE if position.game.num_players == 1 else WIN_CHANCE
    gaps, seat = np.empty(0), position.player[0]
    for count in _WORLDS:
        if stop():
            return None
        worlds = child_seeds(seed, np.arange(len(gaps), count))
        better, own = endings(policy, position, np.array([best, played]), worlds)[..., seat]
        gaps = np.append(gaps, better - own)
        cost = float(gaps.mean())
        error = math.sqrt((gaps.var(ddof=1) + scale.surprise**2 / count) / count)
        if cost + _HOPE * error < scale.large or (cost > _SURE * error and count > _WORLDS[0]):
            break
    return Cost(max(0.0, cost), error, count, cost >= max(scale.least, _CLEAR * error))

"""The advantage estimator: GAE (Schulman et al., 2016), along each seat's own decisions.

Stable-Baselines3's estimator is not used, since it assumes one player for each environment.
Games are played to their ends, so `gae_lambda=1` gives the Monte Carlo return minus the value.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def advantages(
    seats: NDArray[Any],
    values: NDArray[Any],
    earned: NDArray[Any],
    payoffs: NDArray[Any],
    ticks: Sequence[slice],
    gamma: float,
    gae_lambda: float,
) -> NDArray[np.float32]:
    """The advantage of each step of some finished games. Its return is that plus its value.

    A transition runs from a seat's decision to that same seat's next one, or to the game's end.

    Args:
        seats: For each step, whose it is: an index into `payoffs`.
        values: For each step, the network's value.
        earned: For each step, the reward that the seat had received before it.
        payoffs: For each seat of each game, its whole reward.
        ticks: The steps in order of time. No seat occurs twice within one slice.
    """
    found = np.empty(len(seats), np.float32)
    next_earned = payoffs.astype(np.float32)
    next_value, next_advantage = np.zeros((2, len(payoffs)), np.float32)
    for tick in reversed(ticks):
        own = seats[tick]
        reward = next_earned[own] - earned[tick]
        delta = reward + gamma * next_value[own] - values[tick]
        found[tick] = delta + gamma * gae_lambda * next_advantage[own]
        next_earned[own], next_value[own] = earned[tick], values[tick]
        next_advantage[own] = found[tick]
    return found

"""Kernel template: draw an action from the softmax of the ratings, at temperature `settings[0]`."""

import math
from typing import Any

from future_energy_env.compiled import kernel, list_actions, scratch, scratch_floats, uniform
from future_energy_env.compiled.signatures import (
    PositionRecord,
    Positions,
    Reals,
    RulesRecord,
    Streams,
)

heuristic: Any
NUM_ACTIONS: int


@kernel
def choose(
    rules: RulesRecord,
    state: PositionRecord,
    stream: Streams,
    settings: Reals,
    spare: Positions,
    workspace: Reals,
) -> int:
    actions, ratings = scratch(NUM_ACTIONS), scratch_floats(NUM_ACTIONS)
    num_actions = list_actions(state, actions)
    heuristic.rate(rules, state, actions, num_actions, ratings)
    # The Gumbel-max trick: the best of the ratings plus Gumbel noise is a draw from their softmax.
    best, highest = 0, -math.inf
    for index in range(num_actions):
        noisy = ratings[index] - settings[0] * math.log(-math.log(1.0 - uniform(stream, 0)))
        if noisy > highest:
            best, highest = index, noisy
    return actions[best]

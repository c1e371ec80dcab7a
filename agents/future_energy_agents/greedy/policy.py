"""Kernel template: play the best-rated action, with ties broken at random."""

from typing import Any

from future_energy_env.compiled import below, kernel, list_actions, scratch, scratch_floats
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
    best, tied = 0, 1
    for index in range(1, num_actions):
        if ratings[index] > ratings[best]:
            best, tied = index, 1
        elif ratings[index] == ratings[best]:
            tied += 1
            best = index if below(stream, 0, tied) == 0 else best
    return actions[best]

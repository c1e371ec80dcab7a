"""Template: the way back through the heads, for the actions that `score` has scored."""

from typing import Any

import numpy as np

from future_energy_agents.policy.kernels import (
    ActionColumn,
    IndexMatrix,
    Indices,
    Matrix,
    Vector,
    source_row,
)
from future_energy_env.compiled import kernel, scratch, scratch_floats
from future_energy_env.compiled.jit.declare import vectorised

HEAD_WIDTH: int
vectors: Any  # `add_scaled`, for that width

MAX_INPUTS = 1024  # features in one action's rows together
NEGLIGIBLE = 1e-9  # a gradient not worth passing on, as most unlikely actions have


@vectorised
def _inputs(observation: Any, plan: Any, references: Any, rows: Any, values: Any) -> int:
    """List the action's features that are not zero, each with its row of weights."""
    at, used = plan[ActionColumn.WEIGHTS], 0
    for reference in range(
        plan[ActionColumn.FIRST_REFERENCE] - 1, plan[ActionColumn.LAST_REFERENCE]
    ):
        start, width, exists = source_row(observation, plan, references, reference)
        for feature in range(width if exists else 0):
            value = observation[np.uint64(start + feature)]
            rows[np.uint64(used)], values[np.uint64(used)] = at + feature, value
            used += value != 0
        at += width
    return used


@kernel
def add_gradients(
    observations: Matrix,
    samples: Indices,
    actions: Indices,
    plans: IndexMatrix,
    references: IndexMatrix,
    weights: Matrix,
    embeddings: Matrix,
    contexts: Matrix,
    of_logits: Vector,
    of_weights: Matrix,
    of_embeddings: Matrix,
    of_contexts: Matrix,
    spare: Matrix,
) -> None:
    """The hidden units are worked out again, which costs less than keeping them all."""
    rows, values = scratch(MAX_INPUTS), scratch_floats(MAX_INPUTS)
    units, active, of_units = spare[0], spare[1], spare[2]
    for pair in range(len(samples)):
        sample, plan, incoming = samples[pair], plans[actions[pair]], of_logits[pair]
        of_context = of_contexts[sample, plan[ActionColumn.CONTEXT] :]
        if plan[ActionColumn.WIDTH] == 0:
            of_context[0] += incoming
        elif abs(incoming) > NEGLIGIBLE:
            context = contexts[sample, plan[ActionColumn.CONTEXT] :]
            count = _inputs(observations[sample], plan, references, rows, values)
            for unit in range(HEAD_WIDTH):
                units[unit] = embeddings[actions[pair], unit] + context[unit]
            for used in range(count):
                vectors.add_scaled(units, weights[np.uint64(rows[used])], values[used])
            query = context[HEAD_WIDTH:]
            for unit in range(len(units)):
                active[unit] = max(units[unit], np.float32(0))
                of_units[unit] = query[unit] * np.float32(units[unit] > 0)
            vectors.add_scaled(of_context[HEAD_WIDTH:], active, incoming)
            vectors.add_scaled(of_context, of_units, incoming)
            vectors.add_scaled(of_embeddings[actions[pair]], of_units, incoming)
            for used in range(count):
                vectors.add_scaled(
                    of_weights[np.uint64(rows[used])], of_units, incoming * values[used]
                )

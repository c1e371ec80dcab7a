"""Kernel template: the backward pass of the action heads, for the actions that `score` scored."""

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

MAX_INPUTS = 1024  # features that one action is scored from
NEGLIGIBLE = 1e-9  # gradients below this are skipped; most unlikely actions have such


@vectorised
def _nonzero_inputs(observation: Any, plan: Any, references: Any, rows: Any, values: Any) -> int:
    """List the action's nonzero features and their rows of weights. Returns how many there are."""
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
    grad_logits: Vector,
    grad_weights: Matrix,
    grad_embeddings: Matrix,
    grad_contexts: Matrix,
    spare: Matrix,
) -> None:
    """Add to the `grad_` matrices. Hidden units are computed again: storing them costs more."""
    rows, values = scratch(MAX_INPUTS), scratch_floats(MAX_INPUTS)
    units, active, grad_units = spare[0], spare[1], spare[2]
    for pair in range(len(samples)):
        sample, plan, incoming = samples[pair], plans[actions[pair]], grad_logits[pair]
        grad_context = grad_contexts[sample, plan[ActionColumn.CONTEXT] :]
        if plan[ActionColumn.WIDTH] == 0:
            grad_context[0] += incoming
        elif abs(incoming) > NEGLIGIBLE:
            context = contexts[sample, plan[ActionColumn.CONTEXT] :]
            count = _nonzero_inputs(observations[sample], plan, references, rows, values)
            for unit in range(HEAD_WIDTH):
                units[unit] = embeddings[actions[pair], unit] + context[unit]
            for used in range(count):
                vectors.add_scaled(units, weights[np.uint64(rows[used])], values[used])
            query = context[HEAD_WIDTH:]
            for unit in range(len(units)):
                active[unit] = max(units[unit], np.float32(0))
                grad_units[unit] = query[unit] * np.float32(units[unit] > 0)
            vectors.add_scaled(grad_context[HEAD_WIDTH:], active, incoming)
            vectors.add_scaled(grad_context, grad_units, incoming)
            vectors.add_scaled(grad_embeddings[actions[pair]], grad_units, incoming)
            for used in range(count):
                vectors.add_scaled(
                    grad_weights[np.uint64(rows[used])], grad_units, incoming * values[used]
                )

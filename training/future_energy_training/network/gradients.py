"""Kernel template: the backward pass of the action heads, for the actions that `score` scored."""

from typing import Any

import numpy as np

from future_energy_agents.policy.kernels import (
    MAX_INPUTS,
    ActionColumn,
    IndexMatrix,
    Indices,
    Matrix,
    Vector,
    nonzero_inputs,
)
from future_energy_env.compiled import kernel, scratch, scratch_floats

HEAD_WIDTH: int
vectors: Any  # `add_scaled`, for that width

NEGLIGIBLE = 1e-9  # gradients below this are skipped; most unlikely actions have such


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
            count = nonzero_inputs(observations[sample], plan, references, rows, values)
            for unit in range(HEAD_WIDTH):
                units[unit] = embeddings[actions[pair], unit] + context[unit]
            vectors.add_rows(units, values, weights, rows, count)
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

"""Template: the network's two hot spots on a CPU, where torch's many small operations are slow.

`LayoutNetwork.forward` says the same in torch, and a test holds the two together.
"""

from enum import auto
from typing import Annotated, Any

import numpy as np

from future_energy_env.core.jit.declare import vectorised
from future_energy_env.core.jit.vectors import TILE, sum_tile
from future_energy_env.core.kit import Code, kernel, scratch, scratch_floats

HEAD_WIDTH: int
vectors: Any  # `add_scaled` and `add_product`, for that width

Vector = Annotated[Any, "f4", 1]
Matrix = Annotated[Any, "f4", 2]
Indices = Annotated[Any, "i8", 1]
Table = Annotated[Any, "i8", 2]

MAX_INPUTS = 1024  # features in one action's rows together
NEGLIGIBLE = 1e-9  # a gradient not worth passing on, as most unlikely actions have


class Plan(Code):
    """How an action is scored."""

    CONTEXT = auto()  # where its part of the context begins
    WEIGHTS = auto()  # its head's first row of weights
    ROW = auto()  # where its own row begins in the observation
    WIDTH = auto()  # 0 if it has no row, and the context holds its logit
    FIRST_REFERENCE = auto()
    LAST_REFERENCE = auto()


class Span(Code):
    """A block; for a reference, the one referred to, and the column that refers to it."""

    OFFSET = auto()
    COUNT = auto()
    WIDTH = auto()
    COLUMN = auto()


@vectorised
def _sum_products(padded: Any, block: Any, tile: Any, out: Any) -> None:
    """A tile may run over into the next row; those products are left out."""
    width, rows = block[Span.WIDTH], padded[block[Span.OFFSET] :]
    for first_high in range(0, width, TILE):
        for first_low in range(0, first_high + 1, TILE):
            sum_tile(tile, rows[first_high:], rows[first_low:], block[Span.COUNT], width)
            for high in range(first_high, min(first_high + TILE, width)):
                source, target = (high - first_high) * TILE, high * (high + 1) // 2 + first_low
                for low in range(min(TILE, high + 1 - first_low)):
                    out[np.uint64(target + low)] = tile[np.uint64(source + low)]


@kernel
def summarise(
    observations: Matrix,
    whole: Table,
    summed: Table,
    mean: Vector,
    scale: Vector,
    spare: Vector,
    out: Matrix,
) -> None:
    """`spare` has room for an observation, and a tile after it."""
    size = observations.shape[1]
    observation, tile = spare, spare[size:]
    for sample in range(len(observations)):
        summary, at = out[sample], 0
        for index in range(size):
            observation[index] = observations[sample, index]
        for block in range(len(whole)):
            length = whole[block, Span.COUNT] * whole[block, Span.WIDTH]
            source, target = observation[whole[block, Span.OFFSET] :], summary[at:]
            for index in range(length):
                target[index] = source[index]
            at += length
        for block in range(len(summed)):
            _sum_products(observation, summed[block], tile, summary[at:])
            at += summed[block, Span.WIDTH] * (summed[block, Span.WIDTH] + 1) // 2
        for index in range(len(summary)):
            summary[index] = (summary[index] - mean[index]) * scale[index]


@vectorised
def _source(observation: Any, plan: Any, references: Any, reference: int) -> tuple[int, int, bool]:
    """Where a row that the action reads begins, its width, and whether there is such a row.

    The number before the first reference stands for the action's own row.
    """
    if reference < plan[Plan.FIRST_REFERENCE]:
        return plan[Plan.ROW], plan[Plan.WIDTH], True
    span = references[reference]
    number = int(observation[plan[Plan.ROW] + span[Span.COLUMN]] * span[Span.COUNT] + 0.5)
    start = span[Span.OFFSET] + (number - 1) * span[Span.WIDTH]
    return start, span[Span.WIDTH], 0 < number <= span[Span.COUNT]


@vectorised
def _inputs(observation: Any, plan: Any, references: Any, rows: Any, values: Any) -> int:
    """List the action's features that are not zero, each with its row of weights."""
    at, used = plan[Plan.WEIGHTS], 0
    for reference in range(plan[Plan.FIRST_REFERENCE] - 1, plan[Plan.LAST_REFERENCE]):
        start, width, exists = _source(observation, plan, references, reference)
        for feature in range(width if exists else 0):
            value = observation[np.uint64(start + feature)]
            rows[np.uint64(used)], values[np.uint64(used)] = at + feature, value
            used += value != 0
        at += width
    return used


@vectorised
def _rectified_dot(hidden: Any, query: Any) -> Any:
    total = np.float32(0)
    for unit in range(len(hidden)):
        total += max(hidden[unit], np.float32(0)) * query[unit]
    return total


@kernel
def score(
    observations: Matrix,
    samples: Indices,
    actions: Indices,
    plans: Table,
    references: Table,
    weights: Matrix,
    embeddings: Matrix,
    contexts: Matrix,
    hidden: Matrix,
    logits: Vector,
) -> None:
    """`hidden` has a row for each pair if gradients will be needed, and else just one."""
    for pair in range(len(samples)):
        sample, plan = samples[pair], plans[actions[pair]]
        context = contexts[sample, plan[Plan.CONTEXT] :]
        if plan[Plan.WIDTH] == 0:
            logits[pair] = context[0]
            continue
        units = hidden[min(pair, len(hidden) - 1)]
        for unit in range(HEAD_WIDTH):
            units[unit] = 0
        vectors.add_scaled(units, embeddings[actions[pair]], 1.0)
        vectors.add_scaled(units, context, 1.0)
        observation, at = observations[sample], plan[Plan.WEIGHTS]
        for reference in range(plan[Plan.FIRST_REFERENCE] - 1, plan[Plan.LAST_REFERENCE]):
            start, width, exists = _source(observation, plan, references, reference)
            if exists:
                vectors.add_product(units, observation[start:], weights[at:], width)
            at += width
        logits[pair] = _rectified_dot(units, context[HEAD_WIDTH:])


@kernel
def add_gradients(
    observations: Matrix,
    samples: Indices,
    actions: Indices,
    plans: Table,
    references: Table,
    contexts: Matrix,
    hidden: Matrix,
    of_logits: Vector,
    of_weights: Matrix,
    of_embeddings: Matrix,
    of_contexts: Matrix,
    spare: Matrix,
) -> None:
    rows, values = scratch(MAX_INPUTS), scratch_floats(MAX_INPUTS)
    active, of_units = spare[0], spare[1]
    for pair in range(len(samples)):
        sample, plan, incoming = samples[pair], plans[actions[pair]], of_logits[pair]
        of_context = of_contexts[sample, plan[Plan.CONTEXT] :]
        if plan[Plan.WIDTH] == 0:
            of_context[0] += incoming
        elif abs(incoming) > NEGLIGIBLE:
            units, query = hidden[pair], contexts[sample, plan[Plan.CONTEXT] + HEAD_WIDTH :]
            for unit in range(len(units)):
                active[unit] = max(units[unit], np.float32(0))
                of_units[unit] = query[unit] * np.float32(units[unit] > 0)
            vectors.add_scaled(of_context[HEAD_WIDTH:], active, incoming)
            vectors.add_scaled(of_context, of_units, incoming)
            vectors.add_scaled(of_embeddings[actions[pair]], of_units, incoming)
            for used in range(_inputs(observations[sample], plan, references, rows, values)):
                vectors.add_scaled(
                    of_weights[np.uint64(rows[used])], of_units, incoming * values[used]
                )

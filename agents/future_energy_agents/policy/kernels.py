"""Kernel template: the inner loops of our network on a CPU, for playing and for training.

`LayoutNetwork.forward` computes the same in torch, and a test compares the two.
"""

from enum import auto
from typing import Annotated, Any

import numpy as np

from future_energy_env.compiled import Code, kernel, scratch, scratch_floats
from future_energy_env.compiled.jit.declare import vectorised
from future_energy_env.compiled.jit.vectors import (
    BLOCK_LANES,
    BLOCK_ROWS,
    TILE,
    multiply_block,
    sum_tile,
)

HEAD_WIDTH: int
vectors: Any  # `add_scaled` and `add_rows`, for that width

MAX_INPUTS = 1024  # features that one action is scored from

Vector = Annotated[Any, "f4", 1]
Matrix = Annotated[Any, "f4", 2]
Tiles = Annotated[Any, "f4", 3]
Indices = Annotated[Any, "i8", 1]
IndexMatrix = Annotated[Any, "i8", 2]


class ActionColumn(Code):
    """The columns of `Structure.plans`, which has a row for each action."""

    CONTEXT = auto()  # where its part of the context begins
    WEIGHTS = auto()  # its head's first row of weights
    ROW = auto()  # where its own row begins in the observation
    WIDTH = auto()  # 0 if it has no row, and the context holds its logit
    FIRST_REFERENCE = auto()
    LAST_REFERENCE = auto()


class BlockColumn(Code):
    """Where a block lies in the observation. For a reference, `COLUMN` is the referring feature."""

    OFFSET = auto()
    COUNT = auto()
    WIDTH = auto()
    COLUMN = auto()


@vectorised
def _sum_products(padded: Any, block: Any, tile: Any, out: Any) -> None:
    """Sum the product of each pair of features over a block's rows, a tile of pairs at a time.

    A tile may reach past the end of a row, and those products are left out.
    """
    width, rows = block[BlockColumn.WIDTH], padded[block[BlockColumn.OFFSET] :]
    for first_high in range(0, width, TILE):
        for first_low in range(0, first_high + 1, TILE):
            sum_tile(tile, rows[first_high:], rows[first_low:], block[BlockColumn.COUNT], width)
            for high in range(first_high, min(first_high + TILE, width)):
                source, target = (high - first_high) * TILE, high * (high + 1) // 2 + first_low
                for low in range(min(TILE, high + 1 - first_low)):
                    out[np.uint64(target + low)] = tile[np.uint64(source + low)]


@kernel
def summarise(
    observations: Matrix,
    whole: IndexMatrix,
    summed: IndexMatrix,
    mean: Vector,
    scale: Vector,
    spare: Vector,
    out: Matrix,
) -> None:
    """The trunk's normalised input. `spare` has room for an observation, and a tile after it."""
    size = observations.shape[1]
    observation, tile = spare, spare[size:]
    for sample in range(len(observations)):
        summary, at = out[sample], 0
        for index in range(size):
            observation[index] = observations[sample, index]
        for block in range(len(whole)):
            length = whole[block, BlockColumn.COUNT] * whole[block, BlockColumn.WIDTH]
            source, target = observation[whole[block, BlockColumn.OFFSET] :], summary[at:]
            for index in range(length):
                target[index] = source[index]
            at += length
        for block in range(len(summed)):
            _sum_products(observation, summed[block], tile, summary[at:])
            at += summed[block, BlockColumn.WIDTH] * (summed[block, BlockColumn.WIDTH] + 1) // 2
        for index in range(len(summary)):
            summary[index] = (summary[index] - mean[index]) * scale[index]


@kernel
def multiply(
    inputs: Matrix, tiles: Tiles, floor: float, used: Indices, spare: Vector, out: Matrix
) -> None:
    """A linear layer that skips zero inputs, then `max(floor, …)`. A tile's last row is bias."""
    size, stride, last = tiles.shape[1] - 1, inputs.shape[1], len(inputs) - 1
    for first in range(0, len(inputs), BLOCK_ROWS):
        a, b, c, d = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        count = 0
        for column in range(np.uint64(size)):
            used[np.uint64(count)] = column
            count += (
                (inputs[a, column] != 0)
                | (inputs[b, column] != 0)
                | (inputs[c, column] != 0)
                | (inputs[d, column] != 0)
            )
        starts = a * stride, b * stride, c * stride, d * stride
        for tile in range(len(tiles)):
            multiply_block(spare, inputs, starts, tiles[tile], used, count)
            bias = tiles[tile, size]
            for row in range(d + 1 - first):
                sums, results = spare[row * BLOCK_LANES :], out[first + row, tile * BLOCK_LANES :]
                for lane in range(BLOCK_LANES):
                    result = sums[lane] + bias[lane]
                    results[lane] = np.float32(floor) if result < np.float32(floor) else result


@vectorised
def _source_row(
    observation: Any, plan: Any, references: Any, reference: int
) -> tuple[int, int, bool]:
    """Where a row that the action reads begins, its width, and whether there is such a row.

    The number before the first reference stands for the action's own row.
    """
    if reference < plan[ActionColumn.FIRST_REFERENCE]:
        return plan[ActionColumn.ROW], plan[ActionColumn.WIDTH], True
    span = references[reference]
    number = int(
        observation[plan[ActionColumn.ROW] + span[BlockColumn.COLUMN]] * span[BlockColumn.COUNT]
        + 0.5
    )
    start = span[BlockColumn.OFFSET] + (number - 1) * span[BlockColumn.WIDTH]
    return start, span[BlockColumn.WIDTH], 0 < number <= span[BlockColumn.COUNT]


@vectorised
def nonzero_inputs(observation: Any, plan: Any, references: Any, rows: Any, values: Any) -> int:
    """List the action's nonzero features and their rows of weights. Returns how many there are."""
    at, used = plan[ActionColumn.WEIGHTS], 0
    for reference in range(
        plan[ActionColumn.FIRST_REFERENCE] - 1, plan[ActionColumn.LAST_REFERENCE]
    ):
        start, width, exists = _source_row(observation, plan, references, reference)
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
    plans: IndexMatrix,
    references: IndexMatrix,
    weights: Matrix,
    embeddings: Matrix,
    contexts: Matrix,
    units: Vector,
    logits: Vector,
) -> None:
    """The action heads: the logit of each (sample, action) pair."""
    rows, values = scratch(MAX_INPUTS), scratch_floats(MAX_INPUTS)
    for pair in range(len(samples)):
        sample, plan = samples[pair], plans[actions[pair]]
        context = contexts[sample, plan[ActionColumn.CONTEXT] :]
        if plan[ActionColumn.WIDTH] == 0:
            logits[pair] = context[0]
            continue
        for unit in range(HEAD_WIDTH):
            units[unit] = 0
        vectors.add_scaled(units, embeddings[actions[pair]], 1.0)
        vectors.add_scaled(units, context, 1.0)
        count = nonzero_inputs(observations[sample], plan, references, rows, values)
        vectors.add_rows(units, values, weights, rows, count)
        logits[pair] = _rectified_dot(units, context[HEAD_WIDTH:])

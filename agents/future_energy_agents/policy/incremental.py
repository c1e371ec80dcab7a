"""Our network's linear layers for compiled callers that evaluate one position after another.

A layer is an array of tiles, each with a row for each input and the bias as its last row. Only the
rows of inputs that are not zero are read. The first layer is the largest, and the decisions of one
turn share most of its inputs, so its sums are updated by the inputs that changed, as in the NNUE of
shogi and chess engines. The results equal those of `CompiledNetwork.score_legal` but for rounding.
"""

from typing import Any

import numpy as np

from future_energy_env.compiled import bit, copy_array, members, only_if, rule
from future_energy_env.compiled.jit import vectors
from future_energy_env.compiled.jit.declare import vectorised

CHUNK = 128  # the outputs of one tile
_SET_SIZE = 64  # the members of one bit set; most inputs are zero, and a set skips them quickly
_add_rows = vectors.for_width(CHUNK).add_rows


@rule
def _nonzero_set(inputs: Any, size: int) -> int:
    """The places of the inputs that are not zero, as a bit set."""
    found = 0
    for index in range(size):
        found |= only_if(inputs[index] != 0, bit(index))
    return found


@rule
def list_nonzero(inputs: Any, size: int, rows: Any, factors: Any) -> int:
    """Write the places and values of the inputs that are not zero, and return their number."""
    count = 0
    for first in range(0, size, _SET_SIZE):
        part = inputs[first:]
        for index in members(_nonzero_set(part, min(_SET_SIZE, size - first))):
            rows[count], factors[count] = first + index, part[index]
            count += 1
    return count


@rule
def apply_tile(layer: Any, tile: int, rows: Any, factors: Any, count: int, out: Any) -> None:
    """Write one tile's part of the layer's outputs, for inputs from `list_nonzero`."""
    weights, part = layer[tile], out[tile * CHUNK :]
    copy_array(part, weights[len(weights) - 1])
    _add_rows(part, factors, weights, rows, count)


@rule
def apply_layer(layer: Any, inputs: Any, rows: Any, factors: Any, out: Any) -> None:
    """`rows` and `factors` are working space. `out` may be `inputs`."""
    count = list_nonzero(inputs, layer.shape[1] - 1, rows, factors)
    for tile in range(len(layer)):
        apply_tile(layer, tile, rows, factors, count, out)


@rule
def update_layer(layer: Any, inputs: Any, before: Any, rows: Any, factors: Any, sums: Any) -> None:
    """Turn the outputs for the inputs `before` into those for `inputs`, which replace them."""
    size = layer.shape[1] - 1
    for index in range(size):
        before[index] = inputs[index] - before[index]
    count = list_nonzero(before, size, rows, factors)
    for tile in range(len(layer)):
        _add_rows(sums[tile * CHUNK :], factors, layer[tile], rows, count)
    copy_array(before, inputs)


@vectorised
def rectify(inputs: Any, size: int, out: Any) -> None:
    for unit in range(size):
        out[unit] = max(inputs[unit], np.float32(0))


@vectorised
def add_rectified(inputs: Any, size: int, out: Any) -> None:
    for unit in range(size):
        out[unit] += max(inputs[unit], np.float32(0))

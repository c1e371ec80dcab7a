"""SIMD loops for the policy network, over short vectors that Numba would not keep in registers."""

from types import ModuleType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from future_energy_env.compiled.jit.declare import compiled_by

TILE = 8  # the floats in one AVX register
BLOCK_ROWS, BLOCK_LANES = 4, 32  # enough sums under way to keep a core's multipliers busy


def _passes(context: Any, width: int, rows: int = 1) -> list[tuple[int, int]]:
    """The first lane and the width of each pass, so that its sums stay in the CPU's registers.

    Each lane adds its terms in the same order however the lanes are split.
    """
    has_wide_registers = "+avx512f" in context.codegen().magic_tuple()[2]
    lanes = (256 if has_wide_registers else 64) // rows
    return [(first, min(lanes, width - first)) for first in range(0, width, lanes)]


class _Lanes:
    """Emits arithmetic on `width` floats at a time, in the arrays among a call's arguments."""

    def __init__(self, width: int, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.builder, self.type = builder, ir.VectorType(ir.FloatType(), width)
        self.arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        ]

    def vectors(self, floats: Any, first: int = 0) -> Any:
        start = self.builder.gep(floats, [ir.IntType(64)(first)])
        return self.builder.bitcast(start, self.type.as_pointer())

    def add_scaled(self, target: Any, source: Any, factor: Any) -> None:
        builder, lanes = self.builder, ir.VectorType(ir.IntType(32), self.type.count)
        first = builder.insert_element(self.type(None), factor, ir.IntType(32)(0))
        spread = builder.shuffle_vector(first, first, lanes(None))
        scaled = builder.fmul(spread, builder.load(source, align=4), flags=["contract"])
        total = builder.fadd(builder.load(target, align=4), scaled, flags=["contract"])
        builder.store(total, target, align=4)


def for_width(width: int) -> ModuleType:
    """`add_scaled` and `add_rows` for that width, as a module that a template can bind."""

    def scaled(typing_context: Any, target: Any, source: Any, factor: Any) -> Any:
        def emit(*call: Any) -> None:
            lanes = _Lanes(width, *call)
            into, of, by = lanes.arguments
            lanes.add_scaled(lanes.vectors(into), lanes.vectors(of), by)

        return types.void(target, source, types.float32), emit

    def summed(
        typing_context: Any, target: Any, factors: Any, matrix: Any, rows: Any, count: Any
    ) -> Any:
        def emit(*call: Any) -> None:
            for first, size in _passes(call[0], width):
                emit_pass(_Lanes(size, *call), first)

        def emit_pass(lanes: _Lanes, first: int) -> None:
            builder, (into, by, of, numbers, used) = lanes.builder, lanes.arguments
            into = lanes.vectors(into, first)
            total = cgutils.alloca_once_value(builder, builder.load(into, align=4))
            with cgutils.for_range(builder, used) as loop:
                factor, row = (builder.load(builder.gep(a, [loop.index])) for a in (by, numbers))
                start = builder.gep(of, [builder.mul(row, used.type(width))])
                factor = builder.fptrunc(factor, ir.FloatType())
                lanes.add_scaled(total, lanes.vectors(start, first), factor)
            builder.store(builder.load(total), into, align=4)

        return types.void(target, factors, matrix, rows, types.intp), emit

    @compiled_by(scaled)
    def add_scaled(target: Any, source: Any, factor: float) -> None:
        target.raw[:width] += factor * source.raw[:width]

    @compiled_by(summed)
    def add_rows(target: Any, factors: Any, matrix: Any, rows: Any, count: int) -> None:
        """Add the first `count` of these rows, each times its factor, a `float64`."""
        target.raw[:width] += factors.raw[:count] @ matrix.raw[rows.raw[:count]]

    module = ModuleType(f"{__name__}{width}")
    vars(module).update(add_scaled=add_scaled, add_rows=add_rows)
    return module


def _sum_tile(typing_context: Any, out: Any, left: Any, right: Any, rows: Any, stride: Any) -> Any:
    def emit(*call: Any) -> None:
        lanes, builder = _Lanes(TILE, *call), call[1]
        into, lefts, rights, count, step = lanes.arguments
        totals = [cgutils.alloca_once_value(builder, lanes.type(None)) for _ in range(TILE)]
        with cgutils.for_range(builder, count) as loop:
            start = builder.mul(loop.index, step)
            source = lanes.vectors(builder.gep(rights, [start]))
            for lane, total in enumerate(totals):
                factor = builder.load(builder.gep(lefts, [builder.add(start, start.type(lane))]))
                lanes.add_scaled(total, source, factor)
        for lane, total in enumerate(totals):
            target = builder.gep(lanes.vectors(into), [count.type(lane)])
            builder.store(builder.load(total), target, align=4)

    return types.void(out, left, right, types.intp, types.intp), emit


@compiled_by(_sum_tile)
def sum_tile(out: Any, left: Any, right: Any, rows: int, stride: int) -> None:
    """Write the sum over rows of `outer(left[:TILE], right[:TILE])`; rows lie `stride` apart."""
    places = stride * np.arange(rows)[:, None] + np.arange(TILE)
    out.raw[: TILE * TILE] = (left.raw[places].T @ right.raw[places]).ravel()


def _multiply_block(
    typing_context: Any, out: Any, inputs: Any, places: Any, tile: Any, used: Any, count: Any
) -> Any:
    def emit(*call: Any) -> None:
        for first, size in _passes(call[0], BLOCK_LANES, BLOCK_ROWS):
            emit_pass(_Lanes(size, *call), first)

    def emit_pass(lanes: _Lanes, first: int) -> None:
        builder, (into, values, rows, weights, columns, number) = lanes.builder, lanes.arguments
        sums = [cgutils.alloca_once_value(builder, lanes.type(None)) for _ in range(BLOCK_ROWS)]
        starts = [builder.gep(values, [row]) for row in cgutils.unpack_tuple(builder, rows)]
        with cgutils.for_range(builder, number) as loop:
            column = builder.load(builder.gep(columns, [loop.index]))
            row_of_tile = builder.gep(weights, [builder.mul(column, column.type(BLOCK_LANES))])
            source = lanes.vectors(row_of_tile, first)
            for total, start in zip(sums, starts, strict=True):
                lanes.add_scaled(total, source, builder.load(builder.gep(start, [column])))
        for row, total in enumerate(sums):
            target = lanes.vectors(into, row * BLOCK_LANES + first)
            builder.store(builder.load(total), target, align=4)

    starts = types.UniTuple(types.intp, BLOCK_ROWS)
    return types.void(out, inputs, starts, tile, used, types.intp), emit


@compiled_by(_multiply_block)
def multiply_block(out: Any, inputs: Any, starts: Any, tile: Any, used: Any, count: int) -> None:
    """Write `rows @ tile`, over the first `count` columns in `used`, for rows at these starts."""
    columns = used.raw[:count]
    rows = inputs.raw.ravel()[np.array(starts)[:, None] + columns]
    out.raw[: BLOCK_ROWS * BLOCK_LANES] = (rows @ tile.raw[columns]).ravel()

"""Scratch tables: an observation block is filled a column at a time, then transposed into rows."""

import itertools
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from future_energy_env.compiled.jit.columns import Call, Column, ColumnType, emitted_by, lanes_for
from future_energy_env.compiled.jit.quantised import QUANTISED, quantise

_ROWS_AT_ONCE, _COLUMNS_AT_ONCE = 16, 8
_PIECE = 16  # bytes within which every processor has instructions to shuffle
_NUMBER = ir.IntType(64)


class _TableType(types.Type):  # type: ignore[misc]
    def __init__(self, rows: int, width: int) -> None:
        self.rows, self.width, self.column = rows, width, ColumnType(True, lanes_for(rows))
        super().__init__(f"table({rows}, {width})")


@register_model(_TableType)
class _TableModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, fe_type: Any) -> None:
        super().__init__(manager, fe_type, ir.FloatType().as_pointer())


class _InterpretedTable:
    """The table under `NUMBA_DISABLE_JIT=1`."""

    def __init__(self, rows: int, width: int) -> None:
        self.cells = np.full((rows, width), np.nan, np.float32)

    def __setitem__(self, index: int, values: Column) -> None:
        self.cells[:, index] = values[: len(self.cells)] if np.ndim(values) else values


def _emit_table(call: Call) -> Any:
    kind = call.returns
    cells = cgutils.alloca_once(call.builder, ir.FloatType(), size=kind.width * kind.column.lanes)
    cells.align = 4 * _ROWS_AT_ONCE
    return cells


@emitted_by(_emit_table, lambda *sizes: _TableType(*(n.literal_value for n in sizes)), constants=2)
def scratch_table(rows: int, width: int) -> Any:
    """A table on the stack. Set each `table[index]` to a column or number, then `put_rows`."""
    return _InterpretedTable(rows, width)


@infer_global(operator.setitem)
class _SetColumn(AbstractTemplate):  # type: ignore[misc]
    def generic(self, kinds: Any, named: Any) -> Any:
        is_table = isinstance(kinds[0], _TableType)
        return types.void(*map(types.unliteral, kinds)) if is_table else None


def _emit_set(*given: Any) -> None:
    call = Call(*given)
    builder, kind = call.builder, call.kinds[0].column
    place = builder.gep(call.values[0], [builder.mul(call.number(1), _NUMBER(kind.lanes))])
    call.store(place, call.pick(call.column(2, kind), range(kind.lanes)))


lower_builtin(operator.setitem, _TableType, types.Integer, types.Any)(_emit_set)


def _by_fours(call: Call, columns: list[Any]) -> list[Any]:
    """Transpose four columns in blocks of 4 × 4, for which every processor has instructions."""
    other = columns[0].type.count

    def zipped(pair: Any, *order: int) -> list[Any]:
        lanes = np.add.outer(np.arange(0, other, 4), order).ravel()
        return [call.pick(pair[0], (lanes + half).tolist(), pair[1]) for half in (0, 2)]

    halves = (zipped(pair, 0, other, 1, other + 1) for pair in (columns[:2], columns[2:]))
    return [
        rows for pair in zip(*halves, strict=True) for rows in zipped(pair, 0, 1, other, other + 1)
    ]


def _by_eights(call: Call, columns: list[Any]) -> list[Any]:
    """Transpose eight columns into rows."""
    rows = columns[0].type.count
    found: list[Any] = [None] * rows
    halves = zip(_by_fours(call, columns[:4]), _by_fours(call, columns[4:]), strict=True)
    for (within, (left, right)), first in itertools.product(enumerate(halves), range(0, rows, 8)):
        lanes = np.add.outer([0, rows, 4, rows + 4], range(first, first + 4)).ravel()
        # The fence keeps LLVM from splitting this one shuffle into three.
        both = call.llvm("arithmetic.fence", call.pick(left, lanes.tolist(), right))
        found[first + within] = call.pick(both, range(8))
        found[first + within + 4] = call.pick(both, range(8, 16))
    return found


def _emit_float_rows(call: Call) -> None:
    builder, table, out = call.builder, call.kinds[2], call.item(0, 1)
    width, lanes = table.width, table.column.lanes
    at_once = min(lanes, _ROWS_AT_ONCE)

    def write(first: Any, rows: int) -> None:
        cells = builder.gep(call.values[2], [first])
        place = builder.gep(out, [builder.mul(first, _NUMBER(width))])
        # From the right, since a row's last piece runs over into the next row's first.
        for left in reversed(range(0, width, _COLUMNS_AT_ONCE)):
            starts = (lanes * min(left + each, width - 1) for each in range(_COLUMNS_AT_ONCE))
            parts = [call.load(builder.gep(cells, [_NUMBER(start)]), at_once) for start in starts]
            for row, piece in enumerate(_by_eights(call, parts)[:rows]):
                inside = range(min(_COLUMNS_AT_ONCE, (rows - row) * width - left))
                target = builder.gep(place, [_NUMBER(row * width + left)])
                call.store(target, call.pick(piece, inside))

    whole = table.rows - table.rows % at_once
    with cgutils.for_range_slice(builder, *map(_NUMBER, (0, whole, at_once))) as (first, _):
        write(first, at_once)
    if whole < table.rows:
        write(_NUMBER(whole), table.rows - whole)


def _interleave(call: Call, columns: list[Any]) -> list[Any]:
    """Transpose 1, 2, 4, 8 or 16 columns of bytes in blocks of 16 rows.

    Gives as many vectors. Their first pieces together hold the first 16 rows, and so on.
    """
    if (unit := len(columns) // 2) == 0:
        return columns
    lanes = columns[0].type.count
    # By vector, piece, half of the piece, row and column. Each half becomes a piece of its own.
    order = np.arange(2 * lanes).reshape(2, -1, 2, _PIECE // 2 // unit, unit)
    halves = order.transpose(2, 1, 3, 0, 4).reshape(2, lanes).tolist()
    pairs = zip(_interleave(call, columns[:unit]), _interleave(call, columns[unit:]), strict=True)
    return [call.pick(one, half, other) for one, other in pairs for half in halves]


def _emit_byte_rows(call: Call) -> None:
    builder, table, out = call.builder, call.kinds[2], call.item(0, 1)
    width, lanes = table.width, max(table.column.lanes, _PIECE)
    at_once = min(lanes_for(width), _PIECE)
    rows_a_piece, shown = _PIECE // at_once, min(width, at_once)
    # A piece with two rows of 6 has them at bytes 0 and 8. Close that gap.
    closed = [byte // shown * at_once + byte % shown for byte in range(_PIECE)]
    packed = np.add.outer(range(0, lanes, _PIECE), np.minimum(closed, _PIECE - 1)).ravel().tolist()

    def column_at(index: int) -> Any:
        if index >= width:
            return ir.VectorType(ir.IntType(8), lanes)(None)
        cells = builder.gep(call.values[2], [_NUMBER(index * table.column.lanes)])
        found = quantise(builder, call.load(cells, table.column.lanes))
        return call.pick(found, range(lanes))

    def fenced(vector: Any) -> Any:
        """Keeps LLVM from shuffling each piece on its own."""
        floats = builder.bitcast(vector, ir.VectorType(ir.FloatType(), lanes // 4))
        return builder.bitcast(call.llvm("arithmetic.fence", floats), vector.type)

    # From the right and from the top, since a piece runs over into the next row.
    for left in reversed(range(0, width, at_once)):
        columns = [column_at(left + each) for each in range(at_once)]
        vectors = [fenced(call.pick(each, packed)) for each in _interleave(call, columns)]
        for row in range(0, table.rows, rows_a_piece):
            start, first = row * width + left, row - row % _PIECE
            inside = range(first, first + min(_PIECE, table.rows * width - start))
            piece = call.pick(vectors[row % _PIECE // rows_a_piece], inside)
            call.store(builder.gep(out, [_NUMBER(start)]), piece)


def _emit_rows(call: Call) -> None:
    (_emit_byte_rows if call.kinds[0] == QUANTISED else _emit_float_rows)(call)


@emitted_by(_emit_rows, lambda *kinds: types.void)
def put_rows(out: Any, start: int, table: Any) -> None:
    """Write the table to an observation, one row after another."""
    out.raw[start + np.arange(table.cells.size)] = table.cells.ravel()

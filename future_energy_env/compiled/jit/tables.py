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

_ROWS_AT_ONCE, _COLUMNS_AT_ONCE = 16, 8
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


def _emit_rows(call: Call) -> None:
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


@emitted_by(_emit_rows, lambda *kinds: types.void)
def put_rows(out: Any, start: int, table: Any) -> None:
    """Write the table to an array of single-precision floats, one row after another."""
    out.raw[start + np.arange(table.cells.size)] = table.cells.ravel()

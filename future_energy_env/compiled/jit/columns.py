"""Columns: SIMD vectors with one number for each possible member of a set.

A loop over a set's members has a length that the processor cannot predict, which costs more than
its work. A column needs no loop. It holds integers or single-precision floats, and supports `+`,
`/`, `&` and `>>` with a number or a column of its length. Integers convert to floats exactly up to
2**24. Under `NUMBA_DISABLE_JIT=1` a column is a NumPy array.
"""

import functools
import inspect
import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from future_energy_env.compiled.jit.declare import Function, compiled_by, rule
from future_energy_env.compiled.jit.quantised import QUANTISED, quantise

Column: TypeAlias = Any
LANES = 64  # the longest column
_INDEX = ir.IntType(32)


def lanes_for(length: int) -> int:
    """LLVM handles vectors well only if their length is a power of two."""
    return max(8, 1 << (length - 1).bit_length())


class ColumnType(types.Type):  # type: ignore[misc]
    def __init__(self, is_float: bool, lanes: int) -> None:
        self.item, self.lanes = types.float32 if is_float else types.int64, lanes
        self.vector = ir.VectorType(ir.FloatType() if is_float else ir.IntType(64), lanes)
        super().__init__(f"column({self.item}, {lanes})")


@register_model(ColumnType)
class _ColumnModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, fe_type: Any) -> None:
        super().__init__(manager, fe_type, fe_type.vector)


def _joint(*kinds: Any, is_float: bool = False) -> ColumnType:
    """The type of column that these numbers and columns combine to."""
    (lanes,) = {kind.lanes for kind in kinds if isinstance(kind, ColumnType)} or {LANES}
    items = [kind.item if isinstance(kind, ColumnType) else kind for kind in kinds]
    return ColumnType(is_float or any(isinstance(item, types.Float) for item in items), lanes)


class Call:
    """Helpers for emitting the LLVM IR of one call. Its arguments are referred to by position."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.kinds, self.returns = signature.args, signature.return_type

    def constant(self, argument: int) -> int:
        return int(self.kinds[argument].literal_value)

    def number(self, argument: int, kind: Any = types.int64) -> Any:
        return self.context.cast(self.builder, self.values[argument], self.kinds[argument], kind)

    def column(self, argument: int, kind: ColumnType) -> Any:
        """The argument as a column of that type. A number is broadcast to every lane."""
        builder, value, given = self.builder, self.values[argument], self.kinds[argument]
        if not isinstance(given, ColumnType):
            number = self.number(argument, kind.item)
            first = builder.insert_element(kind.vector(None), number, _INDEX(0))
            return self.pick(first, [0] * kind.lanes)
        if given.item == kind.item:
            return value
        # Few processors convert 64-bit integers several at a time.
        narrow = builder.trunc(value, ir.VectorType(_INDEX, given.lanes))
        return builder.sitofp(narrow, ir.VectorType(ir.FloatType(), given.lanes))

    def pick(self, vector: Any, lanes: Iterable[int], second: Any = None) -> Any:
        """Shuffle lanes. Indexes past the vector's end pick from `second`, or zeros without one."""
        order = ir.Constant(ir.VectorType(_INDEX, len(picked := list(lanes))), picked)
        return self.builder.shuffle_vector(vector, second or vector.type(None), order)

    def item(self, array: int, index: int) -> Any:
        """The address of an array's item."""
        kind, data = self.kinds[array], self.values[array]
        if kind != QUANTISED:
            data = self.context.make_array(kind)(self.context, self.builder, data).data
        return self.builder.gep(data, [self.number(index)])

    def load(self, place: Any, length: int) -> Any:
        vector = ir.VectorType(place.type.pointee, length)
        return self.builder.load(self.builder.bitcast(place, vector.as_pointer()), align=1)

    def store(self, place: Any, vector: Any) -> None:
        self.builder.store(vector, self.builder.bitcast(place, vector.type.as_pointer()), align=1)

    def llvm(self, name: str, *given: Any, returns: Any = None, **flags: Any) -> Any:
        """Call one of LLVM's functions for vectors."""
        vector = given[0].type
        shape = ir.FunctionType(returns or vector, [each.type for each in given])
        full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
        function = cgutils.get_or_insert_function(self.builder.module, shape, full_name)
        return self.builder.call(function, given, **flags)


def emitted_by(
    emit: Callable[[Call], Any], returns: Callable[..., Any], constants: int = 0
) -> Callable[[Function], Function]:
    """Declare an intrinsic: compiled code gets `emit`, and the decorated function is interpreted.

    `returns` gives the result's type from the arguments' types. The last `constants` arguments must
    be integer literals.
    """

    def declare(function: Function) -> Function:
        @functools.wraps(function)
        def definition(typing_context: Any, *kinds: Any) -> Any:
            last = kinds[len(kinds) - constants :]
            if not all(isinstance(kind, types.IntegerLiteral) for kind in last):
                return None
            return returns(*kinds)(*kinds), lambda *call: emit(Call(*call))

        taken = inspect.signature(function).parameters.values()
        context = inspect.Parameter("typing_context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
        vars(definition)["__signature__"] = inspect.Signature([context, *taken])
        return compiled_by(definition, prefer_literal=bool(constants))(function)

    return declare


def _define_operator(function: Any, on_whole: str, on_floats: str) -> None:
    def type_call(template: Any, kinds: Any, named: Any) -> Any:
        if not any(isinstance(kind, ColumnType) for kind in kinds):
            return None
        return _joint(*kinds, is_float=not on_whole)(*map(types.unliteral, kinds))

    def emit(*given: Any) -> Any:
        call = Call(*given)
        instruction = getattr(
            call.builder, on_floats if call.returns.item.bitwidth == 32 else on_whole
        )
        return instruction(call.column(0, call.returns), call.column(1, call.returns))

    template = {"key": function, "generic": type_call}
    infer_global(function)(type(f"column_{function.__name__}", (AbstractTemplate,), template))
    for kinds in (ColumnType, ColumnType), (ColumnType, types.Number), (types.Number, ColumnType):
        lower_builtin(function, *kinds)(emit)


_define_operator(operator.add, "add", "fadd")
_define_operator(operator.truediv, "", "fdiv")
_define_operator(operator.and_, "and_", "")
_define_operator(operator.rshift, "ashr", "")


def _column_of(array: Any, start: Any, length: Any) -> ColumnType:
    return ColumnType(array.dtype == types.float32, lanes_for(length.literal_value))


def _emit_column(call: Call) -> Any:
    length, kind = call.constant(2), call.returns
    padded = (min(lane, length) for lane in range(kind.lanes))
    items = call.pick(call.load(call.item(0, 1), length), padded)
    return items if items.type == kind.vector else call.builder.sext(items, kind.vector)


@emitted_by(_emit_column, _column_of, constants=1)
def column(array: Any, start: int, length: int) -> Column:
    """Load `length` signed integers or float32s, padded with zeros. `length` must be a constant."""
    items = getattr(array, "raw", array)[start + np.arange(length)]
    found = np.zeros(lanes_for(length), np.float32 if items.dtype.kind == "f" else np.int64)
    found[:length] = items
    return found


def _emit_put(call: Call) -> None:
    values = call.column(2, _joint(call.kinds[0].dtype, call.kinds[2]))
    values, place = call.pick(values, range(call.constant(3))), call.item(0, 1)
    if call.kinds[0] == QUANTISED:
        values = quantise(call.builder, values)
    elif values.type.element != place.type.pointee:
        values = call.builder.trunc(values, ir.VectorType(place.type.pointee, values.type.count))
    call.store(place, values)


@emitted_by(_emit_put, lambda *kinds: types.void, constants=1)
def put_column(array: Any, start: int, values: Column, length: int) -> None:
    """Store a column's first `length` values in an array. `length` must be a constant."""
    array.raw[start + np.arange(length)] = values[:length] if np.ndim(values) else values


def _emit_zeros(call: Call) -> Any:
    return call.returns.vector(None)


@emitted_by(_emit_zeros, lambda length: ColumnType(False, lanes_for(length.literal_value)), 1)
def zeros(length: int) -> Column:
    return np.zeros(lanes_for(length), np.int64)


def _emit_where(call: Call) -> Any:
    builder, kind = call.builder, call.returns
    members = builder.trunc(call.number(0), ir.IntType(kind.lanes))
    chosen = builder.bitcast(members, ir.VectorType(ir.IntType(1), kind.lanes))
    return builder.select(chosen, call.column(1, kind), call.column(2, kind))


@emitted_by(_emit_where, lambda members, inside, outside: _joint(inside, outside))
def where(members: int, inside: Column, outside: Column) -> Column:
    """The first column or number for the set's members, and the second for all others."""
    (lanes,) = np.broadcast(inside, outside).shape or (LANES,)
    return np.where(np.int64(members) >> np.arange(lanes) & 1, inside, outside)


@rule
def marks(members: int) -> Column:
    """1 for each of the set's members, and 0 for all others."""
    return where(members, 1.0, 0.0)


def _emit_nonzero(call: Call) -> Any:
    builder, kind = call.builder, call.kinds[0]
    flags = builder.icmp_signed("!=", call.values[0], kind.vector(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(kind.lanes)), ir.IntType(64))


@emitted_by(_emit_nonzero, lambda values: types.int64)
def nonzero(values: Column) -> int:
    """The set of the lanes whose integer is not zero."""
    return int(((values != 0) << np.arange(len(values))).sum())


@emitted_by(lambda call: call.llvm("ctpop", *call.values), _joint)
def counts(sets: Column) -> Column:
    """For a column of sets, the size of each."""
    return np.array([(each % (1 << 64)).bit_count() for each in sets.tolist()])


def _emit_smaller(call: Call) -> Any:
    return call.llvm("smin", call.column(0, call.returns), call.column(1, call.returns))


@emitted_by(_emit_smaller, _joint)
def smaller(first: Column, second: Column) -> Column:
    """The lane-wise minimum of two columns of integers."""
    return np.minimum(first, second)


def _emit_largest(call: Call) -> Any:
    flags = {"returns": ir.FloatType(), "fastmath": ("nnan", "nsz")}
    return call.llvm("vector.reduce.fmax", *call.values, **flags)


@emitted_by(_emit_largest, lambda values: types.float32)
def largest(values: Column) -> float:
    """The maximum of a column of floats."""
    return float(np.float32(values.max()))

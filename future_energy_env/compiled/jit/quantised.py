"""A row of bytes that rules write as if it held floats, so that one `observe` serves both.

A float in [0, 1] is stored as 255 times its value, rounded just as `core.layouts.to_bytes` does.
The row supports `out[index]`, `put_column`, `put_rows` and `copy_blank`, in compiled code only.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from future_energy_env.compiled.jit.declare import Floats, compiled_by

_FLOAT, _WORD, _BYTE = ir.FloatType(), ir.IntType(32), ir.IntType(8)


class _QuantisedType(types.Type):  # type: ignore[misc]
    dtype = types.float32  # as rules see it


QUANTISED = _QuantisedType("quantised")


@register_model(_QuantisedType)
class _QuantisedModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, fe_type: Any) -> None:
        super().__init__(manager, fe_type, _BYTE.as_pointer())


def quantise(builder: Any, floats: Any) -> Any:
    """Emit the conversion of a single-precision float, or a vector of them, to bytes."""
    if isinstance(kind := floats.type, ir.VectorType):
        word, byte = (ir.VectorType(item, kind.count) for item in (_WORD, _BYTE))
        scale, shift = (kind([number] * kind.count) for number in (255.0, 2.0**23))
    else:
        word, byte, scale, shift = _WORD, _BYTE, kind(255.0), kind(2.0**23)
    # Adding 2**23 rounds a float to a whole number, which is then its lowest bits.
    rounded = builder.fadd(builder.fmul(floats, scale), shift)
    return builder.trunc(builder.bitcast(rounded, word), byte)


def _define_access(function: Any, returns: Any, *takes: Any) -> Callable[[Any], Any]:
    def type_call(template: Any, kinds: Any, named: Any) -> Any:
        is_ours = kinds[0] == QUANTISED and isinstance(kinds[1], types.Integer)
        return returns(QUANTISED, *takes) if is_ours else None

    template = {"key": function, "generic": type_call}
    infer_global(function)(type(f"quantised_{function.__name__}", (AbstractTemplate,), template))
    register: Callable[[Any], Any] = lower_builtin(function, QUANTISED, *takes)
    return register


@_define_access(operator.setitem, types.void, types.intp, types.float32)
def _emit_set(context: Any, builder: Any, signature: Any, values: Any) -> None:
    row, index, value = values
    builder.store(quantise(builder, value), builder.gep(row, [index]))


@_define_access(operator.getitem, types.float32, types.intp)
def _emit_get(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    row, index = values
    byte = builder.load(builder.gep(row, [index]))
    return builder.fdiv(builder.uitofp(byte, _FLOAT), _FLOAT(255.0))


def _as_floats(typing_context: Any, row: Any) -> Any:
    is_bytes = row.dtype == types.uint8

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(row)(context, builder, values[0]).data if is_bytes else values[0]

    return (QUANTISED if is_bytes else row)(row), emit


@compiled_by(_as_floats)
def as_floats(row: Any) -> Floats:
    """An array of floats as it is, and an array of bytes as a row that quantises."""
    return row  # type: ignore[no-any-return]


def _copy_blank(typing_context: Any, out: Any, floats: Any, bytes_: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def array(argument: int) -> Any:
            return context.make_array(signature.args[argument])(context, builder, values[argument])

        target, source = (values[0], array(2)) if out == QUANTISED else (array(0).data, array(1))
        places = (builder.gep(data, [values[3]]) for data in (target, source.data))
        cgutils.raw_memcpy(builder, *places, builder.sub(source.nitems, values[3]), source.itemsize)

    return types.void(out, floats, bytes_, types.intp), emit


@compiled_by(_copy_blank)
def copy_blank(out: Any, floats: Any, bytes_: Any, start: int) -> None:
    """Copy the features that never change, from `start` on, in the form that `out` holds."""
    out[start : len(floats)] = floats[start:]

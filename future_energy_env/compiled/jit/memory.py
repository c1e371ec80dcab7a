"""Arrays on the stack, and bulk memory operations. Only rules and kernels may call these."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from future_energy_env.compiled.jit.columns import LANES
from future_energy_env.compiled.jit.declare import Floats, Ints, compiled_by
from future_energy_env.compiled.jit.interpreted import InterpretedArray

CACHE_LINE = 64
_JUNK = 0x5A5A_5A5A_5A5A_5A5A  # so that a read before the first write shows


def _stack_array(item: Any) -> Any:
    array_type = types.Array(item, 1, "C")

    def allocate(typing_context: Any, size: Any) -> Any:
        if not isinstance(size, types.IntegerLiteral):
            return None

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            data_type = context.get_data_type(item)
            item_size = context.get_abi_sizeof(data_type)
            array = context.make_array(array_type)(context, builder)
            data = cgutils.alloca_once(builder, data_type, size=size.literal_value)
            if size.literal_value >= LANES:  # a column that straddles two pages is slow to write
                data.align = CACHE_LINE
            populate_array(
                array,
                data=data,
                shape=[context.get_constant(types.intp, size.literal_value)],
                strides=[context.get_constant(types.intp, item_size)],
                itemsize=item_size,
                meminfo=None,
            )
            return array._getvalue()

        return array_type(size), emit

    return allocate


@compiled_by(_stack_array(types.int64), prefer_literal=True)
def scratch(size: int) -> Ints:
    """An uninitialised array of a constant size that lives until the calling function returns."""
    return InterpretedArray(np.full(size, _JUNK, np.int64))


@compiled_by(_stack_array(types.float64), prefer_literal=True)
def scratch_floats(size: int) -> Floats:
    return InterpretedArray(np.full(size, np.nan))


def _arrays(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    pairs = zip(signature.args, values, strict=True)
    return [context.make_array(kind)(context, builder, value) for kind, value in pairs]


def _copy_array(typing_context: Any, target: Any, source: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        into, out_of = _arrays(context, builder, signature, values)
        cgutils.raw_memcpy(builder, into.data, out_of.data, out_of.nitems, out_of.itemsize)

    return (types.void(target, source), emit) if target.dtype == source.dtype else None


def _stream_array(typing_context: Any, target: Any, source: Any) -> Any:
    """Only whole cache lines can be streamed, so the two ends are copied as usual."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        into, out_of = _arrays(context, builder, signature, values)
        size, number = out_of.nitems, out_of.nitems.type
        line = ir.VectorType(ir.FloatType(), CACHE_LINE // 4)
        step = number(8 * CACHE_LINE // source.dtype.bitwidth)
        bytes_before = builder.neg(builder.ptrtoint(into.data, number))
        head = builder.udiv(builder.urem(bytes_before, number(CACHE_LINE)), out_of.itemsize)
        head = builder.select(builder.icmp_signed("<", head, size), head, size)
        tail = builder.sub(size, builder.urem(builder.sub(size, head), step))

        def places(index: Any) -> list[Any]:
            return [builder.gep(array.data, [index]) for array in (into, out_of)]

        with cgutils.for_range_slice(builder, head, tail, step) as (index, _):
            there, here = (builder.bitcast(each, line.as_pointer()) for each in places(index))
            stored = builder.store(builder.load(here, align=1), there, align=CACHE_LINE)
            stored.set_metadata("nontemporal", builder.module.add_metadata([ir.IntType(32)(1)]))
        for start, stop in (number(0), head), (tail, size):
            cgutils.raw_memcpy(builder, *places(start), builder.sub(stop, start), out_of.itemsize)

    return (types.void(target, source), emit) if target.dtype == source.dtype else None


def _end_streaming(typing_context: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.fence("seq_cst")

    return types.void(), emit


def _clear_record(typing_context: Any, record: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        cgutils.memset(builder, values[0], context.get_constant(types.intp, record.size), 0)

    return types.void(record), emit


def _prefetch(typing_context: Any, array: Any, byte: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.gep(builder.bitcast(data, cgutils.voidptr_t), [values[1]])
        flag = ir.IntType(32)
        hint_type = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        hint = cgutils.get_or_insert_function(builder.module, hint_type, "llvm.prefetch.p0")
        builder.call(hint, [address, flag(0), flag(2), flag(1)])

    return types.void(array, types.int64), emit


@compiled_by(_copy_array)
def copy_array(target: Any, source: Any) -> None:
    """Copy all of the second array over the start of the first, faster than a loop does."""
    target[: len(source)] = source


@compiled_by(_stream_array)
def stream_array(target: Any, source: Any) -> None:
    """`copy_array` with non-temporal stores, which bypass the cache and skip reading the target."""
    target[: len(source)] = source


@compiled_by(_end_streaming)
def end_streaming() -> None:
    """Let other threads see what `stream_array` has written."""


@compiled_by(_clear_record)
def clear_record(record: Any) -> None:
    for name in record.raw.dtype.names:
        record.raw[name] = 0


@compiled_by(_prefetch)
def prefetch(array: Any, byte: int) -> None:
    """Start loading the memory that many bytes into an array. A hint, so harmless past its end."""

"""Arrays on the stack, and bulk memory operations. These exist only in compiled code."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from future_energy_env.core.jit.declare import Floats, Ints


def _stack_array(item: Any) -> Any:
    array_type = types.Array(item, 1, "C")

    def allocate(typing_context: Any, size: Any) -> Any:
        if not isinstance(size, types.IntegerLiteral):
            return None

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            data_type = context.get_data_type(item)
            item_size = context.get_abi_sizeof(data_type)
            array = context.make_array(array_type)(context, builder)
            populate_array(
                array,
                data=cgutils.alloca_once(builder, data_type, size=size.literal_value),
                shape=[context.get_constant(types.intp, size.literal_value)],
                strides=[context.get_constant(types.intp, item_size)],
                itemsize=item_size,
                meminfo=None,
            )
            return array._getvalue()

        return array_type(size), emit

    return intrinsic(prefer_literal=True)(allocate)


# Uninitialised arrays of a constant size that live until the calling function returns.
scratch: Callable[[int], Ints] = _stack_array(types.int64)
scratch_floats: Callable[[int], Floats] = _stack_array(types.float64)


def _copy_array(typing_context: Any, target: Any, source: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        into = context.make_array(target)(context, builder, values[0])
        out_of = context.make_array(source)(context, builder, values[1])
        cgutils.raw_memcpy(builder, into.data, out_of.data, out_of.nitems, out_of.itemsize)

    return (types.void(target, source), emit) if target.dtype == source.dtype else None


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


CACHE_LINE = 64

# Copies all of the second array over the start of the first, faster than a loop does.
copy_array: Callable[[Any, Any], None] = intrinsic(_copy_array)
clear_record: Callable[[Any], None] = intrinsic(_clear_record)
# Starts loading the memory that many bytes into an array. A hint, so harmless beyond its end.
prefetch: Callable[[Any, int], None] = intrinsic(_prefetch)

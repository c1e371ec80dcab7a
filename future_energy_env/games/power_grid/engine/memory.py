"""Copying an array with the C library, which outruns a loop when the target is not in the cache."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from future_energy_env.core.compiled import Floats


def _copy(typing_context: Any, target: Any, source: Any) -> Any:
    if target.dtype != source.dtype or not (target.is_c_contig and source.is_c_contig):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        to = context.make_array(target)(context, builder, values[0])
        origin = context.make_array(source)(context, builder, values[1])
        cgutils.raw_memcpy(builder, to.data, origin.data, origin.nitems, origin.itemsize)
        return context.get_dummy_value()

    return types.void(target, source), emit


# For compiled code only. The target must be at least as long as the source.
copy_into: Callable[[Floats, Floats], None] = intrinsic(_copy)

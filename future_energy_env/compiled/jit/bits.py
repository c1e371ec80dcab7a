"""Sets of the numbers 0 to 63, as bit masks in 64-bit integers.

The basic functions are plain Python when Python calls them, and a few machine instructions in
compiled code.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model, type_callable

from future_energy_env.compiled.jit.declare import Function, rule

EVERYTHING = -1  # the set of all 64 members
_WORD = (1 << 64) - 1
_ZERO, _ONE = ir.IntType(64)(0), ir.IntType(64)(1)


def _compiled_as(emit: Callable[..., Any], returns: Any) -> Callable[[Function], Function]:
    """Make compiled code use `emit(builder, *arguments)` in place of this function of integers."""

    def register(function: Function) -> Function:
        arity = function.__code__.co_argcount
        typer = (lambda a: returns) if arity == 1 else (lambda a, b: returns)
        type_callable(function)(lambda context: typer)

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pairs = zip(values, signature.args, strict=True)
            return emit(builder, *(context.cast(builder, v, t, types.int64) for v, t in pairs))

        for kinds in itertools.product((types.Integer, types.Boolean), repeat=arity):
            lower_builtin(function, *kinds)(lower)
        return function

    return register


def _emit_lowest(builder: Any, mask: Any) -> Any:
    return builder.cttz(mask, cgutils.false_bit)


def _emit_has(builder: Any, mask: Any, member: Any) -> Any:
    return builder.trunc(builder.lshr(mask, member), ir.IntType(1))


@_compiled_as(lambda builder, member: builder.shl(_ONE, member), types.int64)
def bit(member: int) -> int:
    """The set of one member, from 0 to 63."""
    if member > 63:
        raise ValueError(f"a set has no member {member}")
    return 1 << int(member) if member < 63 else -(1 << 63)


@_compiled_as(_emit_has, types.boolean)
def has(mask: int, member: int) -> bool:
    return bool(int(mask) >> int(member) & 1)


@_compiled_as(lambda builder, mask: builder.ctpop(mask), types.int64)
def count(mask: int) -> int:
    return (int(mask) & _WORD).bit_count()


@_compiled_as(_emit_lowest, types.int64)
def lowest(mask: int) -> int:
    """The smallest member, or 64 for the empty set."""
    return (int(mask) & -int(mask)).bit_length() - 1 if mask else 64


def _emit_highest(builder: Any, mask: Any) -> Any:
    return builder.sub(mask.type(63), builder.ctlz(mask, cgutils.false_bit))


@_compiled_as(_emit_highest, types.int64)
def highest(mask: int) -> int:
    """The largest member of a set that has one."""
    return (int(mask) & _WORD).bit_length() - 1


@_compiled_as(lambda builder, mask, places: builder.lshr(mask, places), types.int64)
def shift_right(mask: int, places: int) -> int:
    """A logical shift: it shifts in zeros, where `>>` would copy member 63."""
    return (int(mask) & _WORD) >> int(places) if places else int(mask)


def _emit_only_if(builder: Any, condition: Any, mask: Any) -> Any:
    is_true = builder.icmp_unsigned("!=", condition, _ZERO)
    return builder.and_(builder.sext(is_true, mask.type), mask)


@_compiled_as(_emit_only_if, types.int64)
def only_if(condition: int, mask: int) -> int:
    """The set if the condition holds, and else the empty set, computed without a branch."""
    return int(mask) if condition else 0


@_compiled_as(lambda builder, limit: builder.sub(builder.shl(_ONE, limit), _ONE), types.int64)
def all_below(limit: int) -> int:
    """The set of the numbers from 0 to `limit - 1`, for a limit of at most 63."""
    return (1 << int(limit)) - 1


class _MembersType(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("members", types.int64)


@register_model(_MembersType)
class _MembersModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, fe_type: Any) -> None:
        super().__init__(manager, fe_type, ir.IntType(64).as_pointer())


@_compiled_as(cgutils.alloca_once_value, _MembersType())
def members(mask: int) -> Iterator[int]:
    """The set's members in rising order, for a `for` loop."""
    rest = int(mask) & _WORD
    while rest:
        yield (rest & -rest).bit_length() - 1
        rest &= rest - 1


def _next_member(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    rest = builder.load(values[0])
    result.set_valid(builder.icmp_unsigned("!=", rest, _ZERO))
    result.yield_(_emit_lowest(builder, rest))
    builder.store(builder.and_(rest, builder.sub(rest, _ONE)), values[0])


lower_builtin("iternext", _MembersType)(iternext_impl(RefType.UNTRACKED)(_next_member))


_IS_ABSENT = 1 - (np.arange(256)[:, None] >> np.arange(8) & 1)
_NTH_IN_BYTE = np.argsort(_IS_ABSENT, kind="stable").astype(np.int8)


@rule
def nth_member(mask: int, n: int) -> int:
    """The set's nth smallest member, counting from 0."""
    start = 0
    for end in range(8, 64, 8):
        start += 8 * (count(mask & all_below(end)) <= n)
    within = n - count(mask & all_below(start))
    return start + int(_NTH_IN_BYTE[shift_right(mask, start) & 255, within])


@rule
def without_lowest(mask: int) -> int:
    return mask & (mask - 1)


@rule
def is_subset(part: int, whole: int) -> bool:
    return part & ~whole == 0


@rule
def next_subset(subset: int, whole: int) -> int:
    """The next smaller subset. From `whole`, it visits each subset once, the empty one last."""
    return (subset - 1) & whole

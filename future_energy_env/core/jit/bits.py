"""Sets held in 64-bit integers.

Each helper is plain Python with a twin of a few machine instructions for compiled code.
"""

from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model, type_callable

from future_energy_env.core.jit.declare import Function, inlined

_WORD = (1 << 64) - 1
_ZERO, _ONE = ir.IntType(64)(0), ir.IntType(64)(1)


def _compiled_as(emit: Callable[..., Any], returns: Any) -> Callable[[Function], Function]:
    """Give a function of integers its compiled twin: `emit(builder, *arguments)`."""

    def register(function: Function) -> Function:
        arity = function.__code__.co_argcount
        typer = (lambda a: returns) if arity == 1 else (lambda a, b: returns)
        type_callable(function)(lambda context: typer)

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pairs = zip(values, signature.args, strict=True)
            return emit(builder, *(context.cast(builder, v, t, types.int64) for v, t in pairs))

        lower_builtin(function, *[types.Integer] * arity)(lower)
        return function

    return register


def _emit_lowest(builder: Any, mask: Any) -> Any:
    return builder.cttz(mask, cgutils.false_bit)


def _emit_has(builder: Any, mask: Any, member: Any) -> Any:
    return builder.trunc(builder.lshr(mask, member), ir.IntType(1))


@_compiled_as(lambda builder, member: builder.shl(_ONE, member), types.int64)
def bit(member: int) -> int:
    """The set of one member, from 0 to 63."""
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


@_compiled_as(lambda builder, mask, places: builder.lshr(mask, places), types.int64)
def shift_right(mask: int, places: int) -> int:
    """Shift in zeros, where `>>` would copy member 63."""
    return (int(mask) & _WORD) >> int(places)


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


@inlined
def nth_member(mask: int, n: int) -> int:
    """The member with `n` smaller ones."""
    found = 0
    for width in (32, 16, 8, 4, 2, 1):
        passed = count(shift_right(mask, found) & (bit(width) - 1))
        beyond = n >= passed
        n -= passed * beyond
        found += width * beyond
    return found

"""How compiled functions, enums and records are declared."""

import enum
from collections.abc import Callable, Iterator
from typing import Any, Protocol, TypeVar, get_args, get_type_hints, overload

import numpy as np
from numba import config, types
from numba.extending import intrinsic, register_jitable, typeof_impl

from future_energy_env.compiled.jit.pipeline import RulePipeline

Function = TypeVar("Function", bound=Callable[..., Any])
Row = TypeVar("Row", covariant=True)

INTERPRETED = bool(config.DISABLE_JIT)

# `_nrt` is a private option. Without reference counting nothing can allocate, so a start need not
# build Numba's memory manager (see `cache._load`), and reading a record's array fields is free.
COMPILE_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
RULE_OPTIONS = {**COMPILE_OPTIONS, "forceinline": True, "pipeline_class": RulePipeline}


class Ints(Protocol):
    """A one-dimensional integer array."""

    def __getitem__(self, index: int, /) -> int: ...
    def __setitem__(self, index: int, value: int, /) -> None: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[int]: ...


class Floats(Protocol):
    """A one-dimensional float array."""

    @overload
    def __getitem__(self, index: int, /) -> float: ...
    @overload
    def __getitem__(self, part: slice, /) -> "Floats": ...
    def __setitem__(self, index: int, value: float, /) -> None: ...
    def __len__(self) -> int: ...


class IntTable(Protocol):
    """An integer array of two or more dimensions."""

    @overload
    def __getitem__(self, index: tuple[int, ...], /) -> int: ...
    @overload
    def __getitem__(self, row: int, /) -> Ints: ...
    def __setitem__(self, index: tuple[int, ...], value: int, /) -> None: ...
    def __len__(self) -> int: ...


class FloatTable(Protocol):
    """A float array of two or more dimensions."""

    @overload
    def __getitem__(self, index: tuple[int, ...], /) -> float: ...
    @overload
    def __getitem__(self, row: int, /) -> Floats: ...
    def __setitem__(self, index: tuple[int, ...], value: float, /) -> None: ...
    def __len__(self) -> int: ...


class Rows(Protocol[Row]):
    """An array read one row or record at a time."""

    def __getitem__(self, index: int, /) -> Row: ...
    def __setitem__(self, index: int, value: Any, /) -> None: ...
    def __len__(self) -> int: ...


def rule(function: Function) -> Function:
    """Let compiled code call this function. Python's own calls run it uncompiled.

    A rule is always inlined. That is faster, and safe: Numba names a record type by a counter, so
    two games compiled in separate processes could otherwise call each other's copy of a shared
    rule.
    """
    register_jitable(**RULE_OPTIONS)(function)
    return function


def vectorised(function: Function) -> Function:
    """A `rule` with a long loop, which LLVM may vectorise. Fast-math may reorder its float sums."""
    function.is_vectorised = True  # type: ignore[attr-defined]
    register_jitable(fastmath=True, **RULE_OPTIONS)(function)
    return function


def compiled_by(
    definition: Callable[..., Any], *, prefer_literal: bool = False
) -> Callable[[Function], Function]:
    """Make compiled code use this Numba intrinsic. The decorated function is for Python."""
    compile_as = intrinsic(prefer_literal=prefer_literal)
    return lambda function: function if INTERPRETED else compile_as(definition)


def kernel(function: Function) -> Function:
    """Mark a function that a `Unit` compiles, for the one signature that its annotations give."""
    function.is_kernel = True  # type: ignore[attr-defined]
    return function


class _CodeType(enum.EnumType):
    pass


class Code(enum.IntEnum, metaclass=_CodeType):
    """An enum that compiled code sees as plain integers. `auto()` counts from zero."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[int]) -> int:
        return count

    @property
    def label(self) -> str:
        """The member's name in files and messages."""
        return self.name.lower()

    @classmethod
    def labels(cls) -> tuple[str, ...]:
        return tuple(member.label for member in cls)


# Numba's own enum types cannot index an array, and each would compile a callee again.
typeof_impl.register(_CodeType)(lambda value, context: types.Module(value))
typeof_impl.register(Code)(lambda value, context: types.int64)


def record_dtype(declaration: type) -> np.dtype[Any]:
    """The dtype of a class whose fields read `Annotated[Ints, "i4", (4,)]`, or are such classes."""
    hints = get_type_hints(declaration, include_extras=True)
    fields = [(name, *(get_args(hint)[1:] or [record_dtype(hint)])) for name, hint in hints.items()]
    return np.dtype(fields, align=True)

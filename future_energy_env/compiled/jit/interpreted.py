"""Running kernels as plain Python, under `NUMBA_DISABLE_JIT=1`.

Compiled code widens each number that it reads to 64 bits, and truncates what it stores to the
field's width. NumPy would do the arithmetic in the narrow type, so arrays and records are wrapped
here. Where compiled code would go on with a wrong value, as after a division by zero, Python
raises.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np


def _read(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return InterpretedArray(value)
    if isinstance(value, np.void):
        return InterpretedRecord(value)
    # Random streams count on `uint64` wrapping round.
    is_plain = isinstance(value, np.generic) and not isinstance(value, np.uint64)
    return value.item() if is_plain else value


def _stored(value: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(value, InterpretedArray | InterpretedRecord):
        return value.raw
    if dtype.kind not in "iu":
        return value
    span = 1 << 8 * dtype.itemsize
    least = -span // 2 if dtype.kind == "i" else 0
    return (int(value) - least) % span + least


def _checked(index: Any) -> Any:
    for part in index if isinstance(index, tuple) else (index,):
        if isinstance(part, int) and part < 0:
            raise IndexError(f"compiled code has no index {part}")
    return index


class InterpretedArray:
    """An array that behaves as in compiled code, but checks bounds and refuses negative indexes."""

    def __init__(self, raw: Any) -> None:
        self.raw = raw

    def __getitem__(self, index: Any) -> Any:
        return _read(self.raw[_checked(index)])

    def __setitem__(self, index: Any, value: Any) -> None:
        self.raw[_checked(index)] = _stored(value, self.raw.dtype)

    def __len__(self) -> int:
        return len(self.raw)

    def __iter__(self) -> Iterator[Any]:
        return map(_read, self.raw)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.raw, name)
        return (lambda *given: _read(found(*given))) if callable(found) else _read(found)

    def __repr__(self) -> str:
        return repr(self.raw)


class InterpretedRecord:
    """A record whose fields behave as in compiled code."""

    raw: Any

    def __init__(self, raw: np.void) -> None:
        vars(self)["raw"] = raw

    def __getattr__(self, name: str) -> Any:
        if name not in self.raw.dtype.fields:
            raise AttributeError(name)
        value = _read(self.raw[name])
        if isinstance(value, InterpretedArray | InterpretedRecord):
            vars(self)[name] = value
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        self.raw[name] = _stored(value, self.raw.dtype[name])

    def __dir__(self) -> list[str]:
        return list(self.raw.dtype.names)


def _returned(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_returned, value))
    if isinstance(value, np.generic):
        return value.item()
    return int(value) if isinstance(value, int) and not isinstance(value, bool) else value


def interpret(function: Callable[..., Any], hints: list[Any]) -> Callable[..., Any]:
    """Wrap a kernel so that it takes and returns the same types as its compiled form."""
    readers = [hint if hint in (int, float, bool) else _read for hint in hints]

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        with np.errstate(over="ignore"):
            given = [read(value) for read, value in zip(readers, arguments, strict=True)]
            return _returned(function(*given))

    return call

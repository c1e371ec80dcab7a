"""The key of the compile cache: a digest of everything that can change a kernel's machine code.

Numba freezes each global that a function reads into the code, and its own cache notices only edits
to that function's file. This digest follows the same references that Numba does, through any
module: the bytecode of each function, and the value of each constant, wherever it came from.
It reads objects in memory, so editing a file while a program runs cannot mislabel the old code,
and editing a comment compiles nothing again.
"""

import enum
import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np

# Intrinsics emit machine code from Python that no kernel refers to, so this folder counts in full.
_JIT_SOURCE = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_TOOLS = sys.version_info[:2], np.__version__, numba.__version__, llvmlite.__version__
# The versions and the source above stand for the functions of these packages.
_COVERED = {*sys.stdlib_module_names, "numpy", "numba", "llvmlite"}
_SCALARS = int, float, complex, str, bytes, type(None), np.generic, np.dtype, range, slice


def code_digest(*roots: object) -> str:
    """A short digest of these functions and values, and of all that compiled code reaches."""
    settings = bool(numba.config.BOUNDSCHECK), int(numba.config.OPT)
    parts = [repr((_TOOLS, settings)), *_describe(roots, (), {})]
    return hashlib.sha256(_JIT_SOURCE + "\0".join(parts).encode()).hexdigest()[:16]


def _describe(value: Any, names: tuple[str, ...], seen: dict[Any, int]) -> Iterator[str]:
    """Text that differs whenever compiled code could tell two values apart.

    `names` are all that the referring function uses. Only those attributes of a module count.
    """
    if isinstance(value, enum.Enum):
        yield f"{value.name}={value.value!r}"
    elif isinstance(value, _SCALARS):
        yield repr(value)
    elif isinstance(value, tuple):
        yield f"tuple of {len(value)} {getattr(value, '_fields', '')}"
        for item in value:
            yield from _describe(item, names, seen)
    elif isinstance(value, frozenset):
        yield repr(sorted(map(repr, value)))
    elif (key := (id(value), names if isinstance(value, ModuleType) else ())) in seen:
        yield f"again {seen[key]}"
    else:
        seen[key] = len(seen)
        yield from _describe_object(value, names, seen)


def _describe_object(value: Any, names: tuple[str, ...], seen: dict[Any, int]) -> Iterator[str]:
    if isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, ModuleType):
        yield value.__name__
        if value.__name__.partition(".")[0] not in _COVERED:
            yield from _describe_named(vars(value), names, seen)
    elif isinstance(value, enum.EnumType):
        members: dict[str, enum.Enum] = dict(value.__members__)
        yield repr([(name, member.value) for name, member in members.items()])
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()} {value.co_names} {value.co_varnames} {value.co_argcount}"
        yield from _describe(value.co_consts, names, seen)
    elif isinstance(value, FunctionType):
        yield from _describe_function(value, seen)
    elif hasattr(value, "py_func"):  # somebody's own `numba.njit`
        yield repr(sorted(value.targetoptions.items()))
        yield from _describe(value.py_func, names, seen)
    else:  # a class, a built-in or an intrinsic, or else nothing that compiled code can read
        name = getattr(value, "__qualname__", type(value).__qualname__)
        yield f"{name} {getattr(value, '_fields', '') if isinstance(value, type) else ''}"


def _describe_function(function: FunctionType, seen: dict[Any, int]) -> Iterator[str]:
    module = function.__module__ or ""
    yield f"{module}.{function.__qualname__} {hasattr(function, 'is_vectorised')}"
    if module.partition(".")[0] in _COVERED or module.startswith(f"{__package__}."):
        return
    if hasattr(function, "is_kernel"):
        yield repr(function.__annotations__)
    code = function.__code__
    if function.__doc__ is not None and code.co_consts[:1] == (function.__doc__,):
        constants = ("", *code.co_consts[1:])
    else:
        constants = code.co_consts
    names = _names_in(code)
    yield f"{code.co_code.hex()} {code.co_names} {code.co_argcount}"
    cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
    yield from _describe((constants, function.__defaults__, cells), names, seen)
    yield from _describe_named(function.__globals__, names, seen)


def _describe_named(
    namespace: dict[str, Any], names: tuple[str, ...], seen: dict[Any, int]
) -> Iterator[str]:
    for name in names:
        if name in namespace:
            yield name
            yield from _describe(namespace[name], names, seen)


def _names_in(code: CodeType) -> tuple[str, ...]:
    """The globals and attributes that the code uses, inner functions included."""
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return sum(inner, code.co_names)

"""The digest of a user's rules, which changes whenever they may play differently.

It covers the text of each of the user's files that the class reaches, and the data that its code
refers to, such as cards read from a file on import. It is the same on every machine.
"""

import ast
import contextlib
import functools
import hashlib
import inspect
import re
import sys
import tokenize
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from future_energy_env.io.installed import OUR_PACKAGES, is_installed, module_path

ADDRESS = re.compile(r" at 0x\w+")  # in a `repr`, where it differs from run to run
_WRAPPED = ("__func__", "__wrapped__", "fget", "func", "args", "keywords")


def _short_hash(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:16]


def package_digest(module: str) -> str:
    """Of the Python files in the package that holds this imported module."""
    root = Path(module_path(sys.modules[module.partition(".")[0]]))
    files = root.rglob("*.py") if root.is_dir() else [root]
    return _short_hash(sorted(_tidied(_source(str(file))) for file in files))


def _source(file: str) -> str:
    """The text, whatever its encoding and line ends, or "" if there is no such file."""
    with contextlib.suppress(OSError, SyntaxError, ValueError), tokenize.open(file) as opened:
        return opened.read()
    return ""


@functools.lru_cache(maxsize=32)
def _tidied(source: str) -> str:
    """Without the blank lines and trailing spaces that editors change, except within a string."""
    lines = [line.rstrip() for line in source.split("\n") if line.strip()]
    with contextlib.suppress(SyntaxError, ValueError):
        values = (
            node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)
        )
        lines += [repr(value) for value in values if isinstance(value, str) and "\n" in value]
    return "\n".join(lines)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


@functools.lru_cache(maxsize=32)
def _compiled(source: str) -> frozenset[CodeType]:
    with contextlib.suppress(SyntaxError, ValueError):
        return frozenset(_nested(compile(source, "", "exec", dont_inherit=True)))
    return frozenset()


class Reach:
    """All of the user's own code and data that a class refers to, directly or not.

    Attributes:
        sources: The text of each file, by its path. It is "" for a notebook's cell.
        modules: The names of the modules.
        classes: The classes and functions, by their qualified names.
    """

    def __init__(self, kind: type) -> None:
        self.sources: dict[str, str] = {}
        self.modules: set[str] = set()
        self.classes: dict[str, Any] = {}
        self._package = kind.__module__.partition(".")[0]
        self._seen: dict[int, Any] = {}  # the values too, so that no id is used again
        words = list(self._words(kind))
        self.digest = _short_hash(
            [*sorted(map(_tidied, filter(None, self.sources.values()))), *words]
        )

    def _is_own(self, module: str) -> bool:
        package = module.partition(".")[0]
        is_own = package == self._package or not is_installed(sys.modules.get(package))
        if is_own := is_own and package not in OUR_PACKAGES:
            self.modules.add(module)
        return is_own

    def _read(self, file: str) -> str:
        if file not in self.sources:
            self.sources[file] = _source(file)
        return self.sources[file]

    def _words(self, value: Any) -> Iterator[str]:
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if value is None or type(value) in (bool, int, float, str, bytes):
            yield repr(value)
        elif type(value) is tuple:  # whether equal tuples are one object is up to the compiler
            yield from self._of_each(value)
        elif type(value) in (set, frozenset):
            yield from sorted(ADDRESS.sub("", repr(member)) for member in value)
        elif id(value) not in self._seen:
            self._seen[id(value)] = value
            yield from self._of_object(value)

    def _of_each(self, values: Iterable[Any]) -> Iterator[str]:
        yield "("
        for value in values:
            yield from self._words(value)
        yield ")"

    def _of_object(self, value: Any) -> Iterator[str]:
        if isinstance(value, FunctionType):
            yield from self._of_function(value)
        elif isinstance(value, type):
            if self._is_own(value.__module__):
                self.classes.setdefault(value.__qualname__, value)
                self._read(module_path(sys.modules.get(value.__module__)))
                yield value.__qualname__
                yield from self._of_each(value.__bases__)
                yield from self._of_members(vars(value))
        elif isinstance(value, ModuleType):
            if self._is_own(value.__name__):
                self._read(vars(value).get("__file__") or "")
                yield from self._of_members(vars(value))
        elif isinstance(value, Path):
            yield hashlib.sha256(value.read_bytes()).hexdigest() if value.is_file() else ""
        elif self._is_own(type(value).__module__):
            yield from self._words(type(value))
            yield from self._of_each(value if isinstance(value, tuple | list) else ())
            slots = getattr(value, "__slots__", ())
            yield from self._of_each(getattr(value, slot, None) for slot in slots)
            yield from self._of_members(getattr(value, "__dict__", {}))
        elif hasattr(value, "to_numpy"):  # a data frame, whose `repr` leaves out most of it
            labels = (getattr(value, axis, None) for axis in ("columns", "index"))
            yield from self._of_each([value.to_numpy(), *labels])
        elif isinstance(value, Mapping):
            yield from self._of_each(value.items())
        elif isinstance(value, list | tuple | deque):
            yield from self._of_each(value)
        elif callable(value) or inspect.isdatadescriptor(value) or hasattr(value, "__get__"):
            for name in _WRAPPED:
                if (inner := getattr(value, name, None)) is not None:
                    yield from self._words(inner)
        else:
            yield ADDRESS.sub("", repr(value))

    def _of_members(self, members: Mapping[str, Any]) -> Iterator[str]:
        """Leaves out what Python itself adds, since that differs between its versions."""
        for name, member in sorted(members.items()):
            if isinstance(member, FunctionType) or not name.endswith(("_", "_abc_impl")):
                words = list(self._words(member))
                yield from [name, *words] if words else ()

    def _of_function(self, function: FunctionType) -> Iterator[str]:
        code, scope = function.__code__, function.__globals__
        module = scope.get("__name__") or ""
        if code.co_qualname.startswith("__create_fn__") or module.startswith("namedtuple_"):
            return  # written by `dataclasses` or `collections`
        if not self._is_own(module):
            yield from self._of_function(inner) if (inner := _wrapped(function)) else ()
            return
        yield code.co_qualname
        is_taken = code.co_qualname in self.classes  # as "<lambda>" may be
        self.classes[code.co_qualname + f"#{len(self.classes)}" * is_taken] = function
        if code not in _compiled(self._read(code.co_filename)):
            # It has no file, or the file was edited after it was imported.
            for part in _nested(code):
                constants = [each for each in part.co_consts if not isinstance(each, CodeType)]
                yield from self._of_each([part.co_code, part.co_names, *constants])
        names = {name for part in _nested(code) for name in part.co_names}
        yield from self._of_members({name: scope[name] for name in names & scope.keys()})
        yield from self._of_each([function.__defaults__, function.__kwdefaults__])
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # an empty cell
                yield from self._words(cell.cell_contents)


def _wrapped(function: FunctionType) -> FunctionType | None:
    inner = getattr(function, "__wrapped__", None)
    return inner if isinstance(inner, FunctionType) else None

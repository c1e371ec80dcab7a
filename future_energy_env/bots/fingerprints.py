"""Digests of what an entrant is made of, so that a changed one never inherits old games.

They can show that somebody's bot has changed, but not that it has not: it may read anything.
"""

import contextlib
import functools
import hashlib
import importlib.util
import inspect
import pickle
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from future_energy_env.bots.belongings import code_files, named_files, option_files
from future_energy_env.bots.bot_files import BotFile, is_installed, is_installed_class
from future_energy_env.core.agent import Agent
from future_energy_env.core.copies import parts_of
from future_energy_env.core.specs import AgentSpec, is_file
from future_energy_env.io.errors import AgentError

_SET_BY_START = ("game", "player", "rng", "stream")
_NO_BEHAVIOUR = ("__doc__", "__dict__", "__weakref__", "__firstlineno__", "__slotnames__")
_LONGEST_PATH = 1000

Parts = dict[str, str]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _of_contents(paths: Iterable[Path]) -> str:
    total = hashlib.sha256()
    for path in paths:
        try:
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: total)
        except OSError as error:
            raise AgentError(f"{path}: cannot be read: {error.strerror}") from None
    return total.hexdigest()[:16]


def of_files(spec: AgentSpec) -> tuple[str, Parts]:
    """Of its code and options' files together, and of each file that its code names."""
    code = code_files(spec.path)
    parts = {str(p.relative_to(code[0].parent)): _of_contents([p]) for p in named_files(code)}
    return _of_contents([*code, *option_files(spec.options).values()]), parts


def of_package(module: str) -> Parts:
    """Of every file in the installed package that holds the module, which is not imported."""
    name = module.partition(".")[0]
    spec = importlib.util.find_spec(name)
    if spec is None:
        raise AgentError(f"the package {name} is not installed")
    places = spec.submodule_search_locations or [spec.origin or ""]
    found = [path for place in map(Path, places) for path in (place, *sorted(place.rglob("*")))]
    files = [path for path in found if path.is_file() and "__pycache__" not in path.parts]
    return {f"the package {name}": _of_stamped(tuple((p, p.stat().st_mtime_ns) for p in files))}


@functools.lru_cache(maxsize=8)
def _of_stamped(files: tuple[tuple[Path, int], ...]) -> str:
    return _of_contents(path for path, _ in files)


def of_object(agent: Agent) -> tuple[str, Parts]:
    """Of its class's source and its attributes, and of all the user's code and files it reaches."""
    own = {key: value for key, value in sorted(vars(agent).items()) if key not in _SET_BY_START}
    pieces = [pickle.dumps(list(own))]
    with contextlib.suppress(OSError, TypeError):
        pieces.insert(0, inspect.getsource(type(agent)).encode())
    for value in own.values():
        with contextlib.suppress(Exception):
            pieces.append(pickle.dumps(value))
    files: Parts = {}
    total = hashlib.sha256()
    for piece in _walk(agent, files):
        total.update(piece + b"\0")
    return digest(b"".join(pieces)), {"what it holds and calls": total.hexdigest()[:16], **files}


def _walk(start: Any, files: Parts) -> Iterator[bytes]:
    """A pickle would not do: it names functions, and differs from one process to the next."""
    waiting, seen = [start], {}
    folders = {Path(): None}  # in which a string may name a file
    while waiting:
        thing = waiting.pop()
        if isinstance(thing, str | bytes | int | float | PurePath | None):
            yield repr(thing).encode()
            if isinstance(thing, str | PurePath) and "." in str(thing)[:_LONGEST_PATH]:
                for path in filter(is_file, (folder / thing for folder in folders)):
                    if path.suffix != ".py":
                        files[str(thing)] = _of_contents([path.expanduser()])
        elif id(thing) not in seen or isinstance(thing, tuple):
            seen[id(thing)] = thing
            if isinstance(thing, FunctionType) and not is_installed_class(thing):
                folders[Path(thing.__code__.co_filename).parent] = None
            yield type(thing).__name__.encode()
            with contextlib.suppress(Exception):  # what cannot be taken apart counts by its type
                waiting += _inside(thing)


def _inside(thing: Any) -> list[Any]:
    if isinstance(thing, ModuleType):
        is_opaque = is_installed(thing) or thing.__name__ == "__main__"
        return [
            thing.__name__ if is_opaque else _of_contents(code_files(Path(thing.__file__ or "")))
        ]
    if isinstance(thing, type | FunctionType) and is_installed_class(thing):
        return [f"{thing.__module__} {thing.__qualname__}"]
    if isinstance(thing, type):
        members = {key: value for key, value in vars(thing).items() if key not in _NO_BEHAVIOUR}
        return [thing.__bases__, {k: v for k, v in members.items() if not isinstance(v, BotFile)}]
    if isinstance(thing, FunctionType):
        return _inside_function(thing)
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_names, thing.co_consts]
    if isinstance(thing, property):
        return [thing.fget]
    if isinstance(thing, staticmethod | classmethod) or "__wrapped__" in getattr(
        thing, "__dict__", ()
    ):
        return [thing.__wrapped__]
    if isinstance(thing, functools.cached_property):
        return [thing.func]
    if isinstance(thing, set | frozenset):
        return sorted(thing, key=repr)
    if isinstance(thing, Agent):
        state = {key: value for key, value in vars(thing).items() if key not in _SET_BY_START}
        return [type(thing), state]
    if type(thing).__module__.startswith("torch") and hasattr(thing, "detach"):
        return [thing.detach().cpu().double().numpy()]  # its pickle holds its address
    if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
        return [thing.shape, thing.dtype.str, digest(thing.tobytes())]
    return [type(thing), *parts_of(thing)]


def _inside_function(function: FunctionType) -> list[Any]:
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    names = list(dict.fromkeys(name for code in codes for name in code.co_names))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    # It may also import a neighbour only when it is called.
    beside = Path(function.__code__.co_filename).parent
    modules = filter(is_file, (beside / f"{name}.py" for name in names))
    imported = [_of_contents(code_files(module)) for module in modules]
    held = [cell.cell_contents for cell in function.__closure__ or ()]
    held = [value for value in held if not isinstance(value, BotFile)]
    return [function.__code__, function.__defaults__, function.__kwdefaults__, used, imported, held]

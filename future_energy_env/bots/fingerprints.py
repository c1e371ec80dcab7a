"""Digests of what an entrant is made of, so that a changed one never inherits old games.

What is declared is hashed when it enters: a folder, a file, a package or a pickle. A bot that is
not confined may also read other files, so its host lists those that it opens.
"""

import contextlib
import functools
import hashlib
import importlib.util
import io
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

from future_energy_env.bots.sandbox import package_folders
from future_energy_env.compiled.jit.cache import cache_root
from future_energy_env.core.agent import Agent
from future_energy_env.core.specs import is_file
from future_energy_env.io.errors import AgentError
from future_energy_env.io.installed import is_installed_class, library_folders

_SET_BY_START = ("game", "player", "rng", "stream")
_NO_BEHAVIOUR = ("__doc__", "__dict__", "__weakref__", "__firstlineno__", "__slotnames__")
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/", "/usr/lib/")
# These libraries open a model in native code, which an audit hook does not see. For a bot that
# imports one, every such model beside it counts as read.
_NATIVE_READERS = {"onnxruntime": "*.onnx", "h5py": "*.h5", "tensorflow": "*.tflite"}


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def of_files(paths: Iterable[Path]) -> str:
    """Of their contents, one after another."""
    total = hashlib.sha256()
    for path in paths:
        try:
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: total)
        except OSError as error:
            raise AgentError(f"{path}: cannot be read: {error.strerror}") from None
    return total.hexdigest()[:16]


def of_file(path: Path) -> str | None:
    """None if there is no such file."""
    with contextlib.suppress(AgentError):
        return of_files([path]) if is_file(path) else None
    return None


def of_folder(folder: Path) -> str:
    """Of its files' names and contents, so the same for a folder and its zip."""
    total = hashlib.sha256()
    files = (path for path in folder.rglob("*") if path.is_file())
    for path in sorted(files, key=lambda path: path.parts):  # Windows would ignore capitals
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").digest()
        total.update(os.fsencode(path.relative_to(folder).as_posix()) + b"\0" + content)
    return total.hexdigest()[:16]


def files_among(values: Mapping[str, object]) -> dict[str, Path]:
    """Those of an agent's options or attributes that name a file."""
    paths = {key: Path(value) for key, value in values.items() if isinstance(value, str | Path)}
    return {key: path.expanduser().resolve() for key, path in paths.items() if is_file(path)}


def of_package(module: str) -> dict[str, str]:
    """Of every file in the installed package that holds the module, which is not imported."""
    name = module.partition(".")[0]
    spec = importlib.util.find_spec(name)
    if spec is None:
        raise AgentError(f"the package {name} is not installed")
    places = spec.submodule_search_locations or [spec.origin or ""]
    found = [path for place in map(Path, places) for path in (place, *sorted(place.rglob("*")))]
    files = [path for path in found if path.is_file() and "__pycache__" not in path.parts]
    return {f"the package {name}": _of_dated(tuple((p, p.stat().st_mtime_ns) for p in files))}


@functools.lru_cache(maxsize=8)
def _of_dated(files: tuple[tuple[Path, int], ...]) -> str:
    return of_files(path for path, _ in files)


def attributes_of(agent: Agent) -> dict[str, Any]:
    """Without those that `start` sets, so that having played changes nothing."""
    return {key: value for key, value in sorted(vars(agent).items()) if key not in _SET_BY_START}


def of_object(thing: Any) -> str:
    """Of its pickle, which holds the code of classes and functions that are pickled by value."""
    _StablePickler(pickled := io.BytesIO()).dump(thing)
    return digest(pickled.getvalue())


class _StablePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes the same bytes in every process, for hashing only.

    An ordinary pickle holds addresses, random ids of classes, line numbers, and sets in any order.
    """

    def persistent_id(self, thing: Any) -> Any:
        if type(thing) is str:  # or it would matter which equal strings are one object
            return thing.encode(errors="surrogatepass")
        if isinstance(thing, set | frozenset):
            # An object in a set may lead back to the set, so it counts by its text or its type.
            plain: object = object.__repr__
            names = (type(x) if type(x).__repr__ is plain else x for x in thing)
            return sorted(map(repr, names))
        if isinstance(thing, CodeType):
            return [thing.co_code, thing.co_names, thing.co_consts]
        if type(thing).__module__.startswith("torch") and hasattr(thing, "detach"):
            return [thing.detach().cpu().double().numpy()]
        return None

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, Agent):
            state = thing.__getstate__()
            if isinstance(state, dict):
                state = {key: state[key] for key in state if key not in _SET_BY_START}
            return tuple, (), [type(thing), state]
        if isinstance(thing, type) and not is_installed_class(thing):
            if modules := vars(thing).get("_bot_modules"):
                return tuple, (), [thing.__qualname__, modules.source]
            members = {k: v for k, v in vars(thing).items() if k not in _NO_BEHAVIOUR}
            members.pop("_abc_impl", None)
            with contextlib.suppress(Exception):  # one that is imported is hashed as a file
                if (usual := super().reducer_override(thing)) is NotImplemented:
                    return usual
            return tuple, (), [thing.__qualname__, thing.__bases__, members]
        return super().reducer_override(thing)


def log_opened_files(log: Path) -> None:
    """From now on, list the user's files that this process and its forks open.

    `OpenedFiles` reads the list. An audit hook (PEP 578) sees imports as well as data.
    """
    ours = [f"{folder}{os.sep}" for folder in (*package_folders(), cache_root())]
    skipped = (*library_folders(), *ours, *_SYSTEM_FOLDERS)
    output, seen = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "import" and arguments[0] in _NATIVE_READERS:
            os.write(output, f"*{_NATIVE_READERS[arguments[0]]}\0".encode())
        if event != "open" or isinstance(arguments[0], int):
            return
        with contextlib.suppress(OSError, ValueError):
            path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
            mode = "w" if arguments[2] & (os.O_WRONLY | os.O_TRUNC) else "r"
            if not path.startswith(skipped) and (entry := mode + path) not in seen:
                seen.add(entry)
                os.write(output, os.fsencode(entry) + b"\0")

    sys.addaudithook(note)


class OpenedFiles:
    """The files that one bot has read, by their paths from its folder `base`."""

    def __init__(self, log: Path, base: Path) -> None:
        self.log, self._base = log, base
        self._offset = 0
        self._seen: set[Path] = set()

    def news(self) -> dict[str, str]:
        """The digests of those read since the last call. What it wrote first is its own output."""
        with self.log.open("rb") as file:
            file.seek(self._offset)
            *entries, _ = file.read().split(b"\0")
        self._offset += sum(len(entry) + 1 for entry in entries)
        # Each is "r" or "w" and a path, or "*" and a pattern.
        opened = [
            (entry[0], path)
            for entry in map(os.fsdecode, entries)
            for path in (self._base.glob(entry[1:]) if entry[0] == "*" else [Path(entry[1:])])
        ]
        found = {}
        for mode, path in opened:
            if path.parent.name == "__pycache__":  # it stands for its source
                path = path.parent.with_name(f"{path.name.partition('.')[0]}.py")
            if path not in self._seen and mode != "w" and (content := of_file(path)):
                is_inside = path.is_relative_to(self._base)
                found[(path.relative_to(self._base) if is_inside else path).as_posix()] = content
            self._seen.add(path)
        return found

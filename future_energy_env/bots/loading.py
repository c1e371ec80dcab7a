"""Making an `Agent`, in this process, of a user's Python file, folder or zip.

Each bot has modules and a working directory of its own, which are in place only while it is being
called. Its modules keep the names that its author imports them by, since pickles and Numba's cache
store those names.
"""

import contextlib
import copy
import dataclasses
import functools
import importlib.machinery
import inspect
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, ClassVar

import cloudpickle

from future_energy_env.bots.folders import BotFolder
from future_energy_env.bots.limits import Fault, Limits
from future_energy_env.bots.programs import ProgramAgent
from future_energy_env.bots.unpacking import MANIFEST
from future_energy_env.core.agent import Agent
from future_energy_env.core.specs import AgentSpec, construct, is_file, parse_agent
from future_energy_env.io.errors import AgentError, InputError, listing, unknown
from future_energy_env.io.installed import OUR_PACKAGES, is_installed, is_library_path, module_path

_CALLS = ("start", "act", "act_batch", "rate")
_FOLDER_PACKAGE = "bot_folder"
_CACHED = 64  # `states.act("bot.py")` in a loop must not build or run the file on every call


def load_bot(spec: AgentSpec) -> Agent:
    """What `make_agent` calls for a user's code, through the entry point of that name."""
    assert spec.path is not None
    if not spec.is_folder:
        return _from_file(spec, None)
    try:
        folder = _built(BotFolder(spec.path))
    except Fault as fault:
        raise AgentError(f"{spec.path}: {fault.message}") from None
    try:
        return agent_in(folder)
    except InputError as error:
        raise type(error)(str(error).replace(str(folder.path), str(spec.path))) from error.__cause__


@functools.lru_cache(_CACHED)
def _built(folder: BotFolder) -> BotFolder:
    folder.build(Limits())
    return folder


def agent_in(folder: BotFolder) -> Agent:
    """The agent of a folder that has been built."""
    if (named := folder.manifest.python) is None:
        return ProgramAgent(folder)
    file, colon, rest = named.partition(":")
    path = (folder.path / file.replace("\\", "/")).resolve()
    if path.suffix.lower() != ".py" or not path.is_relative_to(folder.path) or not is_file(path):
        raise AgentError(
            f"{folder.path / MANIFEST}: python: {file!r} is no Python file of this bot"
        )
    return _from_file(dataclasses.replace(parse_agent(f"{path}{colon}{rest}"), text=named), folder)


def _from_file(spec: AgentSpec, folder: BotFolder | None) -> Agent:
    path = spec.path
    assert path is not None
    try:
        resolved = path.expanduser().resolve()
        source = resolved.read_bytes()
    except (OSError, RuntimeError) as error:
        raise AgentError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None
    try:
        modules = _modules_of(resolved, source, folder)
    except Exception as error:
        raise AgentError(f"{path}: failed to load: {type(error).__name__}: {error}") from error
    kind = _class_in(modules.module, path, spec.name)
    with modules.active():
        return construct(kind, spec.options, spec.text)


def _class_in(module: ModuleType, path: Path, name: str) -> Callable[..., Agent]:
    classes = {
        key: value
        for key, value in vars(module).items()
        if inspect.isclass(value) and issubclass(value, Agent) and value is not Agent
    }
    own = [key for key, value in classes.items() if value.__module__ == module.__name__]
    if not name and len(own) != 1:
        raise AgentError(
            f"{path}: name a subclass of Agent, as {path}:MyBot; it has: {listing(own) or 'none'}"
        )
    if (chosen := name or own[0]) not in classes:
        raise AgentError(f"{path}: {unknown('subclass of Agent', name, classes)}")
    if inspect.isabstract(classes[chosen]):
        raise AgentError(f"{path}: {chosen} needs a method act(self, view)")
    return classes[chosen]


def _modules_of(path: Path, source: bytes, folder: BotFolder | None) -> "BotModules":
    """The file is run again only after it or one of its modules has been edited."""
    root = folder.path if folder else None
    if (modules := _executed(path, source, root)).is_outdated():
        _executed.cache_clear()
        modules = _executed(path, source, root)
    modules.folder = modules.folder or folder
    return modules


@functools.lru_cache(_CACHED)
def _executed(path: Path, source: bytes, root: Path | None) -> "BotModules":
    return BotModules(path, source, root)


class BotModules:
    """A bot's file, run as a module, and the modules of its own that it has imported."""

    _lock: ClassVar = threading.RLock()  # the process has only one `sys.modules`
    _active: ClassVar["BotModules | None"] = None

    def __init__(self, path: Path, source: bytes, root: Path | None) -> None:
        """A bot that is a whole folder, its `root`, runs in it, and may import relatively."""
        self._file, self.source, self._root = path, source, root
        self.folder: BotFolder | None = None  # the copy at `root` lasts as long as this is held
        folders = list(dict.fromkeys([path.parent, root or path.parent]))
        installed = list(filter(is_library_path, sys.path))
        # As for a script, the bot's neighbours can be imported. They never hide a library.
        others = [entry for entry in sys.path if entry not in installed]
        self._path = [*installed, *map(str, folders), *others]
        self._folders = set(map(str, folders))
        self._names = {entry.name.partition(".")[0] for f in folders for entry in f.glob("*")}
        self._directory = str(root) if root else None  # also set if the bot calls os.chdir
        self._texts: dict[str, bytes] = {}

        name = path.stem
        is_taken = name in sys.stdlib_module_names or name in OUR_PACKAGES or "." in name
        if is_taken or importlib.machinery.PathFinder.find_spec(name, installed):
            name = f"bot_{name.replace('.', '_')}"
        self.module = ModuleType(name)
        self.module.__file__ = str(path)
        self.module.__spec__ = importlib.machinery.ModuleSpec(name, None, origin=str(path))
        self._modules = {name: self.module}
        if root:
            self._make_package(root)
        importlib.invalidate_caches()
        with self.active():
            exec(compile(source, path, "exec", dont_inherit=True), vars(self.module))
        for module in list(self._modules.values()):
            for kind in list(vars(module).values()):
                if isinstance(kind, type) and issubclass(kind, Agent):
                    self._adopt(kind)

    def _make_package(self, root: Path) -> None:
        """As `python -m` does: the module keeps its name, and is also known as one of a package."""
        package = ModuleType(_FOLDER_PACKAGE)
        package.__path__ = [str(root)]
        package.__spec__ = importlib.machinery.ModuleSpec(_FOLDER_PACKAGE, None, is_package=True)
        name = ".".join([_FOLDER_PACKAGE, *self._file.relative_to(root).with_suffix("").parts])
        self.module.__spec__ = importlib.machinery.ModuleSpec(name, None, origin=str(self._file))
        self.module.__package__ = name.rpartition(".")[0]
        self._modules |= {_FOLDER_PACKAGE: package, name: self.module}

    def is_outdated(self) -> bool:
        return self._texts != self._read_modules()

    def _read_modules(self) -> dict[str, bytes]:
        files = [vars(m).get("__file__") for m in self._modules.values() if m is not self.module]
        return {file: Path(file).read_bytes() for file in files if file and Path(file).is_file()}

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """Swap its modules, import path and working directory in for the caller's."""
        if BotModules._active is self:
            yield
            return
        with BotModules._lock:
            outer = BotModules._active  # a bot that calls another
            if outer:
                outer._leave()
            self._enter()
            try:
                yield
            finally:
                self._leave()
                if outer:
                    outer._enter()

    def _is_own(self, name: str) -> bool:
        top = sys.modules.get(name.partition(".")[0])
        if self._root and name.partition(".")[0] == _FOLDER_PACKAGE:
            return True
        return not is_installed(top) and str(Path(module_path(top)).parent) in self._folders

    def _enter(self) -> None:
        clashes = {
            name
            for name in sys.modules.keys() & (self._names | self._modules.keys())
            if name in self._modules or self._hides(name)
        }
        names = [n for n in list(sys.modules) if n.partition(".")[0] in clashes] if clashes else []
        self._hidden = {name: sys.modules.pop(name) for name in names}
        sys.modules.update(self._modules)
        self._last = next(reversed(sys.modules))
        self._outside = sys.path, os.getcwd(), sys.dont_write_bytecode  # noqa: PTH109
        # Python would take a file edited within a second for the one in its cached bytecode.
        sys.path, sys.dont_write_bytecode = self._path, True
        if self._directory:
            os.chdir(self._directory)
        BotModules._active = self

    def _hides(self, name: str) -> bool:
        """Whether the bot has a module of this name, and the caller a different one."""
        if name == "__main__" or is_installed(sys.modules[name]) or self._is_own(name):
            return False
        spec = importlib.machinery.PathFinder.find_spec(name, list(self._folders))
        return spec is not None and (
            bool(spec.origin) or not vars(sys.modules[name]).get("__file__")
        )

    def _leave(self) -> None:
        BotModules._active = None
        path, directory, sys.dont_write_bytecode = self._outside
        if next(reversed(sys.modules)) != self._last:
            self._keep_imports(path)
        self._modules = {n: sys.modules.pop(n) for n in self._modules if n in sys.modules}
        sys.modules.update(self._hidden)
        self._path, sys.path = sys.path, path
        if (now := os.getcwd()) != directory:  # noqa: PTH109
            self._directory = now
            os.chdir(directory)

    def _keep_imports(self, outer_path: list[str]) -> None:
        added = [entry for entry in map(str, sys.path) if entry not in outer_path]
        outer_path += filter(is_library_path, added)  # a library may need them outside the bot too
        self._folders |= {str(Path(entry).absolute()) for entry in added}
        names = list(sys.modules)
        newest = names[names.index(self._last) + 1 :] if self._last in sys.modules else []
        self._modules |= {name: sys.modules[name] for name in newest if self._is_own(name)}
        self._texts = self._read_modules() | self._texts

    def _adopt(self, kind: Any) -> None:
        """Wrap a class, so that its modules are active when it is called, copied or pickled."""
        if kind.__module__ not in self._modules or "_bot_modules" in vars(kind):
            return
        kind._bot_modules = self
        for name in _CALLS:
            if isinstance(vars(kind).get(name), FunctionType):
                setattr(kind, name, self._activating(vars(kind)[name]))
        if kind.__reduce_ex__ is object.__reduce_ex__:
            kind.__reduce_ex__ = _reduce
        if not hasattr(kind, "__deepcopy__"):
            kind.__deepcopy__ = _deep_copy

    def _activating(self, method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def call(*arguments: Any, **keywords: Any) -> Any:
            with self.active():
                return method(*arguments, **keywords)

        return call


def _reduce(agent: Any, protocol: int) -> Any:
    bot = agent._bot_modules
    if BotModules._active is bot:
        return object.__reduce_ex__(agent, protocol)
    with bot.active():
        return _unpickle, (bot._file, bot.source, cloudpickle.dumps(agent), bot.folder)


def _unpickle(path: Path, source: bytes, pickled: bytes, folder: BotFolder | None) -> Any:
    with _modules_of(path, source, folder).active():
        return pickle.loads(pickled)


def _deep_copy(agent: Any, memo: dict[int, Any]) -> Any:
    with agent._bot_modules.active():
        return copy._reconstruct(agent, memo, *agent.__reduce_ex__(4))  # type: ignore[attr-defined]

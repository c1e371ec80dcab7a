"""Running a bot's file in this process, with modules and a working directory of its own.

Both are in place only while the bot is being called. Its modules keep the names that its author
imports them by, since pickles and Numba's cache store those names.
"""

import contextlib
import copy
import functools
import importlib.machinery
import os
import pickle
import site
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, ClassVar

import cloudpickle

from future_energy_env.core.agent import Agent
from future_energy_env.io.errors import AgentError

_CALLS = ("start", "act", "act_batch", "rate")
_FOLDER_PACKAGE = "bot_folder"
OUR_PACKAGES = ("future_energy_env", "future_energy_agents", "future_energy_training")


@functools.cache
def libraries() -> tuple[str, ...]:
    folders = [sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages()]
    folders += [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    return tuple(folder + os.sep for folder in folders)


def _is_library(path: str) -> bool:
    return (path + os.sep).startswith(libraries())


def _place_of(module: ModuleType | None) -> str:
    """A module's file, or a package's folder."""
    found = getattr(module, "__dict__", {})
    return str(next(iter(found.get("__path__") or ()), None) or found.get("__file__") or "")


def is_installed(module: ModuleType | None) -> bool:
    """Whether it is Python's, a library's or ours, rather than the user's own."""
    top = getattr(module, "__name__", "").partition(".")[0]
    return top in sys.stdlib_module_names or top in OUR_PACKAGES or _is_library(_place_of(module))


def is_installed_class(kind: Any) -> bool:
    """The same, for a class or a function."""
    return is_installed(sys.modules.get(kind.__module__))


class BotFile:
    _lock: ClassVar = threading.RLock()  # the process has only one `sys.modules`
    _active: ClassVar["BotFile | None"] = None
    _loaded: ClassVar[dict[Path, "BotFile"]] = {}

    @classmethod
    def load(cls, path: Path, source: bytes, root: Path | None = None) -> "BotFile":
        """Loaded once, and again only after it or one of its modules has been edited."""
        known = cls._loaded.get(path)
        if known is None or known._source != source or known._texts != known._read_modules():
            cls._loaded[path] = cls(path, source, root)
        return cls._loaded[path]

    def __init__(self, path: Path, source: bytes, root: Path | None) -> None:
        """A bot that is a whole folder, its `root`, runs in it, and may import relatively."""
        self._file, self._source, self._root = path, source, root
        folders = list(dict.fromkeys([path.parent, root or path.parent]))
        installed = list(filter(_is_library, sys.path))
        # As for a script, the bot's neighbours can be imported. They never hide a library.
        others = [entry for entry in sys.path if entry not in installed]
        self._path = [*installed, *map(str, folders), *others]
        self._folders = set(map(str, folders))
        self._names = {entry.name.partition(".")[0] for f in folders for entry in f.glob("*")}
        self._directory = str(root) if root else None  # or once the bot has changed it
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

    def _read_modules(self) -> dict[str, bytes]:
        files = [vars(m).get("__file__") for m in self._modules.values() if m is not self.module]
        return {file: Path(file).read_bytes() for file in files if file and Path(file).is_file()}

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        if BotFile._active is self:
            yield
            return
        with BotFile._lock:
            outer = BotFile._active  # a bot that calls another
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
        return not is_installed(top) and str(Path(_place_of(top)).parent) in self._folders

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
        BotFile._active = self

    def _hides(self, name: str) -> bool:
        """Whether the bot has a module of this name, and the caller a different one."""
        if name == "__main__" or is_installed(sys.modules[name]) or self._is_own(name):
            return False
        spec = importlib.machinery.PathFinder.find_spec(name, list(self._folders))
        return spec is not None and (
            bool(spec.origin) or not vars(sys.modules[name]).get("__file__")
        )

    def _leave(self) -> None:
        BotFile._active = None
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
        outer_path += filter(_is_library, added)  # a library may need them outside the bot too
        self._folders |= {str(Path(entry).absolute()) for entry in added}
        names = list(sys.modules)
        newest = names[names.index(self._last) + 1 :] if self._last in sys.modules else []
        self._modules |= {name: sys.modules[name] for name in newest if self._is_own(name)}
        self._texts = self._read_modules() | self._texts

    def _adopt(self, kind: Any) -> None:
        """Make an agent's class bring its modules along, whoever calls, copies or pickles it."""
        if kind.__module__ not in self._modules or "_bot_file" in vars(kind):
            return
        kind._bot_file = self
        for name in _CALLS:
            if isinstance(vars(kind).get(name), FunctionType):
                setattr(kind, name, self._within(vars(kind)[name]))
        if kind.__reduce_ex__ is object.__reduce_ex__:
            kind.__reduce_ex__ = _reduce
        if not hasattr(kind, "__deepcopy__"):
            kind.__deepcopy__ = _deep_copy

    def _within(self, method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def call(*arguments: Any, **keywords: Any) -> Any:
            with self.active():
                return method(*arguments, **keywords)

        return call


def _reduce(agent: Any, protocol: int) -> Any:
    bot = agent._bot_file
    if BotFile._active is bot:
        return object.__reduce_ex__(agent, protocol)
    with bot.active():
        return _unpickle, (bot._file, bot._source, cloudpickle.dumps(agent), bot._root)


def _unpickle(path: Path, source: bytes, pickled: bytes, root: Path | None = None) -> Any:
    with BotFile.load(path, source, root).active():
        return pickle.loads(pickled)


def _deep_copy(agent: Any, memo: dict[int, Any]) -> Any:
    with agent._bot_file.active():
        return copy._reconstruct(agent, memo, *agent.__reduce_ex__(4))  # type: ignore[attr-defined]


def load_bot_file(path: Path, root: Path | None = None) -> BotFile:
    try:
        resolved = path.expanduser().resolve()
        source = resolved.read_bytes()
    except (OSError, RuntimeError) as error:
        raise AgentError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None
    try:
        return BotFile.load(resolved, source, root)
    except Exception as error:
        raise AgentError(f"{path}: failed to load: {type(error).__name__}: {error}") from error

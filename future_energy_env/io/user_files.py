"""Running a user's Python file, which may hold a bot, a game, a house rule or a network.

The file can import its neighbours, as a script can. Python knows these modules only while they are
`active`, so two users can each have a `utils.py`. They keep the names that their author imports
them by, since pickles and Numba's cache store those names.
"""

import contextlib
import importlib.machinery
import os
import sys
import threading
import traceback
from collections.abc import Container, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from future_energy_env.io.errors import InputError, OptionError, listing, printable, unknown
from future_energy_env.io.installed import OUR_PACKAGES, is_installed, is_library_path, module_path

# Stored pickles of bots hold these names.
_RENAMED_PREFIX, _FOLDER_PACKAGE = "bot_", "bot_folder"


def read_source(path: Path, error: type[InputError] = OptionError) -> tuple[Path, bytes]:
    """The file's full path and its content."""
    try:
        file = path.expanduser().resolve()
        source = file.read_bytes()
    except (OSError, RuntimeError, ValueError) as cause:
        raise error(f"{path}: cannot be read: {getattr(cause, 'strerror', cause)}") from None
    if b"\0" in source:  # as in the UTF-16 that PowerShell writes
        raise error(f"{path}: not a Python file; save it as UTF-8")
    return file, source


def explained(error: BaseException, files: Container[str], title: str) -> str:
    """The error, after the innermost line of these files that led to it, or else the title."""
    own = [each for each in traceback.extract_tb(error.__traceback__) if each.filename in files]
    place = f"{Path(own[-1].filename).name}, line {own[-1].lineno}" if own else title
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        place, text = f"{Path(error.filename).name}, line {error.lineno}", error.msg
    return f"{place}: {type(error).__name__}: {printable(text, 1000)}".removesuffix(": ")


@contextlib.contextmanager
def run_afresh(path: Path, error: type[InputError] = OptionError) -> Iterator["UserModules"]:
    """Run the file and import its neighbours anew. They are active within the block.

    An exception in the user's code is raised as `error`, with its file and line.
    """
    file, source = read_source(path)
    with UserModules._lock:
        modules = UserModules._active
        if not (modules and modules._afresh and modules.file == file):  # a file may name itself
            try:
                modules = UserModules(file, source, afresh=True)
            except (Exception, SystemExit) as cause:  # an exit would end our command in silence
                passed = {each.filename for each in traceback.extract_tb(cause.__traceback__)}
                near = {each for each in passed - {__file__} if each.startswith(str(file.parent))}
                own = {each for each in near if not is_library_path(each)}
                raise error(f"{explained(cause, own, file.name)} (while loading)") from cause
        with modules.active():
            yield modules


class UserModules:
    """A file, run as `module`, and the modules of its own that it has imported.

    Args:
        root: The folder that the file is a part of, if any. It runs there, and may import
            relatively.
        afresh: Import a neighbour again even if the caller has already imported it.
    """

    _lock: ClassVar = threading.RLock()  # the process has only one `sys.modules`
    _active: ClassVar["UserModules | None"] = None

    def __init__(
        self, file: Path, source: bytes, root: Path | None = None, afresh: bool = False
    ) -> None:
        self.file, self.source, self._root, self._afresh = file, source, root, afresh
        folders = list(dict.fromkeys([file.parent, root or file.parent]))
        installed = list(filter(is_library_path, sys.path))
        others = [entry for entry in sys.path if entry not in installed]
        self._path = [*installed, *map(str, folders), *others]  # no neighbour hides a library
        self._folders = set(map(str, folders))
        self._names = {entry.name.partition(".")[0] for f in folders for entry in f.glob("*")}
        self._directory = str(root) if root else None  # also set if the code calls os.chdir
        self._texts: dict[str, bytes] = {}

        name = file.stem
        is_taken = name in {*sys.stdlib_module_names, *OUR_PACKAGES, "__main__"} or "." in name
        if is_taken or importlib.machinery.PathFinder.find_spec(name, installed):
            name = _RENAMED_PREFIX + name.replace(".", "_")
        self.module = ModuleType(name)
        self.module.__file__ = str(file)
        self.module.__spec__ = importlib.machinery.ModuleSpec(name, None, origin=str(file))
        self._modules = {name: self.module}
        if root:
            self._make_package(root)
        importlib.invalidate_caches()
        with self.active():
            exec(compile(source, file, "exec", dont_inherit=True), vars(self.module))

    def find_class(
        self,
        path: Path,
        name: str | None,
        base: Any,
        called: str,
        error: type[InputError] = OptionError,
    ) -> Any:
        """The subclass of `base` with that name or, without a name, the file's only one.

        The `path` as it was typed, and what the base is `called`, are for the error's message.
        """
        classes = {
            key: value
            for key, value in vars(self.module).items()
            if isinstance(value, type) and issubclass(value, base)
            if not value.__module__.startswith("future_energy_env.")
        }
        own = [key for key, value in classes.items() if value.__module__ == self.module.__name__]
        wanted = f"subclass of {called}"
        if not name and len(own) != 1:
            found = listing(own) or "none"
            raise error(f"{path}: name a {wanted}, as {path}:Class; it has: {found}")
        if (chosen := name or own[0]) not in classes:
            raise error(f"{path}: {unknown(wanted, name, classes)}")
        return classes[chosen]

    def _make_package(self, root: Path) -> None:
        """As `python -m` does: the module keeps its name, and is also known as one of a package."""
        package = ModuleType(_FOLDER_PACKAGE)
        package.__path__ = [str(root)]
        package.__spec__ = importlib.machinery.ModuleSpec(_FOLDER_PACKAGE, None, is_package=True)
        name = ".".join([_FOLDER_PACKAGE, *self.file.relative_to(root).with_suffix("").parts])
        self.module.__spec__ = importlib.machinery.ModuleSpec(name, None, origin=str(self.file))
        self.module.__package__ = name.rpartition(".")[0]
        self._modules |= {_FOLDER_PACKAGE: package, name: self.module}

    def is_outdated(self) -> bool:
        return self._texts != self._read_modules()

    def _read_modules(self) -> dict[str, bytes]:
        files = [vars(m).get("__file__") for m in self._modules.values() if m is not self.module]
        return {file: Path(file).read_bytes() for file in files if file and Path(file).is_file()}

    @property
    def is_active(self) -> bool:
        return UserModules._active is self

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """Swap its modules, import path and working directory in for the caller's."""
        if self.is_active:
            yield
            return
        with UserModules._lock:
            outer = UserModules._active  # such as a bot that calls another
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
        UserModules._active = self

    def _hides(self, name: str) -> bool:
        """Whether a neighbour of this name takes the place of a module that the caller has."""
        if name == "__main__" or is_installed(sys.modules[name]):
            return False
        if self._is_own(name) and not self._afresh:
            return False
        spec = importlib.machinery.PathFinder.find_spec(name, list(self._folders))
        return spec is not None and (
            bool(spec.origin) or not vars(sys.modules[name]).get("__file__")
        )

    def _leave(self) -> None:
        UserModules._active = None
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
        outer_path += filter(is_library_path, added)  # a library may need them afterwards too
        self._folders |= {str(Path(entry).absolute()) for entry in added}
        names = list(sys.modules)
        newest = names[names.index(self._last) + 1 :] if self._last in sys.modules else []
        self._modules |= {name: sys.modules[name] for name in newest if self._is_own(name)}
        self._texts = self._read_modules() | self._texts

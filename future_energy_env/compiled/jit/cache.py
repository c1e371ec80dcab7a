"""The compile cache: one folder for each game, policy and digest of the compiled sources.

Numba's own cache notices neither edits in other files nor the bounds-check setting.
"""

import contextlib
import functools
import gc
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import platformdirs
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from future_energy_env.compiled.jit.declare import COMPILE_OPTIONS
from future_energy_env.compiled.jit.pipeline import brief_records, plain_indexes
from future_energy_env.io.locks import waiting_lock

CACHE_VARIABLE = "FUTURE_ENERGY_CACHE"
_announced: set[str] = set()


def cache_root() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("future-energy-env"))


def source_digest(sources: Iterable[Path]) -> str:
    versions = (numba.__version__, sys.version_info[:2], bool(numba.config.BOUNDSCHECK))
    digest = hashlib.sha256(repr(versions).encode())
    for source in sources:
        digest.update(read_source(source))
    return digest.hexdigest()[:16]


@functools.cache
def read_source(source: Path) -> bytes:
    """Read once: an edit while a program runs must not file its old code under the new digest."""
    paths = sorted(source.rglob("*.py")) if source.is_dir() else [source]
    return b"".join(path.name.encode() + b"\0" + path.read_bytes() for path in paths)


def compile_cached(
    function: Callable[..., Any], signature: tuple[Any, ...], owner: str, digest: str
) -> Any:
    """Load the kernel from the cache, or compile and store it."""
    with global_compiler_lock, event.install_listener("numba:compile", _Announcer(owner)):
        folder = _writable_folder(owner, digest, function.__name__)
        if folder is None:
            return _compile(function, signature, None)
        # Processes that start together wait for the first, and never see half an entry.
        with _locked(folder):
            if _seal(folder) != _stored_seal(folder):
                _empty(folder)
            dispatcher = _compile(function, signature, folder)
            if dispatcher.stats.cache_misses:
                with contextlib.suppress(OSError):
                    folder.with_suffix(".seal").write_text(_seal(folder))
    return dispatcher


def _compile(function: Callable[..., Any], signature: tuple[Any, ...], folder: Path | None) -> Any:
    dispatcher = numba.njit(nogil=True, **COMPILE_OPTIONS)(function)
    if folder:
        dispatcher._cache = _KernelCache(function, folder)
    try:
        with plain_indexes(), brief_records(), _collecting_seldom():
            dispatcher.compile(signature)
    except OSError:
        # A full disk fails only the storing.
        if not dispatcher.overloads:
            raise
    dispatcher.disable_compile()
    return dispatcher


@contextlib.contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Numba makes so many objects that the usual collections take a tenth of its time."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], 2_000_000))
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # count them as old, or each generation would go through them
            gc.freeze()
            gc.unfreeze()
        gc.set_threshold(*usual)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = previous

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that compiling needs, and compiles its memory manager."""
        with self._guard_against_spurious_io_errors():
            stored = self._cache_file.load(self._index_key(signature, context.codegen()))
            if stored is None:
                return None
            _, _, (machine_code, _) = stored[0]
            if b"NRT_" in machine_code:
                rtsys.initialize(context)
            return self._impl.rebuild(context, stored)

    def save_overload(self, signature: Any, result: Any) -> None:
        """Without the IR, which is slow to load. Kernels are linked by name, so names will do."""
        names = result.fndesc.llvm_func_name, result.fndesc.llvm_cpython_wrapper_name
        outline = "".join(f'@"{name}" = global i8 0\n' for name in names)
        result.library._shared_module = llvmlite.binding.parse_assembly(outline)
        super().save_overload(signature, result)


def is_first_to_come(owner: str, digest: str) -> bool:
    """True for the one process that makes the unit's folder, and so has all of it to compile."""
    try:
        _folder(owner, digest).mkdir(parents=True)
    except (OSError, RuntimeError, KeyError):
        return False
    return not numba.config.CACHE_LOCATOR_CLASSES


def _folder(owner: str, digest: str) -> Path:
    return cache_root() / f"{owner}-{digest}"


def _writable_folder(owner: str, digest: str, kernel: str) -> Path | None:
    if numba.config.CACHE_LOCATOR_CLASSES:
        return None
    try:
        folder = _folder(owner, digest) / kernel
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError, KeyError):
        return None
    return folder


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        # If the lock file cannot be made, go on: Numba's own writes are atomic.
        with contextlib.suppress(OSError):
            stack.enter_context(waiting_lock(folder.with_suffix(".lock")))
        yield


def _seal(folder: Path) -> str:
    """A checksum of the entry: Numba would run damaged machine code as it stands."""
    digest = hashlib.sha256()
    for path in sorted(folder.glob("*/*.nb?")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _stored_seal(folder: Path) -> str:
    try:
        return folder.with_suffix(".seal").read_text(errors="replace")
    except OSError:
        return ""


def _empty(folder: Path) -> None:
    for child in folder.iterdir():
        shutil.rmtree(child, ignore_errors=True)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the wait, once for each game or policy."""

    def __init__(self, owner: str) -> None:
        self._owner = owner

    def on_start(self, compilation: Any) -> None:
        if self._owner not in _announced:
            _announced.add(self._owner)
            news = f"Compiling {self._owner}, as far as needed; later runs load that from a cache."
            print(news, file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass

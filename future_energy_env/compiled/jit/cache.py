"""The compile cache: a file of machine code for each kernel, in a folder for each `code_digest`.

It replaces Numba's own cache, which misses edits in other files, ignores the bounds-check setting
and runs a damaged file as it stands. Files are written whole and carry a checksum, so reading
needs no lock. The lock only keeps processes that start together from all compiling the same kernel.
"""

import contextlib
import functools
import gc
import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import platformdirs
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from future_energy_env.compiled.jit.declare import COMPILE_OPTIONS
from future_energy_env.compiled.jit.pipeline import patched_numba
from future_energy_env.io.errors import DataError
from future_energy_env.io.files import replacing
from future_energy_env.io.locks import waiting_lock

CACHE_VARIABLE = "FUTURE_ENERGY_CACHE"
_CHECKSUM_SIZE = hashlib.sha256().digest_size
_NO_FOLDER = OSError, RuntimeError, KeyError  # the last two mean that the user has no home folder


def cache_root() -> Path:
    """The folder that holds the whole cache. It can be deleted at any time."""
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("future-energy-env"))


def create_folder(owner: str, digest: str) -> bool:
    """Make a unit's folder. True only in the one process that does, which has all to compile."""
    try:
        _folder(owner, digest).mkdir(parents=True)
    except _NO_FOLDER:
        return False
    return True


def compile_cached(
    function: Callable[..., Any], signature: tuple[Any, ...], owner: str, digest: str
) -> Any:
    """Numba's dispatcher for this one signature, loaded from the cache or compiled and stored."""
    dispatcher = numba.njit(nogil=True, **COMPILE_OPTIONS)(function)
    with global_compiler_lock, _rare_garbage_collection(), contextlib.ExitStack() as stack:
        path = None
        with contextlib.suppress(*_NO_FOLDER):
            path = _folder(owner, digest) / f"{function.__name__}-{_processor(dispatcher)}.kernel"
        content = _read(path)
        if path and not content:
            with contextlib.suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(waiting_lock(path.with_suffix(".lock")))
            content = _read(path)
        if content:
            dispatcher.add_overload(_load(content, dispatcher.targetctx))
        else:
            _announce(owner)
            result = _compile(dispatcher, signature)
            # Such code refers to a large array by its address in this process.
            if path and not result.library.has_dynamic_globals:
                _write(path, _dump(result))
    dispatcher.disable_compile()
    return dispatcher


def _folder(owner: str, digest: str) -> Path:
    return cache_root() / f"{owner}-{digest}"


def _processor(dispatcher: Any) -> str:
    """Machines with different processors may share one cache, as a cluster's nodes do."""
    features = dispatcher.targetctx.codegen().magic_tuple()
    return hashlib.sha256(repr(features).encode()).hexdigest()[:8]


def _read(path: Path | None) -> bytes | None:
    """The file's content, unless it is missing or damaged."""
    try:
        stored = path.read_bytes() if path else b""
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
    return content if hashlib.sha256(content).digest() == checksum else None


def _write(path: Path, content: bytes) -> None:
    """A full or read-only disk only means that the next process compiles again."""
    with contextlib.suppress(DataError), replacing(path) as temporary:
        temporary.write_bytes(hashlib.sha256(content).digest() + content)


@functools.cache
def _announce(owner: str) -> None:
    """Explain the wait, once for each game or agent."""
    news = f"Compiling {owner}. Each part is compiled when first used, and then kept in a cache."
    print(news, file=sys.stderr)


def _compile(dispatcher: Any, signature: tuple[Any, ...]) -> Any:
    with patched_numba():
        dispatcher.compile(signature)
    return dispatcher.overloads[signature]


@contextlib.contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """The usual collections take a tenth of a compile, and of a start from the cache."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], 2_000_000))
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # move them to the oldest generation without scanning them
            gc.freeze()
            gc.unfreeze()
        gc.set_threshold(*usual)


def _dump(result: Any) -> bytes:
    """Numba's stored form of a kernel, with its LLVM IR cut down to the names of its entry points.

    The IR is there for inlining, and kernels are only called by name. Loading it adds 5% to a
    start.
    """
    (name, kind, (machine_code, _)), *rest = result._reduce()
    symbols = result.fndesc.llvm_func_name, result.fndesc.llvm_cpython_wrapper_name
    outline = "".join(f'@"{symbol}" = global i8 0\n' for symbol in symbols)
    bitcode = llvmlite.binding.parse_assembly(outline).as_bitcode()
    content: bytes = serialize.dumps(((name, kind, (machine_code, bitcode)), *rest))
    return content


def _load(content: bytes, context: Any) -> Any:
    """The inverse of `_dump`.

    Numba's own loader first imports all that compiling needs and builds its memory manager, which
    makes a start take 1.4 times as long.
    """
    stored = pickle.loads(content)
    _, _, (machine_code, _) = stored[0]
    if b"NRT_" in machine_code:
        rtsys.initialize(context)
    return CompileResult._rebuild(context, *stored)

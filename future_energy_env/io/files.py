"""Reading a text file however it was saved, and writing one atomically."""

import contextlib
import functools
import glob
import json
import logging
import os
import re
import secrets
import shutil
import tempfile
import unicodedata
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from future_energy_env.io.errors import DataError, InputError
from future_energy_env.io.locks import system_lock
from future_energy_env.io.notations import parse_json, parse_toml
from future_energy_env.io.schema import fold
from future_energy_env.io.signals import cleanup_on_signal

PathLike = str | os.PathLike[str]

MEGABYTE = 1 << 20
MAX_DATA_FILE = MEGABYTE
MAX_RECORD_FILE = 16 * MEGABYTE

_LOCK_SUFFIX = ".future-energy-lock"
_ENCODINGS = ["utf-8", "windows-1252"]  # tried in turn on a file without a byte-order mark

# Otherwise the decoder would print its own complaint about a file beside our error.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def read_bytes(path: PathLike, limit: int) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            raw = file.read(limit + 1) if size <= limit else b""
    except (OSError, ValueError, RuntimeError) as error:
        raise DataError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None
    if max(size, len(raw)) > limit:
        raise DataError(f"{path}: larger than the limit of {limit // MEGABYTE} MB")
    return raw


def read_text(path: PathLike, limit: int) -> str:
    """The file's text, with Unix line ends and in Unicode's normal form NFC."""
    from bs4.dammit import UnicodeDammit  # slow to import

    decoded = UnicodeDammit(read_bytes(path, limit), user_encodings=_ENCODINGS)
    text, marked = decoded.unicode_markup or "", decoded.detector.sniffed_encoding
    # Any other encoding is a guess, which would misspell names in silence.
    is_sure = decoded.original_encoding in ([marked] if marked else _ENCODINGS)
    if not text.strip():
        raise DataError(f"{path}: is empty")
    if not is_sure or decoded.contains_replacement_characters or "\0" in text:
        raise DataError(f"{path}: not a text file, or cut off; save it as UTF-8")
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def read_toml(path: PathLike) -> dict[str, Any]:
    text = read_text(path, MAX_DATA_FILE)
    with errors_from(path):
        return parse_toml(text)


def read_json(path: PathLike) -> Any:
    text = read_text(path, MAX_RECORD_FILE)
    with errors_from(path):
        return parse_json(text)


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """An atomic write: gives a temporary path, which is renamed to `path` if the block succeeds."""
    target = Path(path).expanduser().absolute()
    try:
        with _temporary_path(target.parent, target.name) as temporary:
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            # A private file stays private. There may be no old file, or no modes on this disk.
            with contextlib.suppress(OSError):
                shutil.copymode(target, temporary)
            temporary.replace(target)
    except OSError as error:
        raise DataError(f"{path}: cannot be written: {error.strerror or error}") from None


@contextlib.contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden temporary folder in `parent`, removed when the block ends. May raise OSError."""
    with _temporary_path(parent.absolute(), "scratch") as folder:
        folder.mkdir()
        yield folder


def temporary_folder(owner: object) -> Path:
    """A new folder, which is removed when `owner` is garbage-collected or this process ends."""
    folder, process = Path(tempfile.mkdtemp(prefix="future-energy-")).resolve(), os.getpid()

    def remove() -> None:
        if os.getpid() == process:  # and not a fork of it
            shutil.rmtree(folder, ignore_errors=True)

    weakref.finalize(owner, remove)
    return folder


@contextlib.contextmanager
def _temporary_path(folder: Path, name: str) -> Iterator[Path]:
    """An unused hidden path, removed when the block ends.

    A lock beside it shows that its writer is alive. If the writer is killed, the next process
    that writes to the folder finds the lock free, and removes both.
    """
    folder.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(folder)
    lock_file = folder / f".{secrets.token_hex(4)}{_LOCK_SUFFIX}"
    with cleanup_on_signal(), contextlib.ExitStack() as stack:
        stack.callback(_remove, lock_file)
        # The file system may have no locks. Any other cause makes the write itself fail.
        with contextlib.suppress(OSError):
            stack.enter_context(system_lock(lock_file, wait=True))
        stack.callback(_remove, path := folder / f"{lock_file.stem}.{name}")
        yield path


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@functools.cache  # once per folder, or saving many files there would take quadratic time
def _remove_abandoned(folder: Path) -> None:
    """Remove what killed processes left half written."""
    for lock_file in folder.glob(f".????????{_LOCK_SUFFIX}"):
        with contextlib.suppress(OSError), system_lock(lock_file, wait=False):
            for path in folder.glob(f"{glob.escape(lock_file.stem)}.*"):
                if path != lock_file:
                    _remove(path)
            lock_file.unlink()


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: PathLike, data: Any) -> None:
    text = json.dumps(data, indent=1, ensure_ascii=False) + "\n"
    # A name from a command line may hold a lone surrogate, which only an escape can store.
    write_text(path, text.encode(errors="backslashreplace").decode())


@contextlib.contextmanager
def errors_from(source: object) -> Iterator[None]:
    """Turn any InputError in the block into a DataError that begins with the source's name."""
    try:
        yield
    except InputError as error:
        raise DataError(f"{source}: {error}") from None


def check_format(data: Any, kind: str, version: int) -> int:
    """Refuse anything but a stored `kind` of at most that format version. Returns its version."""
    found = data.get("kind") if isinstance(data, Mapping) else None
    if not isinstance(found, str) or fold(found) != kind:
        raise DataError(f"kind: expected a saved {kind}, found {found!r:.40}")
    return check_version(data.get("format"), version)


def check_version(found: Any, version: int) -> int:
    """The version of a stored format, unless it is too new. It may be spelt 1, 1.0 or "1"."""
    match = re.fullmatch(r"\s*([0-9]{1,9})(\.0)?\s*", str(found))
    number = int(match[1]) if match else 0
    if number < 1:
        raise DataError(f"format: expected a version number such as {version}, found {found!r:.40}")
    if number > version:
        raise DataError(
            f"format: version {number} is newer than this release reads ({version}); "
            "upgrade future-energy-env"
        )
    return number

"""Reading text however it was saved, and writing without ever leaving half a file."""

import contextlib
import functools
import glob
import json
import logging
import os
import re
import secrets
import unicodedata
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

_CLAIM = ".future-energy-lock"
_ENCODINGS = ["utf-8", "windows-1252"]  # of a file without a byte-order mark

# Or it would print its own complaint about a file, beside our error.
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
    """The file's text, with plain line ends and composed accents."""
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
    """A temporary file that takes the place of `path` if the block ends well."""
    target = Path(path).expanduser().absolute()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(target.parent)
        with _claimed(target.parent) as prefix:
            temporary = target.parent / f"{prefix}.{target.name}"
            try:
                yield temporary
                with temporary.open("rb+") as file:
                    os.fsync(file.fileno())
                temporary.replace(target)
            finally:
                _remove(temporary)
    except OSError as error:
        raise DataError(f"{path}: cannot be written: {error.strerror or error}") from None


@contextlib.contextmanager
def _claimed(folder: Path) -> Iterator[str]:
    """A prefix for a temporary file, with a lock that shows its writer to be alive."""
    claim = folder / f".{secrets.token_hex(4)}{_CLAIM}"
    with cleanup_on_signal(), contextlib.ExitStack() as held:
        held.callback(_remove, claim)
        with contextlib.suppress(OSError):  # no locks here; the write itself tells any other cause
            held.enter_context(system_lock(claim, wait=True))
        yield claim.stem


def _remove(file: Path) -> None:
    with contextlib.suppress(OSError):
        file.unlink()


@functools.cache  # once, or saving many files to one folder would take quadratic time
def _remove_abandoned(folder: Path) -> None:
    """Remove the half-written files of processes that were killed."""
    for claim in folder.glob(f".????????{_CLAIM}"):
        with contextlib.suppress(OSError), system_lock(claim, wait=False):
            for file in folder.glob(f"{glob.escape(claim.stem)}.*"):
                if file != claim:
                    file.unlink()
            claim.unlink()


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: PathLike, data: Any) -> None:
    write_text(path, json.dumps(data, indent=1, ensure_ascii=False) + "\n")


@contextlib.contextmanager
def errors_from(source: object) -> Iterator[None]:
    """Put the file's name in front of whatever is found wrong with its content."""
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
    """As any other whole number, it may be spelt 1.0 or "1"."""
    spelt = re.fullmatch(r"\s*([0-9]{1,9})(\.0)?\s*", str(found))
    number = int(spelt[1]) if spelt else 0
    if number < 1:
        raise DataError(f"format: expected a version number such as {version}, found {found!r:.40}")
    if number > version:
        raise DataError(
            f"format: version {number} is newer than this release reads ({version}); "
            "upgrade future-energy-env"
        )
    return number

"""Copying a bot's files out of its folder or zip, within limits and without the packer's litter."""

import contextlib
import hashlib
import os
import shutil
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

from future_energy_env.io.errors import AgentError
from future_energy_env.io.files import MEGABYTE

MANIFEST = "bot.toml"
MAX_SIZE = 256 * MEGABYTE  # unpacked
MAX_FILES = 20_000
_ZIP_END = 2**16 + 22  # the record that gives the size of its list of files, and a comment
_LONGEST_LIST = 16 * MEGABYTE
_LITTER = {"__macosx", "__pycache__", ".git", ".ds_store", "thumbs.db", "desktop.ini"}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


class _Entry(NamedTuple):
    parts: tuple[str, ...]
    size: int
    open: Callable[[], IO[bytes]] | None  # None for a folder


def is_litter(name: str) -> bool:
    return name.lower() in _LITTER or name.startswith("._")


def unpack(source: Path, target: Path) -> None:
    """Make `target` a copy of the folder in `source` that holds the manifest."""
    try:
        if not source.is_dir():
            with _opened(source) as archive:
                _write(_limited(_in_zip(archive)), target)
            return
        entries = _limited(_in_folder(source, source.resolve()))
        files = [Path(*entry.parts) for entry in entries if entry.open]
        if len(files) == 1 and files[0].suffix.lower() == ".zip":  # as course software hands it out
            unpack(source / files[0], target)
        else:
            _write(entries, target)
    except AgentError:
        raise
    except OSError as error:
        raise AgentError(f"cannot be unpacked: {error.strerror or error}") from None
    except _ZIP_ERRORS as error:
        raise AgentError(f"is damaged, or no zip file ({error!s:.100})") from None


def _opened(source: Path) -> zipfile.ZipFile:
    if source.stat().st_size > MAX_SIZE:
        raise AgentError(f"is larger than the limit of {MAX_SIZE // MEGABYTE} MB")
    with source.open("rb") as file:
        file.seek(max(0, source.stat().st_size - _ZIP_END))
        _, found, ending = file.read().rpartition(b"PK\x05\x06")
    # Python would read a list of millions of files before we could count them.
    if found and int.from_bytes(ending[8:12], "little") > _LONGEST_LIST:
        raise AgentError(f"has more than the limit of {MAX_FILES:,} files")
    # macOS writes names in UTF-8 without saying so.
    with contextlib.suppress(UnicodeDecodeError):
        return zipfile.ZipFile(source, metadata_encoding="utf-8")
    return zipfile.ZipFile(source)


def _in_zip(archive: zipfile.ZipFile) -> Iterator[_Entry]:
    for member in archive.infolist():
        path = PureWindowsPath(unicodedata.normalize("NFC", member.filename))
        if path.anchor or ".." in path.parts:
            raise AgentError(f"{member.filename!r:.100} would be unpacked outside its folder")
        if member.flag_bits & 1:
            raise AgentError("is encrypted; zip it without a password")
        # Only with these does Python stop unpacking at the size that the zip states.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise AgentError("has an unusual compression; zip it with the ordinary one, Deflate")
        if path.parts and not any(map(is_litter, path.parts)):
            is_folder = member.filename.endswith(("/", "\\"))
            opener = None if is_folder else lambda member=member: archive.open(member)
            yield _Entry(path.parts, member.file_size, opener)


def _in_folder(folder: Path, root: Path, above: tuple[str, ...] = ()) -> Iterator[_Entry]:
    for path in folder.iterdir():
        parts = (*above, unicodedata.normalize("NFC", path.name))
        if is_litter(path.name):
            continue
        # A link could bring in the organiser's files, or a rival's.
        if path.is_symlink() and not (path.is_file() and path.resolve().is_relative_to(root)):
            raise AgentError(f"{'/'.join(parts)!r:.100} is a link, and not to a file of its own")
        if path.is_dir():
            yield _Entry(parts, 0, None)
            yield from _in_folder(path, root, parts)
        elif path.is_file():
            yield _Entry(parts, path.stat().st_size, lambda path=path: path.open("rb"))  # type: ignore[misc]


def _limited(entries: Iterator[_Entry]) -> list[_Entry]:
    listed, size = [], 0
    for entry in entries:
        listed.append(entry)
        if (size := size + entry.size) > MAX_SIZE:
            raise AgentError(f"its files come to more than the limit of {MAX_SIZE // MEGABYTE} MB")
        if len(listed) > MAX_FILES:
            raise AgentError(f"has more than the limit of {MAX_FILES:,} files")
        if len(entry.parts) > 50:
            raise AgentError("its folders are nested deeper than the limit of 50")
    return listed


def _write(entries: list[_Entry], target: Path) -> None:
    manifests = [entry.parts for entry in entries if entry.parts[-1].lower() == MANIFEST]
    if not manifests:
        raise AgentError(f"holds no {MANIFEST}, which says how to start the bot")
    top = min(manifests, key=len)
    root = top[:-1]
    if any(other[: len(root)] != root for other in manifests):
        raise AgentError(f"holds {len(manifests)} bots, each with a {MANIFEST}; name one of them")
    target.mkdir()
    for entry in (entry for entry in entries if entry.parts[: len(root)] == root):
        path = target / MANIFEST if entry.parts == top else Path(target, *entry.parts[len(root) :])
        (path.parent if entry.open else path).mkdir(parents=True, exist_ok=True)
        if entry.open:
            with entry.open() as content, path.open("wb") as file:
                shutil.copyfileobj(content, file)
            path.chmod(0o755)  # many zips do not tell which files are programs


def digest_of(folder: Path) -> str:
    """Of its files' names and contents, so the same for a folder and its zip."""
    total = hashlib.sha256()
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").digest()
        total.update(os.fsencode(path.relative_to(folder).as_posix()) + b"\0" + content)
    return total.hexdigest()[:16]

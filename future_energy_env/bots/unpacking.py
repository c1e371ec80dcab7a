"""Copying a bot's files out of its folder or zip, within limits and without system files."""

import codecs
import contextlib
import functools
import io
import posixpath
import re
import shutil
import stat
import sys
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
_ZIP_END = 2**16 + 22 + 76  # the end record with its comment, and the zip64 records before it
_MOST_HOPS = 40  # from link to link, as on Linux
_LONGEST_LIST = 16 * MEGABYTE
_LITTER = {"__macosx", "__pycache__", ".git", ".ds_store", "thumbs.db", "desktop.ini"}
_NOT_ON_WINDOWS = re.compile(r'(?i)^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)|[<>:"|?*]|[. ]$')
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


class _Entry(NamedTuple):
    parts: tuple[str, ...]
    size: int
    open: Callable[[], IO[bytes]] | None  # None for a folder


def is_litter(name: str) -> bool:
    """Whether an operating system or a tool left it there, rather than the author."""
    return name.lower() in _LITTER or name.startswith("._")


def is_refused_by_windows(name: str) -> bool:
    """Whether it would name a device, a drive, a hidden stream or some other file there."""
    return _NOT_ON_WINDOWS.search(name) is not None


def unpack(source: Path, target: Path, may_nest: bool = True) -> None:
    """Make `target` a copy of the folder in `source` that holds the manifest."""
    try:
        with contextlib.ExitStack() as exits:
            if source.is_dir():
                entries = _limited(_in_folder(source, source.resolve()))
            else:
                entries = _limited(_in_zip(exits.enter_context(_opened(source))))
            files = [entry for entry in entries if entry.open]
            # Course software wraps each zip in a folder, which may then be zipped in turn.
            if may_nest and len(files) == 1 and files[0].parts[-1].lower().endswith(".zip"):
                _copy(files[0], inner := target.with_name("inner.zip"))
                exits.callback(inner.unlink)
                unpack(inner, target, may_nest=False)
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
        before, found, ending = file.read().rpartition(b"PK\x05\x06")
    # Python would read a list of millions of files before we could count them. The list's size is
    # in the end record, or else in the zip64 one (APPNOTE 4.3.14 to 4.3.16).
    list_size = before[-36:-28] if before[-20:-16] == b"PK\x06\x07" else ending[8:12]
    if found and int.from_bytes(list_size, "little") > _LONGEST_LIST:
        raise AgentError(f"has more than the limit of {MAX_FILES:,} files")
    # macOS writes names in UTF-8 without saying so.
    with contextlib.suppress(UnicodeDecodeError):
        return zipfile.ZipFile(source, metadata_encoding="utf-8")
    return zipfile.ZipFile(source)


def _in_zip(archive: zipfile.ZipFile) -> Iterator[_Entry]:
    members = {}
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
            members[path.parts] = member  # of two with one name, the later counts, as for unzip
    for parts, member in members.items():
        if _is_folder(member):
            yield _Entry(parts, 0, None)
        else:
            content = _linked_file(archive, members, parts)
            yield _Entry(parts, content.file_size, functools.partial(archive.open, content))


def _is_folder(member: zipfile.ZipInfo) -> bool:
    return member.filename.endswith(("/", "\\")) or stat.S_ISDIR(member.external_attr >> 16)


def _linked_file(
    archive: zipfile.ZipFile, members: dict[tuple[str, ...], zipfile.ZipInfo], link: tuple[str, ...]
) -> zipfile.ZipInfo:
    """The member itself, or the file that it links to. A link's content is its target's name."""
    parts = link
    for _ in range(_MOST_HOPS):
        if (member := members.get(parts)) is None or _is_folder(member):
            break
        if not stat.S_ISLNK(member.external_attr >> 16):
            return member
        with archive.open(member) as content:
            target = unicodedata.normalize("NFC", content.read(4096).decode(errors="replace"))
        parts = tuple(posixpath.normpath(posixpath.join(*parts[:-1], target)).split("/"))
    raise _stray_link(link)


def _stray_link(parts: tuple[str, ...]) -> AgentError:
    return AgentError(f"{'/'.join(parts)!r:.100} is a link, and not to a file of its own")


def _in_folder(folder: Path, root: Path, above: tuple[str, ...] = ()) -> Iterator[_Entry]:
    for path in folder.iterdir():
        parts = (*above, unicodedata.normalize("NFC", path.name))
        if is_litter(path.name):
            continue
        # A link could bring in the organiser's files, or a rival's.
        if path.is_symlink() and not (path.is_file() and path.resolve().is_relative_to(root)):
            raise _stray_link(parts)
        if path.is_dir():
            yield _Entry(parts, 0, None)
            yield from _in_folder(path, root, parts)
        elif path.is_file():
            yield _Entry(parts, path.stat().st_size, functools.partial(io.FileIO, path))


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
        if sys.platform == "win32" and any(map(is_refused_by_windows, entry.parts)):
            raise AgentError(f"{'/'.join(entry.parts)!r:.100} is no name for a file on Windows")
    return listed


def _write(entries: list[_Entry], target: Path) -> None:
    manifests = [entry.parts for entry in entries if entry.parts[-1].lower() == MANIFEST]
    if not manifests:
        names = (entry.parts[-1] for entry in entries)
        near = next((name for name in names if name.lower().startswith(MANIFEST)), None)
        hint = f"; rename {near!r:.60}" if near else ""
        raise AgentError(f"holds no {MANIFEST}, which says how to start the bot{hint}")
    top = min(manifests, key=len)
    root = top[:-1]
    if any(other[: len(root)] != root for other in manifests):
        raise AgentError(f"holds {len(manifests)} bots, each with a {MANIFEST}; name one of them")
    target.mkdir()
    for entry in (entry for entry in entries if entry.parts[: len(root)] == root):
        path = target / MANIFEST if entry.parts == top else Path(target, *entry.parts[len(root) :])
        (path.parent if entry.open else path).mkdir(parents=True, exist_ok=True)
        if entry.open:
            _copy(entry, path)


def _copy(entry: _Entry, path: Path) -> None:
    assert entry.open is not None
    with entry.open() as content, path.open("wb") as file:
        shutil.copyfileobj(content, file)
    path.chmod(0o755)  # many zips do not tell which files are programs


def mend_scripts(folder: Path) -> None:
    """Give scripts saved on Windows the line ends that a shell and the kernel need, and no BOM."""
    for path in (path for path in folder.rglob("*") if path.is_file()):
        with path.open("rb") as file:
            first_line = file.readline(4096)
        is_script = path.suffix == ".sh" or first_line.removeprefix(codecs.BOM_UTF8)[:2] == b"#!"
        if is_script and (first_line.endswith(b"\r\n") or first_line.startswith(codecs.BOM_UTF8)):
            text = path.read_bytes().removeprefix(codecs.BOM_UTF8)
            path.write_bytes(text.replace(b"\r\n", b"\n"))

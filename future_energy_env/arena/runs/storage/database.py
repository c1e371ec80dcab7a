"""Opening a results file on any file system, and explaining SQLite's errors."""

import contextlib
import shutil
import sqlite3
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from future_energy_env.arena.runs.storage.schema import APPLICATION_ID, RESULTS_FORMAT
from future_energy_env.io.errors import DataError, InputError
from future_energy_env.io.files import check_version, errors_from
from future_energy_env.io.locks import NO_SYSTEM_LOCKS

BUSY_SECONDS = 15.0  # to wait for another program's lock


def can_lock(folder: Path) -> bool:
    """Whether SQLite's locks work in that folder. Some cluster file systems have none."""
    if sys.platform != "win32":
        import fcntl

        try:
            with tempfile.TemporaryFile(dir=folder) as probe:
                fcntl.lockf(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return error.errno not in NO_SYSTEM_LOCKS
    return True


def connected(file: Path, locking: bool = True) -> contextlib.closing[sqlite3.Connection]:
    """`file` is absolute. It becomes a URI only if it must: SQLite refuses a Windows share's."""
    name = file if locking else f"{file.as_uri()}?nolock=1"
    return contextlib.closing(
        sqlite3.connect(name, timeout=BUSY_SECONDS, isolation_level=None, uri=not locking)
    )


def can_read_in_place(file: Path) -> bool:
    """If not, a reader must work on a copy."""
    # Without locks, SQLite would take a live writer's journal for a crash, and roll it back.
    if not can_lock(file.parent):
        return False
    # After a real crash it must roll back before it reads, and so be allowed to write.
    try:
        with connected(file) as db:
            db.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        causes = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR")
        return not getattr(error, "sqlite_errorname", "").startswith(causes)
    return True


def copy_with_journal(file: Path, folder: Path) -> Path:
    for part in (Path(f"{file}{ending}") for ending in ("", "-journal", "-wal")):
        if part.exists():
            shutil.copyfile(part, folder / part.name)
    return folder / file.name


def check_file(connection: sqlite3.Connection, path: Path) -> int:
    """Refuse a foreign file, or one from a later release. Returns its format's version."""
    (application,) = connection.execute("PRAGMA application_id").fetchone()
    if application != APPLICATION_ID:
        raise DataError(f"{path}: not a file of tournament or balance results")
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    with errors_from(path):
        check_version(version, RESULTS_FORMAT)
    return version


@contextlib.contextmanager
def explaining(path: Path) -> Iterator[None]:
    """Turn SQLite's errors, and those of reading damaged values, into ones that name the file."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, zlib.error) as error:
        raise DataError(f"{path}: is damaged ({error!r:.200})") from None
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            problem = (
                f"the disk is full or failing ({error}). The games stored so far are safe: "
                "make room, then run the same command again to go on"
            )
        elif name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            problem = "another program has it locked; close that, then run the command again"
        elif name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_PERM")):
            problem = f"cannot be opened or written ({error})"
        elif name == "SQLITE_NOTADB":
            problem = "not a file of tournament or balance results"
        else:
            problem = f"is damaged ({error})"
        raise DataError(f"{path}: {problem}") from None

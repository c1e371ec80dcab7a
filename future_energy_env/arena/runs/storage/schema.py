"""The results file's format. Later releases may add to it, and must go on reading this one."""

import contextlib
import sqlite3
import sys
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from future_energy_env.io.errors import DataError, InputError
from future_energy_env.io.files import check_version, errors_from
from future_energy_env.io.locks import NO_SYSTEM_LOCKS

RESULTS_FORMAT = 2
APPLICATION_ID = int.from_bytes(b"FEnv", "big")
FILE_NAME = "results.sqlite"
PARQUET_KEY = "future_energy_env"  # of the metadata in exports and datasets
STORED_SEATS = 8  # the table `games` has columns for this many
BUSY_SECONDS = 15.0  # to wait for another program's lock

_LEADING = {
    "condition": "INTEGER NOT NULL REFERENCES conditions",
    "game": "INTEGER NOT NULL",
    "deal": "INTEGER NOT NULL",
    "seed": "INTEGER NOT NULL",
    "rounds": "INTEGER NOT NULL",
    "end_cause": "TEXT NOT NULL",
    "lead_changes": "INTEGER NOT NULL",
    "halfway_place": "INTEGER NOT NULL",
}
SEAT_COLUMNS = {
    "entrant": "INTEGER REFERENCES entrants",
    "score": "INTEGER",
    "place": "INTEGER",
    "win": "REAL",
    "moves": "INTEGER",
    "seconds": "REAL",
    "slowest": "REAL",
}
_TRAILING = {
    "faults": "TEXT",
    "board_result": "TEXT",
    "worker": "TEXT NOT NULL",
    "actions": "BLOB NOT NULL",
    "tallies": "BLOB NOT NULL",
}


def game_columns(seats: int) -> dict[str, str]:
    """The SQL type of each column of the table `games` that a game with so many seats fills."""
    per_seat = {
        f"{name}_{seat}": kind for seat in range(seats) for name, kind in SEAT_COLUMNS.items()
    }
    return _LEADING | per_seat | _TRAILING


_GAMES = ",\n  ".join(f"{name} {kind}" for name, kind in game_columns(STORED_SEATS).items())
TABLES = (
    "CREATE TABLE run (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE entrants (entrant INTEGER PRIMARY KEY, name TEXT NOT NULL,\n"
    "  agent TEXT NOT NULL, fingerprint TEXT NOT NULL, hosted INTEGER NOT NULL)",
    "CREATE TABLE conditions (condition INTEGER PRIMARY KEY, role TEXT NOT NULL,\n"
    "  label TEXT NOT NULL, game TEXT NOT NULL, options TEXT NOT NULL, components TEXT NOT NULL,\n"
    "  lineup TEXT NOT NULL, first_deal INTEGER NOT NULL, deal_step INTEGER NOT NULL,\n"
    "  deals INTEGER NOT NULL, tallies TEXT NOT NULL, details TEXT NOT NULL)",
    f"CREATE TABLE games (\n  {_GAMES},\n  PRIMARY KEY (condition, game))",
    "CREATE INDEX faulty_games ON games (condition, game) WHERE faults IS NOT NULL",
)
# Created when a run begins or resumes, since a file of format 1 lacks it.
LOGS_TABLE = (
    "CREATE TABLE IF NOT EXISTS logs (condition INTEGER NOT NULL, game INTEGER NOT NULL,\n"
    "  seat INTEGER NOT NULL, entrant INTEGER NOT NULL REFERENCES entrants,\n"
    "  memory REAL NOT NULL, output BLOB NOT NULL, PRIMARY KEY (entrant, condition, game, seat))"
)


def pack_actions(moves: NDArray[np.int32], lengths: NDArray[np.int64]) -> list[bytes]:
    packed = moves.astype("<u2")
    return [packed[row, :length].tobytes() for row, length in enumerate(lengths.tolist())]


def unpack_actions(blob: bytes) -> list[int]:
    actions: list[int] = np.frombuffer(blob, "<u2").tolist()
    return actions


def pack_output(printed: bytes) -> bytes:
    return zlib.compress(printed) if printed else b""


def unpack_output(blob: bytes) -> bytes:
    return zlib.decompress(blob) if blob else b""


def pack_tallies(counts: NDArray[np.int32]) -> list[bytes]:
    """Each game's counts as int8, or as int32 if any of them needs it."""
    narrow, wide = counts.astype("i1"), counts.astype("<i4")
    fits = (narrow == wide).all(axis=1).tolist()
    return [(narrow if fit else wide)[row].tobytes() for row, fit in enumerate(fits)]


def unpack_tallies(blobs: Sequence[bytes], width: int) -> NDArray[np.int32]:
    counts = np.zeros((len(blobs), width), np.int32)
    lengths = np.array([len(blob) for blob in blobs])
    if not np.isin(lengths, (width, 4 * width)).all():
        raise ValueError("a game's tallies have the wrong length")
    for size, kind in ((width, "i1"), (4 * width, "<i4")) if width else ():
        joined = b"".join(blob for blob in blobs if len(blob) == size)
        counts[lengths == size] = np.frombuffer(joined, kind).reshape(-1, width)
    return counts


def results_path(path: Path) -> Path:
    """The results file of a run that is named by that file or by its folder."""
    is_file = path.is_file() or (path.suffix.lower() in (".sqlite", ".db") and not path.is_dir())
    return path if is_file else path / FILE_NAME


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

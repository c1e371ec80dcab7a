"""The results file's format. Later releases may add to it, and must go on reading this one."""

import json
import sqlite3
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.conditions import Condition, TallyBlock
from future_energy_env.migrations.results import completed_run

RESULTS_FORMAT = 2
APPLICATION_ID = int.from_bytes(b"FEnv", "big")
FILE_NAME = "results.sqlite"
PARQUET_KEY = "future_energy_env"  # of the metadata in exports and datasets
STORED_SEATS = 8  # the table `games` has columns for this many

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


def read_run(db: sqlite3.Connection) -> dict[str, Any]:
    """The table `run`, as a dict."""
    rows = db.execute("SELECT key, value FROM run")
    return completed_run({key: json.loads(value) for key, value in rows})


def read_conditions(db: sqlite3.Connection) -> list[tuple[Condition, int]]:
    """The table `conditions`, each with the number of its deals that have been played."""
    rows = db.execute(
        "SELECT condition, role, label, game, first_deal, deal_step, deals, "
        "options, components, lineup, tallies, details FROM conditions ORDER BY condition"
    )
    # Deals are counted from the games' numbers, since those are indexed.
    count_deals = "SELECT count(DISTINCT game / ?) FROM games WHERE condition = ?"
    found = []
    for number, role, label, game, first, step, count, *texts in rows.fetchall():
        options, components, lineup, tallies, details = map(json.loads, texts)
        rules = {"game": game, "options": options, "components": components}
        deals = range(first, first + count * step, step)
        blocks = tuple(TallyBlock(part, title, tuple(names)) for part, title, names in tallies)
        condition = Condition(role, label, rules, tuple(lineup), deals, blocks, details)
        (played,) = db.execute(count_deals, (condition.games_per_deal, number)).fetchone()
        found.append((condition, played))
    return found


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

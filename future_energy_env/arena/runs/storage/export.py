"""A run's games as one flat table, in CSV or Parquet, with entrants and tallies by name."""

import contextlib
import csv
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.arena.runs.storage import database, schema
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.io.errors import OptionError, require_extra
from future_energy_env.io.files import PathLike, replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_SQL_TYPES = {"INTEGER": int, "REAL": float, "TEXT": str}
_LEFT_OUT = ("faults", "board_result", "actions", "tallies")

# Gives each game's weight, from its condition and its seats' entrants (games × seats).
GameWeights = Callable[[Condition, NDArray[np.int64]], NDArray[np.float64]]


def check_export(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".csv", ".parquet"):
        raise OptionError(f"{path}: an export's name must end in .csv or .parquet")
    if Path(path).suffix.lower() == ".parquet":
        require_extra("parquet", "an export to Parquet", "pyarrow")


def refuse_to_replace_other_data(path: Path) -> None:
    """An export may replace an earlier one, but not a dataset or the user's own spreadsheet."""
    if not path.is_file() or not path.stat().st_size:
        return
    try:
        if path.suffix.lower() == ".csv":
            with path.open(encoding="utf-8-sig") as file:
                columns = file.readline(1000).split(",")
        else:
            import pyarrow.parquet

            columns = pyarrow.parquet.read_schema(path).names
    except (OSError, ValueError):
        columns = []
    if columns[:3] != ["role", "label", "condition"]:
        raise OptionError(
            f"--export {path}: that holds something other than an export; name another file"
        )


def export(run: StoredRun, path: PathLike, weights: GameWeights | None = None) -> None:
    check_export(path)
    columns = _columns(run) | ({"weight": float} if weights else {})
    chunks = _chunks(run, columns, weights)
    if Path(path).suffix.lower() == ".csv":
        _write_csv(path, columns, chunks)
    else:
        settings = run.settings | ({"seed": None} if run.seed_is_secret else {})
        about = {"format": run.format, "kind": run.kind, "release": run.release}
        with replacing(path) as temporary:
            _write_parquet(temporary, columns, chunks, {**about, "settings": settings})


def _tally_names(condition: Condition) -> list[str]:
    return [
        f"{block.section}: {block.title}: {name}"
        for block in condition.tallies
        for name in block.names
    ]


def _stored_columns(seats: int) -> dict[str, type]:
    return {
        name: str if name.startswith("entrant") else _SQL_TYPES[kind.split()[0]]
        for name, kind in schema.game_columns(seats).items()
        if name not in _LEFT_OUT
    }


def _columns(run: StoredRun) -> dict[str, type]:
    seats = max(condition.seats for condition in run.conditions)
    columns = {"role": str, "label": str, **_stored_columns(seats)}
    columns |= {f"fault_{seat}": str for seat in range(seats)}
    return columns | {name: int for c in run.conditions for name in _tally_names(c)}


def _chunks(
    run: StoredRun, columns: dict[str, type], weights: GameWeights | None
) -> Iterator[list[Any]]:
    """Some games at a time, as a list of values for each column."""
    for number, condition in enumerate(run.conditions):
        stored, tallies = list(_stored_columns(condition.seats)), _tally_names(condition)
        with database.explaining(run.path):
            for rows in run.rows(number, [*stored, "faults", "tallies"]):
                *plain, faults, blobs = zip(*rows, strict=True)
                table: dict[str, Any] = dict(zip(stored, plain, strict=True))
                counts = schema.unpack_tallies(blobs, len(tallies))
                table |= zip(tallies, counts.T.tolist(), strict=True)
                table["role"] = [condition.role] * len(rows)
                table["label"] = [condition.label] * len(rows)
                if weights:
                    by_seat = [table[f"entrant_{seat}"] for seat in range(condition.seats)]
                    table["weight"] = weights(condition, np.transpose(by_seat)).tolist()
                for seat in range(condition.seats):
                    seated = table[f"entrant_{seat}"]
                    table[f"entrant_{seat}"] = [run.entrants[entrant].name for entrant in seated]
                    table[f"fault_{seat}"] = [None] * len(rows)
                for row, text in enumerate(faults):
                    for fault in json.loads(text or "[]"):
                        told = f"{fault['kind']} at move {fault['move']}: {fault['text']}"
                        table[f"fault_{fault['seat']}"][row] = told
                yield [table.get(name, [None] * len(rows)) for name in columns]


def as_text_cell(text: str | None) -> str | None:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return f"'{text}" if text and text.lstrip(" ").startswith(_FORMULA_STARTS) else text


@contextlib.contextmanager
def replacing_csv(path: PathLike) -> Iterator[TextIO]:
    encoding = "utf-8-sig"  # its byte-order mark tells Excel that this is UTF-8
    with replacing(path) as temporary, temporary.open("w", encoding=encoding, newline="") as file:
        yield file


def _write_csv(path: PathLike, columns: dict[str, type], chunks: Iterator[list[Any]]) -> None:
    with replacing_csv(path) as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        for chunk in chunks:
            safe = [
                map(as_text_cell, values) if kind is str else values
                for kind, values in zip(columns.values(), chunk, strict=True)
            ]
            writer.writerows(zip(*safe, strict=True))


def _write_parquet(
    path: Path, columns: dict[str, type], chunks: Iterator[list[Any]], about: dict[str, Any]
) -> None:
    import pyarrow
    import pyarrow.parquet

    types = {int: pyarrow.int64(), float: pyarrow.float64(), str: pyarrow.string()}
    layout = pyarrow.schema(
        [(name, types[kind]) for name, kind in columns.items()],
        metadata={schema.PARQUET_KEY: json.dumps(about)},
    )
    with pyarrow.parquet.ParquetWriter(path, layout, compression="zstd") as writer:
        for chunk in chunks:
            writer.write_batch(pyarrow.record_batch(chunk, schema=layout))

"""Where a table keeps its game, and which files it must leave alone."""

import contextlib
import gc
import itertools
import re
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from future_energy_env.core.game import Game
from future_energy_env.core.records import Record
from future_energy_env.io.errors import DataError, InputError
from future_energy_env.io.files import PathLike
from future_energy_env.io.locks import exclusive_use

SAVE_FOLDER = Path("runs") / "table"
_COPY = re.compile(r"-round-\d+(-\d+)?$")
_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_TAKEN = "another table is playing in this file; close that one, or name another file with --out"


@contextlib.contextmanager
def claimed(file: Path) -> Iterator[None]:
    """Keep other tables from the file, under whatever name they reach it."""
    real = file.resolve()
    lock = real.with_name(f".{real.name}.lock")
    with contextlib.ExitStack() as held:
        try:
            held.enter_context(exclusive_use(file, lock, _TAKEN))
        except DataError:
            gc.collect()  # the holder may be a table of this program's that nobody uses any more
            held.enter_context(exclusive_use(file, lock, _TAKEN))
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                lock.unlink()


def new_file(game: Game, file: PathLike | None) -> Path:
    if file is None:
        return _unused(SAVE_FOLDER / f"{game.ruleset.name}-{time.strftime('%Y%m%d-%H%M%S')}.json")
    path = Path(file).expanduser()
    if path.exists():
        raise InputError(f"{path}: exists already; go on with it by --resume, or name another file")
    return path


def save_copy(record: Record, beside: Path, round_number: int) -> Path:
    """Read-only, so that it is still known for a copy if it is renamed."""
    path = _unused(beside.with_name(f"{beside.stem}-round-{round_number}.json"))
    record.save(path)
    with contextlib.suppress(OSError):
        path.chmod(path.stat().st_mode & ~_WRITABLE)
    return path


def is_copy(file: Path) -> bool:
    return bool(_COPY.search(file.stem)) or not file.stat().st_mode & _WRITABLE


def _unused(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(free for free in itertools.chain([path], numbered) if not free.exists())

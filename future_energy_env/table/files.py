"""A table's files: the game's record, its lock, its undo file, and saved copies."""

import contextlib
import gc
import hashlib
import itertools
import re
import stat
import time
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from future_energy_env.core.game import Game
from future_energy_env.core.records import Record, load_record
from future_energy_env.io.errors import DataError, InputError
from future_energy_env.io.files import PathLike, check_format, errors_from, read_json, write_json
from future_energy_env.io.locks import InUseError, exclusive_use
from future_energy_env.io.schema import Schema, Whole, require, validate

SAVE_FOLDER = Path("runs") / "table"
UNDO_FORMAT = 1
_COPY = re.compile(r"-round-\d+(-\d+)?$")
_BRANCH = re.compile(r"-branch(-\d+)?$")
_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_IN_USE = "another table is playing in this file; close that one, or name another file with --out"


class UndoPoint(NamedTuple):
    """Where in its record a game stands after an undo. Both fields count moves from the deal."""

    move: int
    redo_stops: frozenset[int]  # where each undo started, and so where a redo ends


class GameFile:
    """The file of a game in play, locked until it is closed or garbage collected.

    Attributes:
        path: As the user gave it. It changes where saving would overwrite a finished game.
        finished_path: The path from before that change, or None.
    """

    def __init__(self, path: Path, record: Record, is_new: bool, home: Path) -> None:
        """Write a new file, or take over one that holds the record. Paths start from `home`."""
        self.path, self._home, self._record = path, home, record
        self.finished_path: Path | None = None
        self._lock(path, record, is_new)

    @property
    def absolute(self) -> Path:
        return self._home / self.path

    @property
    def is_open(self) -> bool:
        return self._unlock.alive

    def close(self) -> None:
        self._unlock()

    def save(self, record: Record, point: UndoPoint) -> None:
        """Write the record if it has changed, and note where in it the game stands."""
        self._check_lock()
        if record is not self._record:
            if self._record.result is None:
                record.save(self.absolute.resolve())
            else:
                self._branch(record)
            self._record = record
        if point.move == len(record.actions):
            _remove_undo(self.absolute)
        else:
            _save_undo(self.absolute, record, point)

    def _branch(self, record: Record) -> None:
        """Leave the finished game in its file, and go on in a new one beside it."""
        _remove_undo(self.absolute)
        stem = f"{_BRANCH.sub('', self.path.stem)}-branch"
        new = self.path.with_name(_unused(self.absolute.with_stem(stem)).name)
        unlock_old = self._unlock
        self._lock(new, record, is_new=True)
        unlock_old()
        self.finished_path, self.path = self.path, new

    def _lock(self, path: Path, record: Record, is_new: bool) -> None:
        with contextlib.ExitStack() as stack:
            check_lock = stack.enter_context(_locked(file := self._home / path))
            # Another table may have come and gone since we last looked.
            if is_new:
                has_changed = file.exists()
            else:
                has_changed = load_record(file, record.game).actions != record.actions
            if has_changed:
                raise DataError(f"{path}: has just been written by another table; try again")
            if is_new:
                record.save(file)
            self._unlock = weakref.finalize(self, stack.pop_all().close)
            self._check_lock = check_lock


@contextlib.contextmanager
def _locked(file: Path) -> Iterator[Callable[[], None]]:
    """Keep other tables from the file, by whatever link they reach it. See `exclusive_use`."""
    real = file.resolve()
    lock_file = real.with_name(f".{real.name}.lock")
    with contextlib.ExitStack() as stack:
        try:
            check_held = stack.enter_context(exclusive_use(file, lock_file, _IN_USE))
        except InUseError:
            gc.collect()  # the holder may be an unreachable table in this very process
            check_held = stack.enter_context(exclusive_use(file, lock_file, _IN_USE))
        try:
            yield check_held
        finally:
            with contextlib.suppress(OSError):
                lock_file.unlink()


def new_file(game: Game, file: PathLike | None) -> Path:
    """Where a new game goes: in `file`, which must not exist, or else in the usual folder."""
    if file is None:
        return _unused(SAVE_FOLDER / f"{game.ruleset.name}-{time.strftime('%Y%m%d-%H%M%S')}.json")
    path = Path(file).expanduser()
    if path.exists():
        raise InputError(f"{path}: exists already; go on with it by --resume, or name another file")
    return path


def save_copy(record: Record, beside: Path, round_number: int) -> Path:
    """The copy is read-only, so that it is recognised as one even after it is renamed."""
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


class _SavedUndo(Schema):
    kind: str
    format: Whole
    record: str
    move: Whole
    redo_stops: list[Whole]


def _save_undo(file: Path, record: Record, point: UndoPoint) -> None:
    """The point goes in a file of its own, so that an undo leaves the record as it is."""
    header = {"kind": "undo", "format": UNDO_FORMAT, "record": digest_of(record)}
    write_json(
        _undo_file(file), header | {"move": point.move, "redo_stops": sorted(point.redo_stops)}
    )


def _remove_undo(file: Path) -> None:
    try:
        _undo_file(file).unlink(missing_ok=True)
    except OSError as error:
        raise DataError(f"{_undo_file(file)}: cannot be written: {error.strerror}") from None


def load_undo(file: Path, record: Record) -> UndoPoint | None:
    """Where an undo left the game in that file, unless it has been given other moves since."""
    if not (path := _undo_file(file)).exists():
        return None
    try:
        data = read_json(path)
        with errors_from(path):
            check_format(data, "undo", UNDO_FORMAT)
            saved = validate(_SavedUndo, data)
            if saved.record != digest_of(record):
                return None
            require(0 <= saved.move < len(record.actions), "move", "is not one of the record's")
    except DataError as error:
        raise DataError(f"{error}; delete it to go on from the game's last move") from None
    return UndoPoint(saved.move, frozenset(saved.redo_stops))


def _undo_file(file: Path) -> Path:
    return Path(f"{file.resolve()}.undo")


def digest_of(record: Record) -> str:
    return hashlib.sha256("\n".join([str(record.seed), *record.actions]).encode()).hexdigest()[:16]

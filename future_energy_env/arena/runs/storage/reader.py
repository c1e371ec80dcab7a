"""`StoredRun`: reading a results file, a few thousand games at a time."""

import contextlib
import json
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.arena.runs.provenance import provenance
from future_energy_env.arena.runs.statistics import Reals
from future_energy_env.arena.runs.storage import database, schema
from future_energy_env.core.forfeits import Forfeit
from future_energy_env.core.game import Game
from future_energy_env.core.records import Record
from future_energy_env.core.registry import game_from_description
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import DataError, OptionError
from future_energy_env.io.files import PathLike, errors_from, temporary_folder
from future_energy_env.io.names import without_number
from future_energy_env.migrations import results as migrations

_CHUNK = 4096  # games
_PER_GAME = ("deal", "game", "rounds", "lead_changes", "halfway_place")


class StoredEntrant(NamedTuple):
    name: str
    agent: str
    hosted: bool


class StoredFault(NamedTuple):
    condition: int
    game: int
    entrant: int
    seat: int
    move: int
    kind: str
    text: str
    table: tuple[int, ...]  # each seat's entrant


@dataclass(frozen=True)
class Forfeits:
    """An entrant's forfeits of one kind."""

    entrant: str
    kind: str
    count: int
    # The first of them:
    condition: int
    game: int
    move: int
    text: str


class StoredLog(NamedTuple):
    condition: int
    game: int
    seat: int
    memory: float  # the most resident megabytes that were seen
    output: bytes


@dataclass(frozen=True)
class Games:
    """Whole deals of one condition, in order: a row for each game, and a column for each seat."""

    condition: Condition
    deal: NDArray[np.int64]
    rounds: Reals
    lead_changes: Reals
    halfway_place: Reals
    entrant: NDArray[np.int64]  # places in the line-up
    score: Reals
    place: Reals
    win: Reals
    moves: Reals
    seconds: Reals
    slowest: Reals
    end_cause: Sequence[str]
    tallies: NDArray[np.int32]
    forfeited: NDArray[np.bool_]
    game: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.deal)

    def tallied(self, section: str) -> dict[str, NDArray[np.int32]]:
        """The section's counts by title: games × names."""
        slices = self.condition.slices(section)
        return {title: self.tallies[:, place] for title, place in slices.items()}

    def between_seats(self, section: str) -> dict[str, NDArray[np.int32]]:
        """The same for counts between seats: games × from × to."""
        shape = (len(self), self.condition.seats, self.condition.seats)
        return {title: counts.reshape(shape) for title, counts in self.tallied(section).items()}


class StoredRun:
    """A results file, opened for reading. It needs no bots, and only `record` needs the game.

    It shows the games that were there when it was opened, even if the run goes on. Queries are
    short, since a long one would block the writer.

    Args:
        named: The user's own game or house rules, for `game_from_description`.
    """

    def __init__(self, path: PathLike, named: Any = None) -> None:
        self._named = named
        self.path = schema.results_path(Path(path).expanduser())
        if not self.path.is_file():
            raise DataError(f"{self.path}: there is no such file")
        self._file = self.path.resolve()
        if not database.can_read_in_place(self._file):
            try:
                self._file = database.copy_with_journal(self._file, temporary_folder(self))
            except OSError as error:
                raise DataError(f"{self.path}: cannot be read: {error.strerror}") from None
        with self.reading() as db:
            db.execute("BEGIN")
            self.format = database.check_file(db, self.path)
            (self._newest,) = db.execute("SELECT max(rowid) FROM games").fetchone()
            if self._newest is None:
                raise DataError(f"{self.path}: holds no games yet")
            run = schema.read_run(db)
            self.kind: str = run["kind"]
            self.title: str = run["title"]
            self.caveat: str = run["caveat"]
            self.source: str = run["source"]  # of the components, if they are the user's
            self.release: str = run["release"]
            self.settings: dict[str, Any] = run["settings"]
            self.seed_is_secret: bool = run["seed_is_secret"]
            entrants = db.execute("SELECT name, agent, hosted FROM entrants ORDER BY entrant")
            self.entrants = [StoredEntrant(name, agent, bool(h)) for name, agent, h in entrants]
            # The present entrants. Withdrawn and replaced ones stay in `entrants`.
            self.field: list[int] = sorted(run["field"])
            # Each has the fields of a `Failure`. Release 0.2 did not keep `agent`.
            self.left_out: list[dict[str, str]] = [{"agent": "", **e} for e in run["left_out"]]
            stored = schema.read_conditions(db)
            self.conditions = [condition for condition, _ in stored]
            self.deals_played = [deals for _, deals in stored]
            counts = dict(db.execute("SELECT condition, count(*) FROM games GROUP BY condition"))
            self.played: list[int] = [counts.get(n, 0) for n in range(len(self.conditions))]

    @contextlib.contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        if not self._file.is_file():  # SQLite would make an empty one
            raise DataError(f"{self.path}: there is no such file any more")
        with database.explaining(self.path), database.connected(self._file) as db:
            yield db

    def rows(self, number: int, columns: Sequence[str], only: str = "TRUE") -> Iterator[list[Any]]:
        """These columns of a condition's games in order, some thousands of rows at a time."""
        query = (
            f"SELECT {', '.join(columns)}, game FROM games WHERE condition = ? AND game > ? "
            f"AND rowid <= {self._newest} AND {only} ORDER BY game LIMIT {_CHUNK}"
        )
        last = -1
        while True:
            with self.reading() as db:
                rows = db.execute(query, (number, last)).fetchall()
            if not rows:
                return
            last = rows[-1][-1]
            yield [row[:-1] for row in rows]

    @property
    def planned(self) -> int:
        """The number of games in the whole run. Rounds of an earlier field count as played."""
        total = 0
        for condition, played in zip(self.conditions, self.played, strict=True):
            is_earlier = self.kind == "tournament" and list(condition.lineup) != self.field
            total += played if is_earlier else condition.num_games
        return total

    def provenance(self) -> dict[str, Any]:
        """All that is needed to repeat the run, as JSON data, but for a secret seed."""
        seed = None if self.seed_is_secret else self.settings["seed"]
        rules = migrations.rules_as_played(self.settings, self.format)
        common = provenance(rules, seed, self.release)
        settings = {key: value for key, value in self.settings.items() if key not in common}
        settings["entrants"] = {self.entrants[n].name: self.entrants[n].agent for n in self.field}
        return {**common, "settings": settings}

    def find(self, role: str) -> list[int]:
        """The conditions of that role which have games."""
        return [n for n, c in enumerate(self.conditions) if c.role == role and self.played[n]]

    def chunks(self, number: int, most_deals: int = _CHUNK) -> Iterator[Games]:
        """A condition's games, some deals at a time."""
        condition = self.conditions[number]
        size = max(1, min(most_deals, _CHUNK // condition.games_per_deal))
        for start in range(0, len(condition.deals), size):
            if games := self.games(number, condition.deals[start : start + size]):
                yield games

    def games(self, number: int, deals: Sequence[int]) -> Games | None:
        """The stored games of these deals, which must be in rising order. None if none are."""
        condition = self.conditions[number]
        seats, size = condition.seats, condition.games_per_deal
        per_seat = [f"{name}_{seat}" for name in schema.SEAT_COLUMNS for seat in range(seats)]
        query = (
            f"SELECT {', '.join([*_PER_GAME, *per_seat])}, faults, end_cause, tallies "
            f"FROM games WHERE condition = ? AND game BETWEEN ? AND ? AND rowid <= {self._newest} "
            "ORDER BY game"
        )
        wanted = set(deals)
        with self.reading() as db:
            found = db.execute(query, (number, deals[0] * size, (deals[-1] + 1) * size - 1))
            rows = [row for row in found if row[0] in wanted]
            return self._as_games(condition, rows) if rows else None

    def _as_games(self, condition: Condition, rows: list[Any]) -> Games:
        """From the rows that `games` selects. A `ValueError` means that they are damaged."""
        faults, end_causes, tallies = zip(*(row[-3:] for row in rows), strict=True)
        per_game, per_seat = np.hsplit(
            np.array([row[:-3] for row in rows], float), [len(_PER_GAME)]
        )
        by_seat = np.hsplit(per_seat, len(schema.SEAT_COLUMNS))
        columns: dict[str, Any] = dict(
            zip([*_PER_GAME, *schema.SEAT_COLUMNS], [*per_game.T, *by_seat], strict=True)
        )
        expected = condition.seats * len(condition.focus) * len(np.unique(columns["deal"]))
        if np.isin(columns["entrant"], condition.focus).sum() != expected:
            raise ValueError("a deal lacks some of its games")
        columns |= {name: columns[name].astype(np.int64) for name in ("deal", "game", "entrant")}

        forfeited, slowest = np.zeros(columns["entrant"].shape, bool), columns["slowest"]
        for row, text in enumerate(faults):
            for fault in json.loads(text) if text else ():
                at = row, fault["seat"]
                forfeited[at] = True
                if migrations.is_timed_out_move(fault):
                    slowest[at] = np.fmax(slowest[at], self.settings["move_time"])

        place_of = np.zeros(len(self.entrants), np.int64)
        place_of[list(condition.lineup)] = range(len(condition.lineup))
        columns["entrant"] = place_of[columns["entrant"]]
        width = sum(len(block.names) for block in condition.tallies)
        counts = schema.unpack_tallies(tallies, width)
        return Games(
            condition, end_cause=end_causes, tallies=counts, forfeited=forfeited, **columns
        )

    def paired(self, number: int, baseline: int) -> Iterator[tuple[Games, Games]]:
        """A condition's games beside the baseline's, on the deals that both have played."""
        for games in self.chunks(number):
            if not (base := self.games(baseline, games.deal.tolist())):
                continue
            if len(base) == len(games):
                yield games, base
            elif fewer := self.games(number, base.deal.tolist()):
                yield fewer, base

    def faults(self) -> Iterator[StoredFault]:
        columns = ["game", "faults", *(f"entrant_{seat}" for seat in range(schema.STORED_SEATS))]
        with database.explaining(self.path):
            for number, condition in enumerate(self.conditions):
                for rows in self.rows(number, columns, "faults IS NOT NULL"):
                    for game, faults, *seated in rows:
                        table = tuple(seated[: condition.seats])
                        for fault in json.loads(faults):
                            entrant = table[fault["seat"]]
                            told = {key: fault[key] for key in ("seat", "move", "kind", "text")}
                            yield StoredFault(number, game, entrant, table=table, **told)

    def logs(self, entrant: int) -> Iterator[StoredLog]:
        """The entrant's log of each seat that it played in a process of its own."""
        query = (
            "SELECT condition, game, seat, memory, output FROM logs WHERE entrant = ? "
            "AND (condition, game, seat) > (?, ?, ?) ORDER BY condition, game, seat LIMIT 256"
        )
        last = (-1, -1, -1)
        while True:
            with self.reading() as db:
                has_logs = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'logs'").fetchone()
                rows = db.execute(query, (entrant, *last)).fetchall() if has_logs else []
                logs = [StoredLog(*row[:-1], schema.unpack_output(row[-1])) for row in rows]  # type: ignore[call-arg]
            if not logs:
                return
            last = logs[-1][:3]
            yield from logs

    def table(self, game: int, condition: int) -> list[int]:
        """Each seat's entrant in a game that has been played."""
        seats = ", ".join(f"entrant_{seat}" for seat in range(self.conditions[condition].seats))
        with self.reading() as db:
            query = f"SELECT {seats} FROM games WHERE condition = ? AND game = ?"
            return list(db.execute(query, (condition, game)).fetchone())

    def game(self, condition: int | None = None) -> Game:
        """A condition's variant, or by default the one that the run was given.

        Raises:
            DataError: It is the user's own, and was not `named`, or has been edited since.
        """
        # Every condition has the run's game, though not always with its options.
        rules = self.settings | dict({} if condition is None else self.conditions[condition].rules)
        rules["observe_rules"] = condition is None and rules.get("observe_rules", False)
        with errors_from(self.path):
            return game_from_description(rules, self._named, first_release=self.format == 1)

    def record(self, game: int, condition: int = 0) -> Record:
        """One game, ready to replay or save, with the result that counted."""
        number = check_whole("condition", condition, 0, len(self.conditions) - 1)
        wanted = (number, check_whole("game", game, 0, 2**62))
        seats = range(self.conditions[number].seats)
        rules = self.game(number)
        with self.reading() as db:
            db.row_factory = sqlite3.Row
            query = "SELECT * FROM games WHERE condition = ? AND game = ?"
            if (row := db.execute(query, wanted).fetchone()) is None:
                query = "SELECT min(game), max(game) FROM games WHERE condition = ?"
                first, last = db.execute(query, (number,)).fetchone()
                held = "no games" if first is None else f"games {first} to {last}"
                part = "round" if self.kind == "tournament" else "condition"
                raise OptionError(f"there is no game {game}; {part} {number} has {held}")
            seated = [self.entrants[row[f"entrant_{seat}"]] for seat in seats]
            players = [entrant.name for entrant in seated]
            result = {
                "scores": [row[f"score_{seat}"] for seat in seats],
                "winners": [seat for seat in seats if row[f"win_{seat}"]],
                "end_cause": row["end_cause"],
                "forfeiter": None,
            }
            faults = json.loads(row["faults"] or "[]")
            forfeits = tuple(Forfeit(*map(fault.get, Forfeit._fields)) for fault in faults)
            for seat, move, _ in reversed(forfeits):
                players[seat] += f" (forfeited at move {move})"
                result["forfeiter"] = seat
            actions = tuple(map(rules.action_name, schema.unpack_actions(row["actions"])))
        source, agents = f"game {game}", _agents_behind_labels(seated)
        return Record(rules, row["seed"], actions, result, tuple(players), source, forfeits, agents)


def _agents_behind_labels(seated: Sequence[StoredEntrant]) -> tuple[str, ...]:
    """For `Record.agents`. A record may be passed on, so only built-in agents are named."""
    if all(without_number(each.name) == each.agent for each in seated):
        return ()
    return tuple(
        "" if each.hosted or re.search(r"[/\\]|\.onnx", each.agent, re.IGNORECASE) else each.agent
        for each in seated
    )


def count_forfeits(
    run: StoredRun, counts: Callable[[int, Sequence[int]], bool] = lambda condition, table: True
) -> list[Forfeits]:
    """By entrant and kind, in the games for which `counts(condition, seated entrants)` holds."""
    found: dict[tuple[int, str], Forfeits] = {}
    for fault in (fault for fault in run.faults() if counts(fault.condition, fault.table)):
        name, key = run.entrants[fault.entrant].name, (fault.entrant, fault.kind)
        first = Forfeits(name, fault.kind, 0, fault.condition, fault.game, fault.move, fault.text)
        so_far = found.get(key, first)
        found[key] = replace(so_far, count=so_far.count + 1)
    return [found[key] for key in sorted(found)]

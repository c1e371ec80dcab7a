"""`ResultsWriter`: the one process that adds to a results file, a whole deal at a time."""

import contextlib
import itertools
import json
import logging
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from future_energy_env.arena.conditions import Condition
from future_energy_env.arena.entrants import Entrant
from future_energy_env.arena.storage import schema
from future_energy_env.core.input.errors import DataError, OptionError
from future_energy_env.core.input.locks import sole_use
from future_energy_env.core.input.schema import differences
from future_energy_env.core.input.signals import ending_tidily
from future_energy_env.core.play.registry import game_from_description
from future_energy_env.core.play.seeds import check_seed

_COMMIT_SHARE = 0.005  # of the run's time, which is all that waiting for the disk may take
_LONGEST_PAUSE = 10.0  # seconds between commits, however slow the disk
_MAY_GROW = ("deals", "strong_deals")
_SCAN = 4096  # deals
_MOST_DIFFERENCES = 5

_log = logging.getLogger(__name__)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


class ResultsWriter:
    """Creates the file, or reopens it if it was made with the same settings.

    It uses SQLite's rollback journal, so that between commits the one file holds everything. A
    write-ahead log would keep the newest games in another, and fails on network file systems.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._exits = contextlib.ExitStack()
        self._unsaved: dict[int, list[tuple[Any, ...]]] = defaultdict(list)  # by seats
        self._logs: list[tuple[Any, ...]] = []
        self._lacking: dict[int, int] = {}  # games, by condition
        self._due = 0.0

    def __enter__(self) -> "ResultsWriter":
        file = self.path.resolve()
        taken = "another run is writing to it; wait for that to end, or choose another --out"
        with contextlib.ExitStack() as exits, schema.explaining(self.path):
            exits.enter_context(ending_tidily())
            exits.enter_context(sole_use(self.path, Path(f"{file}.lock"), taken))
            self._db = exits.enter_context(schema.connected(file))
            if self._db.execute("SELECT count(*) FROM sqlite_master").fetchone() == (0,):
                self._create()
            self._format = schema.check_file(self._db, self.path)
            # Takes in the log that a killed run of the first release leaves.
            self._db.execute("PRAGMA journal_mode = DELETE")
            self._exits = exits.pop_all()
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        # The first error is the one to tell, and games that are not saved now are played again.
        with self._exits, contextlib.suppress(*[DataError] if failure else []):
            self._save(patient=failure is None)

    def _create(self) -> None:
        self._db.execute("PRAGMA page_size = 16384")
        with self._transaction():
            self._db.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
            self._db.execute(f"PRAGMA user_version = {schema.RESULTS_FORMAT}")
            for statement in schema.TABLES:
                self._db.execute(statement)

    @contextlib.contextmanager
    def _transaction(self, patient: bool = True) -> Iterator[None]:
        with schema.explaining(self.path), self._db:
            for attempt in itertools.count():
                try:
                    self._db.execute("BEGIN EXCLUSIVE")
                    break
                except sqlite3.OperationalError as error:
                    # Someone's slow query is no reason to give up a run of many hours.
                    if not patient or error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                        raise
                    if not attempt:
                        _log.warning("%s: waiting for another program to let go of it", self.path)
            yield

    def check(self, kind: str, settings: Mapping[str, Any]) -> None:
        """Refuse other settings before any bot is run, since one of them may be the sandbox."""
        with self._transaction():
            if stored := self._stored():
                wanted = {"entrants": stored["settings"]["entrants"], **json.loads(_json(settings))}
                if wanted["seed"] is None:
                    wanted["seed"] = stored["settings"]["seed"]
                self._refuse_changes(stored, kind, wanted)

    def _stored(self) -> dict[str, Any]:
        """The table `run`, or nothing if no game has been played."""
        if not self._db.execute("SELECT 1 FROM games LIMIT 1").fetchone():
            return {}
        return {k: json.loads(v) for k, v in self._db.execute("SELECT key, value FROM run")}

    def begin(
        self,
        about: Mapping[str, Any],
        settings: Mapping[str, Any],
        entrants: Sequence[Entrant],
        trust_unchanged: bool = False,
    ) -> int:
        """Record the run, or check it against the recorded one. Returns its seed."""
        wanted = json.loads(_json({"entrants": {e.name: e.stored() for e in entrants}, **settings}))
        with self._transaction():
            for statement in schema.LATER_TABLES:
                self._db.execute(statement)
            if stored := self._stored():
                if wanted["seed"] is None:
                    wanted["seed"] = stored["settings"]["seed"]
                before = stored["settings"]["entrants"]
                for entrant in (entrant for entrant in entrants if entrant.name in before):
                    wanted["entrants"][entrant.name] = now = entrant.stored(before[entrant.name])
                    if trust_unchanged:
                        before[entrant.name] = {**now, "agent": before[entrant.name]["agent"]}
                self._refuse_changes(stored, about["kind"], wanted)
            else:
                wanted["seed"] = check_seed(wanted["seed"])
                stored = {**about, "release": schema.release()}
                for table in ("run", "entrants", "conditions"):
                    self._db.execute(f"DELETE FROM {table}")
                self._db.executemany(
                    "INSERT INTO entrants VALUES (?, ?, ?, ?, ?)",
                    [(n, e.name, e.agent, e.fingerprint, e.hosted) for n, e in enumerate(entrants)],
                )
            rows = [(key, _json(value)) for key, value in {**stored, "settings": wanted}.items()]
            self._db.executemany("INSERT OR REPLACE INTO run VALUES (?, ?)", rows)
        return int(wanted["seed"])

    def _refuse_changes(self, stored: dict[str, Any], kind: str, wanted: dict[str, Any]) -> None:
        if stored["release"] != schema.release():
            raise OptionError(
                f"{self.path} was begun with release {stored['release']}, whose games may differ "
                f"from those of {schema.release()}. Read it with --open, or choose another --out"
            )
        had = dict(stored["settings"])
        if self._format == 1:
            had |= game_from_description(had, first_release=True).describe()
        for key in _MAY_GROW:
            if key in had and key in wanted and had[key] <= wanted[key]:
                had[key] = wanted[key]
        found = list(_changes(had, wanted))
        if stored["kind"] != kind:
            found = [f"it is a {stored['kind']} run"]
        if found:
            raise OptionError(
                f"{self.path} holds a run with other settings, and was left as it is: "
                f"{'; '.join(found[:_MOST_DIFFERENCES])}. "
                "Repeat its settings to go on with it, or choose another --out"
                + ". If that entrant still plays as it did, add --trust-unchanged"
                * any(change.startswith("the files of") for change in found)
            )

    def number_of(self, condition: Condition) -> int:
        """The condition's number in the file, to which it is added if it is new."""
        deals = condition.deals
        key = (condition.role, condition.label, _json(condition.lineup), deals.start)
        with self._transaction():
            found = self._db.execute(
                "SELECT condition FROM conditions "
                "WHERE role = ? AND label = ? AND lineup = ? AND first_deal = ?",
                key,
            ).fetchone()
            if found:
                update = "UPDATE conditions SET deals = ? WHERE condition = ?"
                self._db.execute(update, (len(deals), *found))
                return int(found[0])
            (number,) = self._db.execute("SELECT count(*) FROM conditions").fetchone()
            rules = [_json(condition.rules[part]) for part in ("options", "components")]
            self._db.execute(
                "INSERT INTO conditions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(number, condition.role, condition.label, condition.rules["game"], *rules),
                    *(_json(condition.lineup), deals.start, deals.step, len(deals)),
                    *(_json(condition.tallies), _json(condition.details)),
                ),
            )
        return int(number)

    def count_games(self, number: int) -> int:
        query = "SELECT count(*) FROM games WHERE condition = ?"
        with schema.explaining(self.path):
            return int(self._db.execute(query, (number,)).fetchone()[0])

    def missing_deals(self, number: int, condition: Condition) -> Iterator[int]:
        query = "SELECT game FROM games WHERE condition = ? AND game BETWEEN ? AND ?"
        size = condition.games_per_deal
        for start in range(0, len(condition.deals), _SCAN):
            deals = condition.deals[start : start + _SCAN]
            with schema.explaining(self.path):
                rows = self._db.execute(query, (number, deals[0] * size, deals[-1] * size))
                played = {game // size for (game,) in rows}
            yield from (deal for deal in deals if deal not in played)

    def add(
        self,
        condition: Condition,
        rows: Sequence[tuple[Any, ...]],
        logs: Sequence[tuple[Any, ...]] = (),
    ) -> None:
        """Games that come faster than the disk can commit wait for a later call or for the end.

        Once a condition has all its games, they are in the file.
        """
        number = rows[0][0]
        lacking = self._lacking.get(number) or condition.num_games - self.count_games(number)
        self._lacking[number] = lacking - len(rows)
        self._logs += logs
        self._unsaved[condition.seats] += rows
        if not self._lacking[number] or time.monotonic() >= self._due:
            self._save()

    def _save(self, patient: bool = True) -> None:
        if not self._unsaved:
            return
        with self._transaction(patient):
            for seats, rows in self._unsaved.items():
                columns = schema.game_columns(seats)
                # An interrupt just after the commit brings the same rows here again.
                self._db.executemany(
                    f"INSERT INTO games ({', '.join(columns)}) "
                    f"VALUES ({', '.join('?' * len(columns))}) ON CONFLICT DO NOTHING",
                    rows,
                )
            self._db.executemany(
                "INSERT OR REPLACE INTO logs VALUES (?, ?, ?, ?, ?, ?)", self._logs
            )
            began = time.monotonic()
        self._unsaved.clear()
        self._logs.clear()
        now = time.monotonic()
        self._due = now + min((now - began) / _COMMIT_SHARE, _LONGEST_PAUSE)


def _changes(stored: dict[str, Any], wanted: dict[str, Any]) -> Iterator[str]:
    if list(stored["entrants"]) != list(wanted["entrants"]):
        yield f"the entrants were {', '.join(stored['entrants'])}"
        wanted = {**wanted, "entrants": stored["entrants"]}
    for place, before, after in differences(stored, wanted):
        section, _, name = place.partition(".")
        if section == "entrants" and name.endswith(".code"):
            yield f"the files of {name.removesuffix('.code')} have changed"
        elif section == "entrants" and ".parts." in name:
            yield "the files of {} have changed ({})".format(*name.split(".parts.", 1))
        elif section == "variants":
            state = "is new" if before is None else "has changed" if after else "is left out"
            yield f"the variant {name} {state}"
        else:
            yield f"{place} was {_json(before):.60}, not {_json(after):.60}"

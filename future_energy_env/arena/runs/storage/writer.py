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

from future_energy_env.arena.runs.conditions import Condition, digest_of
from future_energy_env.arena.runs.provenance import release
from future_energy_env.arena.runs.storage import schema, versions
from future_energy_env.arena.runs.storage.reader import count_deals, read_conditions
from future_energy_env.bots.entrants import Entrant, Failure
from future_energy_env.core.registry import game_from_description
from future_energy_env.core.seeds import check_seed
from future_energy_env.io.errors import DataError, OptionError
from future_energy_env.io.locks import exclusive_use
from future_energy_env.io.schema import differences
from future_energy_env.io.signals import cleanup_on_signal

_COMMIT_SHARE = 0.005  # of the run's time, which is all that waiting for the disk may take
_LONGEST_PAUSE = 10.0  # seconds between commits, however slow the disk
_MAY_GROW = ("deals", "strong_deals", "card_deals")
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
            exits.enter_context(cleanup_on_signal())
            exits.enter_context(exclusive_use(self.path, Path(f"{file}.lock"), taken))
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

    def check(
        self, kind: str, settings: Mapping[str, Any], entrants: Sequence[Entrant]
    ) -> list[Entrant]:
        """Refuse other settings before any bot is run, since one of them may be the sandbox.

        Returns the entrants with which the run goes on.
        """
        with self._transaction():
            if not (stored := self._stored()):
                return list(entrants)
            self._refuse_changes(stored, kind, _continued(stored, settings))
            return versions.as_entered_before(entrants, dict(stored["versions"]))

    def _stored(self) -> dict[str, Any]:
        """The table `run` as this release writes it, or nothing if no game has been played."""
        if not self._db.execute("SELECT 1 FROM games LIMIT 1").fetchone():
            return {}
        stored = {k: json.loads(v) for k, v in self._db.execute("SELECT key, value FROM run")}
        entrants = stored["settings"]["entrants"]
        if self._format == 1:
            for (name,) in self._db.execute("SELECT name FROM entrants WHERE NOT hosted"):
                entrants[name] = versions.from_first_release(entrants[name])
            stored["settings"] |= _as_first_released(stored["settings"])
            stored["release"] = release()
            variants = stored["settings"].get("variants", {})
            for each in read_conditions(self._db):
                if each.role == "variant" and each.label in variants:
                    variants[each.label] = digest_of(_as_first_released(each.rules))
        return {"field": range(len(entrants)), "versions": entrants.items(), **stored}

    def _upgrade(self) -> None:
        """The first release would take a tournament's first round for all of it."""
        for number, condition in enumerate(read_conditions(self._db)):
            rules = _as_first_released(condition.rules)
            update = "UPDATE conditions SET options = ?, components = ? WHERE condition = ?"
            self._db.execute(update, (_json(rules["options"]), _json(rules["components"]), number))
        self._db.execute(f"PRAGMA user_version = {schema.RESULTS_FORMAT}")

    def begin(
        self,
        about: Mapping[str, Any],
        settings: Mapping[str, Any],
        entrants: Sequence[Entrant],
        trust_unchanged: bool = False,
        left_out: Sequence[Failure] = (),
    ) -> tuple[int, versions.Field]:
        """Record the run, or check it against the recorded one. Returns its seed and its field."""
        with self._transaction():
            for statement in schema.LATER_TABLES:
                self._db.execute(statement)
            if not (stored := self._stored()):
                first = {**settings, "seed": check_seed(settings["seed"]), "entrants": {}}
                stored = {
                    **about,
                    "release": release(),
                    "seed_is_secret": settings["seed"] is None,
                    "settings": json.loads(_json(first)),
                }
                for table in ("run", "entrants", "conditions"):
                    self._db.execute(f"DELETE FROM {table}")
            wanted = _continued(stored, settings)
            self._refuse_changes(stored, about["kind"], wanted)
            known = [(name, version) for name, version in stored.get("versions", ())]
            before = versions.Field(list(stored.get("field", ())), known, [])
            field = versions.match(entrants, before, trust_unchanged)
            if not known:
                field.news.clear()
            elif about["kind"] != "tournament" and field.numbers != before.numbers:
                raise self._refusal(field.news or ["its agents were in another order"])
            if self._format == 1:
                self._upgrade()
            numbered = list(zip(field.numbers, entrants, strict=True))
            self._db.executemany(
                "INSERT OR REPLACE INTO entrants VALUES (?, ?, ?, ?, ?)",
                [(n, e.name, e.agent, e.fingerprint, e.hosted) for n, e in numbered],
            )
            stored |= {
                "settings": {**wanted, "entrants": dict(field.versions[n] for n in field.numbers)},
                "field": field.numbers,
                "versions": field.versions,
                "left_out": [
                    {**each._asdict(), "output": each.output.decode(errors="replace")}
                    for each in left_out
                ],
            }
            rows = [(key, _json(value)) for key, value in stored.items()]
            self._db.executemany("INSERT OR REPLACE INTO run VALUES (?, ?)", rows)
        self._format = schema.RESULTS_FORMAT
        return int(wanted["seed"]), field

    def _refuse_changes(self, stored: dict[str, Any], kind: str, wanted: dict[str, Any]) -> None:
        if stored["release"] != release():
            raise OptionError(
                f"{self.path} was begun with release {stored['release']}, whose games may differ "
                f"from those of {release()}. Read it with --open, or choose another --out"
            )
        had = dict(stored["settings"])
        for key in _MAY_GROW:
            if key in had and key in wanted and had[key] <= wanted[key]:
                had[key] = wanted[key]
        if had.get("worth") and set(had["worth"]) <= set(wanted.get("worth", ())):
            had["worth"] = wanted["worth"]  # as when "all" has come to mean more
        found = list(_changes(had, wanted))
        if stored["kind"] != kind:
            found = [f"it is a {stored['kind']} run"]
        if found:
            raise self._refusal(found)

    def _refusal(self, changes: Sequence[str]) -> OptionError:
        return OptionError(
            f"{self.path} holds a run with other settings, and was left as it is: "
            f"{'; '.join(changes[:_MOST_DIFFERENCES])}. "
            "Repeat its settings to go on with it, or choose another --out"
            + ". If that entrant still plays as it did, add --trust-unchanged"
            * any(change.endswith(" changed)") for change in changes)
        )

    def conditions(self) -> list[tuple[Condition, int]]:
        """Those in the file, each with the number of its deals that have been played."""
        with schema.explaining(self.path):
            found = read_conditions(self._db)
            return [(each, count_deals(self._db, n, each)) for n, each in enumerate(found)]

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
                rows = self._db.execute(
                    query, (number, deals[0] * size, (deals[-1] + 1) * size - 1)
                )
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


def _as_first_released(rules: Mapping[str, Any]) -> Any:
    return json.loads(_json(game_from_description(rules, first_release=True).describe()))


def _continued(stored: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """These settings, with the stored seed if they have none. Entrants are compared elsewhere."""
    had = stored["settings"]
    seed = had["seed"] if settings["seed"] is None else settings["seed"]
    return {**json.loads(_json(settings)), "seed": seed, "entrants": had["entrants"]}


def _changes(stored: dict[str, Any], wanted: dict[str, Any]) -> Iterator[str]:
    for place, before, after in differences(stored, wanted):
        section, _, name = place.partition(".")
        if section == "variants":
            state = "is new" if before is None else "has changed" if after else "is left out"
            yield f"the variant {name} {state}"
        else:
            yield f"{place} was {_json(before):.60}, not {_json(after):.60}"

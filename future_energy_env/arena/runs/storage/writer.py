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
from future_energy_env.arena.runs.storage import database, roster, schema
from future_energy_env.bots.entrants import Entrant, Failure
from future_energy_env.core.registry import game_from_description
from future_energy_env.core.seeds import check_seed
from future_energy_env.io.errors import DataError, OptionError
from future_energy_env.io.locks import exclusive_use
from future_energy_env.io.schema import differences
from future_energy_env.io.signals import cleanup_on_signal
from future_energy_env.migrations import entrants as old_entrants
from future_energy_env.migrations import results as migrations

_COMMIT_SHARE = 0.005  # the most of a run's time that commits may take
_LONGEST_PAUSE = 10.0  # seconds between commits, however slow the disk
_MAY_GROW = ("deals", "strong_deals", "card_deals")  # the settings that a resumed run may raise
_SCAN = 4096  # deals that one query looks for
_MOST_DIFFERENCES = 5  # that a refusal lists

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
        self._written = path.stat().st_mtime if path.exists() else 0.0
        self._exits = contextlib.ExitStack()
        self._unsaved: dict[int, list[tuple[Any, ...]]] = defaultdict(list)  # by seats
        self._logs: list[tuple[Any, ...]] = []
        self._games_to_come: dict[int, int] = {}  # by condition
        self._next_commit = 0.0

    def __enter__(self) -> "ResultsWriter":
        file = self.path.resolve()
        taken = "another run is writing to it; wait for that to end, or choose another --out"
        with contextlib.ExitStack() as exits, database.explaining(self.path):
            exits.enter_context(cleanup_on_signal())
            lock = exclusive_use(self.path, Path(f"{file}.lock"), taken)
            self._check_lock = exits.enter_context(lock)
            # Where SQLite cannot lock the file, our own lock still keeps other writers out.
            self._db = exits.enter_context(database.connected(file, database.can_lock(file.parent)))
            if self._db.execute("SELECT count(*) FROM sqlite_master").fetchone() == (0,):
                self._create()
            self._format = database.check_file(self._db, self.path)
            # This also merges in any write-ahead log, such as a killed run of 0.1 leaves.
            self._db.execute("PRAGMA journal_mode = DELETE")
            self._exits = exits.pop_all()
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        # After an error, a failure to save must not hide it. Unsaved games are played again.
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
        """Without `patient`, a file that another program has locked is an error."""
        self._check_lock()
        with database.explaining(self.path), self._db:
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

    def stored_run(self) -> dict[str, Any]:
        """The table `run` as this release writes it, or nothing if no game has been played."""
        with database.explaining(self.path):
            if not self._db.execute("SELECT 1 FROM games LIMIT 1").fetchone():
                return {}
            run = schema.read_run(self._db)
            if migrations.can_be_continued(run["release"], self._format):
                run["release"] = release()
            hosted = dict(self._db.execute("SELECT entrant, hosted FROM entrants"))
            run["versions"] = [
                (name, old_entrants.prepared(version, hosted[number], self._written))
                for number, (name, version) in enumerate(run["versions"])
            ]
            if self._format == 1:
                run["settings"] = migrations.settings_from_format_1(
                    self._db, run["settings"], _rules_of_format_1, digest_of
                )
            return run

    def note_files(self, read: Mapping[int, Mapping[str, str]]) -> None:
        """Add to these entrants' versions the digests of the files that they were seen to read."""
        with self._transaction():
            (text,) = self._db.execute("SELECT value FROM run WHERE key = 'versions'").fetchone()
            known = json.loads(text)
            for number, files in read.items():
                known[number][1]["read"] = {**files, **known[number][1]["read"]}
            self._db.execute("UPDATE run SET value = ? WHERE key = 'versions'", (_json(known),))

    def begin(
        self,
        about: Mapping[str, Any],
        settings: Mapping[str, Any],
        entrants: Sequence[Entrant],
        trust_unchanged: bool = False,
        left_out: Sequence[Failure] = (),
    ) -> tuple[int, roster.Roster]:
        """Record the run's settings and entrants. Returns its seed and its roster."""
        with self._transaction():
            self._db.execute(schema.LOGS_TABLE)
            if run := self.stored_run():
                self.refuse_changes(run, about["kind"], settings)
            else:
                run = {**about, "release": release(), "seed_is_secret": settings["seed"] is None}
                run["settings"] = {"seed": check_seed(settings["seed"]), "entrants": {}}
                for table in ("run", "entrants", "conditions"):
                    self._db.execute(f"DELETE FROM {table}")
            before = roster.Roster.from_run(run)
            now = roster.match(entrants, before, trust_unchanged)
            if before.versions and about["kind"] != "tournament" and now.field != before.field:
                raise self._refusal(now.changes or ["its agents were in another order"])
            if self._format == 1:
                migrations.upgrade_format_1(self._db, _rules_of_format_1)
            self._db.executemany(
                "INSERT OR REPLACE INTO entrants VALUES (?, ?, ?, ?, ?)",
                [
                    (number, each.name, each.agent, each.fingerprint, each.hosted)
                    for number, each in zip(now.field, entrants, strict=True)
                ],
            )
            present = dict(now.versions[number] for number in now.field)
            run |= {
                "settings": {**_on_resuming(run, settings), "entrants": present},
                "field": now.field,
                "versions": now.versions,
                "left_out": [
                    {**each._asdict(), "output": each.output.decode(errors="replace")}
                    for each in left_out
                ],
            }
            rows = [(key, _json(value)) for key, value in run.items()]
            self._db.executemany("INSERT OR REPLACE INTO run VALUES (?, ?)", rows)
        self._format = schema.RESULTS_FORMAT
        return int(run["settings"]["seed"]), now

    def refuse_changes(
        self, run: Mapping[str, Any], kind: str, settings: Mapping[str, Any]
    ) -> None:
        """Raise an `OptionError` unless the stored run can go on with these settings."""
        if run["release"] != release():
            raise OptionError(
                f"{self.path} was begun with release {run['release']}, whose games may differ "
                f"from those of {release()}. Read it with --open, or choose another --out"
            )
        if run["kind"] != kind:
            raise self._refusal([f"it is a {run['kind']} run"])
        had, wanted = dict(run["settings"]), _on_resuming(run, settings)
        for key in _MAY_GROW:
            if key in had and key in wanted and had[key] <= wanted[key]:
                had[key] = wanted[key]
        if had.get("worth") and set(had["worth"]) <= set(wanted.get("worth", ())):
            had["worth"] = wanted["worth"]  # a later release may have more things under "all"
        if changes := list(_changes(had, wanted)):
            raise self._refusal(changes)

    def _refusal(self, changes: Sequence[str]) -> OptionError:
        message = (
            f"{self.path} holds a run with other settings, and was left as it is: "
            f"{'; '.join(changes[:_MOST_DIFFERENCES])}. "
            "Repeat its settings to go on with it, or choose another --out"
        )
        if any(change.endswith(" changed)") for change in changes):
            message += ". If that entrant still plays as it did, add --trust-unchanged"
        return OptionError(message)

    def conditions(self) -> list[tuple[Condition, int]]:
        """The conditions in the file, each with the number of its deals that have been played."""
        with database.explaining(self.path):
            return schema.read_conditions(self._db)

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
        with database.explaining(self.path):
            return int(self._db.execute(query, (number,)).fetchone()[0])

    def missing_deals(self, number: int, condition: Condition) -> Iterator[int]:
        query = "SELECT game FROM games WHERE condition = ? AND game BETWEEN ? AND ?"
        size = condition.games_per_deal
        for start in range(0, len(condition.deals), _SCAN):
            deals = condition.deals[start : start + _SCAN]
            with database.explaining(self.path):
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
        """Store whole deals. Commits are batched, but a condition's last games commit at once."""
        number = rows[0][0]
        to_come = self._games_to_come.get(number) or condition.num_games - self.count_games(number)
        self._games_to_come[number] = to_come - len(rows)
        self._logs += logs
        self._unsaved[condition.seats] += rows
        if not self._games_to_come[number] or time.monotonic() >= self._next_commit:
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
        self._next_commit = now + min((now - began) / _COMMIT_SHARE, _LONGEST_PAUSE)


def _rules_of_format_1(rules: Mapping[str, Any]) -> Any:
    """As this release describes them."""
    return json.loads(_json(game_from_description(rules, first_release=True).describe()))


def _on_resuming(run: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as JSON data, with the run's seed if they have none, and its entrants."""
    had = run["settings"]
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

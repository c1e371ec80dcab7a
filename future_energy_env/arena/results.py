"""A finished or interrupted run: its figures, its report, its games."""

import dataclasses
import functools
import math
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from future_energy_env.arena.balance.analysis.findings import Findings, findings
from future_energy_env.arena.balance.reports.summary import balance_report
from future_energy_env.arena.runs.reports.document import Report
from future_energy_env.arena.runs.reports.html import to_html
from future_energy_env.arena.runs.storage.export import export
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.arena.runs.storage.schema import FILE_NAME
from future_energy_env.arena.tournament import feedback, site
from future_energy_env.arena.tournament.public import PublicRun
from future_energy_env.arena.tournament.report import tournament_report
from future_energy_env.arena.tournament.standings import Standings, standings
from future_energy_env.core.records import Record
from future_energy_env.io.errors import DataError
from future_energy_env.io.files import PathLike, write_text

SUMMARY_FORMAT = 1


class RunResults(ABC):
    def __init__(self, stored: StoredRun) -> None:
        self.stored = stored
        self.path = stored.path
        self.report_name = (
            "report.html" if self.path.name == FILE_NAME else f"{self.path.stem}.html"
        )

    @property
    @abstractmethod
    def report(self) -> Report: ...

    @abstractmethod
    def _figures(self) -> Any: ...

    @property
    def answer(self) -> str:
        """What the run shows, in plain words."""
        return " ".join(self.report.answer)

    def to_dict(self) -> dict[str, Any]:
        """The answer and all the figures as JSON data. What the games cannot tell is None."""
        stored = self.stored
        return {
            "kind": stored.kind,
            "format": SUMMARY_FORMAT,
            "game": stored.settings["game"],
            "options": stored.settings["options"],
            "answer": self.answer,
            "planned_games": stored.planned,
            **_plain(self._figures()),
        }

    def write_report(self, path: PathLike | None = None) -> Path:
        """Write one self-contained HTML page, by default beside the results."""
        target = self.path.with_name(self.report_name) if path is None else Path(path).expanduser()
        write_text(target, to_html(self.report))
        return target

    def export(self, path: PathLike) -> None:
        """Write a row for each game to a `.csv` or `.parquet` file."""
        export(self.stored, path)

    def record(self, game: int, condition: int = 0) -> Record:
        """One game by its number, to replay or save. A tournament's conditions are its rounds."""
        return self.stored.record(game, condition)


class TournamentResults(RunResults):
    """What `run_tournament` returns, and `open_results` for a tournament."""

    @functools.cached_property
    def standings(self) -> Standings:
        """The figures, with the `entrants` best first."""
        return standings(self.stored)

    @functools.cached_property
    def report(self) -> Report:
        """The answer and the sections, as `write_report` shows them."""
        return tournament_report(self.stored, self.standings)

    def write_site(self, folder: PathLike, replays: int = site.REPLAYS) -> Path:
        """Write static pages that are safe to publish, with that many games. Returns the first."""
        return site.write_site(self._public, folder, replays)

    def write_feedback(
        self, folder: PathLike | None = None, replays: int = feedback.REPLAYS
    ) -> Path:
        """Write a private folder for each entrant, with that many of its worst games.

        They go into `folder`, which is returned; by default `feedback` beside the results.
        """
        name = "feedback" if self.path.name == FILE_NAME else f"{self.path.stem}-feedback"
        return feedback.write_feedback(self._public, folder or self.path.with_name(name), replays)

    @functools.cached_property
    def _public(self) -> PublicRun:
        return PublicRun(self.stored, self.standings)

    def _figures(self) -> Standings:
        return self.standings


class BalanceResults(RunResults):
    """What `run_balance` returns, and `open_results` for an experiment."""

    @functools.cached_property
    def findings(self) -> Findings:
        """The figures: the game's `health`, the variants' `effects`, and the rest."""
        return findings(self.stored)

    @functools.cached_property
    def report(self) -> Report:
        """The answer and the sections, as `write_report` shows them."""
        return balance_report(self.stored, self.findings)

    def _figures(self) -> Findings:
        return self.findings


def open_results(path: PathLike) -> TournamentResults | BalanceResults:
    """The run in that folder or file, even one that is still being played."""
    stored = StoredRun(path)
    if stored.kind not in ("tournament", "balance"):
        raise DataError(f"{stored.path}: kind: {stored.kind!r:.40} is unknown to this release")
    return TournamentResults(stored) if stored.kind == "tournament" else BalanceResults(stored)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = vars(value)
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value

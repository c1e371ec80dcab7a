"""`RunResults`: what the results of a tournament and of a balance experiment have in common."""

import dataclasses
import math
from abc import abstractmethod
from pathlib import Path
from typing import Any

from future_energy_env.arena.runs.reports.html import to_html
from future_energy_env.arena.runs.reports.notebook import Reported
from future_energy_env.arena.runs.storage.export import GameWeights, export
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.arena.runs.storage.schema import FILE_NAME
from future_energy_env.core.records import Record
from future_energy_env.io.files import PathLike, write_text

SUMMARY_FORMAT = 1


class RunResults(Reported):
    """A finished or interrupted run: its figures, its report and its games."""

    def __init__(self, stored: StoredRun) -> None:
        self.stored = stored
        self.path = stored.path
        self.report_name = (
            "report.html" if self.path.name == FILE_NAME else f"{self.path.stem}.html"
        )

    @abstractmethod
    def _figures(self) -> Any: ...

    def _game_weights(self) -> GameWeights | None:
        """For an export's column `weight`, if games do not all count alike."""
        return None

    def to_dict(self) -> dict[str, Any]:
        """The answer, all figures, and what is needed to repeat the run, as JSON data.

        A secret seed is None, and so is any figure that the games cannot tell.
        """
        stored = self.stored
        return {
            "kind": stored.kind,
            "format": SUMMARY_FORMAT,
            **stored.provenance(),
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
        export(self.stored, path, self._game_weights())

    def record(self, game: int, condition: int = 0) -> Record:
        """One game by its number, to replay or save. A tournament's conditions are its rounds."""
        return self.stored.record(game, condition)


def _plain(value: Any) -> Any:
    """As JSON data."""
    if dataclasses.is_dataclass(value):
        value = vars(value)
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value

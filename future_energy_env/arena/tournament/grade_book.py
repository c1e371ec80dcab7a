"""The standings as a CSV file with a row for each entrant, for a spreadsheet or a grade book."""

import csv
import math
from pathlib import Path
from typing import Any

from future_energy_env.arena.runs.statistics import Estimate
from future_energy_env.arena.runs.storage.export import as_text_cell, replacing_csv
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.arena.tournament.publishing import PublicRun, is_built_in
from future_energy_env.arena.tournament.standings import Standing, Standings
from future_energy_env.bots.entrants import handed_in
from future_energy_env.io.errors import OptionError
from future_energy_env.io.files import PathLike

_ESTIMATES = {"win_share": 4, "score": 2, "rating": 0}  # with their decimals
_ENDS = {"": "mean", "_low": "low", "_high": "high"}
COLUMNS = (
    *("place", "entrant", "handed_in", "status", "games", "forfeits"),
    *(name + end for name in _ESTIMATES for end in _ENDS),
    *("built_in", "feedback_folder"),
)


def check_standings_file(path: PathLike) -> None:
    """It may replace earlier standings, but not a file to which somebody has added their marks."""
    if (file := Path(path).expanduser()).suffix.lower() != ".csv":
        raise OptionError(f"{path}: the standings' name must end in .csv")
    if file.is_file() and file.stat().st_size:
        with file.open(encoding="utf-8-sig", errors="replace") as text:
            if text.readline(1000).strip() != ",".join(COLUMNS):
                raise OptionError(
                    f"{path} holds more than standings, and is not replaced; name another file"
                )


def write_standings(
    run: StoredRun, standings: Standings, public: PublicRun, path: PathLike
) -> Path:
    """Those who have no figures come last, so that a grade book misses nobody."""
    check_standings_file(path)
    about = {
        e["name"]: _about(e["name"], e["agent"], False, public.homes[e["name"]])
        for e in run.left_out
    }
    for shown, number in public.numbers.items():
        own = run.entrants[number]
        about[own.name] = _about(own.name, own.agent, is_built_in(own), public.homes[shown])
    present = [run.entrants[number].name for number in run.field]
    rows = {entrant.name: _figures(entrant) for entrant in standings.entrants}
    rows |= {name: {"status": "has not played yet"} for name in present if name not in rows}
    rows |= {e["name"]: {"status": "does not load"} for e in run.left_out if e["name"] not in rows}
    with replacing_csv(path) as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        for name, row in rows.items():
            writer.writerow({"games": 0, "forfeits": 0} | about[name] | row)
    return Path(path).expanduser()


def _about(name: str, agent: str, built_in: bool, home: str) -> dict[str, Any]:
    texts = {"entrant": name, "handed_in": handed_in(agent), "feedback_folder": home}
    texts["built_in"] = "yes" if built_in else "no"
    return {column: as_text_cell(text) for column, text in texts.items()}


def _figures(entrant: Standing) -> dict[str, Any]:
    row: dict[str, Any] = {"place": entrant.place, "status": "ranked"}
    row |= {"games": entrant.games, "forfeits": entrant.forfeits}
    for name, decimals in _ESTIMATES.items():
        estimate: Estimate | None = getattr(entrant, name)
        for end, field in _ENDS.items():
            if estimate and math.isfinite(value := getattr(estimate, field)):
                row[name + end] = f"{round(value, decimals) + 0.0:.{decimals}f}"
    return row

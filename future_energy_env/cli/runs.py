"""The flags of commands that play many games, and what they do with a run's results."""

import contextlib
import functools
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.console import Group, JustifyMethod, RenderableType
from rich.table import Table
from rich.text import Text

from future_energy_env.arena.runs.reports import document
from future_energy_env.arena.runs.results import RunResults
from future_energy_env.arena.runs.storage.export import check_export, refuse_to_replace_other_data
from future_energy_env.arena.runs.storage.schema import results_path
from future_energy_env.bots.confinement import SUBMISSION_MEMORY
from future_energy_env.cli import common
from future_energy_env.io.errors import OptionError

_FEWEST_COLUMNS = 4
_NAME_THE_FOLDER = " With bots of your own, it must name the run's folder with --out."

Out = Annotated[
    Path | None,
    typer.Option(
        "--out",
        help="A folder for the results and the report; a run that is there is resumed. "
        "By default one under runs/, named after the settings. "
        "With --open, a folder for the report and the records.",
    ),
]
TrustUnchanged = Annotated[
    bool,
    typer.Option("--trust-unchanged", help="Resume --out though an entrant's files have changed."),
]
Workers = Annotated[
    int | None,
    typer.Option("--workers", help="Local processes, 1 by default. With --ray, the most CPUs."),
]
Ray = Annotated[
    str | None, typer.Option("--ray", metavar="ADDRESS", help="Play on this Ray cluster.")
]
MoveTime = Annotated[float, typer.Option("--move-time", help="Seconds for each move of a bot.")]
StartTime = Annotated[
    float, typer.Option("--start-time", help="Seconds for a bot to be built, and to load.")
]
Memory = Annotated[
    int | None,
    typer.Option(
        "--memory",
        metavar="MB",
        help="A bot that uses more memory forfeits.",
        show_default=f"{SUBMISSION_MEMORY} for submissions",
    ),
]
Sandbox = Annotated[
    bool | None,
    typer.Option(
        "--sandbox/--no-sandbox",
        help="Build and run all bots, or none, without a network or access to your files.",
        show_default="submissions only",
    ),
]
Open = Annotated[
    Path | None,
    typer.Option("--open", metavar="RESULTS", help="Play nothing, and report on a stored run."),
]
Exports = Annotated[
    list[Path] | None,
    typer.Option("--export", metavar="FILE", help="Write a row for each game: .csv or .parquet."),
]
Records = Annotated[
    list[str] | None,
    typer.Option(
        "--record",
        metavar="GAME",
        help="Save a game beside the results, as a record to replay. Give its number as the report "
        "does: 7, or 2:7 for game 7 of a tournament's round 2 or an experiment's condition 2.",
    ),
]


class Outputs:
    """The files and printout asked for. Their flags are checked before any game is played."""

    def __init__(
        self, exports: Sequence[Path] | None, records: Sequence[str] | None, as_json: bool
    ) -> None:
        self._exports, self._as_json = exports or (), as_json
        self._records = [_game_named(text) for text in records or ()]
        for path in self._exports:
            check_export(path)
            refuse_to_replace_other_data(path.expanduser())

    def deliver(self, results: RunResults, out: Path | None = None) -> None:
        folder = results_path(out.expanduser()).parent if out else _folder_for(results)
        files = [results.path]
        for condition, game in self._records:
            name = f"game-{condition}-{game}.json" if condition else f"game-{game}.json"
            files.append(folder / name)
            results.record(game, condition).save(files[-1])
        with common.console(stderr=True).status("Working out the figures"):
            summary = results.to_dict()
        common.report(summary, readable(results.report), self._as_json)
        with common.console(stderr=True).status("Writing files"):
            for path in self._exports:
                results.export(path)
            page = results.write_report(folder / results.report_name)
        games = ", ".join(map(str, [*files, *self._exports]))
        common.say(f"Report: {page}\nGames: {games}", stderr=self._as_json)


def _folder_for(results: RunResults) -> Path:
    """The run's own folder, or a temporary one if that is read-only."""
    try:
        tempfile.TemporaryFile(dir=results.path.parent).close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="future-energy-report-"))
    return results.path.parent


def _game_named(text: str) -> tuple[int, int]:
    condition, _, game = text.rpartition(":")
    try:
        return int(condition or 0), int(game)
    except ValueError:
        raise OptionError(f"--record: expected a game's number, not {text!r:.60}") from None


def readable(report: document.Report) -> RenderableType:
    """Its answer and its brief tables, for a terminal."""
    parts: list[RenderableType] = [Text(report.answer[0], "bold"), *map(Text, report.answer[1:])]
    for block in (block for section in report.sections for block in section.blocks):
        if isinstance(block, document.DataTable) and block.brief:
            parts += [_fitted(block), *([Text(block.caption)] if block.caption else [])]
    return Group(*parts, Text(report.scope, "dim"))


def _fitted(block: document.DataTable) -> Table:
    """In a terminal, columns are dropped from the end until the table fits without wrapping."""
    for shown in range(len(block.headings), 0, -1):
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for column, heading in enumerate(block.headings[:shown]):
            justify: JustifyMethod = "left" if column < block.labels else "right"
            table.add_column(Text(heading), justify=justify, overflow="fold")
        for row in block.rows:
            table.add_row(*map(_text, row[:shown]))
        if _set_widths(table) or shown <= _FEWEST_COLUMNS or not common.console().is_terminal:
            break
    return table


def _set_widths(table: Table) -> bool:
    """Keep the first column's names and other words unbroken. Returns whether the table fits."""
    screen = common.console()
    measure = functools.partial(screen.measure, options=screen.options.update_width(10_000))
    names, *others = table.columns
    names.no_wrap, names.min_width = True, max(measure(cell).maximum for cell in names.cells)
    for column in others:
        longest_word = max(measure(cell).minimum for cell in (column.header, *column.cells))
        column.min_width = min(20, longest_word)
    fits = sum((column.min_width or 0) + 3 for column in table.columns) + 1 <= screen.width
    table.width = None if fits else measure(table).maximum
    return fits


def _text(cell: document.Cell | str) -> Text:
    if isinstance(cell, str):
        return Text(cell)
    return Text.assemble(cell.text, (f"\n{cell.note}" if cell.note else "", "dim"))


@contextlib.contextmanager
def showing_progress(advice: str = _NAME_THE_FOLDER) -> Iterator[common.ShowProgress]:
    try:
        with common.progress_bar("Games") as show:
            yield show
    except KeyboardInterrupt:
        stopped = "Stopped. The games so far are stored; the same command goes on from there."
        common.console(stderr=True).print(stopped + advice)
        raise typer.Exit(common.INTERRUPTED) from None


def warn_if_ignored(flags: str) -> None:
    if flags:
        warnings.warn(
            f"{flags}: ignored, since --open shows the run as it was played", stacklevel=2
        )

"""`future-energy review`"""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.console import Group
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from future_energy_env.cli import common, records
from future_energy_env.core.picture import with_names
from future_energy_env.core.reviews import Review
from future_energy_env.table.replay import judged_moves, names_in

_OUTLOOKS_SHOWN = 9


def review(
    file: records.RecordFile,
    seat: Annotated[
        list[int] | None, typer.Option(help="Judge only this seat. May be repeated.")
    ] = None,
    policy: Annotated[str, typer.Option(help="For guided: a name or an .onnx file.")] = "ppo",
    simulations: Annotated[int, typer.Option(help="For each of the judge's decisions.")] = 200,
    seed: Annotated[int, typer.Option(help="The same seed gives the same review.")] = 0,
    threads: Annotated[int, typer.Option(help="How many cores to use.")] = records.REVIEW_THREADS,
    html: Annotated[
        Path | None, typer.Option(help="Write the replay with its review, as an offline page.")
    ] = None,
    out: common.Out = None,
    as_json: common.AsJson = False,
    force: common.Force = False,
    game: records.OwnRules = None,
) -> None:
    """Tell what each move of a recorded game cost its player. Ctrl-C gives what is done so far."""
    from future_energy_agents import review_record  # slow to import

    record = records.open_record(file, html, out, force, game)
    with _noting_interrupt() as stop, common.progress_bar("Reviewing") as progress:
        found = review_record(
            record,
            seats=seat or None,
            policy=policy,
            simulations=simulations,
            seed=seed,
            threads=threads,
            progress=progress,
            stop=stop,
        )
    common.report(found.to_dict(), _readable(found), as_json, out)
    if html is not None:
        records.write_page(html, record, file, found)
    if not found.is_complete:
        raise typer.Exit(common.INTERRUPTED)


@contextlib.contextmanager
def _noting_interrupt() -> Iterator[Callable[[], bool]]:
    """The first Ctrl-C is only noted. A second one interrupts as usual."""
    noted, usual = threading.Event(), signal.getsignal(signal.SIGINT)
    is_ours = threading.current_thread() is threading.main_thread() and callable(usual)

    def note(number: int, frame: object) -> None:
        noted.set()
        signal.signal(signal.SIGINT, usual)

    if is_ours:
        signal.signal(signal.SIGINT, note)
    try:
        yield noted.is_set
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, usual)


def _readable(found: Review) -> Group:
    names, is_chance = names_in(found.record), found.unit == "win_chance"
    costly, lines = _costs(found, names, is_chance), []
    for seat in sorted({each.seat for each in found.verdicts}):
        own = [each.is_mistake for each in found.verdicts if each.seat == seat]
        lines.append(f"{names[seat]}: {sum(own)} of {len(own)} decisions were mistakes.")
    if costly.rows:
        unit = "points of winning chance" if is_chance else "points of score"
        lines.append(f"Costs are in {unit}, with one standard error. Other moves cost nothing.")
        lines.append("Each mistake has what the better move gains, on average, in rollouts.")
    else:
        lines.append("No move was found to cost anything.")
    if found.note:
        lines.append(found.note)
    if not found.is_complete:
        lines.append("The review was stopped, and covers only these decisions.")
    tables = [table for table in (costly, _outlook(found, names, is_chance)) if table.rows]
    return Group(*(Padding(table, (0, 0, 1, 0)) for table in tables), Text("\n".join(lines)))


def _costs(found: Review, names: list[str], is_chance: bool) -> Table:
    scale, unit = (100, "%") if is_chance else (1, " points")
    words = {
        verdict: [with_names(choice._replace(warning="").text, names) for choice in choices]
        for verdict, _, *choices in judged_moves(found)
    }
    judge = f"{found.judge.capitalize()} plays"
    table = Table("Move", "Player", "Played", judge, "Cost", "Mistake?", box=None)
    table.columns[4].no_wrap = True
    for each in found.costliest():
        table.add_row(
            str(each.move),
            *map(Text, (names[each.seat], *words[each])),
            f"{scale * each.cost:.1f} ± {scale * each.error:.1f}{unit}",
            Text(f"yes: the other {each.reason}" if each.is_mistake else ""),
        )
    return table


def _outlook(found: Review, names: list[str], is_chance: bool) -> Table:
    known = list(found.outlook)
    places = np.linspace(0, len(known) - 1, min(len(known), _OUTLOOKS_SHOWN)).round()
    moves = [known[int(place)] for place in places]
    table = Table(f"{'Chance' if is_chance else 'Expected score'} at move", box=None)
    for move in moves:
        table.add_column(str(move), justify="right")
    for seat, name in enumerate(names if moves else ()):
        values = (found.outlook[move][seat] for move in moves)
        table.add_row(Text(name), *(format(each, ".0%" if is_chance else ".0f") for each in values))
    return table

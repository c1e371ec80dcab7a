"""`future-energy check`"""

from pathlib import Path
from typing import Annotated

import typer

from future_energy_env.arena.runs.reports.words import counted, duration
from future_energy_env.arena.tournament import checking
from future_energy_env.bots.limits import MOVE_TIME, START_TIME
from future_energy_env.cli import common, runs

_MOST_SHOWN = 10


def check(
    entrant: Annotated[str, typer.Argument(help="A folder, FILE.zip, FILE.py:Class or a name.")],
    deals: common.DealCount = checking.DEALS,
    game: common.GameName = common.DEFAULT_GAME,
    players: common.Players = None,
    components: common.ComponentFile = None,
    settings: common.Settings = None,
    seed: common.Seed = 0,
    move_time: runs.MoveTime = MOVE_TIME,
    start_time: runs.StartTime = START_TIME,
    memory: runs.Memory = None,
    sandbox: runs.Sandbox = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Keep each game's messages, log and replay here, to debug with."
        ),
    ] = None,
    as_json: common.AsJson = False,
) -> None:
    """Try an entrant under a tournament's conditions. Exits with 1 if it would forfeit."""
    with common.progress_bar("Games") as progress:
        found = checking.check_entrant(
            entrant,
            common.make_game(game, players, components, settings),
            deals=deals,
            seed=seed,
            move_time=move_time,
            start_time=start_time,
            memory=memory,
            sandbox=sandbox,
            progress=progress,
            out=out,
        )
    common.report(found.to_dict(), _readable(found, move_time, out), as_json)
    raise typer.Exit(0 if found.passed else 1)


def _readable(found: checking.Check, move_time: float, out: Path | None) -> str:
    # A log could hold a terminal's control codes.
    log = "".join(c if c.isprintable() or c in "\n\t" else " " for c in found.log).rstrip()
    lines = [f"Its log:\n{log}\n"] if log else []
    games = counted(found.games, "game")
    if found.passed:
        lines.append(f"{found.name} played {games} and forfeited none.")
    elif found.games:
        lines.append(f"{found.name} forfeited {len(found.problems):,} of {games}.")
    else:
        lines.append(f"{found.name} would not play.")
    lines += found.problems[:_MOST_SHOWN]
    if found.slowest_move:
        lines.append(f"Slowest move: {duration(found.slowest_move)}, of {move_time:g} s allowed.")
    if found.memory:
        allowed = f", of {found.memory_limit:,} MB allowed" if found.memory_limit else ""
        lines.append(f"Memory: at most {found.memory:,.0f} MB{allowed}.")
        lines.append(f"It played {'in' if found.confined else 'without'} the sandbox.")
    return "\n".join([*lines, *_next_steps(found, out)])


def _next_steps(found: checking.Check, out: Path | None) -> list[str]:
    if out is None:
        return [] if found.passed else ["To keep its messages and replays, add --out FOLDER"]
    stem = f"game-{found.forfeited[0]}" if found.forfeited else "start"
    uses = {
        ".html": "A replay that opens at the fault",
        ".in.jsonl": "To debug it, give it this as standard input",
        ".py": "To debug it, run this in your debugger",
    }
    files = {use: out.expanduser() / f"{stem}{ending}" for ending, use in uses.items()}
    return [f"Kept in {out}", *(f"{use}: {file}" for use, file in files.items() if file.exists())]

"""`future-energy components`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from future_energy_env.cli import common
from future_energy_env.core.component_files import (
    check_components,
    export_components,
    write_components,
)
from future_energy_env.core.registry import drawn_stand_ins
from future_energy_env.io.errors import listing
from future_energy_env.io.schema import parse_settings

app = typer.Typer(help="Export, generate and check component files.", no_args_is_help=True)

_Out = Annotated[Path | None, typer.Option(help="A .toml, .xlsx or .ods file to write.")]


@app.command(cls=common.Command)
def export(
    game: common.GameName = common.DEFAULT_GAME,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A dotted key to change. May be repeated."),
    ] = None,
    out: _Out = None,
    force: common.Force = False,
) -> None:
    """Write the game's components and rule numbers as commented TOML, or as a workbook."""
    _print_or_write(game, parse_settings(settings), out, force)


@app.command(cls=common.Command)
def generate(
    game: common.GameName = common.DEFAULT_GAME,
    seed: Annotated[int, typer.Option(help="The same seed gives the same components.")] = 0,
    out: _Out = None,
    force: common.Force = False,
) -> None:
    """As export, with the stand-in boards and cards drawn afresh."""
    _print_or_write(game, drawn_stand_ins(game, seed), out, force)


def _print_or_write(game: str, overrides: dict[str, Any], out: Path | None, force: bool) -> None:
    if out is None:
        print(export_components(game, overrides), end="")
        return
    common.refuse_to_replace(out, force)
    write_components(out, game, overrides)
    common.console(stderr=True).print(f"Wrote {out}", soft_wrap=True)


@app.command(cls=common.Command)
def check(
    file: Annotated[Path, typer.Argument(help="A component file.")],
    as_json: common.AsJson = False,
) -> None:
    """Validate a component file, for the game that it names."""
    game_id, counts = check_components(file)
    data = {"file": str(file), "game": game_id, "players": counts}
    common.report(data, f"{file} is valid: {game_id} for {listing(counts)} players.", as_json)

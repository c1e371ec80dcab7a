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
from future_energy_env.core.inventory_picture import MARK, draw_inventory
from future_energy_env.core.registry import drawn_stand_ins
from future_energy_env.drawing.raster import to_png
from future_energy_env.io.errors import OptionError, listing
from future_energy_env.io.files import replacing
from future_energy_env.io.schema import parse_settings

app = typer.Typer(help="Export, generate, check and draw component files.", no_args_is_help=True)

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
    common.say(f"Wrote {out}", stderr=True)


@app.command(cls=common.Command)
def check(
    file: Annotated[Path, typer.Argument(help="A component file.")],
    as_json: common.AsJson = False,
) -> None:
    """Name every fault in a component file, count what it holds, and point out likely slips."""
    game_id, counts, found = check_components(file)
    lines = [f"{file} is valid: {game_id} for {listing(counts)} players. It holds:"]
    lines += [f"- {count}" for count in found.counts]
    if found.remarks:
        lines += ["Worth a second look, unless you mean to change the game:"]
        lines += [f"- {remark}" for remark in found.remarks]
    else:
        lines += ["Nothing contradicts the rulebook or looks like a slip."]
    data = {"file": str(file), "game": game_id, "players": counts}
    data |= {"counts": list(found.counts), "remarks": list(found.remarks)}
    common.report(data, "\n".join(lines), as_json)


@app.command(cls=common.Command)
def draw(
    file: Annotated[Path, typer.Argument(help="A component file.")],
    out: Annotated[Path, typer.Option(help="An .svg or .png file to write.")] = Path("board.svg"),
    force: common.Force = False,
) -> None:
    """Draw the boards and cards of a component file, to compare them with the real ones."""
    if out.suffix.lower() not in (".svg", ".png"):
        raise OptionError(f"--out: {out} must end in .svg or .png")
    picture = draw_inventory(check_components(file).inventory)
    # A picture is drawn again after each correction, so an earlier one of ours may be replaced.
    if not (out.is_file() and out.suffix.lower() == ".svg" and MARK.encode() in out.read_bytes()):
        common.refuse_to_replace(out, force)
    with replacing(out) as temporary:
        temporary.write_bytes(picture.encode() if out.suffix.lower() == ".svg" else to_png(picture))
    common.say(f"Wrote {out}", stderr=True)

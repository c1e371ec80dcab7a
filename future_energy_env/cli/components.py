"""`future-energy components`"""

from pathlib import Path
from typing import Annotated

import typer

from future_energy_env.cli import common
from future_energy_env.core.input.errors import listing
from future_energy_env.core.input.files import write_text
from future_energy_env.core.input.schema import parse_assignment
from future_energy_env.core.saved.component_files import check_components, export_components

app = typer.Typer(help="Export and check component files.", no_args_is_help=True)


@app.command()
def export(
    game: common.GameName = common.DEFAULT_GAME,
    settings: common.Settings = None,
    out: Annotated[Path | None, typer.Option(help="Write here instead of printing.")] = None,
    force: common.Force = False,
) -> None:
    """Write the game's components and rule numbers as a commented TOML file."""
    text = export_components(game, dict(map(parse_assignment, settings or ())))
    if out is None:
        print(text, end="")
        return
    common.refuse_to_replace(out, force)
    write_text(out, text)
    common.console(stderr=True).print(f"Wrote {out}", soft_wrap=True)


@app.command()
def check(
    file: Annotated[Path, typer.Argument(help="A component file.")],
    as_json: common.AsJson = False,
) -> None:
    """Validate a component file, for the game that it names."""
    game_id, counts = check_components(file)
    data = {"file": str(file), "game": game_id, "players": counts}
    common.report(data, f"{file} is valid: {game_id} for {listing(counts)} players.", as_json)

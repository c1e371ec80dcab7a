"""`future-energy dataset`"""

from pathlib import Path
from typing import Annotated

import typer

from future_energy_env.arena import write_dataset
from future_energy_env.arena.reports.words import counted
from future_energy_env.cli import common
from future_energy_env.core.input.errors import OptionError


def dataset(
    agents: Annotated[list[str], typer.Argument(help="They take the seats in turn.")],
    out: Annotated[Path, typer.Option(help="The Parquet file to write.")],
    deals: common.DealCount = 1000,
    game: common.GameName = common.DEFAULT_GAME,
    players: common.Players = None,
    components: common.ComponentFile = None,
    settings: common.Settings = None,
    seed: common.Seed = 0,
    force: common.Force = False,
    as_json: common.AsJson = False,
) -> None:
    """Write games as Parquet, with a row for each decision."""
    if out.suffix.lower() != ".parquet":
        raise OptionError(f"{out}: a dataset's name must end in .parquet")
    common.refuse_to_replace(out, force)
    variant = common.make_game(game, players, components, settings)
    with common.progress_bar("Playing", deals) as progress:
        rows = write_dataset(variant, agents, out, deals, seed, progress)
    data = {"file": str(out), "games": deals, "decisions": rows}
    common.report(data, f"Wrote {rows:,} decisions of {counted(deals, 'game')} to {out}.", as_json)

"""`future-energy dataset`"""

from pathlib import Path
from typing import Annotated

import typer

from future_energy_env.arena import write_dataset
from future_energy_env.arena.datasets.episodes import minari_location
from future_energy_env.arena.runs.provenance import provenance
from future_energy_env.arena.runs.reports.words import counted
from future_energy_env.cli import common, runs
from future_energy_env.io.errors import OptionError
from future_energy_env.io.schema import fold


def dataset(
    agents: Annotated[list[str], typer.Argument(help="They take the seats in turn.")],
    out: Annotated[
        Path, typer.Option(help="The Parquet file to write, or a Minari id such as greedy-v0.")
    ],
    deals: common.DealCount = 1000,
    game: common.GameName = common.DEFAULT_GAME,
    players: common.Players = None,
    components: common.ComponentFile = None,
    settings: common.Settings = None,
    seed: common.Seed = 0,
    force: common.Force = False,
    as_json: common.AsJson = False,
    format: Annotated[str, typer.Option(help="parquet or minari.")] = "parquet",
    shares: Annotated[
        bool, typer.Option(help="Store each agent's shares for the actions. It doubles a search.")
    ] = True,
    workers: runs.Workers = None,
    ray: runs.Ray = None,
) -> None:
    """Write games as Parquet with a row for each decision, or as Minari episodes."""
    if fold(format) == "parquet":
        if out.suffix.lower() != ".parquet":
            raise OptionError(f"{out}: a dataset's name must end in .parquet")
        common.refuse_to_replace(out, force)
    file = minari_location(out)[1] if fold(format) == "minari" else out
    variant = common.make_game(game, players, components, settings)
    with common.progress_bar("Playing", deals) as progress:
        rows = write_dataset(
            *(variant, agents, out, deals, seed, progress),
            format=format,
            shares=shares,
            workers=workers,
            ray=ray,
            force=force,
        )
    data = {"file": str(file), "agents": agents, "games": deals, "decisions": rows}
    data |= provenance(variant.describe(), seed) | {"reward": variant.reward}
    common.report(data, f"Wrote {rows:,} decisions of {counted(deals, 'game')} to {file}.", as_json)

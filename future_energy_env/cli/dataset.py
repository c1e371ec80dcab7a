"""`future-energy dataset`"""

from pathlib import Path
from typing import Annotated

import typer

from future_energy_env.arena import write_dataset
from future_energy_env.cli import common


def dataset(
    agents: Annotated[list[str], typer.Argument(help="They take the seats in turn.")],
    out: Annotated[Path, typer.Option(help="The Parquet file to write.")],
    deals: common.DealCount = 1000,
    game: common.GameName = common.DEFAULT_GAME,
    players: common.Players = None,
    components: common.ComponentFile = None,
    settings: common.Settings = None,
    seed: common.Seed = 0,
    as_json: common.AsJson = False,
) -> None:
    """Write games as Parquet, with a row for each decision."""
    variant = common.make_game(game, players, components, settings)
    with common.progress_bar("Playing", deals) as progress:
        rows = write_dataset(variant, agents, out, deals, seed, progress)
    data = {"file": str(out), "games": deals, "decisions": rows}
    common.report(data, f"Wrote {rows:,} decisions of {deals:,} games to {out}.", as_json)

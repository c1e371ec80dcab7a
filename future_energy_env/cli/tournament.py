"""`future-energy tournament`"""

from typing import Annotated

import typer

from future_energy_env.arena import open_results, run_tournament
from future_energy_env.arena.tournament import DEALS
from future_energy_env.cli import common, runs
from future_energy_env.core.input.errors import OptionError
from future_energy_env.core.seats.bots.limits import MOVE_TIME, START_TIME


def tournament(
    entrants: Annotated[
        list[str] | None,
        typer.Argument(
            help="Each a name, FILE.onnx, FILE.py:Class, a folder or a zip, with NAME= in front "
            "if wanted. A folder without a bot.toml enters all that is in it."
        ),
    ] = None,
    deals: Annotated[int, typer.Option(help="Each is played once for each entrant.")] = DEALS,
    game: common.GameName = common.DEFAULT_GAME,
    players: common.Players = None,
    components: common.ComponentFile = None,
    settings: common.Settings = None,
    seed: Annotated[
        int | None, typer.Option(help="By default a secret one, which no bot can guess.")
    ] = None,
    move_time: runs.MoveTime = MOVE_TIME,
    start_time: runs.StartTime = START_TIME,
    memory: runs.Memory = None,
    sandbox: runs.Sandbox = False,
    skip_broken: Annotated[
        bool, typer.Option("--skip-broken", help="Play without the entrants that cannot be loaded.")
    ] = False,
    workers: runs.Workers = None,
    ray: runs.Ray = None,
    out: runs.Out = None,
    trust_unchanged: runs.TrustUnchanged = False,
    stored: runs.Open = None,
    exports: runs.Exports = None,
    records: runs.Records = None,
    as_json: common.AsJson = False,
) -> None:
    """Rank agents and bots, with every entrant in every seat of every deal."""
    outputs = runs.Outputs(exports, records, as_json)
    if bool(entrants) == (stored is not None):
        raise OptionError("name the entrants, such as: random greedy; or else --open a stored run")
    if stored is not None:
        outputs.deliver(open_results(stored), out)
        return
    with runs.showing_progress() as progress:
        results = run_tournament(
            entrants or [],
            common.make_game(game, players, components, settings),
            out=out,
            deals=deals,
            seed=seed,
            move_time=move_time,
            start_time=start_time,
            workers=workers,
            ray=ray,
            progress=progress,
            trust_unchanged=trust_unchanged,
            memory=memory,
            sandbox=sandbox,
            skip_broken=skip_broken,
        )
    outputs.deliver(results)

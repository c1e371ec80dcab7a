"""`future-energy demo`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from future_energy_env.arena.evaluation.match import MAX_DEALS_IN_PROCESS
from future_energy_env.cli import common
from future_energy_env.cli.evaluate import RIVALS, report_matches
from future_energy_env.cli.train import fresh_folder, training_package, training_progress
from future_energy_env.io.checks import check_whole
from future_energy_training.settings import make_settings


def demo(
    steps: Annotated[int, typer.Option(help="Decisions to learn from by PPO.")] = 800_000,
    deals: common.DealCount = 250,
    game: common.GameName = common.DEFAULT_GAME,
    players: common.Players = None,
    components: common.ComponentFile = None,
    settings: common.Settings = None,
    seed: common.Seed = 0,
    out: Annotated[Path | None, typer.Option(help="The run's folder.")] = None,
    as_json: common.AsJson = False,
) -> None:
    """Train an agent that first imitates greedy and then learns by PPO; show how it does."""
    check_whole("deals", deals, 1, MAX_DEALS_IN_PROCESS)  # now, rather than after the training
    run = make_settings(
        game=game,
        game_options=common.game_arguments(game, players, components, settings),
        steps=steps,
        imitation_steps=steps // 5,
        seed=seed,
        opponents={"greedy": 1},
        checkpoint_every=400_000,
    )
    training, folder = training_package(), out or fresh_folder("demo")
    print(
        f"A new network imitates {run.imitation_steps:,} of greedy's decisions, "
        f"and then learns from {steps:,} of its own against greedy.",
        file=sys.stderr,
    )
    with training_progress(folder) as progress:
        policy = training.train(run, folder, progress)
    report_matches(run.make_game(), str(policy), RIVALS, deals, as_json)

"""`future-energy evaluate`"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

from future_energy_env.arena.evaluation import match as evaluation
from future_energy_env.cli import common, runs
from future_energy_env.core.game import Game
from future_energy_env.io.schema import parse_value

RIVALS = ("random", "greedy")

Seed = Annotated[
    str,
    typer.Option(
        "--seed",
        metavar="NUMBER",
        help="Play this seed's deals. The default ones are held out from all training.",
    ),
]


def parse_seed(text: str) -> int | Literal["held-out"]:
    return evaluation.check_evaluation_seed(parse_value(text))


def evaluate(
    agent: Annotated[
        str, typer.Argument(help="A name, FILE.onnx, FILE.py:Class, a folder or a zip.")
    ],
    against: Annotated[
        list[str] | None,
        typer.Option(help="Each gets a match of its own. By default: random, greedy."),
    ] = None,
    deals: common.DealCount = 250,
    game: common.GameName = common.DEFAULT_GAME,
    players: common.Players = None,
    components: common.ComponentFile = None,
    settings: common.Settings = None,
    seed: Seed = evaluation.HELD_OUT,
    out: common.Out = None,
    as_json: common.AsJson = False,
) -> None:
    """Measure an agent's win share, playing each deal from every seat."""
    variant = common.make_game(game, players, components, settings)
    if out is not None:
        common.refuse_to_lose("--out", out)
    report_matches(variant, agent, against or RIVALS, deals, as_json, parse_seed(seed), out)


def report_matches(
    game: Game,
    agent: str,
    rivals: Sequence[str],
    deals: int,
    as_json: bool,
    seed: evaluation.EvaluationSeed = evaluation.HELD_OUT,
    out: Path | None = None,
) -> None:
    """Play a match against each rival. In solo play they play the same deals on their own."""
    pairs = [(agent, rival) for rival in rivals]
    if game.num_players == 1:
        pairs = [(player, "") for player in dict.fromkeys([agent, *rivals])]
    results = []
    for player, rival in pairs:
        with common.progress_bar(f"Against {rival}" if rival else player, deals) as progress:
            results.append(evaluation.evaluate(game, player, rival, deals, seed, progress))
    readable = runs.readable(evaluation.report_on(results))
    common.report([result.to_dict() for result in results], readable, as_json, out)

"""`future-energy evaluate`"""

from collections.abc import Sequence
from typing import Annotated, Literal

import typer
from rich.console import RenderableType

from future_energy_env.arena.evaluation import match as evaluation
from future_energy_env.cli import common, runs
from future_energy_env.core.game import Game
from future_energy_env.io.schema import parse_value

Seed = Annotated[
    str,
    typer.Option(
        "--seed",
        metavar="NUMBER",
        help="Deals to play instead of the held-out ones, on which nothing can have been trained.",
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
    rivals = against or ["random", "greedy"]
    results = evaluate_against_each(variant, agent, rivals, deals, parse_seed(seed))
    common.report([result.to_dict() for result in results], table_of(results), as_json, out)


def evaluate_against_each(
    game: Game,
    agent: str,
    rivals: Sequence[str],
    deals: int,
    seed: evaluation.EvaluationSeed = evaluation.HELD_OUT,
) -> list[evaluation.Evaluation]:
    """In solo play the rivals play the same deals on their own, for comparison."""
    is_solo = game.num_players == 1
    pairs = [(agent, rival) for rival in rivals]
    if is_solo:
        pairs = [(player, "") for player in dict.fromkeys([agent, *rivals])]
    results = []
    for player, rival in pairs:
        with common.progress_bar(player if is_solo else f"Against {rival}", deals) as progress:
            results.append(evaluation.evaluate(game, player, rival, deals, seed, progress))
    return results


def table_of(results: Sequence[evaluation.Evaluation]) -> RenderableType:
    return runs.readable(evaluation.report_on(results))

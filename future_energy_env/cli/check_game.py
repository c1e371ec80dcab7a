"""`future-energy check-game`"""

from typing import Annotated

import typer

from future_energy_env.cli import common
from future_energy_env.core import checking
from future_energy_env.core.registry import find_ruleset, game_named, load_game
from future_energy_env.io.errors import OptionError


def check_game(
    file: Annotated[
        str | None, typer.Argument(metavar="GAME", help="FILE.py:Class, or an installed game.")
    ] = None,
    game: Annotated[str | None, typer.Option("--game", help="The same, as a flag.")] = None,
    players: common.Players = None,
    settings: common.Settings = None,
    games: Annotated[int, typer.Option(help="How many to play for each number of players.")] = 20,
    seed: common.Seed = 0,
    as_json: common.AsJson = False,
) -> None:
    """Play your own game at random, and name the first promise that it breaks."""
    if (file is None) == (game is None):
        raise OptionError("name one game, as in: future-energy check-game nim.py:Nim")
    name = game_named(file or game)
    arguments = common.game_arguments(name, players, None, settings)
    given = arguments.pop("num_players", None)
    counts = list(find_ruleset(name).player_counts) if given is None else [given]
    variants = (load_game(name, num_players=count, **arguments) for count in counts)
    moves = sum(checking.check_game(variant, games, seed) for variant in variants)
    result = {"game": name, "players": counts, "games": games * len(counts), "moves": moves}
    seats = ", ".join(map(str, counts))
    text = (
        f"{name} kept its promises in {result['games']} games of {seats} players ({moves} moves)."
    )
    common.report(result, text, as_json)

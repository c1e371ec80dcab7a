"""`future-energy check-game`"""

from collections import Counter
from typing import Annotated

import typer

from future_energy_env.cli import common
from future_energy_env.core import checking
from future_energy_env.core.house_rules.rule import HOUSE_RULE
from future_energy_env.core.house_rules.ruleset import HouseRuleset
from future_energy_env.core.registry import find_ruleset, game_named, load_game
from future_energy_env.io.errors import OptionError

_CHECKED = (
    "Checked: every game ends, there is always a legal move, the same seed and moves give the same "
    "game, a copy leaves the original alone, and observations keep their range and show no secret."
)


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
    """Play your own game or house rule at random, and name the first promise that it breaks."""
    if (file is None) == (game is None):
        raise OptionError("name one game, as in: future-energy check-game nim.py:Nim")
    name = game_named(file or game)
    arguments = common.game_arguments(name, players, None, settings)
    given = arguments.pop("num_players", None)
    counts = list(find_ruleset(name).player_counts) if given is None else [given]
    variants = [load_game(name, num_players=count, **arguments) for count in counts]
    seen = sum((checking.check_and_count(each, games, seed) for each in variants), Counter[str]())
    result = {"game": name, "players": counts, "games": games * len(counts), "moves": seen["moves"]}
    subject, use = name, []
    if isinstance(ruleset := variants[0].ruleset, HouseRuleset):
        result |= {HOUSE_RULE: ruleset.code.title}
        result |= {key: seen[key] for key in ("questions", "adjustments")}
        subject = f"{name} with the house rule {ruleset.code.title}"
        use = [_use(seen, bool(ruleset.rule.actions))]
    played = f"{result['games']} random games of {', '.join(map(str, counts))} players"
    verdict = f"{subject} kept its promises in {played} ({seen['moves']:,} moves)."
    common.report(result, "\n".join([verdict, *use, _CHECKED]), as_json)


def _use(seen: Counter[str], can_ask: bool) -> str:
    told = f"Questions that the rule asked: {seen['questions']:,}. " * can_ask
    told += f"Changes that it made to money or points: {seen['adjustments']:,}."
    return told + " Its answers were therefore not checked." * (can_ask and not seen["questions"])

"""Giving each registered game its PettingZoo module and its Gymnasium id."""

import functools
import sys
from types import ModuleType
from typing import Any

import gymnasium
import pettingzoo

from future_energy_env.core.game import Game
from future_energy_env.core.registry import find_ruleset, game_ids
from future_energy_env.envs.aec import AecEnv
from future_energy_env.envs.parallel import ParallelEnv
from future_energy_env.envs.single import SeatEnv


def gymnasium_id(game_id: str) -> str:
    """ "some_game_v0" becomes "SomeGame-v0"."""
    name, _, version = game_id.rpartition("_")
    return f"{name.title().replace('_', '')}-{version}"


def _late_attribute(game_id: str, name: str) -> object:
    """Only a simultaneous game has `parallel_env`, and asking that imports the game."""
    if name == "parallel_env" and find_ruleset(game_id).simultaneous:
        return functools.partial(ParallelEnv, game_id)
    raise AttributeError(f"{game_id} has no attribute {name!r}")


def register_environments(package: str) -> dict[str, ModuleType]:
    """Returns the PettingZoo modules by name. They can also be imported as `package.name`."""
    families = {}
    for game_id in game_ids():
        family = ModuleType(f"{package}.{game_id}", f"PettingZoo environments for {game_id}.")
        make_env = functools.partial(AecEnv, game_id)
        vars(family).update(env=make_env, raw_env=make_env)
        vars(family)["__getattr__"] = functools.partial(_late_attribute, game_id)
        families[game_id] = sys.modules[family.__name__] = family
        if hasattr(pettingzoo, "register"):
            zoo_id = f"{package}/{game_id.replace('_v', '-v')}"
            pettingzoo.register("aec", zoo_id, make_env)
            # A game that is played in turns says so when it is made.
            pettingzoo.register("parallel", zoo_id, functools.partial(ParallelEnv, game_id))
        gymnasium.register(
            gymnasium_id(game_id),
            entry_point="future_energy_env.envs.single:SeatEnv",
            vector_entry_point="future_energy_env.envs.vector:SeatVectorEnv",
            kwargs={"game": game_id},
        )
    return families


def aec_env(game: Any, **options: Any) -> AecEnv:
    """The PettingZoo environment of any game.

    Args:
        game: A `Game`, or whatever `load_game` takes as a name.
        options: `render_mode`, and those of `load_game` if the game is given by name.
    """
    return AecEnv(game, **options)


def gym_env(game: Any, **options: Any) -> SeatEnv:
    """The Gymnasium environment of any game: one learner, whose opponents play inside `step`.

    Args:
        game: A `Game`, or whatever `load_game` takes as a name. An illegal action forfeits.
        options: `opponents`, `seat`, `render_mode`, and those of `load_game` if the game is given
            by name.
    """
    if isinstance(game, Game) and game.on_illegal != "forfeit":
        # Gymnasium's checks and most learners sample actions without the mask.
        source, game = game.source, Game(game.ruleset, game.reward, "forfeit", game.observe_rules)
        game.source = source
    return SeatEnv(game, **options)

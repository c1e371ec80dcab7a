"""What all the adapters share: options, spaces and rendering."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from future_energy_env.core.game import Game
from future_energy_env.core.registry import find_ruleset, game_named, load_game
from future_energy_env.core.state import State
from future_energy_env.core.user_rules.code import SHARED_SETTINGS
from future_energy_env.drawing.raster import to_rgb
from future_energy_env.envs.window import Window
from future_energy_env.io.errors import OptionError, listing, unknown
from future_energy_env.io.schema import fold

RENDER_MODES = ["human", "ansi", "rgb_array"]


def resolve_game(game: Any, options: dict[str, Any], **defaults: Any) -> Game:
    if not isinstance(game, Game):
        return load_game(game, **(defaults | options))
    if options:
        raise OptionError(f"{', '.join(options)}: give these to load_game, or the game by name")
    return game


def resolve_learner_game(game: Any, options: dict[str, Any]) -> Game:
    """With Gymnasium's defaults: an illegal action forfeits, and play is solo where it can be."""
    game = game if isinstance(game, Game) else game_named(game)
    is_solo = not isinstance(game, Game) and 1 in find_ruleset(game).player_counts
    players = {"num_players": 1} if is_solo else {}
    return resolve_game(game, options, on_illegal="forfeit", **players)


def fixed_settings(game: Game) -> list[str]:
    """The names of the settings that are chosen when an environment is made."""
    return [
        *game.ruleset.options_schema.model_fields,
        *SHARED_SETTINGS,
        *("opponents", "seat", "render_mode", "max_episode_steps", "reward_scale"),
    ]


def refuse_fixed_settings(game: Game, options: object, allowed: str = "") -> None:
    """For `reset`. Keys that are not ours pass, since the libraries' checks send their own."""
    if not isinstance(options, Mapping) or not options:
        return
    fixed = fixed_settings(game)
    if given := [key for key in options if fold(key) in fixed and key != allowed]:
        raise OptionError(
            f"reset() cannot change {listing(given)}; give that when the environment is made"
        )


def observation_box(game: Game, copies: int = 1) -> spaces.Space[Any]:
    return spaces.Box(0.0, 1.0, (copies * game.observation_size,), np.float32)


def masked_observation_space(game: Game) -> spaces.Dict:
    mask = spaces.Box(0, 1, (game.num_actions,), np.int8)
    return spaces.Dict({"observation": observation_box(game), "action_mask": mask})


class Renderer:
    """The mode "human" shows the picture in a window, and prints text where there can be none."""

    def __init__(self, mode: str | None) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise OptionError(unknown("render_mode", mode, RENDER_MODES))
        self.mode = mode
        self._window: Window | None = None

    def render(self, state: State, viewer: int | None) -> Any:
        if self.mode == "ansi":
            return state.render(viewer)
        if self.mode == "rgb_array":
            return to_rgb(state.draw(viewer))
        if self.mode == "human":
            self._window = self._window or Window(state.game.ruleset.title)
            if self._window.is_open:
                self._window.show(state.draw(viewer))
            else:
                print(state.render(viewer), end="\n\n")
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy of an environment opens a window of its own.
        return Renderer, (self.mode,)

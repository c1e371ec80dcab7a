"""One game of a vector environment, for the libraries' `call`, `get_attr` and `set_attr`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import seeding
from numpy.typing import NDArray

from future_energy_env.core.state import State
from future_energy_env.envs.common import RENDER_MODES, Renderer, fixed_settings
from future_energy_env.envs.seats import LearnerSeats
from future_energy_env.io.errors import OptionError


class RowEnv(gymnasium.Env[Any, Any]):
    """A read-only stand-in for one game's `SeatEnv`. Only the vector environment can step it."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        seats: LearnerSeats,
        row: int,
        renderer: Renderer,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
    ) -> None:
        self._row, self._renderer, self.render_mode = row, renderer, renderer.mode
        self.observation_space, self.action_space = observation_space, action_space
        self.follow(seats)

    def follow(self, seats: LearnerSeats) -> None:
        self._seats, self.game = seats, seats.game

    @property
    def game_state(self) -> State:
        """A copy of the game being played, with its history."""
        return self._seats.state(self._row)

    def action_masks(self) -> NDArray[np.bool_]:
        self._seats.require_reset()
        mask: NDArray[np.bool_] = self._seats.observe(np.array([self._row]))[1][0].astype(bool)
        return mask

    def render(self) -> Any:
        """The table as the learner sees it."""
        return self._renderer.render(self.game_state, int(self._seats.seats[self._row]))

    def note_seed(self, seed: int | None) -> None:
        if seed is not None:
            self._np_random, self._np_random_seed = None, int(seed)

    @property  # type: ignore[misc]
    def np_random(self) -> np.random.Generator:
        # Made late, since thousands of generators would slow every seeded reset.
        if self._np_random is None:
            self._np_random, self._np_random_seed = seeding.np_random(self._np_random_seed)
        return self._np_random

    def reset(self, **arguments: Any) -> Any:
        raise OptionError("these games are played together; reset the vector environment")

    def step(self, action: Any) -> Any:
        raise OptionError("these games are played together; step the vector environment")

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Callers may keep their own attributes here. A change to ours would not reach the game."""
        ours = ("game", "observation_space", "action_space", *fixed_settings(self.game))
        if name in ours or hasattr(type(self), name):
            raise OptionError(f"{name} is fixed when the environment is made; make another")
        setattr(self, name, value)
        return True

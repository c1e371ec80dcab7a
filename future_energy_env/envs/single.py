"""The Gymnasium environment: one learner, with its opponents played inside `step`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from future_energy_env.core.game import Game
from future_energy_env.core.seeds import check_seed
from future_energy_env.core.state import State
from future_energy_env.envs.common import (
    RENDER_MODES,
    Renderer,
    observation_box,
    refuse_fixed_settings,
    resolve_learner_game,
)
from future_energy_env.envs.seats import LearnerSeats, Opponents
from future_energy_env.io.checks import check_action
from future_energy_env.io.errors import IllegalActionError

Observation = NDArray[np.float32]


class SeatEnv(gymnasium.Env[Observation, Any]):
    """Takes the options of `load_game`, with `on_illegal="forfeit"` by default.

    A game that can be played alone is solo unless `num_players` says otherwise.

    Args:
        opponents: One agent for all rivals, or one for each, clockwise from the learner.
        seat: The learner's seat, or None to draw it for each game.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 2}  # noqa: RUF012
    """Gymnasium's: the render modes and frame rate."""

    def __init__(
        self,
        game: Game | str,
        opponents: Opponents = "random",
        seat: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.game = resolve_learner_game(game, options)
        self.render_mode = render_mode
        self.observation_space = observation_box(self.game)
        self.action_space = spaces.Discrete(self.game.num_actions)
        self._renderer = Renderer(render_mode)
        self._seats = LearnerSeats(self.game, 1, opponents, seat)
        self._mask = np.zeros(self.game.num_actions, bool)

    @property
    def game_state(self) -> State:
        """A copy of the game being played, with its history."""
        return self._seats.state(0)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Deal, and play up to the learner's first decision. The seed fixes the opponents too.

        `options={"seat": 2}` gives the learner that seat for this game.
        """
        refuse_fixed_settings(self.game, options, allowed="seat")
        super().reset(seed=None if seed is None else check_seed(seed))
        self._seats.reset(self._seats.rows, [seed], (options or {}).get("seat"))
        return self._observe()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Play the action, and the opponents' moves up to the learner's next decision.

        The info holds "action_mask", "seat" and "forfeited", and "score" and "win_share", which are
        zero until the end.
        """
        seats = self._seats
        seats.require_reset()
        if seats.done[0]:
            raise IllegalActionError("the game is over; allowed: only reset()")
        checked = np.array([check_action(action, self.game.num_actions)], np.int64)
        reward = float(seats.step(seats.rows, checked)[0])
        observation, info = self._observe()
        return observation, reward, bool(seats.done[0]), False, info

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        (observation,), (mask,) = self._seats.observe(self._seats.rows)
        self._mask = mask.astype(bool)
        facts = {key: values.item() for key, values in self._seats.facts().items()}
        if self.render_mode == "human":
            self.render()
        return observation, {"action_mask": mask, **facts}

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, as sb3-contrib asks for them."""
        return self._mask.copy()

    def render(self) -> Any:
        """The table as the learner sees it."""
        return self._renderer.render(self.game_state, int(self._seats.seats[0]))

    def close(self) -> None:
        self._renderer.close()

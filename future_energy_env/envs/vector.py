"""The native Gymnasium vector environment. It matches `SyncVectorEnv` step for step."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from future_energy_env.core.game import Game
from future_energy_env.core.seeds import MAX_SEED, check_seed
from future_energy_env.envs.common import (
    RENDER_MODES,
    Renderer,
    observation_box,
    refuse_fixed_settings,
    resolve_learner_game,
)
from future_energy_env.envs.rows import RowEnv
from future_energy_env.envs.seats import LearnerSeats, Opponents
from future_energy_env.io.checks import check_action, check_actions, check_whole
from future_energy_env.io.errors import IllegalActionError, OptionError, unknown

Array = NDArray[Any]


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    for known in AutoresetMode:
        if mode in (known, known.value, known.name.lower()):
            return known
    raise OptionError(unknown("autoreset_mode", mode, (m.name.lower() for m in AutoresetMode)))


def _with_presence(values: dict[str, Any], present: NDArray[np.bool_]) -> dict[str, Any]:
    """Gymnasium's form for infos: "_key" says for which games "key" is given."""
    if not present.all():
        for array in values.values():
            if isinstance(array, np.ndarray) and array.dtype != object:
                array[~present] = 0
    return values | {f"_{key}": present.copy() for key in values}


class SeatVectorEnv(VectorEnv[Array, Array, Array]):
    """Takes the arguments of `SeatEnv`, and these.

    Args:
        autoreset_mode: next_step, same_step or disabled.
        max_episode_steps: A game is truncated after so many of the learner's decisions.
        disable_env_checker: As for `gymnasium.make`; no checker runs here either way.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 2}  # noqa: RUF012
    """Gymnasium's: the render modes, frame rate and autoreset mode."""

    def __init__(
        self,
        game: Game | str,
        num_envs: int = 1,
        opponents: Opponents = "random",
        seat: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        max_episode_steps = options.pop("max_episode_steps", None)
        options.pop("disable_env_checker", None)
        self.game = resolve_learner_game(game, options)
        self._seats = LearnerSeats(self.game, num_envs, opponents, seat)
        self._renderer = Renderer(render_mode)
        self.num_envs = self._seats.size
        self.render_mode = render_mode
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space = observation_box(self.game)
        self.single_action_space = spaces.Discrete(self.game.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._everywhere = np.ones(self.num_envs, bool)
        self._most_steps = MAX_SEED
        if max_episode_steps not in (None, -1):  # `gymnasium.make` reads both as no limit
            self._most_steps = check_whole("max_episode_steps", max_episode_steps, 1, MAX_SEED)
        self._steps = np.zeros(self.num_envs, np.int64)
        each = self._renderer, self.single_observation_space, self.single_action_space
        self._games = [RowEnv(self._seats, row, *each) for row in range(self.num_envs)]

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | Array | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        """Game i is seeded with `seed + i`. `options["reset_mask"]` limits it to some games."""
        seeds: Sequence[int | None] = [None] * self.num_envs
        given = seed.tolist() if isinstance(seed, np.ndarray) else seed
        if isinstance(given, Sequence):
            seeds = given
        elif given is not None:
            super().reset(seed=(first := check_seed(given)))
            seeds = range(first, first + self.num_envs)
        refuse_fixed_settings(self.game, options, allowed="seat")
        chosen = np.asarray((options or {}).get("reset_mask", self._everywhere))
        if len(seeds) != self.num_envs or chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise OptionError(f"a list of seeds or a reset_mask needs {self.num_envs} entries")
        if not chosen.all():
            self._seats.require_reset()
        rows = np.flatnonzero(chosen)
        self._seats.reset(rows, [seeds[row] for row in rows.tolist()], (options or {}).get("seat"))
        self._steps[rows] = 0
        for row in rows.tolist():
            self._games[row].note_seed(seeds[row])
        self._show()
        return self._observe(chosen)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """As `SeatEnv.step` in each game. Finished ones restart by the `autoreset_mode`."""
        seats = self._seats
        seats.require_reset()
        over = seats.done | (self._steps >= self._most_steps)
        if over.any() and self.autoreset_mode == AutoresetMode.DISABLED:
            raise IllegalActionError(f"game {over.argmax()} is over; reset it with a reset_mask")
        # The action for a game that is about to be reset is ignored, whatever it is.
        live = check_actions(actions, self.num_envs)[~over]
        for action in (live.min(initial=0), live.max(initial=0)):
            check_action(int(action), self.game.num_actions)
        rewards = seats.step(np.flatnonzero(~over), live).astype(np.float64)
        self._steps[~over] += 1
        terminated = seats.done & ~over
        truncated = (self._steps >= self._most_steps) & ~over

        final: dict[str, Any] = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and (terminated | truncated).any():
            over = terminated | truncated
            last_observations, last_info = self._observe(over)
            kept = np.full(self.num_envs, None, object)
            for row in np.flatnonzero(over):
                kept[row] = last_observations[row]
            final = _with_presence({"final_obs": kept, "final_info": last_info}, over)
        if over.any():
            seats.reset(np.flatnonzero(over))
            self._steps[over] = 0
        self._show()
        observations, info = self._observe(self._everywhere)
        return observations, rewards, terminated, truncated, info | final

    def _observe(self, present: NDArray[np.bool_]) -> tuple[Array, dict[str, Any]]:
        observations, masks = self._seats.observe(self._seats.rows)
        return observations, _with_presence({"action_mask": masks, **self._seats.facts()}, present)

    def _show(self) -> None:
        """There is one window, so it follows the first game."""
        if self.render_mode == "human":
            self._games[0].render()

    def action_masks(self) -> NDArray[np.bool_]:
        """Games × actions; the legal ones."""
        self._seats.require_reset()
        return self._seats.observe(self._seats.rows)[1].astype(bool)

    def render(self) -> tuple[Any, ...]:
        """One rendering for each game, as its learner sees it."""
        return self.call("render")

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each game's attribute, or its method's result, such as "game_state" or "action_masks"."""
        found = (getattr(game, name) for game in self._games)
        return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """The same as `call(name)`."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Give each game an attribute of your own: one value for all, or a list of one for each."""
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(each) != self.num_envs:
            raise OptionError(f"a list of values needs {self.num_envs} entries, not {len(each)}")
        for game, value in zip(self._games, each, strict=True):
            game.set_wrapper_attr(name, value)

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()

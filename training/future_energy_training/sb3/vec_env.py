"""A native Stable-Baselines3 `VecEnv`: one learner seat in each game, against a mix of agents."""

import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from future_energy_env import Game, OptionError
from future_energy_env.core.deciders import decider_for
from future_energy_env.core.seeds import check_seed, child_seeds
from future_energy_env.core.specs import AgentLike
from future_energy_env.envs.common import Renderer, observation_box, refuse_fixed_settings
from future_energy_env.envs.rows import RowEnv
from future_energy_env.envs.seats import LearnerSeats
from future_energy_env.io.checks import Numbers, check_actions

_STAGGER = 48  # about a game's worth of one seat's decisions

Weighted = tuple[AgentLike, float]


def _weighted(opponents: Any) -> list[Weighted]:
    if isinstance(opponents, Mapping):
        opponents = list(opponents.items())
    elif isinstance(opponents, str) or not isinstance(opponents, Sequence):
        opponents = [opponents]
    pairs = [tuple(each) if isinstance(each, tuple | list) else (each, 1.0) for each in opponents]
    for pair in pairs:
        if (
            len(pair) != 2
            or not isinstance(pair[1], numbers.Real)
            or not 0 <= float(pair[1]) < math.inf
        ):
            raise OptionError(f"opponents: expected an agent and its weight, not {pair!r:.80}")
    if not any(weight for _, weight in pairs):
        raise OptionError("give at least one opponent, with a weight above 0")
    return pairs


def _has(game: RowEnv, name: str) -> bool:
    """Like `hasattr`, but without evaluating a property."""
    return name in vars(game) or hasattr(RowEnv, name)


class _MixedSeats(LearnerSeats):
    """Draws each rival of each game from the weighted agents."""

    def __init__(self, game: Game, size: int, opponents: Sequence[Weighted], rng: Any) -> None:
        super().__init__(game, size, opponents[0][0], None)
        for agent, _ in opponents[1:] if game.num_players > 1 else ():
            self.runner.deciders.append(decider_for(agent, game))
        weights = np.array([weight for _, weight in opponents], float)
        self._chances = weights / weights.sum()
        self._rng = rng
        self.returns = np.zeros(size)
        self.lengths = np.zeros(size, np.int64)
        self.is_dealt = False

    def rivals_for(self, rows: Numbers) -> NDArray[np.int64]:
        shape = len(rows), self.game.num_players - 1
        drawn: NDArray[np.int64] = self._rng.choice(len(self._chances), shape, p=self._chances)
        return drawn


class SelfPlayVecEnv(VecEnv):
    """A transition runs from the learner's decision to that seat's next one.

    Args:
        games: Variants of one game. Each has `num_envs` games of its own; `switch` picks which
            are being played, so that opponents are always asked in large batches.
        opponents: Agents with their weights, as pairs or a dict. An agent alone has weight 1.
        reward_scale: Rewards are multiplied by this.
        stagger: Whether the first games begin at a random point, after random moves. Otherwise
            they would all reach the same phase together for many updates.
        render_mode: As for the Gymnasium environment.
    """

    def __init__(
        self,
        games: Game | Sequence[Game],
        num_envs: int,
        opponents: AgentLike | Sequence[AgentLike | Weighted] | Mapping[Any, float] = (
            ("random", 1.0),
        ),
        seed: int | None = None,
        reward_scale: float = 1.0,
        stagger: bool = False,
        render_mode: str | None = None,
    ) -> None:
        variants = list(games) if isinstance(games, Iterable) else [games]
        if not all(isinstance(game, Game) for game in variants):
            raise OptionError(f"games: expected what load_game returns, not {games!r:.60}")
        if len({game.name for game in variants}) != 1:
            raise OptionError("give variants of exactly one game")
        pairs = _weighted(opponents)
        self._rng = np.random.default_rng()
        self._variants = [_MixedSeats(game, num_envs, pairs, self._rng) for game in variants]
        self._seats = self._variants[0]
        self._reward_scale = reward_scale
        self._stagger = stagger
        self._renderer = Renderer(render_mode)
        both = observation_box(variants[0]), spaces.Discrete(variants[0].num_actions)
        self._games = [RowEnv(self._seats, row, self._renderer, *both) for row in range(num_envs)]
        super().__init__(num_envs, *both)
        self.seed(seed)

    def seed(self, seed: int | None = None) -> list[int]:
        """Takes effect at the next `reset`."""
        self._seed: int | None = check_seed(seed)
        return [self._seed] * self.num_envs

    def reset(self) -> NDArray[np.float32]:
        given = self._options
        self._reset_options()
        for options in given:
            refuse_fixed_settings(self._seats.game, options)
        if self._seed is not None:
            self._rng.bit_generator.state = np.random.default_rng(self._seed).bit_generator.state
            self._seed = None
        for seats in self._variants:
            seats.is_dealt = False
        return self.switch(self._variants.index(self._seats))

    def switch(self, variant: int) -> NDArray[np.float32]:
        """Go on with that variant's games where they were left. Returns their observations."""
        self._seats = seats = self._variants[variant]
        for game in self._games:
            game.follow(seats)
        if not seats.is_dealt:
            seats.is_dealt = True
            seats.returns[:] = seats.lengths[:] = 0
            seeds = child_seeds(self._rng.integers(2**63), seats.rows)
            seats.reset(seats.rows, seeds.tolist())
            if self._stagger:
                self._play_random_moves()
            self._note_resets(seats.rows)
        return self._observe()

    def reward_unit(self) -> tuple[str | None, float]:
        kinds = {seats.game.reward for seats in self._variants}
        is_one = len(kinds) == 1 and self._reward_scale > 0
        return (kinds.pop(), float(self._reward_scale)) if is_one else (None, 1.0)

    def _play_random_moves(self) -> None:
        seats = self._seats
        moves = self._rng.integers(_STAGGER, size=self.num_envs)
        for move in range(_STAGGER):
            rows = np.flatnonzero(moves > move)
            masks = seats.observe(rows)[1]
            noise = self._rng.random(masks.shape, np.float32)
            seats.step(rows, (masks * (1 + noise)).argmax(1))
            seats.reset(np.flatnonzero(seats.done))

    def _note_resets(self, rows: Numbers) -> None:
        for row in rows.tolist():
            self.reset_infos[row] = {"seat": int(self._seats.seats[row])}

    def _observe(self) -> NDArray[np.float32]:
        # New arrays each time: the learner stores the last one only after the next step.
        observations, masks = self._seats.observe(self._seats.rows)
        self._masks = masks.view(bool)
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = check_actions(actions, self.num_envs)

    def step_wait(self) -> VecEnvStepReturn:
        seats = self._seats
        rewards = seats.step(seats.rows, self._actions)
        seats.returns += rewards
        seats.lengths += 1
        done = seats.done
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in seats.rows]
        if len(ended := np.flatnonzero(done)):
            facts = seats.facts()
            for row, observation in zip(ended.tolist(), seats.observe(ended)[0], strict=True):
                infos[row] |= {
                    "terminal_observation": observation,
                    "episode": {"r": float(seats.returns[row]), "l": int(seats.lengths[row])},
                    **{key: values[row].item() for key, values in facts.items()},
                }
            seats.returns[ended] = seats.lengths[ended] = 0
            seats.reset(ended)
            self._note_resets(ended)
        return self._observe(), rewards * np.float32(self._reward_scale), done, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """Games × actions; the legal ones, as sb3-contrib asks for them."""
        self._seats.require_reset()
        return self._masks

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":  # asked at every step, and known already
            masks = self.action_masks()
            return [masks[index] for index in self._get_indices(indices)]
        return [getattr(game, method_name)(*args, **kwargs) for game in self._chosen(indices)]

    def _chosen(self, indices: VecEnvIndices) -> list[RowEnv]:
        return [self._games[index] for index in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Each game's own attribute, such as "game_state", or else the one that they share."""
        owners = (game if _has(game, attr_name) else self for game in self._chosen(indices))
        return [getattr(owner, attr_name) for owner in owners]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if attr_name in vars(self) and not _has(self._games[0], attr_name):
            setattr(self, attr_name, value)
            return
        for game in self._chosen(indices):
            game.set_wrapper_attr(attr_name, value)

    def get_images(self) -> list[Any]:
        if self.render_mode != "rgb_array":
            raise OptionError('images need render_mode="rgb_array"')
        return self.env_method("render")

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._renderer.close()

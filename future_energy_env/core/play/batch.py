"""`Batch`: many games stepped together, with the caller deciding for every seat."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from future_energy_env.core.input.checks import check_actions, check_whole
from future_energy_env.core.input.errors import IllegalActionError, InputError
from future_energy_env.core.kit import NOBODY
from future_energy_env.core.play.seeds import agent_seeds, check_seed, child_seeds, next_deals
from future_energy_env.core.play.state import State, copy_position
from future_energy_env.core.play.threads import MAX_THREADS, over_slices

if TYPE_CHECKING:
    from future_energy_env.core.play.game import Game

MAX_BATCH = 1 << 18


@dataclass(frozen=True)
class Step:
    """One row for each game. The next step overwrites these arrays: copy what you keep."""

    observation: NDArray[np.float32]  # for `player`; where done, of the next game
    action_mask: NDArray[np.int8]
    player: NDArray[np.int64]
    done: NDArray[np.bool_]
    reward: NDArray[np.float32]  # games × seats
    final_scores: NDArray[np.int32]  # games × seats, where done
    winners: NDArray[np.bool_]  # games × seats, where done
    forfeited: NDArray[np.bool_]


def refuse_illegal(
    game: Game, positions: NDArray[np.void], rows: NDArray[np.int64], actions: NDArray[np.int64]
) -> None:
    """Raise for the first action that is illegal in its row, before any has been played."""
    legal = np.empty(len(rows), bool)
    game.engine.kernels.check_rows(positions, rows, actions, legal)
    if legal.all():
        return
    for index in np.flatnonzero(~legal & (positions["player"][rows] != NOBODY))[:1]:
        row = rows[index]
        try:
            State(game, copy_position(positions[row : row + 1])).apply(actions[index])
        except IllegalActionError as error:
            where = f"game {row}: " if len(positions) > 1 else ""
            raise IllegalActionError(f"{where}{error}") from None


class Batch:
    """Made by `Game.batch`. A finished game restarts at once. Threads never change a result."""

    def __init__(self, game: Game, size: int, seed: int | None, threads: int) -> None:
        self.game = game
        self.size = size = check_whole("size", size, 1, MAX_BATCH)
        self.threads = check_whole("threads", threads, 1, MAX_THREADS)
        self._rows = np.arange(size, dtype=np.int64)
        self._positions = np.zeros(size, game.engine.position_dtype)
        self._paid = np.zeros((size, game.num_players), np.float32)
        self._seed(seed)
        self._step = Step(
            observation=np.zeros((size, game.observation_size), np.float32),
            action_mask=np.zeros((size, game.num_actions), np.int8),
            player=np.zeros(size, np.int64),
            done=np.zeros(size, bool),
            reward=np.zeros_like(self._paid),
            final_scores=np.zeros(self._paid.shape, np.int32),
            winners=np.zeros(self._paid.shape, bool),
            forfeited=np.zeros(size, bool),
        )

    def _seed(self, seed: int | None) -> None:
        self._seeds = child_seeds(check_seed(seed), self._rows).astype(np.uint64)
        self._streams = agent_seeds(self._seeds, 1).ravel().astype(np.uint64)
        self._started = False

    def reset(self, seed: int | None = None) -> Step:
        """Deal every game anew: from `seed`, or else the next deals of the batch's own."""
        if seed is not None:
            self._seed(seed)
        if self._started:
            self._seeds = next_deals(self._seeds).astype(np.uint64)
        self._started = True
        step, kernels, rules = self._step, self.game.engine.kernels, self.game.rules
        for array in (self._paid, *vars(step).values()):
            array[:] = 0
        kernels.start_rows(rules, self._positions, self._rows, self._seeds.astype(np.int64))
        step.player[:] = self._positions["player"].clip(0)
        kernels.observe_rows(
            rules, self._positions, self._rows, step.player, step.observation, step.action_mask
        )
        return step

    def step(self, actions: ArrayLike) -> Step:
        """Play one action in each game. If one is illegal and that raises, none is played."""
        self._require_reset()
        game, checked = self.game, check_actions(actions, self.size)
        if game.on_illegal == "raise":
            refuse_illegal(game, self._positions, self._rows, checked)
        step_batch = game.engine.kernels.step_batch
        outputs = (self._paid, *vars(self._step).values())

        def work(part: slice) -> None:
            inputs = self._positions[part], checked[part], self._seeds[part]
            step_batch(game.rules, *inputs, *game.reward_settings, *[out[part] for out in outputs])

        over_slices(work, 0, self.size, self.threads)
        return self._step

    def sample_actions(self) -> NDArray[np.int64]:
        """A uniformly random legal action for each game."""
        self._require_reset()
        actions = np.empty(self.size, np.int64)
        self.game.engine.kernels.sample_rows(self._positions, self._streams, actions)
        return actions

    def state(self, index: int) -> State:
        """A copy of one game as it stands, without history."""
        self._require_reset()
        row = check_whole("index", index, 0, self.size - 1)
        return State(self.game, copy_position(self._positions[row : row + 1]))

    def _require_reset(self) -> None:
        if not self._started:
            raise InputError("the batch has no games yet; call reset() first")

"""`Batch`: `States` with restarts and reused arrays, stepped and observed in one pass."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from future_energy_env.compiled import NONE
from future_energy_env.core.seeds import (
    agent_seeds,
    check_seed,
    child_seeds,
    next_deals,
)
from future_energy_env.core.state import State
from future_energy_env.core.states import States
from future_energy_env.core.threads import MAX_THREADS, over_slices
from future_energy_env.io.checks import check_actions, check_whole
from future_energy_env.io.errors import InputError

if TYPE_CHECKING:
    from future_energy_env.core.game import Game

# Bytes of observations that may be expected to stay in the processor's cache.
_MOST_CACHED = 6 << 20


@dataclass(frozen=True)
class Step:
    """One row for each game. The next step overwrites these arrays: copy what you keep."""

    observation: NDArray[np.float32]
    """What `player` sees. Where `done`, it is of the next game, as are the mask and `player`."""
    action_mask: NDArray[np.int8]
    """Games × actions; 1 for each legal action."""
    player: NDArray[np.int64]
    """The seat to move."""
    done: NDArray[np.bool_]
    """Whether this step ended the game."""
    reward: NDArray[np.float32]
    """Games × seats; what this step brought."""
    final_scores: NDArray[np.int32]
    """Games × seats, where `done`."""
    winners: NDArray[np.bool_]
    """Games × seats, where `done`."""
    forfeited: NDArray[np.bool_]
    """Whether an illegal action ended the game."""


class Batch:
    """Made by `Game.batch`. A finished game restarts at once. Threads never change a result."""

    def __init__(self, game: Game, size: int, seed: int | None, threads: int) -> None:
        self.game = game
        self.size = size = check_whole("size", size, 1, States.MAX_ROWS)
        self.threads = check_whole("threads", threads, 1, MAX_THREADS)
        self._states = States.blank(game, size)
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
        self._seeds = child_seeds(check_seed(seed), self._states.rows).astype(np.uint64)
        self._streams = agent_seeds(self._seeds, 1).ravel().astype(np.uint64)
        self._started = False

    def reset(self, seed: int | None = None) -> Step:
        """Deal every game anew: from `seed`, or else the next deals of the batch's own."""
        if seed is not None:
            self._seed(seed)
        if self._started:
            self._seeds = next_deals(self._seeds).astype(np.uint64)
        self._started = True
        step, states = self._step, self._states
        for array in (self._paid, *vars(step).values()):
            array[:] = 0
        states.deal(states.rows, self._seeds)
        step.player[:] = states.player.clip(0)
        states.observation(out=step.observation)
        states.action_mask(out=step.action_mask)
        return step

    def step(self, actions: ArrayLike) -> Step:
        """Play one action in each game. If one is illegal and that raises, none is played."""
        self._require_reset()
        game, states, checked = self.game, self._states, check_actions(actions, self.size)
        kernels = game.engine.kernels
        is_strict = game.on_illegal == "raise"
        if is_strict and kernels.first_illegal(states.positions, states.rows, checked) != NONE:
            live = np.flatnonzero(~states.done)  # odd components can end a game as it is dealt
            states.refuse_illegal(live, checked[live])
        step_batch = kernels.step_batch
        is_large = self._step.observation.nbytes > _MOST_CACHED
        draft_size = game.ruleset.observation_layout.size * is_large
        outputs = (self._paid, *vars(self._step).values())

        def work(part: slice) -> None:
            inputs = states.positions[part], checked[part], self._seeds[part]
            rest = np.empty(draft_size, np.float32), *[out[part] for out in outputs]
            step_batch(game.rules, *inputs, *game.reward_settings, *rest)

        over_slices(work, 0, self.size, self.threads)
        game.append_rules(self._step.observation)
        return self._step

    def sample_actions(self) -> NDArray[np.int64]:
        """A uniformly random legal action for each game."""
        self._require_reset()
        actions = np.empty(self.size, np.int64)
        self.game.engine.kernels.sample_rows(self._states.positions, self._streams, actions)
        return actions

    def state(self, index: int) -> State:
        """A copy of one game as it stands, without history."""
        self._require_reset()
        return self._states[check_whole("index", index, 0, self.size - 1)]

    def _require_reset(self) -> None:
        if not self._started:
            raise InputError("the batch has no games yet; call reset() first")

    def __setstate__(self, stored: dict[str, Any]) -> None:
        if "_positions" in stored:  # pickled by the first release, with other names for the fields
            game, raw = stored["game"], bytearray(stored.pop("_positions").tobytes())
            stored["_states"] = States(game, np.frombuffer(raw, game.engine.position_dtype))
        vars(self).update(stored)

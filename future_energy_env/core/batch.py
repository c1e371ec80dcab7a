"""The two fastest ways to play: `Batch` steps many games at once, and playouts are whole games."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from future_energy_env.core.backend import NONE
from future_energy_env.core.definition import AnyGame, GameDefinition
from future_energy_env.core.pickling import public
from future_energy_env.core.seeds import agent_seeds, check_seed, child_seeds, next_deals
from future_energy_env.core.state import State
from future_energy_env.core.states import States
from future_energy_env.core.threads import MAX_THREADS, Pace, ThreadPool
from future_energy_env.io.checks import check_actions, check_whole
from future_energy_env.io.errors import InputError
from future_energy_env.migrations import pickles

MAX_PLAYOUTS = 100_000_000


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

    def __reduce__(self) -> tuple[Any, ...]:
        return public("Step"), tuple(vars(self).values())


class Batch:
    """Made by `Game.batch`. A finished game restarts at once. Threads never change a result."""

    def __init__(self, game: Any, size: int, seed: int | None, threads: int) -> None:
        self.game: AnyGame = game
        self.size = size = check_whole("size", size, 1, States.MAX_ROWS)
        self.threads = check_whole("threads", threads, 1, MAX_THREADS)
        self._pool = ThreadPool()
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
        backend, is_strict = game.backend, game.on_illegal == "raise"
        if is_strict and backend.first_illegal(states.positions, states.rows, checked) != NONE:
            live = np.flatnonzero(~states.done)  # odd components can end a game as it is dealt
            states.refuse_illegal(live, checked[live])
        arrays = (states.positions, checked, self._seeds, self._paid, *vars(self._step).values())
        batch_bytes = self._step.observation.nbytes

        def work(part: slice) -> None:
            backend.step_batch(game.reward, batch_bytes, *[array[part] for array in arrays])

        self._pool.over_slices(work, 0, self.size, self.threads)
        game.append_rules(self._step.observation)
        return self._step

    def sample_actions(self) -> NDArray[np.int64]:
        """A uniformly random legal action for each game."""
        self._require_reset()
        return self.game.backend.random_actions(self._states.positions, self._streams)

    def state(self, index: int) -> State:
        """A copy of one game as it stands, without history."""
        self._require_reset()
        return self._states[check_whole("index", index, 0, self.size - 1)]

    def _require_reset(self) -> None:
        if not self._started:
            raise InputError("the batch has no games yet; call reset() first")

    def __reduce__(self) -> tuple[Any, ...]:
        fields = {key: value for key, value in vars(self).items() if key != "_pool"}
        return public("Batch"), (self.game, self.size, 0, self.threads), fields

    def __setstate__(self, stored: dict[str, Any]) -> None:
        vars(self).update(pickles.batch_fields(stored), _pool=ThreadPool())


@dataclass(frozen=True)
class Playouts:
    """What `Game.playouts` returns: a row for each game."""

    scores: NDArray[np.int32]
    """Games × seats."""
    winners: NDArray[np.bool_]
    """Games × seats; several may share a win."""
    decisions: NDArray[np.int64]
    """How many each game took, not counting those that the engine plays itself."""

    def __reduce__(self) -> tuple[Any, ...]:
        return public("Playouts"), tuple(vars(self).values())


def play_random_games(game: GameDefinition, games: int, seed: int | None, threads: int) -> Playouts:
    games = check_whole("games", games, 0, MAX_PLAYOUTS)
    threads = check_whole("threads", threads, 1, MAX_THREADS)
    run_seed = check_seed(seed)
    shape = (games, game.num_players)
    out = Playouts(np.empty(shape, np.int32), np.empty(shape, bool), np.empty(games, np.int64))

    def play(part: slice) -> None:
        seeds = child_seeds(run_seed, np.arange(part.start, part.stop))
        streams = agent_seeds(seeds, 1).ravel().astype(np.uint64)
        results = out.scores[part], out.winners[part], out.decisions[part]
        game.backend.play_deals(seeds, streams, *results)

    pool, pace, played = ThreadPool(), Pace(first=256), 0
    while played < games:
        stop, began = min(games, played + pace.amount), time.perf_counter()
        pool.over_slices(play, played, stop, threads)
        pace.adjust(stop - played, time.perf_counter() - began)
        played = stop
    return out

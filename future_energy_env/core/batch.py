"""The two fastest ways to play: `Batch` steps many games at once, and playouts are whole games."""

import functools
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from future_energy_env.core.backend import NONE
from future_energy_env.core.definition import AnyGame, GameDefinition
from future_energy_env.core.layouts import BYTE_SCALE, to_bytes
from future_energy_env.core.pickling import public
from future_energy_env.core.seeds import agent_seeds, check_seed, child_seeds, next_deals
from future_energy_env.core.state import State
from future_energy_env.core.states import States
from future_energy_env.core.threads import MAX_THREADS, Pace, ThreadPool
from future_energy_env.io.checks import check_actions, check_whole
from future_energy_env.io.errors import DataError, InputError, OptionError
from future_energy_env.migrations import pickles

MAX_PLAYOUTS = 100_000_000
_ROWS_AT_ONCE = 256  # where a compact batch's observations are first made as floats


@dataclass(frozen=True)
class Step:
    """One row for each game. The next step overwrites these arrays: copy what you keep."""

    observation: NDArray[Any]
    """What `player` sees, as float32 or, in a compact batch, as uint8.

    Where `done`, it is of the next game, as are the mask and `player`.
    """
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

    def __init__(
        self, game: Any, size: int, seed: int | None, threads: int, compact: bool = False
    ) -> None:
        self.game: AnyGame = game
        self.size = size = check_whole("size", size, 1, States.MAX_ROWS)
        self.threads = check_whole("threads", threads, 1, MAX_THREADS)
        if not isinstance(compact, bool):
            raise OptionError(f"compact: should be true or false, not {compact!r:.60}")
        if compact:
            _check_references(game)
        self._pool = ThreadPool()
        self._states = States.blank(game, size)
        self._paid = np.zeros((size, game.num_players), np.float32)
        self._seed(seed)
        self._step = Step(
            observation=np.zeros((size, game.observation_size), "u1" if compact else "f4"),
            action_mask=np.zeros((size, game.num_actions), np.int8),
            player=np.zeros(size, np.int64),
            done=np.zeros(size, bool),
            reward=np.zeros_like(self._paid),
            final_scores=np.zeros(self._paid.shape, np.int32),
            winners=np.zeros(self._paid.shape, bool),
            forfeited=np.zeros(size, bool),
        )

    @property
    def compact(self) -> bool:
        """Whether observations are bytes, and the arrays of a `Step` read-only."""
        return bool(self._step.observation.dtype == np.uint8)

    @functools.cached_property
    def _shown(self) -> Step:
        """What callers get. A compact batch is read-only, as its block "rules" is written once."""
        if not self.compact:
            return self._step
        views = [array.view() for array in vars(self._step).values()]
        for view in views:
            view.flags.writeable = False
        return Step(*views)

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
        if self.compact:
            for part in _chunks(slice(0, self.size)):
                floats = states.take(states.rows[part]).observation()
                step.observation[part] = self._to_bytes(floats)
        else:
            states.observation(out=step.observation)
        states.action_mask(out=step.action_mask)
        return self._shown

    def step(self, actions: ArrayLike) -> Step:
        """Play one action in each game. If one is illegal and that raises, none is played."""
        self._require_reset()
        game, states, checked = self.game, self._states, check_actions(actions, self.size)
        backend, is_strict = game.backend, game.on_illegal == "raise"
        if is_strict and backend.first_illegal(states.positions, states.rows, checked) != NONE:
            live = np.flatnonzero(~states.done)  # odd components can end a game as it is dealt
            states.refuse_illegal(live, checked[live])
        seen, *outputs = vars(self._step).values()
        inputs = states.positions, checked, self._seeds, self._paid

        def step_rows(part: slice, out: NDArray[Any]) -> None:
            before, after = [each[part] for each in inputs], [each[part] for each in outputs]
            backend.step_batch(game.reward, seen.nbytes, *before, out, *after)

        def work(share: slice) -> None:
            if backend.writes_bytes or not self.compact:
                step_rows(share, seen[share])
                return
            width = game.ruleset.observation_layout.size
            for part in _chunks(share):
                step_rows(part, floats := np.empty((part.stop - part.start, width), np.float32))
                seen[part, :width] = self._to_bytes(floats)

        self._pool.over_slices(work, 0, self.size, self.threads)
        if not self.compact:
            game.append_rules(seen)
        return self._shown

    def _to_bytes(self, floats: NDArray[np.float32]) -> NDArray[np.uint8]:
        if len(outside := floats[~((floats >= 0) & (floats <= 1))]):
            problem = f"{self.game.name} observes {outside[0]:g}"
            raise DataError(f"{problem}, and a compact batch holds only numbers from 0 to 1")
        return to_bytes(floats)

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
        fields = {key: value for key, value in vars(self).items() if key not in ("_pool", "_shown")}
        return public("Batch"), (self.game, self.size, 0, self.threads), fields

    def __setstate__(self, stored: dict[str, Any]) -> None:
        vars(self).update(pickles.batch_fields(stored), _pool=ThreadPool())


def _check_references(game: GameDefinition) -> None:
    layout = game.observation_layout
    for target in (layout[name] for block in layout.values() for name in block.references.values()):
        if target.count > BYTE_SCALE:
            raise OptionError(f"compact: a byte cannot number {target.count} rows of {target.name}")


def _chunks(rows: slice) -> list[slice]:
    firsts = range(rows.start, rows.stop, _ROWS_AT_ONCE)
    return [slice(first, min(first + _ROWS_AT_ONCE, rows.stop)) for first in firsts]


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

"""`States` and `ViewBatch`: the batched forms of `State` and `View`."""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from future_energy_env.core.backend import NOBODY, NONE, Positions, Results
from future_energy_env.core.definition import AnyGame, GameDefinition
from future_energy_env.core.pickling import public
from future_energy_env.core.seeds import MAX_SEED, child_seeds, seeds_for
from future_energy_env.core.state import State, View
from future_energy_env.io import checks
from future_energy_env.io.checks import Numbers
from future_energy_env.io.errors import IllegalActionError, InputError, OptionError

_MULTIPLIER = 6364136223846793005  # Knuth's, for MMIX
_BRANCH = 0x5851F42D4C957F2D >> 1  # any pattern of bits: it sets a copy's seed apart
_UNSET: Any = None


class States:
    """The batched twin of `State`, with no history and no restarts. It knows every secret.

    Made by `Game.states`, `States.of` and `View.sample_states`. A `seed` is one number, from which
    each row gets a seed of its own, or one for each row. Bad input raises and changes nothing.
    """

    MAX_ROWS: ClassVar = 1 << 18
    """The most rows that one can hold."""
    _seed = 0  # see `_next_seed`

    def __init__(self, game: Any, positions: Positions) -> None:
        self.game: AnyGame = game
        self.positions = positions  # only the game's backend and compiled agents can read them
        self.rows = np.arange(len(positions))

    @classmethod
    def blank(cls, game: GameDefinition, size: int) -> States:
        """Rows that count as over until they are dealt."""
        return cls(game, game.backend.blank(size))

    @classmethod
    def of(cls, states: Iterable[State]) -> States:
        """Copies of single states of one game."""
        listed = list(states) if isinstance(states, Iterable) else []
        if not 0 < len(listed) <= cls.MAX_ROWS or not all(isinstance(s, State) for s in listed):
            raise OptionError(f"states must be a list of 1 to {cls.MAX_ROWS} State objects")
        game = listed[0].game
        for state in listed:
            game.require_same(state.game)
        made = cls(game, game.backend.stack([state.position for state in listed]))
        made._seed = zlib.crc32(game.backend.to_bytes(listed[0].position))
        return made

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, row: int) -> State:
        row = checks.check_whole("row", row, -len(self), len(self) - 1) % len(self)
        backend = self.game.backend
        return State(self.game, backend.copy(backend.row(self.positions, row)))

    def __iter__(self) -> Iterator[State]:
        return map(self.__getitem__, range(len(self)))

    def __copy__(self) -> States:
        return self.take(self.rows)

    @property
    def player(self) -> Numbers:
        """The seat to move in each row, or -1 where the game is over."""
        return self.game.backend.player_rows(self.positions).copy()

    @property
    def round(self) -> Numbers:
        """The number of the round that each row is in."""
        return self.game.backend.round_rows(self.positions).copy()

    @property
    def done(self) -> NDArray[np.bool_]:
        """Where the game is over."""
        over: NDArray[np.bool_] = self.game.backend.player_rows(self.positions) == NOBODY
        return over

    @property
    def forfeiter(self) -> Numbers:
        """The seat that forfeited in each row, or -1."""
        return self.game.backend.forfeiter_rows(self.positions).copy()

    def observation(self, player: ArrayLike | None = None, out: Any = None) -> NDArray[np.float32]:
        """Rows × features, written into `out` if that is given.

        `player` is one seat, or one for each row; by default the mover, and seat 0 where done.
        """
        game = self.game
        if player is None:
            seats = np.maximum(game.backend.player_rows(self.positions), 0)
        else:
            seats = self._seats(player)
        out = checks.check_out(out, (len(self), game.observation_size), np.float32)
        game.backend.observe_rows(self.positions, self.rows, seats, out)
        return game.append_rules(out)

    def action_mask(self, out: Any = None) -> NDArray[np.int8]:
        """Rows × actions: 1 for each legal action, and all zero where done."""
        out = checks.check_out(out, (len(self), self.game.num_actions), np.int8)
        self.game.backend.mask_rows(self.positions, self.rows, out)
        return out  # type: ignore[no-any-return]

    def apply(self, actions: ArrayLike) -> None:
        """Play one action in each row; -1 skips a row. If one is illegal, none is played."""
        checked = checks.check_actions(actions, len(self))
        rows = np.flatnonzero(checked != NONE)
        self.refuse_illegal(rows, checked := checked[rows])
        self.game.backend.play_rows(self.positions, rows, checked)
        self._next_seed()

    def refuse_illegal(self, rows: Numbers, actions: Numbers) -> None:
        """Raise for the first action that is illegal in its row. The rows are not checked."""
        if (index := self.game.backend.first_illegal(self.positions, rows, actions)) != NONE:
            try:
                self[rows[index]].apply(actions[index])
            except IllegalActionError as error:
                where = f"game {rows[index]}: " if len(self) > 1 else ""
                raise IllegalActionError(f"{where}{error}") from None

    def take(self, rows: ArrayLike) -> States:
        """Copies of these rows. A row may repeat, which is how a search branches."""
        taken = States(self.game, self.game.backend.take(self.positions, self._rows(rows)))
        taken._seed = self._next_seed() ^ _BRANCH
        return taken

    def repeated(self, worlds: int) -> States:
        """That many copies of each row in turn."""
        worlds = checks.check_whole("worlds", worlds, 1, self.MAX_ROWS // max(1, len(self)))
        return self.take(self.rows.repeat(worlds))

    def put(self, rows: ArrayLike, other: States) -> None:
        """Overwrite these rows with copies of `other`'s, in order."""
        if not isinstance(other, States):
            raise OptionError(f"other must be a States, not {other!r:.60}; see States.of")
        self.game.require_same(other.game)
        if len(targets := self._rows(rows, may_repeat=False)) != len(other):
            raise OptionError(f"rows: {len(targets)} are named, but other has {len(other)}")
        source = other.take(other.rows) if other is self else other
        self.game.backend.put(self.positions, targets, source.positions)
        self._next_seed()

    def deal(self, rows: ArrayLike, seeds: ArrayLike) -> None:
        """Start these rows anew, each as `game.new_state` does with its seed."""
        targets = self._rows(rows, may_repeat=False)
        checked = checks.check_numbers("seeds", seeds, 0, MAX_SEED, len(targets))
        self.game.backend.deal_rows(self.positions, targets, checked)
        self._next_seed(*checked[:1].tolist())

    def resample(self, player: ArrayLike, seed: ArrayLike | None) -> None:
        """Draw again all that a seat cannot know: one seat, or one for each row."""
        seats, seeds = self._seats(player), seeds_for(seed, len(self))
        self.game.backend.resample_rows(self.positions, seats, seeds)
        self._next_seed(*seeds[:1].tolist())

    def act(self, agent: Any, seed: ArrayLike | None = None) -> Numbers:
        """What an agent, or a name for one, chooses in each row; -1 where done. Plays nothing.

        Without a seed, each call draws new random numbers. They follow from the seeds with which
        the rows were dealt or sampled, so a program repeats.
        """
        seeds = self._agent_seeds(seed)
        moves = self.game._play_states(self.take(self.rows), agent, seeds, 1)
        return np.where(self.done, NONE, moves[:, 0]).astype(np.int64)

    def play_out(
        self, agent: Any, seed: ArrayLike | None = None, decisions: int | None = None
    ) -> None:
        """Let one agent, or one for each seat, play each row to its end or for so many decisions.

        The seed is as in `act`. In both, an agent is started afresh, with an empty history.
        """
        limit = None if decisions is None else checks.check_whole("decisions", decisions, 0, 10**9)
        self.game._play_states(self, agent, self._agent_seeds(seed), limit)

    def _agent_seeds(self, seed: ArrayLike | None) -> Numbers:
        return seeds_for(self._next_seed() if seed is None else seed, len(self))

    def _next_seed(self, stirred_in: int = 0) -> int:
        """The seed for agents that are given none, from a linear congruential generator.

        Every change and every copy moves it on, so that no loop sees the same draws twice.
        """
        self._seed = (self._seed * _MULTIPLIER + 1 + stirred_in) & MAX_SEED
        return self._seed

    def scores(self) -> NDArray[np.int32]:
        """Rows × seats: the points that all can see during play, and the final score at the end."""
        return self.game.backend.score_rows(self.positions).copy()

    def tiebreaks(self) -> Numbers:
        """Rows × seats: what decides between equal final scores; more is better."""
        return self.game.backend.tiebreak_rows(self.positions).copy()

    def end_causes(self) -> list[str | None]:
        """Each row's `State.end_cause`."""
        backend, ruleset = self.game.backend, self.game.ruleset
        causes: list[str | None] = [None] * len(self)
        forfeiters = self.forfeiter.tolist()
        for row in np.flatnonzero(self.done).tolist():
            position = backend.row(self.positions, row)
            causes[row] = ruleset.end_cause(position) if forfeiters[row] == NOBODY else "forfeit"
        return causes

    def score_items(self, row: int) -> list[dict[str, int]]:
        """One row's scores, split by where the points came from. The row is not checked."""
        return self.game.ruleset.score_items(self.game.backend.row(self.positions, row))

    def winners(self) -> NDArray[np.bool_]:
        """Rows × seats: who shares the win. All false during play."""
        return self.results().winners

    def payoffs(self) -> NDArray[np.float32]:
        """Rows × seats: the sum of the rewards so far, under the game's `reward`."""
        return self.results().payoffs

    def results(self, reward: str | None = None) -> Results:
        """Payoffs, scores and winners together; by default under the game's reward."""
        return self.game.backend.results(self.positions, reward or self.game.reward)

    def __reduce__(self) -> tuple[Any, ...]:
        return public("States"), (self.game, self.positions), {"_seed": self._seed}

    def _rows(self, rows: ArrayLike, may_repeat: bool = True) -> Numbers:
        checked = checks.check_numbers("rows", rows, 0, len(self) - 1)
        if len(checked) > self.MAX_ROWS:
            raise OptionError(f"rows: at most {self.MAX_ROWS}, not {len(checked)}")
        if not may_repeat and len(set(checked.tolist())) < len(checked):
            raise OptionError(f"rows: row {np.bincount(checked).argmax()} is named twice")
        return checked

    def _seats(self, player: Any) -> Numbers:
        last = self.game.num_players - 1
        if checks.is_single(player):
            return np.full(len(self), checks.check_whole("player", player, 0, last))
        seats = checks.check_numbers("player", player, NOBODY, last, len(self))
        if (unnamed := (seats == NOBODY) & ~self.done).any():
            raise OptionError(f"player: -1 in row {unnamed.argmax()}, whose game is not over")
        return np.maximum(seats, 0)


@dataclass
class _Sampler:
    """Where `ViewBatch.sample_states` gets the true positions, and how often it has."""

    source: Callable[[], States] | None = None
    draws: int = 0


@dataclass(frozen=True)
class ViewBatch:
    """Many decisions at once, one to a row, for `act_batch`."""

    game: AnyGame
    """The game of all the rows."""
    player: NDArray[np.int64]
    """The seat to move in each row."""
    observation: NDArray[np.float32]
    """Rows × features; what that seat sees."""
    action_mask: NDArray[np.int8]
    """Rows × actions; 1 for each legal action."""
    uniform: NDArray[np.float64]
    """A draw in [0, 1) from each seat's own stream. Sample by it, and no row affects another."""
    game_index: NDArray[np.int64] = _UNSET
    """Which game each row belongs to. With `player`, it is the key for a seat's memory.

    No two games that an agent object has under way share a number. Later games reuse it.
    """
    episode_start: NDArray[np.bool_] = _UNSET
    """Whether this is the seat's first decision in its game, so that its memory must be reset."""
    _sampler: _Sampler = field(default_factory=_Sampler, repr=False, compare=False)

    def __post_init__(self) -> None:
        """Unless it is told otherwise, each row begins a game of its own."""
        if self.game_index is _UNSET:
            object.__setattr__(self, "game_index", np.arange(len(self)))
        if self.episode_start is _UNSET:
            object.__setattr__(self, "episode_start", np.ones(len(self), bool))

    def __len__(self) -> int:
        return len(self.player)

    @classmethod
    def for_view(cls, view: View, uniform: NDArray[np.float64], is_first: bool = True) -> ViewBatch:
        seen = view.observation[None], view.action_mask[None]
        episode = np.zeros(1, np.int64), np.array([is_first])
        sampler = _Sampler(view.as_states)
        return cls(view.game, np.array([view.player]), *seen, uniform, *episode, sampler)

    @contextlib.contextmanager
    def sampling(self, source: Callable[[], States]) -> Iterator[None]:
        """Allow `sample_states` within this block. Redrawing secrets in advance would be slow."""
        self._sampler.source = source
        try:
            yield
        finally:
            self._sampler.source = None

    def sample_states(self, worlds: int) -> States:
        """For each row in turn, that many states that fit all its seat has seen.

        They are drawn from the seat's own stream, afresh at each call.
        """
        if self._sampler.source is None:
            raise InputError("sample_states works only during the act_batch that got these views")
        states = self._sampler.source().repeated(worlds)
        self._sampler.draws += 1
        own = child_seeds((self.uniform * 2**53).astype(np.int64), self._sampler.draws)
        seeds = child_seeds(own[:, None], np.arange(worlds))
        states.resample(self.player.repeat(worlds), seeds.ravel())
        return states

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = self.player, self.observation, self.action_mask, self.uniform
        return public("ViewBatch"), (self.game, *arrays, self.game_index, self.episode_start)

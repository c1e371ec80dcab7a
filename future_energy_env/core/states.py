"""`States`: many positions of one game as one value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from future_energy_env.compiled import NOBODY, NONE
from future_energy_env.core.seeds import MAX_SEED, seeds_for
from future_energy_env.core.state import Results, State, copy_position, results_of
from future_energy_env.io import checks
from future_energy_env.io.checks import Numbers
from future_energy_env.io.errors import IllegalActionError, OptionError

if TYPE_CHECKING:
    from future_energy_env.core.game import Game


class States:
    """The batched twin of `State`, with no history and no restarts. It knows every secret.

    Made by `Game.states`, `States.of` and `View.sample_states`. A `seed` is one number, from which
    each row gets a seed of its own, or one for each row. Bad input raises, and changes nothing.
    """

    MAX_ROWS: ClassVar = 1 << 18
    """The most rows that one can hold."""
    # Agents are a layer above this one, and their runner is plugged in from there.
    _play: ClassVar[Callable[[States, Any, Numbers, int | None], NDArray[np.int32]]]

    def __init__(self, game: Game, positions: NDArray[np.void]) -> None:
        self.game, self.positions = game, positions
        self.rows = np.arange(len(positions))

    @classmethod
    def blank(cls, game: Game, size: int) -> States:
        """Rows that count as over until they are dealt."""
        positions = np.zeros(size, game.engine.position_dtype)
        positions["player"] = positions["forfeiter"] = NOBODY
        return cls(game, positions)

    @classmethod
    def of(cls, states: Iterable[State]) -> States:
        """Copies of single states of one game."""
        listed = list(states) if isinstance(states, Iterable) else []
        if not 0 < len(listed) <= cls.MAX_ROWS or not all(isinstance(s, State) for s in listed):
            raise OptionError(f"states must be a list of 1 to {cls.MAX_ROWS} State objects")
        game = listed[0].game
        for state in listed:
            game.require_same(state.game)
        raw = bytearray().join(state.position.tobytes() for state in listed)
        return cls(game, np.frombuffer(raw, game.engine.position_dtype))

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, row: int) -> State:
        row = checks.check_whole("row", row, -len(self), len(self) - 1) % len(self)
        return State(self.game, copy_position(self.positions[row : row + 1]))

    def __iter__(self) -> Iterator[State]:
        return map(self.__getitem__, range(len(self)))

    def __copy__(self) -> States:
        return self.take(self.rows)

    @property
    def player(self) -> Numbers:
        """The seat to move in each row, or -1 where the game is over."""
        return self.positions["player"].copy()

    @property
    def round(self) -> Numbers:
        """The number of the round that each row is in."""
        return self.positions["round"].copy()

    @property
    def done(self) -> NDArray[np.bool_]:
        """Where the game is over."""
        over: NDArray[np.bool_] = self.positions["player"] == NOBODY
        return over

    def observation(self, player: ArrayLike | None = None, out: Any = None) -> NDArray[np.float32]:
        """Rows × features, written into `out` if that is given.

        `player` is one seat, or one for each row; by default the mover, and seat 0 where done.
        """
        game = self.game
        seats = np.maximum(self.positions["player"], 0) if player is None else self._seats(player)
        out = checks.check_out(out, (len(self), game.observation_size), np.float32)
        game.engine.kernels.observe_rows(game.rules, self.positions, self.rows, seats, out)
        return game.append_rules(out)

    def action_mask(self, out: Any = None) -> NDArray[np.int8]:
        """Rows × actions: 1 for each legal action, and all zero where done."""
        out = checks.check_out(out, (len(self), self.game.num_actions), np.int8)
        self.game.engine.kernels.mask_rows(self.positions, self.rows, out)
        return out  # type: ignore[no-any-return]

    def apply(self, actions: ArrayLike) -> None:
        """Play one action in each row; -1 skips a row. If one is illegal, none is played."""
        checked = checks.check_actions(actions, len(self))
        rows = np.flatnonzero(checked != NONE)
        self.refuse_illegal(rows, checked := checked[rows])
        self.game.engine.kernels.apply_rows(self.game.rules, self.positions, rows, checked)

    def refuse_illegal(self, rows: Numbers, actions: Numbers) -> None:
        """Raise for the first action that is illegal in its row. The rows are not checked."""
        if (index := self.game.engine.kernels.first_illegal(self.positions, rows, actions)) != NONE:
            try:
                self[rows[index]].apply(actions[index])
            except IllegalActionError as error:
                where = f"game {rows[index]}: " if len(self) > 1 else ""
                raise IllegalActionError(f"{where}{error}") from None

    def take(self, rows: ArrayLike) -> States:
        """Copies of these rows. A row may repeat, which is how a search branches."""
        taken = self._bytes().take(self._rows(rows), axis=0)
        return States(self.game, taken.reshape(-1).view(self.positions.dtype))

    def put(self, rows: ArrayLike, other: States) -> None:
        """Overwrite these rows with copies of `other`'s, in order."""
        if not isinstance(other, States):
            raise OptionError(f"other must be a States, not {other!r:.60}; see States.of")
        self.game.require_same(other.game)
        if len(targets := self._rows(rows, may_repeat=False)) != len(other):
            raise OptionError(f"rows: {len(targets)} are named, but other has {len(other)}")
        self._bytes()[targets] = (other.take(other.rows) if other is self else other)._bytes()

    def deal(self, rows: ArrayLike, seeds: ArrayLike) -> None:
        """Start these rows anew, each as `game.new_state` does with its seed."""
        targets = self._rows(rows, may_repeat=False)
        checked = checks.check_numbers("seeds", seeds, 0, MAX_SEED, len(targets))
        self.game.engine.kernels.start_rows(self.game.rules, self.positions, targets, checked)

    def resample(self, player: ArrayLike, seed: ArrayLike | None) -> None:
        """Draw again all that a seat cannot know: one seat, or one for each row."""
        seats, seeds = self._seats(player), seeds_for(seed, len(self))
        self.game.engine.kernels.resample_rows(self.game.rules, self.positions, seats, seeds)

    def act(self, agent: Any, seed: ArrayLike | None = 0) -> Numbers:
        """What an agent, or a name for one, chooses in each row; -1 where done. Plays nothing."""
        moves = States._play(self.take(self.rows), agent, seeds_for(seed, len(self)), 1)
        return np.where(self.done, NONE, moves[:, 0]).astype(np.int64)

    def play_out(
        self, agent: Any, seed: ArrayLike | None = 0, decisions: int | None = None
    ) -> None:
        """Let one agent, or one for each seat, play each row to its end or for so many decisions.

        Here and in `act`, an agent is started afresh, with an empty history.
        """
        limit = None if decisions is None else checks.check_whole("decisions", decisions, 0, 10**9)
        States._play(self, agent, seeds_for(seed, len(self)), limit)

    def scores(self) -> NDArray[np.int32]:
        """Rows × seats: the points that all can see during play, and the final score at the end."""
        return self.positions["points"][:, : self.game.num_players].copy()

    def winners(self) -> NDArray[np.bool_]:
        """Rows × seats: who shares the win. All false during play."""
        return self.results().winners

    def payoffs(self) -> NDArray[np.float32]:
        """Rows × seats: the sum of the rewards so far, under the game's `reward`."""
        return self.results().payoffs

    def results(self) -> Results:
        return results_of(self.game, self.positions)

    def _bytes(self) -> NDArray[np.uint8]:
        # NumPy copies a record field by field, many times slower than its bytes.
        return self.positions.view(np.uint8).reshape(len(self), self.positions.itemsize)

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

"""What an agent is given: all that its seat may know, and nothing else."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.core.history import Event, chosen_moves, in_words
from future_energy_env.core.prompt import prompt_text
from future_energy_env.core.ruleset import RawEvent
from future_energy_env.core.seeds import child_seeds
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import InputError

if TYPE_CHECKING:
    from future_energy_env.core.game import Game
    from future_energy_env.core.state import State
    from future_energy_env.core.states import States


class View:
    """Made by `State.view`.

    It keeps a copy of the position in which every hidden fact was redrawn from a fixed seed, so
    even its private attributes give nothing away.

    Attributes:
        game: The game being played.
        player: The seat whose view it is.
    """

    def __init__(self, redrawn: State, player: int, events: tuple[RawEvent, ...]) -> None:
        self.game = redrawn.game
        self.player = player
        self.redrawn = redrawn.position
        self._state = redrawn
        self._events = events

    @functools.cached_property
    def observation(self) -> NDArray[np.float32]:
        """As `State.observation`, for this seat."""
        return self._state.observation(self.player)

    @functools.cached_property
    def action_mask(self) -> NDArray[np.int8]:
        """1 for each legal action. All zero unless this seat is to move."""
        return self._state.action_mask(self.player)

    @functools.cached_property
    def legal_actions(self) -> list[int]:
        """Empty unless this seat is to move."""
        return self._state.legal_actions() if self.is_to_move else []

    @property
    def is_to_move(self) -> bool:
        """Whether this seat decides now."""
        return bool(self.redrawn["player"][0] == self.player)

    @functools.cached_property
    def position(self) -> dict[str, Any]:
        """The table and this seat's own secrets, as JSON data in names."""
        return self.game.ruleset.visible_position(self.redrawn, self.player)

    @functools.cached_property
    def history(self) -> tuple[Event, ...]:
        """What has happened, as this seat saw it."""
        return in_words(self.game.ruleset, self._events)

    def moves_since(self, earlier: View) -> list[tuple[int, int]] | None:
        """Each seat and chosen action that has been seen since. None unless it is the same game."""
        old, new = (chosen_moves(view._events) for view in (earlier, self))
        return new[len(old) :] if new[: len(old)] == old else None

    def sample_state(self, seed: int | None = None) -> State:
        """A full state that fits all this seat has seen; hidden parts and chance are drawn anew."""
        return self._state.sample(self.player, seed)

    def sample_with_history(self, seed: int | None = None) -> State:
        """As `sample_state`, but its history is what this seat has seen."""
        state = self.sample_state(seed)
        state.remember(self._events, self._packed_events)
        return state

    @functools.cached_property
    def _packed_events(self) -> bytes:
        return np.array(self._events, np.int32).tobytes()

    def sample_states(self, worlds: int, seed: int | None = None) -> States:
        """That many such states, each drawn on its own. The first is `sample_state(seed)`."""
        states = _repeated(self.game.states_at(self.redrawn), worlds)
        states.resample(self.player, seed)
        return states

    def render(self) -> str:
        """The table as text."""
        return self._state.render(self.player)

    def prompt(self) -> str:
        """For a language model: the table, the news since this seat's last decision, and its moves.

        Each move is listed under the name that `Game.parse_action` takes, with its cost.
        """
        ruleset = self.game.ruleset
        return prompt_text(ruleset, self.redrawn, self.player, self._events, self.legal_actions)

    def draw(self, names: Sequence[str] = ()) -> str:
        """The table as an SVG document."""
        return self._state.draw(self.player, names)

    def _repr_svg_(self) -> str:
        return self.draw()

    def __str__(self) -> str:
        return self.render()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.game, self.player, self.redrawn.tobytes(), self._events)


def _unpickle(game: Game, player: int, raw: bytes, events: tuple[RawEvent, ...]) -> View:
    position = np.frombuffer(bytearray(raw), game.engine.position_dtype)
    return View(game.states_at(position)[0], player, events)


def _repeated(states: States, worlds: int) -> States:
    worlds = check_whole("worlds", worlds, 1, states.MAX_ROWS // max(1, len(states)))
    return states.take(states.rows.repeat(worlds))


@dataclass
class _Loan:
    source: Callable[[], States] | None = None
    draws: int = 0


@dataclass(frozen=True)
class ViewBatch:
    """Many decisions at once, one to a row, for `act_batch`."""

    game: Game
    """The game of all the rows."""
    player: NDArray[np.int64]
    """The seat to move in each row."""
    observation: NDArray[np.float32]
    """Rows × features; what that seat sees."""
    action_mask: NDArray[np.int8]
    """Rows × actions; 1 for each legal action."""
    uniform: NDArray[np.float64]
    """A draw in [0, 1) from each seat's own stream. Sample by it, and no row affects another."""
    _loan: _Loan = field(default_factory=_Loan, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.player)

    @classmethod
    def for_view(cls, view: View, uniform: NDArray[np.float64]) -> ViewBatch:
        seen = view.observation[None], view.action_mask[None]
        loan = _Loan(lambda: view.game.states_at(view.redrawn))
        return cls(view.game, np.array([view.player]), *seen, uniform, loan)

    @contextlib.contextmanager
    def sampling(self, source: Callable[[], States]) -> Iterator[None]:
        """Lend the positions, since copying and redrawing them for every agent would be slow."""
        self._loan.source = source
        try:
            yield
        finally:
            self._loan.source = None

    def sample_states(self, worlds: int) -> States:
        """For each row in turn, that many states that fit all its seat has seen.

        They are drawn from the seat's own stream, afresh at each call.
        """
        if self._loan.source is None:
            raise InputError("sample_states works only during the act_batch that got these views")
        states = _repeated(self._loan.source(), worlds)
        self._loan.draws += 1
        own = child_seeds((self.uniform * 2**53).astype(np.int64), self._loan.draws)
        seeds = child_seeds(own[:, None], np.arange(worlds))
        states.resample(self.player.repeat(worlds), seeds.ravel())
        return states

    def __reduce__(self) -> tuple[Any, ...]:
        return ViewBatch, (self.game, self.player, self.observation, self.action_mask, self.uniform)

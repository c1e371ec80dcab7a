"""What an agent is given: all that its seat may know, and nothing else."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.core.kit.ruleset import PositionArray, RawEvent
from future_energy_env.core.play.history import Event, in_words

if TYPE_CHECKING:
    from future_energy_env.core.play.game import Game
    from future_energy_env.core.play.state import State


class View:
    """Made by `State.view`.

    It keeps a copy of the position in which every hidden fact was redrawn from a fixed seed, so
    even its private attributes give nothing away.
    """

    def __init__(
        self, game: Game, player: int, redrawn: PositionArray, events: tuple[RawEvent, ...]
    ) -> None:
        self.game = game
        self.player = player
        self.redrawn = redrawn
        self._events = events

    @functools.cached_property
    def _state(self) -> State:
        from future_energy_env.core.play.state import State

        return State(self.game, self.redrawn)

    @functools.cached_property
    def observation(self) -> NDArray[np.float32]:
        return self._state.observation(self.player)

    @functools.cached_property
    def action_mask(self) -> NDArray[np.int8]:
        return self._state.action_mask(self.player)

    @functools.cached_property
    def legal_actions(self) -> list[int]:
        """Empty unless this seat is to move."""
        return self._state.legal_actions() if self.is_to_move else []

    @property
    def is_to_move(self) -> bool:
        return bool(self.redrawn["player"][0] == self.player)

    @functools.cached_property
    def position(self) -> dict[str, Any]:
        """The table and this seat's own secrets, as JSON data in names."""
        return self.game.ruleset.visible_position(self.redrawn, self.player)

    @functools.cached_property
    def history(self) -> tuple[Event, ...]:
        return in_words(self.game.ruleset, self._events)

    def sample_state(self, seed: int | None = None) -> State:
        """A full state that fits all this seat has seen; hidden parts and chance are drawn anew."""
        return self._state.sample(self.player, seed)

    def render(self) -> str:
        return self._state.render(self.player)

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
    return View(game, player, np.frombuffer(bytearray(raw), game.engine.position_dtype), events)


@dataclass(frozen=True)
class ViewBatch:
    """Many decisions at once, one to a row, for `act_batch`."""

    game: Game
    player: NDArray[np.int64]
    observation: NDArray[np.float32]
    action_mask: NDArray[np.int8]
    # From each seat's own stream, so that a sampled move does not depend on the rest of the batch.
    uniform: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.player)

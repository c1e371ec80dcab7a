"""What a seat sees of a state, in the form that OpenSpiel asks of a Python game."""

import functools
import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.core.game import Game
from future_energy_env.core.history import sentence
from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.text import table_text
from future_energy_env.envs.open_spiel.state import SpielState


class Observer:
    """The table as it is now: the seat's observation and text, or a spectator's text."""

    def __init__(self, game: Game, is_private: bool, has_tensor: bool) -> None:
        self._ruleset, self._is_private = game.ruleset, is_private
        self.tensor = np.zeros(game.observation_size, np.float32) if has_tensor else None
        blocks = game.observation_layout.values() if has_tensor else ()
        self.dict: dict[str, NDArray[Any]] = {b.name: b.of(self.tensor) for b in blocks}

    def set_from(self, state: SpielState, player: int) -> None:
        if self.tensor is not None:
            self.tensor[:] = state.game_state.observation(player) if state.game_state else 0

    def string_from(self, state: SpielState, player: int) -> str:
        viewer = player if self._is_private else None
        if (key := (type(self), viewer)) not in state.memo:
            lines = [] if viewer is None else [f"You are {seat_name(viewer)}."]
            lines += self._lines(state, viewer) if state.game_state else []
            state.memo[key] = "\n".join(lines)
        return str(state.memo[key])

    def _lines(self, state: Any, viewer: int | None) -> list[str]:
        return [table_text(self._ruleset, state.game_state.position, viewer)]


class RecallingObserver(Observer):
    """The table as it was dealt, and every event since."""

    def __init__(self, game: Game, is_private: bool) -> None:
        super().__init__(game, is_private, has_tensor=False)
        self._describe = functools.lru_cache(2**14)(functools.partial(sentence, game.ruleset))

    def _lines(self, state: Any, viewer: int | None) -> list[str]:
        played = state.game_state
        lines = [state.opening, *filter(None, map(self._describe, played.seen_events(viewer)))]
        if viewer is None:
            return lines
        # In a resampled world no event tells of the secrets that rivals were given.
        seen = played.observation(viewer).tobytes()
        if self._ruleset.code:  # a user's observation may leave out some of what the seat knows
            seen += played.action_mask(viewer).tobytes() + played.render(viewer).encode()
        digest = hashlib.sha256(seen).hexdigest()[:16]
        own_move = state.waiting_move() if viewer == played.current_player else []
        return [*lines, *own_move, f"Observation: {digest}"]

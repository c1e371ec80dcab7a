"""A game in progress as OpenSpiel sees it, with chance nodes before the deal and each reveal.

A move that would show a card or roll dice waits for chance nodes first. Their outcomes are the
digits of a seed, which reshuffles all that nobody has seen. So a clone cannot foretell a draw.
"""

import json
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import pyspiel

from future_energy_env.core.game import Game
from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.seeds import child_seed
from future_energy_env.core.state import State, View
from future_energy_env.core.text import table_text
from future_energy_env.io.errors import IllegalActionError, InputError

OUTCOMES = 256
DEAL_DIGITS, REVEAL_DIGITS = 4, 2
_CHANCES = [(outcome, 1 / OUTCOMES) for outcome in range(OUTCOMES)]
_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


class _Memo(dict[Any, Any]):
    """What has been worked out for the present position. A copy or a pickle of it is empty."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Memo, ()


class SpielState(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel clones one by copying its attributes, and serialises it by pickling them."""

    _has_decided: frozenset[int] = frozenset()  # the seats that have had a decision

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self.variant: Game = game.variant
        self.game_state: State | None = None  # until the deal
        self.opening = ""  # the table as it was dealt
        self.pending: int | None = None  # the move that waits for chance
        self.memo = _Memo()  # a search asks the same of its root again and again
        self._digits = b""
        self._seed = 0
        self._paid = (0.0,) * self.variant.num_players  # `returns` at the last decision

    @classmethod
    def from_view(cls, game: Any, view: View, seed: int, opening: str = "") -> "SpielState":
        """A world that fits all that the seat has seen, and in which it remembers all that."""
        state = cls(game)
        state.game_state, state.opening = view.sample_with_history(seed), opening
        state._seed = seed
        return state

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        if self.game_state is None or self.pending is not None:
            raise InputError("a chance node cannot be resampled; apply its outcome first")
        if player not in self.memo:
            self.memo[player] = self.game_state.view(player)
        seed = int(sampler() * 2**53)
        state = self.from_view(self.get_game(), self.memo[player], seed, self.opening)
        state._paid, state._has_decided = self._paid, self._has_decided
        return state

    def current_player(self) -> int:
        if self.game_state is None or self.pending is not None:
            return _CHANCE
        return _TERMINAL if (player := self.game_state.current_player) is None else player

    def is_terminal(self) -> bool:
        return self.game_state is not None and self.game_state.is_terminal

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return _CHANCES.copy() if self.current_player() == _CHANCE else []

    def _legal_actions(self, player: int) -> list[int]:
        return self.game_state.legal_actions() if self.game_state else []

    def _action_to_string(self, player: int, action: int) -> str:
        return f"chance {action}" if player == _CHANCE else self.variant.action_name(action)

    def _apply_action(self, action: int) -> None:
        self.memo.clear()
        state = self.game_state
        if state is None or self.pending is not None:
            self._draw(action)
            return
        before, paid = state.clone(), tuple(self.returns())
        decided = self._has_decided | {self.current_player()}
        state.apply(action)
        self._paid, self._has_decided = paid, decided
        if not self.variant.ruleset.chance_events.isdisjoint(state.kinds_since(before.num_events)):
            self.game_state, self.pending = before, action

    def _draw(self, outcome: int) -> None:
        if not 0 <= outcome < OUTCOMES:
            raise IllegalActionError(f"chance has the outcomes 0 to {OUTCOMES - 1}, not {outcome}")
        state, ruleset = self.game_state, self.variant.ruleset
        self._digits += bytes([outcome])
        if len(self._digits) < (REVEAL_DIGITS if state else DEAL_DIGITS):
            return
        drawn, self._digits = int.from_bytes(self._digits), b""
        if state is None or self.pending is None:
            self.game_state, self._seed = self.variant.new_state(drawn), drawn
            self.opening = table_text(ruleset, self.game_state.position, None)
            return
        self._seed = child_seed(self._seed, drawn)
        ruleset.redraw_unseen(state.position, self._seed)
        state.apply(self.pending)
        self.pending = None

    def returns(self) -> list[float]:
        """What each seat has been paid: at the end, and under "score" at its own decisions.

        OpenSpiel's learners read a reward only then, and not at their first decision.
        """
        state, seats, mover = self.game_state, self.variant.num_players, self.current_player()
        is_due = self.variant.reward == "score" and mover in self._has_decided
        if state is None or not (state.is_terminal or is_due):
            return list(self._paid)
        # Payoffs are fractions over winners times rivals. As float32 they would not sum to 0.
        exact = [float(Fraction(payoff).limit_denominator(seats**2)) for payoff in state.payoffs()]
        return [exact[s] if mover in (s, _TERMINAL) else self._paid[s] for s in range(seats)]

    def rewards(self) -> list[float]:
        """Since the last decision."""
        return [total - paid for total, paid in zip(self.returns(), self._paid, strict=True)]

    def __str__(self) -> str:
        """The table, and then all of the state, secrets included."""
        lines, state = [f"Chance: seed {self._seed}, drawn {list(self._digits)}"], self.game_state
        if state is not None:
            position = self.variant.ruleset.save_position(state.position)
            lines[:0] = state.render(), f"Position: {json.dumps(position, ensure_ascii=False)}"
        return "\n".join(lines + self.waiting_move())

    def waiting_move(self) -> list[str]:
        if self.game_state is None or self.pending is None:
            return []
        mover = seat_name(self.game_state.current_player or 0)
        return [f"{mover} waits for chance after: {self.variant.action_name(self.pending)}"]

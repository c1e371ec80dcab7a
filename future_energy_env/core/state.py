"""`State`, one game in progress, and `View`, what one seat may know of it.

They share this file because each makes the other, and no two files may import each other.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.core.backend import (
    EVENT,
    ILLEGAL,
    NOBODY,
    Backend,
    Position,
    RawEvent,
    Results,
    unpacked,
)
from future_energy_env.core.definition import AnyGame
from future_energy_env.core.history import Event, SharedEvent, chosen_moves, in_words
from future_energy_env.core.pickling import public
from future_energy_env.core.picture import paint
from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.seeds import check_seed
from future_energy_env.core.text import prompt_text
from future_energy_env.io.checks import check_action, check_whole
from future_energy_env.io.errors import IllegalActionError, OptionError, listing
from future_energy_env.io.files import PathLike, write_json

STATE_FORMAT = 2
MAX_ADJUSTED = 1_000_000  # the most money or points that `adjust` leaves a seat with
ADJUSTMENTS = "adjustments"  # their item in a score
_FLOAT, _BYTE = np.dtype(np.float32), np.dtype(np.int8)


class State:
    """Made by `Game.new_state`. It knows everything, so give an agent `view(player)` instead.

    Attributes:
        game: The game that it belongs to.
        seed: The deal's, or None if the state was loaded, sampled or adjusted.
    """

    def __init__(
        self,
        game: Any,
        position: Position,
        seed: int | None = None,
        events: bytes | bytearray = b"",
    ) -> None:
        self.game: AnyGame = game
        self.seed = seed
        self.position = position  # only the game's backend and ruleset can read it
        self._backend: Backend = game.backend
        self._num_actions: int = game.num_actions
        self._player: int = self._backend.player(position)
        self._events = bytearray(events)  # packed
        self._parsed: list[RawEvent] = []  # the first of them, unpacked when they were needed

    def settle(self) -> None:
        """Catch up with a change made directly to `position`, and play what is then forced."""
        self._backend.refresh(self.position)
        self._player = self._backend.play_forced(self.position, self._events)

    def with_player(self, seat: int) -> State:
        """In a simultaneous game, as a round begins: a copy in which that seat plans first."""
        state = State(self.game, self._backend.copy(self.position))
        self._backend.refresh(state.position, self._seat(seat))
        state._player = self._backend.play_forced(state.position, state._events)
        return state

    @property
    def current_player(self) -> int | None:
        """The seat that decides now, perhaps out of turn. None once the game is over."""
        return None if self._player == NOBODY else self._player

    @property
    def is_terminal(self) -> bool:
        """Whether the game is over."""
        return self._player == NOBODY

    @property
    def round(self) -> int:
        """The round being played, counted from 1."""
        return self._backend.round(self.position)

    @property
    def phase(self) -> str:
        """What is being decided, as a word from the game's page, such as "offer"."""
        return self.game.ruleset.phase(self.position)

    @property
    def turn(self) -> int | None:
        """The seat whose turn it is, even while a rival decides. None once the game is over."""
        turn = None if self.is_terminal else self.game.ruleset.turn(self.position)
        return self.current_player if turn is None else turn

    @property
    def forfeiter(self) -> int | None:
        """The seat that forfeited, if one did."""
        seat = self._backend.forfeiter(self.position)
        return None if seat == NOBODY else seat

    @property
    def end_cause(self) -> str | None:
        """Why the game ended: "forfeit" or one of the game's own causes. None during play."""
        if not self.is_terminal:
            return None
        return self.game.ruleset.end_cause(self.position) if self.forfeiter is None else "forfeit"

    def legal_actions(self) -> list[int]:
        """The mover's actions, in rising order. Empty once the game is over."""
        return self._backend.legal(self.position)

    def action_mask(self, player: int | None = None) -> NDArray[np.int8]:
        """1 for each legal action. All zero for a seat that is not to move."""
        mask = np.empty(self._num_actions, _BYTE)
        seat = self._player if player is None else self._seat(player)
        self._backend.mask(self.position, seat, mask)
        return mask

    def observation(self, player: int) -> NDArray[np.float32]:
        """What that seat may know, as `game.observation_size` numbers in [0, 1]."""
        game = self.game
        out = np.empty(game.observation_size, _FLOAT)
        self._backend.observe(self.position, self._seat(player), out)
        return game.append_rules(out) if game.observe_rules else out

    def observation_with_mask(self, seat: int) -> dict[str, NDArray[Any]]:
        """Both in one call, for an environment, which has checked the seat."""
        game = self.game
        out, mask = np.empty(game.observation_size, _FLOAT), np.empty(self._num_actions, _BYTE)
        self._backend.observe_with_mask(self.position, seat, out, mask)
        if game.observe_rules:
            game.append_rules(out)
        return {"observation": out, "action_mask": mask}

    def apply(self, action: int) -> None:
        """Play the action, and then every decision that has only one legal action.

        Raises:
            IllegalActionError: It says why, and nothing has changed.
        """
        if type(action) is not int or not 0 <= action < self._num_actions:
            action = check_action(action, self._num_actions)
        player = self._backend.play(self.position, action, self._events)
        if player == ILLEGAL:
            raise IllegalActionError(self.why_illegal(action))
        self._player = player

    def why_illegal(self, action: int) -> str:
        """For an action that the mask leaves out, the reason and what is allowed instead."""
        name = f"action {action} ({self.game.action_name(action)})"
        if self.is_terminal:
            return f"{name} cannot be played: the game is over; start a new one"
        allowed = listing(f"{a} ({self.game.action_name(a)})" for a in self.legal_actions())
        reason = self.game.ruleset.why_illegal(self.position, action)
        return f"{name} is illegal for {seat_name(self._player)}: {reason}. Allowed: {allowed}"

    def forfeit(self) -> None:
        """End the game with the player to move in last place, and the others as they stand."""
        if self.is_terminal:
            raise IllegalActionError("nobody can forfeit: the game is over")
        self._backend.forfeit(self.position)
        self._player = NOBODY

    def scores(self) -> list[int]:
        """Each seat's points: those that all can see during play, the final score at the end."""
        return self._backend.scores(self.position)

    def score_items(self) -> list[dict[str, int]]:
        """`scores()`, split by where the points came from."""
        ruleset, seats = self.game.ruleset, range(self.game.num_players)
        items = ruleset.score_items(self.position)
        adjusted = [ruleset.adjusted_points(self.position, seat) for seat in seats]
        return [items[n] | {ADJUSTMENTS: adjusted[n]} for n in seats] if any(adjusted) else items

    def money(self) -> list[int]:
        """Each seat's money. Raises `OptionError` in a game that has none."""
        return self.game.ruleset.money(self.position)

    def spare_money(self, player: int) -> int:
        """The most money that `adjust` can take from the seat.

        That is all it has, less what it needs for something it has begun, such as a bid.
        """
        seat = self._seat(player)
        return self.money()[seat] - self.game.ruleset.committed_money(self.position, seat)

    def adjust(self, player: int, money: int = 0, points: int = 0) -> None:
        """Give a seat money or points or, with a negative amount, take them. The history shows it.

        Points may fall below zero, and may still change once the game is over. Outside a house
        rule, an adjusted state has no record, since its moves alone would not lead to it.

        Raises:
            OptionError: The seat has less `spare_money`, or an amount is no whole number. Nothing
                has changed.
        """
        seat = self._seat(player)
        money = check_whole("money", money, -MAX_ADJUSTED, MAX_ADJUSTED)
        points = check_whole("points", points, -MAX_ADJUSTED, MAX_ADJUSTED)
        if not (money or points):
            return
        if self.is_terminal and self.forfeiter is not None:
            raise OptionError("a game that was forfeited cannot be adjusted")
        if money < 0 and -money > (spare := self.spare_money(seat)):
            raise OptionError(
                f"money: {seat_name(seat)} cannot pay {-money}: it has {self.money()[seat]}, and "
                f"can spare {spare}; see State.spare_money"
            )
        totals = (money and self.money()[seat] + money), (points and self.scores()[seat] + points)
        if max(map(abs, totals)) > MAX_ADJUSTED:
            raise OptionError(f"{seat_name(seat)} would pass the limit of {MAX_ADJUSTED}")
        self.game.ruleset.adjust(self.position, seat, money, points)
        kinds = SharedEvent.MONEY_ADJUSTED, SharedEvent.POINTS_ADJUSTED
        for kind, amount in zip(kinds, (money, points), strict=True):
            self._events += RawEvent(kind, seat, NOBODY, 0, amount).packed() if amount else b""
        self.seed = None
        self.settle()

    def winners(self) -> list[int]:
        """The seats that share the win, after tie-breaks. Empty during play."""
        winners: list[int] = np.flatnonzero(self.results().winners[0]).tolist()
        return winners

    def payoffs(self) -> list[float]:
        """The sum of each seat's rewards so far, under the game's `reward`."""
        payoffs: list[float] = self.results().payoffs.tolist()[0]
        return payoffs

    def results(self, reward: str | None = None) -> Results:
        """Payoffs, scores and winners as arrays of one row; by default under the game's reward."""
        backend = self._backend
        return backend.results(backend.as_rows(self.position), reward or self.game.reward)

    def as_states(self) -> Any:
        """A `States` of one row that shares this position. It is only for reading."""
        return self.game.states_at(self._backend.as_rows(self.position))

    def view(self, player: int) -> View:
        """What the player may know, as a snapshot with no way back to this state."""
        seat = self._seat(player)
        return View(State(self.game, self._resampled(seat, 0)), seat, tuple(self.seen_events(seat)))

    def seen_events(self, viewer: int | None) -> Sequence[RawEvent]:
        """The history as numbers, without what the viewer may not know."""
        return self.game.ruleset.visible_events(self._raw_events(), self.position, viewer)

    def kinds_since(self, since: int) -> list[int]:
        """The kinds of the events since an earlier value of `num_events`."""
        return [event.kind for event in self._raw_events()[since:]]

    def remember(self, events: Sequence[RawEvent], packed: bytes) -> None:
        """Put these events at the start of the history. Both forms are given, to save time."""
        self._parsed[:0], self._events[:0] = events, packed

    def sample(self, player: int, seed: int | None) -> State:
        """A state with all that is hidden from the player drawn afresh, and no history."""
        sampled = State(self.game, self._resampled(self._seat(player), check_seed(seed)))
        sampled._player = self._backend.play_forced(sampled.position, sampled._events)
        return sampled

    def _resampled(self, player: int, seed: int) -> Position:
        position = self._backend.copy(self.position)
        self._backend.resample(position, player, seed)
        return position

    def history(self, player: int | None = None) -> tuple[Event, ...]:
        """What has happened, as the player saw it; by default as a spectator did."""
        viewer = None if player is None else self._seat(player)
        return in_words(self.game.ruleset, self.seen_events(viewer))

    def full_history(self, since: int = 0) -> tuple[Event, ...]:
        """What has happened, secrets included; `since` is an earlier value of `num_events`."""
        return in_words(self.game.ruleset, self._raw_events()[since:])

    @property
    def num_events(self) -> int:
        """The length of the history, for `full_history(since)`."""
        return len(self._events) // EVENT.size

    def moves(self) -> list[int]:
        """The actions passed to `apply` so far."""
        return [action for _, action in chosen_moves(self._raw_events())]

    def _raw_events(self) -> list[RawEvent]:
        self._parsed.extend(unpacked(self._events[len(self._parsed) * EVENT.size :]))
        return self._parsed

    def render(self, player: int | None = None) -> str:
        """The table as text, as the player sees it; by default as a spectator does."""
        viewer = None if player is None else self._seat(player)
        return self.game.ruleset.render_text(self.position, viewer)

    def draw(self, player: int | None = None, names: Sequence[str] = ()) -> str:
        """The table as an SVG document, as the player sees it; by default as a spectator does."""
        return paint(self, None if player is None else self._seat(player), names).svg()

    def _repr_svg_(self) -> str:
        return self.draw()

    def clone(self) -> State:
        """An independent copy, with the same history and the same chance to come."""
        copy = State(self.game, self._backend.copy(self.position), self.seed)
        copy.remember(self._parsed, bytes(self._events))
        return copy

    def to_dict(self) -> dict[str, Any]:
        """The state as JSON data, with the game's options and components but no history."""
        return {
            "kind": "state",
            "format": STATE_FORMAT,
            **self.game.describe(),
            **self._backend.save(self.position),
        }

    def save(self, path: PathLike) -> None:
        """Write `to_dict()` to a file for `load_state`."""
        write_json(path, self.to_dict())

    def _seat(self, player: Any) -> int:
        if type(player) is int and 0 <= player < self.game.num_players:
            return player
        return check_whole("player", player, 0, self.game.num_players - 1)

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        status = "over" if self.is_terminal else f"{seat_name(self._player)} to move"
        return f"<State of {self.game.name}, round {self.round}, {status}>"

    def __copy__(self) -> State:
        return self.clone()

    def __deepcopy__(self, memo: dict[int, Any]) -> State:
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        # By name, so that a pickle outlives a change to the record's layout.
        data = {key: value for key, value in self.to_dict().items() if key != "components"}
        return public("State._unpickle"), (self.game, data, self.seed, bytes(self._events))

    @staticmethod
    def _unpickle(game: Any, data: dict[str, Any], seed: int | None, events: bytes) -> State:
        state: State = game.state_from_dict({**data, "components": game.components})
        return state._with_history(seed, events)

    def _with_history(self, seed: int | None, events: bytes) -> State:
        return State(self.game, self.position, seed, events)


_unpickle = State._unpickle  # as stored pickles name it


class View:
    """What an agent is given: all that one seat may know. Made by `State.view`.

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
        return self._state.current_player == self.player

    @functools.cached_property
    def position(self) -> dict[str, Any]:
        """The table and this seat's own secrets, as JSON data in names."""
        return self.game.ruleset.visible_position(self.redrawn, self.player)

    @functools.cached_property
    def history(self) -> tuple[Event, ...]:
        """What has happened, as this seat saw it."""
        return in_words(self.game.ruleset, self._events)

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

    def sample_states(self, worlds: int, seed: int | None = None) -> Any:
        """A `States` of that many such samples. The first is `sample_state(seed)`."""
        states = self.as_states().repeated(worlds)
        states.resample(self.player, seed)
        return states

    def as_states(self) -> Any:
        """A `States` of one row that shares this view's position. It is only for reading."""
        return self._state.as_states()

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

    def to_message(self) -> tuple[bytes, list[tuple[int, ...]]]:
        """The view as plain data, for another process that already has the game."""
        return self.game.backend.to_bytes(self.redrawn), list(map(tuple, self._events))

    @staticmethod
    def from_message(game: Any, player: int, message: Sequence[Any]) -> View:
        raw, events = message
        state = State(game, game.backend.from_bytes(raw))
        return View(state, player, tuple(map(RawEvent._make, events)))

    def __reduce__(self) -> tuple[Any, ...]:
        return public("View._unpickle"), (self.game, self.player, *self.to_message())

    @staticmethod
    def _unpickle(game: Any, player: int, *message: Any) -> View:
        return View.from_message(game, player, message)

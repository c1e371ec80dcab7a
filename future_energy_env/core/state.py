"""`State`: one game in progress."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.compiled import EVENT_FIELDS, NOBODY, NONE
from future_energy_env.compiled.payoffs import Reward
from future_energy_env.core.history import Event, chosen_actions, in_words
from future_energy_env.core.picture import paint
from future_energy_env.core.ruleset import PositionArray, RawEvent, seat_name
from future_energy_env.core.seeds import check_seed
from future_energy_env.core.view import View
from future_energy_env.io.checks import check_action, check_whole
from future_energy_env.io.errors import IllegalActionError, listing
from future_energy_env.io.files import PathLike, write_json

if TYPE_CHECKING:
    from future_energy_env.core.game import Game

STATE_FORMAT = 2
_LOG_DECISIONS = 4  # how many decisions' worth of events one kernel call can report
_ROW_BYTES = 4 * EVENT_FIELDS
_FLOAT, _BYTE = np.dtype(np.float32), np.dtype(np.int8)
_FIRST_ROW = np.zeros(1, np.int64)


def copy_position(position: PositionArray) -> PositionArray:
    # NumPy copies a record field by field, many times slower than its bytes.
    return np.frombuffer(bytearray(position.data.cast("B")), position.dtype)


class Results(NamedTuple):
    """Each is games × seats."""

    payoffs: NDArray[np.float32]
    scores: NDArray[np.int32]
    winners: NDArray[np.bool_]

    @property
    def win_shares(self) -> NDArray[np.float64]:
        shares: NDArray[np.float64] = self.winners / self.winners.sum(1, keepdims=True).clip(1)
        return shares


def results_of(game: Game, positions: NDArray[np.void], reward: str | None = None) -> Results:
    mode, max_score = game.reward_settings
    mode = int(Reward[reward.upper()]) if reward else mode
    shape = (len(positions), game.num_players)
    results = Results(np.empty(shape, np.float32), np.empty(shape, np.int32), np.empty(shape, bool))
    game.engine.kernels.unchecked.result_rows(game.rules, positions, mode, max_score, *results)
    return results


class State:
    """Made by `Game.new_state`. It knows everything, so give an agent `view(player)` instead.

    Attributes:
        game: The game that it belongs to.
        seed: The deal's, or None if the state was loaded or sampled.
    """

    def __init__(
        self, game: Game, position: PositionArray, seed: int | None = None, events: bytes = b""
    ) -> None:
        self.game = game
        self.seed = seed
        self.position = position
        self._kernels = game.engine.kernels.unchecked
        self._player = int(position["player"][0])
        self._events = bytearray(events)
        self._parsed: list[RawEvent] = []
        rows = _LOG_DECISIONS * (1 + position.dtype["events"].shape[0])
        self._log = np.empty((rows, EVENT_FIELDS), np.int32)
        self._log_bytes = self._log.data.cast("B")

    @classmethod
    def deal(cls, game: Game, seed: int) -> State:
        state = cls(game, np.zeros(1, game.engine.position_dtype), seed)
        logged = state._kernels.deal_one(game.rules, state.position, seed, state._log)
        state._events += state._log_bytes[: logged * _ROW_BYTES]
        state.settle()
        return state

    def settle(self) -> None:
        """Catch up with a change made directly to `position`, and play what is then forced."""
        self._kernels.refresh_one(self.game.rules, self.position)
        self._player = int(self.position["player"][0])
        if (forced := int(self.position["forced"][0])) != NONE:
            self.apply(forced)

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
        return int(self.position["round"][0])

    @property
    def forfeiter(self) -> int | None:
        """The seat that forfeited, if one did."""
        seat = int(self.position["forfeiter"][0])
        return None if seat == NOBODY else seat

    @property
    def end_cause(self) -> str | None:
        """Why the game ended: "forfeit" or one of the game's own causes. None during play."""
        if not self.is_terminal:
            return None
        return self.game.ruleset.end_cause(self.position) if self.forfeiter is None else "forfeit"

    def legal_actions(self) -> list[int]:
        """The mover's actions, in rising order. Empty once the game is over."""
        actions = np.empty(self.game.num_actions, np.int64)
        listed: list[int] = actions[: self._kernels.list_one(self.position, actions)].tolist()
        return listed

    def action_mask(self, player: int | None = None) -> NDArray[np.int8]:
        """1 for each legal action. All zero for a seat that is not to move."""
        mask = np.empty(self.game.num_actions, _BYTE)
        seat = self._player if player is None else self._seat(player)
        self._kernels.mask_one(self.position, seat, mask)
        return mask

    def observation(self, player: int) -> NDArray[np.float32]:
        """What that seat may know, as `game.observation_size` numbers in [0, 1]."""
        game = self.game
        out = np.empty(game.observation_size, _FLOAT)
        self._kernels.observe_one(game.rules, self.position, self._seat(player), out)
        return game.append_rules(out)

    def observation_with_mask(self, seat: int) -> dict[str, NDArray[Any]]:
        # Both in one call, for an environment.
        game, seat = self.game, self._seat(seat)
        out, mask = np.empty(game.observation_size, _FLOAT), np.empty(game.num_actions, _BYTE)
        self._kernels.observe_with_mask(game.rules, self.position, seat, out, mask)
        return {"observation": game.append_rules(out), "action_mask": mask}

    def apply(self, action: int) -> None:
        """Play the action, and then every decision that has only one legal action.

        Raises:
            IllegalActionError: It says why, and nothing has changed.
        """
        if type(action) is not int or not 0 <= action < self.game.num_actions:
            action = check_action(action, self.game.num_actions)
        while action != NONE:
            logged, self._player, due = self._kernels.apply_one(
                self.game.rules, self.position, action, self._log
            )
            if logged < 0:
                raise IllegalActionError(self.why_illegal(action))
            self._events += self._log_bytes[: logged * _ROW_BYTES]
            action = due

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
        self._kernels.apply_rows(self.game.rules, self.position, _FIRST_ROW, np.full(1, NONE))
        self._player = NOBODY

    def scores(self) -> list[int]:
        """Each seat's points: those that all can see during play, the final score at the end."""
        scores: list[int] = self.position["points"][0, : self.game.num_players].tolist()
        return scores

    def score_items(self) -> list[dict[str, int]]:
        """`scores()`, split by where the points came from."""
        return self.game.ruleset.score_items(self.position)

    def winners(self) -> list[int]:
        """The seats that share the win, after tie-breaks. Empty during play."""
        winners: list[int] = np.flatnonzero(
            results_of(self.game, self.position).winners[0]
        ).tolist()
        return winners

    def payoffs(self) -> list[float]:
        """The sum of each seat's rewards so far, under the game's `reward`."""
        payoffs: list[float] = results_of(self.game, self.position).payoffs[0].tolist()
        return payoffs

    def view(self, player: int) -> View:
        """What the player may know, as a snapshot with no way back to this state."""
        seat = self._seat(player)
        return View(State(self.game, self._resampled(seat, 0)), seat, tuple(self.seen_events(seat)))

    def seen_events(self, viewer: int | None) -> Sequence[RawEvent]:
        return self.game.ruleset.visible_events(self._raw_events(), self.position, viewer)

    def kinds_since(self, since: int) -> list[int]:
        return [event.kind for event in self._raw_events()[since:]]

    def remember(self, events: Sequence[RawEvent], packed: bytes) -> None:
        """Put events before its own. They come in both forms, since a search does this often."""
        self._parsed[:0], self._events[:0] = events, packed

    def sample(self, player: int, seed: int | None) -> State:
        """A state with all that is hidden from the player drawn afresh, and no history."""
        sampled = State(self.game, self._resampled(self._seat(player), check_seed(seed)))
        if sampled.position["forced"][0] != NONE:
            sampled.settle()
        return sampled

    def _resampled(self, player: int, seed: int) -> PositionArray:
        position = copy_position(self.position)
        self._kernels.resample_one(self.game.rules, position, player, seed)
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
        """How far the history has got, for `full_history(since)`."""
        return len(self._events) // _ROW_BYTES

    def moves(self) -> list[int]:
        """The actions passed to `apply` so far."""
        return chosen_actions(self._raw_events())

    def _raw_events(self) -> list[RawEvent]:
        unread = bytes(self._events[len(self._parsed) * _ROW_BYTES :])
        rows = np.frombuffer(unread, np.int32).reshape(-1, EVENT_FIELDS)
        self._parsed.extend(map(RawEvent._make, rows.tolist()))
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
        copy = State(self.game, copy_position(self.position), self.seed)
        copy.remember(self._parsed, bytes(self._events))
        return copy

    def to_dict(self) -> dict[str, Any]:
        """The whole state but its history, with the game's options and components, as JSON data."""
        return {
            "kind": "state",
            "format": STATE_FORMAT,
            **self.game.describe(),
            "position": self.game.ruleset.save_position(self.position),
            "forfeiter": self.forfeiter,
            # As text, since many JSON readers round large numbers.
            "streams": [f"{stream:016x}" for stream in self.position["streams"][0].tolist()],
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
        return _unpickle, (self.game, data, self.seed, bytes(self._events))


def _unpickle(game: Game, data: dict[str, Any], seed: int | None, events: bytes) -> State:
    position = game.state_from_dict({**data, "components": game.components}).position
    return State(game, position, seed, events)

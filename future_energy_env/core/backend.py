"""`Backend`: the one interface through which `core` runs a game's rules.

A *position* is whatever value a backend keeps one game in. Everybody else only passes it back to
the backend, or to the game's `Ruleset`. Many positions are a one-dimensional NumPy array.

A backend writes the abstract methods, which act on one position. The methods on many positions
then work as plain loops over an array of objects. `compiled/backend.py` replaces those loops with
kernels, and `tests/core/test_backend.py` has a whole backend in plain Python.

Callers check every seat, row and seed first, and that an action is in range.
"""

import copy
import pickle
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.core.seeds import draw_below, next_deals
from future_energy_env.io.checks import Numbers

NOBODY = -1  # in place of a seat
NONE = -1  # in place of an action, a row or any other number
ILLEGAL = -2  # what `Backend.play` returns for an illegal action
DECISION = 0  # the kind of event that a move is

EVENT = struct.Struct("=5i")  # a `RawEvent` in a log
REWARDS = ("win", "rank", "margin", "score")

Position = Any
Positions = NDArray[Any]
Floats = NDArray[np.float32]
Masks = NDArray[np.int8]
Streams = NDArray[np.uint64]


class RawEvent(NamedTuple):
    """An event as numbers. For a `DECISION`, `subject` is the action, and `amount` 1 if forced."""

    kind: int
    player: int
    other: int
    subject: int
    amount: int

    def packed(self) -> bytes:
        """The event as it is appended to a log."""
        return EVENT.pack(*self)


def unpacked(log: bytes | bytearray) -> Iterator[RawEvent]:
    return map(RawEvent._make, EVENT.iter_unpack(log))


class Results(NamedTuple):
    """How games stand. Each array is games × seats."""

    payoffs: Floats
    scores: NDArray[np.int32]
    winners: NDArray[np.bool_]

    @property
    def win_shares(self) -> NDArray[np.float64]:
        shares: NDArray[np.float64] = self.winners / self.winners.sum(1, keepdims=True).clip(1)
        return shares


class Backend(ABC):
    """The rules of one variant of a game. It keeps no game itself, so threads can share it.

    Args:
        max_score: An upper bound on any score. A forfeit costs that under the reward "margin".
        identity: Equal for two backends of a game only if they can play each other's positions.
        writes_bytes: Whether `step_batch` also takes an array of bytes for the observations.
    """

    writes_bytes = False

    def __init__(self, num_players: int, max_score: int, identity: bytes) -> None:
        self.num_players, self.max_score, self.identity = num_players, max_score, identity

    # One position. A `log` is the game's history: append each event to it, `packed`.

    @abstractmethod
    def deal(self, seed: int, log: bytearray) -> Position:
        """A new game at its first decision. The position carries its own random numbers."""

    @abstractmethod
    def player(self, position: Position) -> int:
        """The seat to move, or NOBODY once the game is over."""

    @abstractmethod
    def legal(self, position: Position) -> list[int]:
        """The legal actions in rising order. There are none once the game is over."""

    @abstractmethod
    def play(self, position: Position, action: int, log: bytearray) -> int:
        """Play the action and any forced moves after it, in place. Returns the seat to move.

        For an illegal action it changes nothing, and returns ILLEGAL.
        """

    @abstractmethod
    def observe(self, position: Position, seat: int, out: Floats) -> None:
        """Write what the seat may know to the start of `out`."""

    @abstractmethod
    def resample(self, position: Position, seat: int, seed: int) -> None:
        """Draw again, in place, all that the seat cannot know, including future chance."""

    @abstractmethod
    def scores(self, position: Position) -> list[int]:
        """Each seat's public points during play, and its final score at the end."""

    @abstractmethod
    def forfeit(self, position: Position) -> None:
        """End the game, with the seat to move as its `forfeiter`."""

    @abstractmethod
    def disqualify(self, position: Position, seats: Sequence[int]) -> None:
        """Put these seats last in a finished game. The first becomes its `forfeiter`.

        They get the lowest tie-break, and the lowest score in the game or 0, whichever is less.
        """

    @abstractmethod
    def forfeiter(self, position: Position) -> int:
        """The seat that forfeited, or NOBODY."""

    @abstractmethod
    def save(self, position: Position) -> dict[str, Any]:
        """The keys "position", "forfeiter" and "streams" of a saved state, as JSON data."""

    @abstractmethod
    def load(self, saved: Mapping[str, Any]) -> Position:
        """The position that `save` described. Raises `DataError` if it cannot be played."""

    # Optional for one position.

    def round(self, position: Position) -> int:
        """The round being played, counted from 1."""
        return 1

    def tiebreaks(self, position: Position) -> list[int]:
        """What decides between equal scores at the end; more is better."""
        return [0] * self.num_players

    def play_forced(self, position: Position, log: bytearray) -> int:
        """Play any moves that `resample` or `load` has left forced. Returns the seat to move."""
        return self.player(position)

    def refresh(self, position: Position, player: int = NOBODY) -> None:
        """Update whatever is cached in a position that was edited, such as its legal actions.

        With `player`, that seat is first given the move. Only simultaneous games are asked that.
        """
        if player != NOBODY:
            raise NotImplementedError("a simultaneous game must let any seat plan first")

    def copy(self, position: Position) -> Position:
        return copy.deepcopy(position)

    def to_bytes(self, position: Position) -> bytes:
        """For sending to another process of ours. Files use `save`."""
        return pickle.dumps(position)

    def from_bytes(self, raw: bytes) -> Position:
        return pickle.loads(raw)

    def mask(self, position: Position, seat: int, out: Masks) -> None:
        """Write 1 for each legal action, or all zeros if the seat is not to move."""
        out[:] = 0
        if seat == self.player(position):
            out[self.legal(position)] = 1

    def observe_with_mask(self, position: Position, seat: int, out: Floats, mask: Masks) -> None:
        self.observe(position, seat, out)
        self.mask(position, seat, mask)

    # Many positions: making and copying them.

    def blank(self, size: int) -> Positions:
        """Room for that many games. Until a row is dealt, only its player may be asked for."""
        return np.full(size, None, object)

    def as_rows(self, position: Position) -> Positions:
        """An array of that one position, which is not copied."""
        positions = self.blank(1)
        positions[0] = position
        return positions

    def row(self, positions: Positions, row: int) -> Position:
        """One of the positions, which is not copied."""
        return positions[row]

    def stack(self, positions: Sequence[Position]) -> Positions:
        """An array of copies of these."""
        return np.fromiter(map(self.copy, positions), object, len(positions))

    def take(self, positions: Positions, rows: Numbers) -> Positions:
        """Copies of these rows."""
        return self.stack(positions[rows].tolist())

    def put(self, positions: Positions, rows: Numbers, others: Positions) -> None:
        """Overwrite these rows with copies of the others."""
        positions[rows] = self.stack(others.tolist())

    # Many positions: reading them. Callers copy what they keep.

    def player_rows(self, positions: Positions) -> Numbers:
        return np.array([NOBODY if p is None else self.player(p) for p in positions], np.int64)

    def forfeiter_rows(self, positions: Positions) -> Numbers:
        return np.array([NOBODY if p is None else self.forfeiter(p) for p in positions], np.int64)

    def round_rows(self, positions: Positions) -> Numbers:
        return np.array([self.round(position) for position in positions], np.int64)

    def score_rows(self, positions: Positions) -> NDArray[np.int32]:
        rows = [[0] * self.num_players if p is None else self.scores(p) for p in positions]
        return np.array(rows, np.int32).reshape(-1, self.num_players)

    def tiebreak_rows(self, positions: Positions) -> Numbers:
        rows = [[0] * self.num_players if p is None else self.tiebreaks(p) for p in positions]
        return np.array(rows, np.int64).reshape(-1, self.num_players)

    def observe_rows(
        self, positions: Positions, rows: Numbers, seats: Numbers, out: Floats
    ) -> None:
        for position, seat, observation in zip(positions[rows], seats.tolist(), out, strict=True):
            self.observe(position, seat, observation)

    def mask_rows(self, positions: Positions, rows: Numbers, out: Masks) -> None:
        for position, mask in zip(positions[rows], out, strict=True):
            self.mask(position, self.player(position), mask)

    def first_illegal(self, positions: Positions, rows: Numbers, actions: Numbers) -> int:
        """The index of the first action that is illegal in its row, or NONE."""
        pairs = enumerate(zip(positions[rows], actions.tolist(), strict=True))
        return next((index for index, (p, action) in pairs if action not in self.legal(p)), NONE)

    def random_actions(self, positions: Positions, streams: Streams) -> Numbers:
        """A uniformly random legal action for each row, drawn from that row's stream."""
        choices = [self.legal(position) or [NONE] for position in positions]
        drawn = draw_below(streams, [len(legal) for legal in choices])
        return np.array([legal[n] for legal, n in zip(choices, drawn, strict=True)], np.int64)

    def results(self, positions: Positions, reward: str) -> Results:
        """The scores, the winners, and the sum of each seat's rewards so far."""
        seats, scores = self.num_players, self.score_rows(positions)
        is_over = (self.player_rows(positions) == NOBODY)[:, None]
        forfeited = self.forfeiter_rows(positions)[:, None] == np.arange(seats)
        # Games × seats × rivals: 1 where the seat is ahead of the rival, and -1 where behind.
        order = np.zeros((len(positions), seats, seats), np.int64)
        for key in (~forfeited, scores, self.tiebreak_rows(positions)):
            own, rivals = key[:, :, None], key[:, None, :]
            order = np.where(order, order, 1 * (own > rivals) - (own < rivals))
        winners = is_over & ~forfeited & (order >= 0).all(axis=2)
        if reward == "score":
            return Results(np.where(forfeited, 0, scores).astype(np.float32), scores, winners)
        if reward == "win":
            lead = seats * winners / winners.sum(1, keepdims=True).clip(1) - 1
        elif reward == "rank":
            lead = order.sum(axis=2)
        else:
            penalty = self.max_score * (1 - seats * forfeited)
            margin = seats * scores - scores.sum(1, keepdims=True)
            lead = np.where(forfeited.any(1, keepdims=True), penalty, margin)
        payoffs = np.where(is_over, lead / (seats - 1), 0).astype(np.float32)
        return Results(payoffs, scores, winners)

    # Many positions: playing them, in place.

    def deal_rows(self, positions: Positions, rows: Numbers, seeds: Numbers) -> None:
        for row, seed in zip(rows.tolist(), seeds.tolist(), strict=True):
            positions[row] = self.deal(seed, bytearray())

    def resample_rows(self, positions: Positions, seats: Numbers, seeds: Numbers) -> None:
        for position, seat, seed in zip(positions, seats.tolist(), seeds.tolist(), strict=True):
            self.resample(position, seat, seed)
            self.play_forced(position, bytearray())

    def play_rows(self, positions: Positions, rows: Numbers, actions: Numbers) -> None:
        """Play one action in each of these rows. An illegal one forfeits."""
        for position, action in zip(positions[rows], actions.tolist(), strict=True):
            if action in self.legal(position):
                self.play(position, action, bytearray())
            elif self.player(position) != NOBODY:
                self.forfeit(position)

    def play_and_record(
        self,
        positions: Positions,
        rows: Numbers,
        actions: Numbers,
        moves: NDArray[np.int32],
        num_moves: Numbers,
    ) -> None:
        """As `play_rows`, and add each action that is played to its row of `moves`."""
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            if action in self.legal(positions[row]):
                moves[row, num_moves[row]] = action
                num_moves[row] += 1
        self.play_rows(positions, rows, actions)

    def play_randomly(self, positions: Positions, streams: Streams) -> None:
        """Play each row to its end with random moves, drawn from that row's stream."""
        for row in range(len(positions)):
            self._random_rollout(positions[row], streams[row : row + 1])

    def _random_rollout(self, position: Position, stream: Streams) -> int:
        decisions = 0
        while legal := self.legal(position):
            self.play(position, legal[draw_below(stream, len(legal))[0]], bytearray())
            decisions += 1
        return decisions

    def play_deals(
        self,
        seeds: Numbers,
        streams: Streams,
        scores: NDArray[np.int32],
        winners: NDArray[np.bool_],
        decisions: Numbers,
    ) -> None:
        """Deal a game for each seed, play it with random moves, and write how it went."""
        positions = self.blank(len(seeds))
        self.deal_rows(positions, np.arange(len(seeds)), seeds)
        for row, position in enumerate(positions):
            decisions[row] = self._random_rollout(position, streams[row : row + 1])
        _, scores[:], winners[:] = self.results(positions, "score")

    def find_due(
        self,
        positions: Positions,
        rows: Numbers,
        seating: Numbers,
        num_moves: Numbers,
        move_limits: Numbers,
        due: Numbers,
        is_due: NDArray[np.bool_],
    ) -> bool:
        """For the runner: write each row's decider to `due`, and flag those deciders in `is_due`.

        A row that is over, or at its limit, gets NONE. Returns whether any decider is due.
        """
        players = self.player_rows(positions[rows])
        goes_on = (players != NOBODY) & (num_moves[rows] < move_limits[rows])
        due[rows] = np.where(goes_on, seating[rows, players], NONE)
        is_due[:] = np.isin(np.arange(len(is_due)), due[rows])
        return bool(is_due.any())

    def step_batch(
        self, reward: str, batch_bytes: int, positions: Positions, *arrays: NDArray[Any]
    ) -> None:
        """One step of a `Batch`, or of one thread's share of it.

        `arrays` are the actions, the deals' seeds, the rewards paid so far, and the fields of
        `Step`. `batch_bytes` is the size of the whole batch's observations.
        """
        actions, seeds, paid, seen, masks, players, done, rewards, scores, winners, lost = arrays
        rows = np.arange(len(positions))
        self.play_rows(positions, rows, actions)
        lost[:] = self.forfeiter_rows(positions) != NOBODY
        done[:] = self.player_rows(positions) == NOBODY
        payoffs, scores[:], winners[:] = self.results(positions, reward)
        rewards[:], paid[:] = payoffs - paid, np.where(done[:, None], 0, payoffs)
        seeds[done] = next_deals(seeds[done])
        self.deal_rows(positions, rows[done], seeds[done])
        players[:] = self.player_rows(positions).clip(0)
        self.observe_rows(positions, rows, players, seen)
        self.mask_rows(positions, rows, masks)

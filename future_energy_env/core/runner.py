"""`Runner`: the one loop that plays games, by asking each seat's decider for its actions."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from future_energy_env.core.backend import NOBODY, NONE
from future_energy_env.core.seeds import agent_seeds
from future_energy_env.core.state import State
from future_energy_env.core.states import States
from future_energy_env.io.checks import Numbers

CALLER = -1  # in a seating: the seat is played from outside, through `apply`
_NO_LIMIT = 1 << 62


class Decider(ABC):
    """Gets the runner its actions from one player, and times them."""

    is_compiled = False
    remembers = False  # whether it keeps state in a game, and so is told of its start and end
    seconds = 0.0
    decisions = 0

    def start(self, runner: "Runner", row: int, seat: int) -> None:  # noqa: B027
        """A game begins, with the seat's seed in `runner.streams`."""

    @abstractmethod
    def play(self, runner: "Runner", number: int, rows: Numbers) -> None:
        """Move in those rows where `runner.due` is this decider's number."""

    def end(self, row: int, ended: State | None) -> None:  # noqa: B027
        """A game is over. `ended` is its last state, or None if it was abandoned."""


class Runner:
    """Plays the rows of a `States` in place. Its rows and seats are not checked.

    A game's course depends only on its seed and on who sits where, not on the other rows.
    """

    def __init__(self, states: States, deciders: Sequence[Decider]) -> None:
        self.states, self.game, self.deciders = states, states.game, list(deciders)
        size, seats = len(states), states.game.num_players
        self.seating = np.full((size, seats), CALLER)  # deciders' numbers
        self.streams = np.zeros((size, seats), np.uint64)  # each seat's random numbers
        self.is_new = np.ones((size, seats), bool)  # set by `seat`; a decider may clear it
        self.seeds = np.full(size, NONE)  # the deals', where known
        self.moves = np.zeros((size, 1), np.int32)
        self.num_moves = np.zeros(size, np.int64)
        self.move_limits = np.full(size, _NO_LIMIT)
        self.due = np.full(size, CALLER)  # the decider to move
        self._histories: dict[int, tuple[State, int]] = {}  # by row: a state, and its moves
        self._watched: set[int] = set()  # rows in which a decider remembers

    def deal(self, rows: Numbers, seeds: Numbers) -> Numbers:
        """Deal these games anew. Returns the seats' seeds that follow from the deals'."""
        self.game.backend.deal_rows(self.states.positions, rows, seeds)
        self.seeds[rows], self.num_moves[rows] = seeds, 0
        for row in rows.tolist() if self._histories else ():
            self._histories.pop(row, None)
        return agent_seeds(seeds, self.game.num_players)

    def take_up(self, row: int, state: State) -> None:
        """Continue this state in a row. It keeps its history, and `state` plays on in it."""
        self.states.put([row], States.of([state]))
        self.num_moves[row], self._histories[row] = 0, (state, 0)

    def seat(self, rows: Numbers, seating: ArrayLike, streams: ArrayLike) -> None:
        """Start the deciders. Both arrays are rows × seats: their numbers, and their seeds."""
        self._release(rows)
        self.seating[rows], self.streams[rows], self.is_new[rows] = seating, streams, True
        for number, decider in enumerate(self.deciders):
            places = np.argwhere(self.seating[rows] == number).tolist() if decider.remembers else ()
            for index, seat in places:
                self.state(row := int(rows[index]))  # its history begins here at the latest
                self._watched.add(row)
                decider.start(self, row, seat)

    def _release(self, rows: Numbers) -> None:
        for row in self._watched.intersection(rows.tolist()) if self._watched else ():
            self._watched.remove(row)
            is_over = self.players()[row] == NOBODY
            ended = self.state(row) if is_over else None
            for decider in self.deciders:
                decider.end(row, ended)

    def play(
        self, rows: Numbers, seating: ArrayLike, streams: Numbers, decisions: int | None = None
    ) -> None:
        """`seat`, then `run`. Games with a decider that remembers run one at a time.

        That way an agent object is not copied for every game.
        """
        seating = np.broadcast_to(seating, streams.shape)
        alone = np.array([decider.remembers for decider in self.deciders])[seating].any(axis=1)
        for part in (np.flatnonzero(~alone), *np.flatnonzero(alone)[:, None]):
            try:
                self.seat(rows[part], seating[part], streams[part])
                self.run(rows[part], decisions)
            finally:
                self._release(rows[part])

    def run(self, rows: Numbers, decisions: int | None = None) -> None:
        """Play until each game is over, waits for the caller, or has had that many decisions."""
        limit = _NO_LIMIT if decisions is None else self.num_moves[rows] + decisions
        self.move_limits[rows] = limit
        table = self.states.positions, rows, self.seating, self.num_moves, self.move_limits
        is_due = np.empty(len(self.deciders), bool)
        while self.game.backend.find_due(*table, self.due, is_due):
            numbers = is_due.nonzero()[0].tolist()
            # Compiled agents go first, so that the others get their decisions in large batches.
            for number in [n for n in numbers if self.deciders[n].is_compiled] or numbers:
                self.deciders[number].play(self, number, rows)
        if self._watched:
            self._release(rows[self.players()[rows] == NOBODY])

    def apply(self, rows: Numbers, actions: Numbers) -> None:
        """Play one action in each of these games. An illegal one forfeits."""
        positions, moves = self.states.positions, self.room_for_moves()
        self.game.backend.play_and_record(positions, rows, actions, moves, self.num_moves)

    def players(self) -> Numbers:
        """The seat to move in every row. Unlike `States.player`, it may not be a copy."""
        return self.game.backend.player_rows(self.states.positions)

    def room_for_moves(self) -> NDArray[np.int32]:
        """`moves`, with room for at least one more in every row."""
        if self.num_moves.max() == self.moves.shape[1]:
            self.moves = np.pad(self.moves, ((0, 0), (0, max(255, self.moves.shape[1]))))
        return self.moves

    def observe(
        self, rows: Numbers, seats: Numbers
    ) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
        """New arrays with these seats' observations, and the movers' masks."""
        game, positions = self.game, self.states.positions
        observations = np.empty((len(rows), game.observation_size), np.float32)
        masks = np.empty((len(rows), game.num_actions), np.int8)
        game.backend.observe_rows(positions, rows, seats, observations)
        game.backend.mask_rows(positions, rows, masks)
        return game.append_rules(observations), masks

    def state(self, row: int) -> State:
        """One game with its history, replayed up to its last move. Clone it before playing on."""
        if row not in self._histories:
            seed = int(self.seeds[row])
            self._histories[row] = self.states[row] if seed < 0 else self.game.new_state(seed), 0
        state, played = self._histories[row]
        for action in self.moves[row, played : self.num_moves[row]].tolist():
            state.apply(action)
        backend = self.game.backend
        forfeiter = backend.forfeiter(backend.row(self.states.positions, row))
        if forfeiter != NOBODY and not state.is_terminal:
            state.forfeit()
        self._histories[row] = state, int(self.num_moves[row])
        return state

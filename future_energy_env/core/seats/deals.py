"""`Deals`: many games side by side, in which agents play the seats given to them."""

from __future__ import annotations

import copy
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from future_energy_env.core.input.checks import check_action, check_actions, check_whole
from future_energy_env.core.input.errors import AgentError, IllegalActionError
from future_energy_env.core.kit import NOBODY, NONE
from future_energy_env.core.play.batch import MAX_BATCH, refuse_illegal
from future_energy_env.core.play.results import Results, results_of
from future_energy_env.core.play.seeds import agent_seeds, draw_uniform
from future_energy_env.core.play.state import State
from future_energy_env.core.play.threads import Pace
from future_energy_env.core.play.view import ViewBatch
from future_energy_env.core.seats.agent import Agent, CompiledAgent

if TYPE_CHECKING:
    from future_energy_env.core.play.game import Game

CALLER = -1  # in a seating: the seat is played from outside, through `apply`
_FIRST_CAPACITY = 256

Rows = NDArray[np.int64]


def plays_batches(agent: Agent) -> bool:
    return is_compiled(agent) or hasattr(agent, "act_batch")


def is_compiled(agent: Agent) -> bool:
    return isinstance(agent, CompiledAgent) and agent.plays_batches


class Deals:
    """The engine behind vector environments and matches. Rows and seats are not checked.

    A game's course depends only on its seed and on who sits where, not on the other rows.
    """

    def __init__(self, game: Game, size: int, agents: Sequence[Agent]) -> None:
        self.game = game
        self.size = size = check_whole("the number of games", size, 1, MAX_BATCH)
        self.agents: list[Agent] = []
        self.positions = np.zeros(size, game.engine.position_dtype)
        self.positions["player"] = NOBODY
        self.seeds = np.zeros(size, np.int64)
        self.seating = np.full((size, game.num_players), CALLER, np.int64)
        self.num_moves = np.zeros(size, np.int64)
        self.seconds: list[float] = []  # each agent's time so far
        self.decisions: list[int] = []
        self._moves = np.zeros((size, _FIRST_CAPACITY), np.int32)
        self._streams = np.zeros((size, game.num_players), np.uint64)
        self._paces: list[Pace] = []
        self._copies: dict[tuple[int, int, int], Agent] = {}
        self._states: dict[int, tuple[State, int]] = {}
        for agent in agents:
            self.add_agent(agent)

    def add_agent(self, agent: Agent) -> int:
        """Returns the agent's number in seatings."""
        if plays_batches(agent):
            agent.start(self.game, 0, 0)
        self.agents.append(agent)
        self.seconds.append(0.0)
        self.decisions.append(0)
        self._paces.append(Pace())
        return len(self.agents) - 1

    @property
    def players(self) -> NDArray[np.int64]:
        """Who is to move in each game, or NOBODY."""
        return self.positions["player"]

    def start(
        self, rows: Rows, seeds: NDArray[np.int64], seating: ArrayLike, streams: Rows | None = None
    ) -> None:
        """Deal these games anew. `seating` (rows × seats) holds agents' numbers, or CALLER.

        `streams` (rows × seats) are the agents' seeds, which by default follow from the deal's.
        """
        self.game.engine.kernels.start_rows(self.game.rules, self.positions, rows, seeds)
        self.seeds[rows], self.seating[rows], self.num_moves[rows] = seeds, seating, 0
        own = agent_seeds(seeds, self.game.num_players) if streams is None else streams
        self._streams[rows] = own
        if self._states:
            for row in rows.tolist():
                self._states.pop(row, None)
        for number, agent in enumerate(self.agents):
            if not plays_batches(agent):
                for index, seat in np.argwhere(self.seating[rows] == number).tolist():
                    row = int(rows[index])
                    seed = int(self._streams[row, seat])
                    self._seated(number, row, seat).start(self.game, seat, seed)

    def _seated(self, number: int, row: int, seat: int) -> Agent:
        """An agent that may remember things needs a copy for each seat but its first."""
        if (number, row, seat) not in self._copies:
            agent = self.agents[number]
            if any(seated is agent for seated in self._copies.values()):
                try:
                    agent = copy.deepcopy(agent)
                except TypeError as error:
                    raise AgentError(
                        f"{type(agent).__name__} plays several seats at once and cannot be copied "
                        f"({error}); give it __deepcopy__ or act_batch"
                    ) from None
            self._copies[number, row, seat] = agent
        return self._copies[number, row, seat]

    def apply(self, rows: Rows, actions: NDArray[np.int64]) -> None:
        """Play one action in each of these games. An illegal one forfeits."""
        self._make_room()
        live = rows[self.players[rows] != NOBODY]
        self._moves[rows, self.num_moves[rows]] = actions.clip(NONE, self.game.num_actions)
        self.game.engine.kernels.apply_rows(self.game.rules, self.positions, rows, actions)
        self.num_moves[live] += self.positions["forfeiter"][live] == NOBODY

    def _make_room(self) -> None:
        if self.num_moves.max() == self._moves.shape[1]:
            self._moves = np.hstack([self._moves, np.zeros_like(self._moves)])

    def run(self) -> None:
        """Let the agents play until every game is over or waits for the caller."""
        every_row = np.arange(self.size)
        while True:
            players = self.players
            due = np.where(players == NOBODY, CALLER, self.seating[every_row, players])
            numbers = np.flatnonzero(np.bincount(due + 1)[1:]).tolist()
            if not numbers:
                return
            # Compiled agents go first, so that the others get their decisions in large batches.
            compiled = [number for number in numbers if is_compiled(self.agents[number])]
            for number in compiled or numbers:
                agent: Any = self.agents[number]
                # Compiling or loading the kernel is no part of the agent's time.
                play_seats = agent.kernels(self.game).play_seats if compiled else None
                began = time.perf_counter()
                if play_seats:
                    made = self._run_compiled(number, play_seats)
                else:
                    made = self._run_python(number, np.flatnonzero(due == number))
                seconds = time.perf_counter() - began
                self._paces[number].adjust(made, seconds)
                self.seconds[number] += seconds
                self.decisions[number] += made

    def _run_compiled(self, number: int, play_seats: Any) -> int:
        agent: Any = self.agents[number]
        self._make_room()
        made: int = play_seats(
            self.game.rules,
            self.positions,
            self.seating,
            number,
            self._streams,
            self._moves,
            self.num_moves,
            self._paces[number].amount,
            *agent.arguments(self.game),
        )
        return made

    def _run_python(self, number: int, rows: Rows) -> int:
        agent: Any = self.agents[number]
        players = self.players[rows]
        try:
            if plays_batches(agent):
                uniform = draw_uniform(self._streams, (rows, players))
                views = ViewBatch(self.game, players.copy(), *self.observe(rows, players), uniform)
                actions = check_actions(agent.act_batch(views), len(rows))
            else:
                seats = zip(rows.tolist(), players.tolist(), strict=True)
                actions = np.array([self._ask(number, row, seat) for row, seat in seats], np.int64)
            refuse_illegal(self.game, self.positions, rows, actions)
        except IllegalActionError as error:
            raise AgentError(f"{type(agent).__name__} played illegally: {error}") from None
        self.apply(rows, actions)
        return len(rows)

    def _ask(self, number: int, row: int, seat: int) -> int:
        action = self._seated(number, row, seat).act(self.state(row).view(seat))
        return check_action(action, self.game.num_actions)

    def observe(
        self, rows: Rows, players: NDArray[np.int64]
    ) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
        """New arrays with these players' observations and masks."""
        observations = np.empty((len(rows), self.game.observation_size), np.float32)
        masks = np.empty((len(rows), self.game.num_actions), np.int8)
        observe = self.game.engine.kernels.observe_rows
        observe(self.game.rules, self.positions, rows, players, observations, masks)
        return observations, masks

    def results(self) -> Results:
        return results_of(self.game, self.positions)

    def moves(self, row: int) -> NDArray[np.int32]:
        """The actions chosen so far in one game."""
        return self._moves[row, : self.num_moves[row]].copy()

    def state(self, row: int) -> State:
        """One game with its history, replayed as far as it has got. Clone it before playing on."""
        state, played = self._states.get(row) or (self.game.new_state(int(self.seeds[row])), 0)
        for action in self.moves(row)[played:].tolist():
            state.apply(action)
        if self.positions["forfeiter"][row] != NOBODY and not state.is_terminal:
            state.forfeit()
        self._states[row] = state, int(self.num_moves[row])
        return state

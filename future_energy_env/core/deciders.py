"""The deciders that ask an `Agent` in this process, through `act` or `act_batch`.

The other two are in `compiled/agent.py` and `bots/decider.py`.
"""

import time
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.core.agent import Agent, ExternalAgent, way_to_ask
from future_energy_env.core.copies import Claim, GameIndices, copy_agent
from future_energy_env.core.definition import GameDefinition
from future_energy_env.core.runner import Decider, Runner
from future_energy_env.core.seeds import MAX_SEED, agent_seeds, draw_uniform
from future_energy_env.core.specs import AgentLike, make_agent, one_or_each
from future_energy_env.core.state import State, View
from future_energy_env.core.states import States, ViewBatch
from future_energy_env.io.checks import Numbers, check_action, check_actions
from future_energy_env.io.errors import AgentError, IllegalActionError


class StatelessDecider(Decider):
    """For an agent that plays many games at once. It is started once, for all of them."""

    def __init__(self, agent: Any, game: Any, seed: int = 0) -> None:
        self.agent, self.game, self._seed = agent, game, seed
        self.start_once()

    def start_once(self) -> None:
        """Start the agent, unless it was last started for this very game."""
        if getattr(Claim.holder_of(self.agent), "game", None) is not self.game:
            self.agent.start(self.game, 0, self._seed)
            self._seed = (self._seed + 1) & MAX_SEED  # or a restart would repeat its draws
            self._claim = Claim(self.agent, self)  # it lasts only while it is referenced


class _PythonDecider(Decider):
    agent: Any

    def play(self, runner: Runner, number: int, rows: Numbers) -> None:
        rows, began = rows[runner.due[rows] == number], time.perf_counter()
        try:
            actions = self.choose(runner, rows, runner.players()[rows])
            runner.states.refuse_illegal(rows, actions)
        except IllegalActionError as error:
            raise AgentError(f"{type(self.agent).__name__} played illegally: {error}") from error
        self.seconds += time.perf_counter() - began
        self.decisions += len(rows)
        runner.apply(rows, actions)

    @abstractmethod
    def choose(self, runner: Runner, rows: Numbers, seats: Numbers) -> Numbers:
        """An action for each of these rows, in which these seats are to move."""


class BatchDecider(_PythonDecider, StatelessDecider):
    """Asks `act_batch` for all the rows at once."""

    _indices: GameIndices | None = None

    def choose(self, runner: Runner, rows: Numbers, seats: Numbers) -> Numbers:
        self.start_once()
        uniform = draw_uniform(runner.streams, (rows, seats))
        if self._indices is None or self._indices.size < len(runner.states):
            self._indices = GameIndices(self.agent, len(runner.states))
        episodes = self._indices.first + rows, runner.is_new[rows, seats]
        runner.is_new[rows, seats] = False
        views = ViewBatch(self.game, seats.copy(), *runner.observe(rows, seats), uniform, *episodes)
        with views.sampling(lambda: runner.states.take(rows)):
            return check_actions(self.agent.act_batch(views), len(rows))


class ActDecider(_PythonDecider):
    """Asks `act`. The user's object plays one seat, and a copy of it each further seat."""

    remembers = True

    def __init__(self, agent: Agent, game: Any) -> None:
        self.agent, self.game = agent, game
        self._seated: dict[int, dict[int, Agent]] = {}  # by row and seat
        self._own: tuple[int, int] | None = None  # the row and seat of the object itself

    def start(self, runner: Runner, row: int, seat: int) -> None:
        agent = self.agent
        holder = self if self._own else Claim.holder_of(agent)  # who has the object in a seat
        if isinstance(holder, ActDecider) and holder._own:
            if holder in runner.deciders or isinstance(agent, ExternalAgent):
                agent = copy_agent(agent)
            else:  # its game waits in another runner, and goes on there with a copy
                (other_row, other_seat), holder._own = holder._own, None
                holder._seated[other_row][other_seat] = copy_agent(agent)
        if agent is self.agent:
            self._claim, self._own = Claim(agent, self), (row, seat)
        self._seated.setdefault(row, {})[seat] = agent
        agent.start(self.game, seat, int(runner.streams[row, seat]))

    def choose(self, runner: Runner, rows: Numbers, seats: Numbers) -> Numbers:
        places = zip(rows.tolist(), seats.tolist(), strict=True)
        answers = [
            self.ask(self._seated[row][seat], runner.state(row).view(seat), runner, row)
            for row, seat in places
        ]
        return np.array([check_action(answer, self.game.num_actions) for answer in answers])

    def ask(self, agent: Agent, view: View, runner: Runner, row: int) -> int:
        return agent.act(view)

    def end(self, row: int, ended: State | None) -> None:
        for agent in self._seated.pop(row, {}).values():
            if isinstance(agent, ExternalAgent):
                agent.finish(ended)
        self._own = None if self._own and self._own[0] == row else self._own


def decider_for(agent: AgentLike, game: GameDefinition, seed: int = 0) -> Decider:
    """The fastest decider for the agent. `seed` starts one that is started only once."""
    made: Any = make_agent(agent)
    way = way_to_ask(made)
    if way == "kernels":
        compiled: Decider = made._compiled_decider(game)
        return compiled
    return BatchDecider(made, game, seed) if way == "act_batch" else ActDecider(made, game)


def runner_for(game: GameDefinition, size: int, agents: Sequence[AgentLike]) -> Runner:
    """A runner of that many games, whose deciders are numbered as the agents are listed."""
    return Runner(States.blank(game, size), [decider_for(agent, game) for agent in agents])


def play_states(
    states: States, agent: Any, seeds: Numbers, decisions: int | None
) -> NDArray[np.int32]:
    """For `States.act` and `States.play_out`. Returns each row's moves."""
    seats = states.game.num_players
    agents, streams = one_or_each("agent", agent, seats, "seats"), agent_seeds(seeds, seats)
    first = streams[0].tolist() if len(states) else [0] * seats
    deciders = [decider_for(each, states.game, first[n]) for n, each in enumerate(agents)]
    runner = Runner(states, deciders)
    runner.play(states.rows, np.arange(seats) % len(agents), streams, decisions)
    return runner.moves

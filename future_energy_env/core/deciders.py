"""The four ways to ask a player: compiled, `act_batch`, `act`, and in another process."""

import time
import weakref
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.bots.limits import Bot, Fault, Traces
from future_energy_env.bots.programs import ProgramAgent
from future_energy_env.core.agent import Agent, way_to_ask
from future_energy_env.core.copies import copy_agent
from future_energy_env.core.forfeits import Adjudged
from future_energy_env.core.game import Game
from future_energy_env.core.runner import Decider, Runner
from future_energy_env.core.seeds import agent_seeds, draw_uniform
from future_energy_env.core.specs import AgentLike, make_agent, one_or_each
from future_energy_env.core.state import State
from future_energy_env.core.states import States
from future_energy_env.core.threads import Pace
from future_energy_env.core.view import View, ViewBatch
from future_energy_env.io.checks import Numbers, check_action, check_actions
from future_energy_env.io.errors import AgentError, IllegalActionError

# By an agent object's id: the decider that started it last.
_users: weakref.WeakValueDictionary[int, Decider] = weakref.WeakValueDictionary()


class _InProcess(Decider):
    def __init__(self, agent: Any, game: Game) -> None:
        self.agent, self.game = agent, game
        if not self.remembers:
            self.start_once()

    def start_once(self) -> None:
        """And again only if the object has been started for another variant meanwhile."""
        if getattr(_users.get(id(self.agent)), "game", None) is not self.game:
            self.agent.start(self.game, 0, 0)
            _users[id(self.agent)] = self


class CompiledDecider(_InProcess):
    """Plays on without returning to Python, until others are to move."""

    is_compiled = True

    def __init__(self, agent: Agent, game: Game) -> None:
        super().__init__(agent, game)
        self._pace = Pace()

    def play(self, runner: Runner, number: int, rows: Numbers) -> None:
        play_seats = self.agent.kernels(self.game).play_seats  # loaded off the clock
        began = time.perf_counter()
        made = play_seats(
            *(self.game.rules, runner.states.positions, rows, runner.seating, number),
            *(runner.streams, runner.room_for_moves(), runner.num_moves, runner.move_limits),
            *(self._pace.amount, *self.agent.arguments(self.game)),
        )
        self._pace.adjust(made, seconds := time.perf_counter() - began)
        self.seconds, self.decisions = self.seconds + seconds, self.decisions + made


class _PythonDecider(_InProcess):
    def play(self, runner: Runner, number: int, rows: Numbers) -> None:
        rows, began = rows[runner.due[rows] == number], time.perf_counter()
        try:
            actions = self.choose(runner, rows, runner.states.positions["player"][rows])
            runner.states.refuse_illegal(rows, actions)
        except IllegalActionError as error:
            raise AgentError(f"{type(self.agent).__name__} played illegally: {error}") from error
        self.seconds += time.perf_counter() - began
        self.decisions += len(rows)
        runner.apply(rows, actions)

    @abstractmethod
    def choose(self, runner: Runner, rows: Numbers, seats: Numbers) -> Numbers: ...


class BatchDecider(_PythonDecider):
    def choose(self, runner: Runner, rows: Numbers, seats: Numbers) -> Numbers:
        self.start_once()
        uniform = draw_uniform(runner.streams, (rows, seats))
        views = ViewBatch(self.game, seats.copy(), *runner.observe(rows, seats), uniform)
        with views.sampling(lambda: runner.states.take(rows)):
            return check_actions(self.agent.act_batch(views), len(rows))


class ActDecider(_PythonDecider):
    """The user's object plays one seat, and each further seat a copy taken as its game starts."""

    remembers = True

    def __init__(self, agent: Agent, game: Game) -> None:
        super().__init__(agent, game)
        self._seated: dict[int, dict[int, Agent]] = {}  # by row and seat
        self._own: tuple[int, int] | None = None  # where the object itself sits

    def start(self, runner: Runner, row: int, seat: int) -> None:
        agent, user = self.agent, _users.get(id(self.agent))
        if isinstance(user, ActDecider) and user._own:
            if user in runner.deciders or isinstance(agent, ProgramAgent):
                agent = copy_agent(agent)
            else:  # a game that waits in another runner goes on with a copy
                user._seated[user._own[0]][user._own[1]], user._own = copy_agent(agent), None
        if agent is self.agent:
            _users[id(agent)], self._own = self, (row, seat)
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
            if isinstance(agent, ProgramAgent):
                agent.finish(ended)
        self._own = None if self._own and self._own[0] == row else self._own


@dataclass
class SeatLog:
    bot: Bot
    times: list[float]  # of its moves
    fault: Fault | None = None
    fault_move: int = 0
    traces: Traces | None = None  # once its game has ended


class ProcessDecider(Decider):
    """A bot in a process for each of its seats. After a fault, decider `substitute` plays on."""

    remembers = True

    def __init__(self, bot_for: Callable[[], Bot], substitute: int) -> None:
        self._bot_for, self._substitute = bot_for, substitute
        self.logs: dict[int, dict[int, SeatLog]] = {}  # by row and seat

    def start(self, runner: Runner, row: int, seat: int) -> None:
        self.logs.setdefault(row, {})[seat] = log = SeatLog(self._bot_for(), [])
        self._seating = runner.seating
        try:
            log.bot.start(runner.game, seat, int(runner.streams[row, seat]))
        except Fault as fault:
            self._forfeit(runner, row, seat, fault)

    def play(self, runner: Runner, number: int, rows: Numbers) -> None:
        for row in rows[runner.due[rows] == number].tolist():
            state, seat = runner.state(row), int(runner.states.positions["player"][row])
            log = self.logs[row][seat]
            try:
                action, seconds = log.bot.act(state.view(seat))
                log.times.append(seconds)
                if not state.action_mask()[action]:
                    raise Fault("illegal", state.why_illegal(action).partition(". Allowed:")[0])
                runner.apply(np.array([row]), np.array([action]))
            except Fault as fault:
                self._forfeit(runner, row, seat, fault)

    def _forfeit(self, runner: Runner, row: int, seat: int, fault: Fault) -> None:
        log = self.logs[row][seat]
        log.fault, log.fault_move = fault, int(runner.num_moves[row]) + 1
        runner.seating[row, seat] = self._substitute

    def end(self, row: int, ended: State | None) -> None:
        for log in self.logs.get(row, {}).values():
            forfeiters = np.flatnonzero(self._seating[row] == self._substitute).tolist()
            log.traces = log.bot.finish(
                Adjudged(ended, forfeiters) if ended and forfeiters else ended
            )


def decider_for(agent: AgentLike, game: Game) -> Decider:
    made = make_agent(agent)
    kinds: Any = {"kernels": CompiledDecider, "act_batch": BatchDecider, "act": ActDecider}
    decider: Decider = kinds[way_to_ask(made)](made, game)
    return decider


def runner_for(game: Game, size: int, agents: Sequence[AgentLike]) -> Runner:
    return Runner(States.blank(game, size), [decider_for(agent, game) for agent in agents])


def _play(states: States, agent: Any, seeds: Numbers, decisions: int | None) -> NDArray[np.int32]:
    seats = states.game.num_players
    agents = one_or_each("agent", agent, seats, "seats")
    runner = Runner(states, [decider_for(each, states.game) for each in agents])
    runner.play(states.rows, np.arange(seats) % len(agents), agent_seeds(seeds, seats), decisions)
    return runner.moves


States._play = _play

"""`CompiledAgent`: an agent whose policy is a kernel, and the decider that runs it."""

import time
from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.compiled.backend import CompiledBackend, compiled_backend
from future_energy_env.compiled.engine import TEMPLATES, Engine
from future_energy_env.compiled.jit.unit import Unit
from future_energy_env.core.agent import Agent, SlowToLoad, require_decision
from future_energy_env.core.backend import Position, Streams
from future_energy_env.core.deciders import StatelessDecider
from future_energy_env.core.definition import GameDefinition
from future_energy_env.core.game import Game
from future_energy_env.core.house_rules.position import HousePosition
from future_energy_env.core.house_rules.ruleset import without_house_rule
from future_energy_env.core.runner import Decider, Runner
from future_energy_env.core.seeds import check_seed
from future_energy_env.core.state import View
from future_energy_env.core.threads import Pace
from future_energy_env.io.checks import Numbers
from future_energy_env.io.errors import AgentError


def is_compiled(game: GameDefinition) -> bool:
    return isinstance(game.backend, CompiledBackend)


def link_policy(engine: Engine, name: str, policy: Unit) -> Unit:
    """The kernels that run a unit's `choose`."""
    bindings = {"game": engine.decisions, "policy": policy.linked()}
    return engine.unit(f"{TEMPLATES}.policy_kernels", name, bindings=bindings)


class CompiledAgent(Agent, SlowToLoad):
    """An agent that plays whole batches without returning to Python.

    Its kernel is `choose(rules, state, stream, settings, spare, workspace) -> action`. In a batch
    it is handed the true state, and must read only what the player to move may know.
    """

    reads_position = True  # False if it looks only at the legal actions

    def __init__(self) -> None:
        self.stream = np.zeros(1, np.uint64)

    def preload(self, game: Game) -> None:
        if is_compiled(game := without_house_rule(game)):
            _ = self.kernels(game).choose_one

    @property
    def plays_batches(self) -> bool:
        """False if a decision takes so long that it must go through `act`."""
        return True

    @abstractmethod
    def kernels(self, game: Game) -> Unit:
        """The result of `link_policy`, made once for each engine."""

    def arguments(self, game: Game) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """The `settings`, `spare` positions and `workspace` that `choose` needs."""
        return np.empty(0), np.empty(0, compiled_backend(game).engine.position_dtype), np.empty(0)

    def choose_in_python(self, game: Game, position: Position, stream: Streams) -> int:
        """As the kernel `choose`, for a game whose backend is not compiled.

        The position is the mover's view of it, and must not be changed.
        """
        raise AgentError(f"{type(self).__name__} needs a compiled game, which {game.name} is not")

    def start(self, game: Game, player: int, seed: int) -> None:
        super().start(game, player, seed := check_seed(seed))
        self.stream = np.array([seed], np.uint64)

    def act(self, view: View) -> int:
        require_decision(view)
        if not is_compiled(game := view.game):
            return self.choose_in_python(game, view.redrawn, self.stream)
        choose, rules = self.kernels(game).choose_one, compiled_backend(game).rules
        return int(choose(rules, view.redrawn, self.stream, *self.arguments(game)))

    def _compiled_decider(self, game: Game) -> Decider:
        return (CompiledDecider if is_compiled(game) else PythonDecider)(self, game)


class CompiledDecider(StatelessDecider):
    """Plays on without returning to Python, until another decider is to move."""

    is_compiled = True

    def __init__(self, agent: CompiledAgent, game: Game) -> None:
        super().__init__(agent, game)
        self._pace = Pace()

    def play(self, runner: Runner, number: int, rows: Numbers) -> None:
        play_seats = self.agent.kernels(self.game).play_seats  # loaded before the clock starts
        rules, began = compiled_backend(self.game).rules, time.perf_counter()
        made = play_seats(
            *(rules, runner.states.positions, rows, runner.seating, number),
            *(runner.streams, runner.room_for_moves(), runner.num_moves, runner.move_limits),
            *(self._pace.amount, *self.agent.arguments(self.game)),
        )
        self._pace.adjust(made, seconds := time.perf_counter() - began)
        self.seconds, self.decisions = self.seconds + seconds, self.decisions + made


class PythonDecider(StatelessDecider):
    """Asks `choose_in_python` for each row. It chooses as `act` does, but builds no histories."""

    is_compiled = True  # in that it gains nothing from large batches

    def play(self, runner: Runner, number: int, rows: Numbers) -> None:
        rows, began = rows[runner.due[rows] == number], time.perf_counter()
        backend, actions = self.game.backend, []
        for row in rows.tolist():
            position = backend.row(runner.states.positions, row)
            seat = backend.player(position)
            # Under a house rule, the game's own moves go to the kernel, which may have the truth.
            is_for_kernel = isinstance(position, HousePosition) and not position.is_question
            if self.agent.reads_position and not is_for_kernel:
                backend.resample(position := backend.copy(position), seat, 0)
            stream = runner.streams[row, seat : seat + 1]
            actions.append(self.agent.choose_in_python(self.game, position, stream))
        self.seconds += time.perf_counter() - began
        self.decisions += len(rows)
        runner.apply(rows, np.array(actions, np.int64))

"""`mcts`: information-set tree search, for any game with a greedy heuristic.

It is single-observer ISMCTS, from Cowling, Powley and Whitehouse, "Information Set Monte Carlo Tree
Search" (2012), with AlphaZero's PUCT rule on greedy's priors. Start at `MctsAgent`; `search.py` is
the compiled search, and `tree.py` its storage. A `GameRules` is searched by `plain/mcts.py`.
"""

import functools
import time
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from future_energy_agents import house_rules
from future_energy_agents.greedy import (
    GreedyAgent,
    choose_under_house_rule,
    heuristic_for,
    rate_answers,
)
from future_energy_agents.mcts import tree
from future_energy_agents.plain import mcts as plain
from future_energy_agents.plain.greedy import best_of, chance_from
from future_energy_env import Game, OptionError, View
from future_energy_env.compiled.agent import CompiledAgent, is_compiled, link_policy
from future_energy_env.compiled.backend import compiled_backend
from future_energy_env.compiled.jit.unit import Unit
from future_energy_env.core.agent import require_decision
from future_energy_env.core.backend import Position, Streams
from future_energy_env.core.house_rules.position import HousePosition
from future_energy_env.core.house_rules.ruleset import without_house_rule
from future_energy_env.core.plain.ruleset import PlainRuleset
from future_energy_env.core.ruleset import Ruleset
from future_energy_env.core.threads import Pace
from future_energy_env.io.schema import Schema, Whole, validate, within

MAX_SIMULATIONS = 1_000_000
# More than this is searched from Python in pieces, so that Ctrl-C is heard.
_MAX_SIMULATIONS_PER_CALL = 5000
_SIMULATIONS_PER_SECOND = 400_000  # more than a core manages; sizes the tree for a time budget
_CLOCK_READINGS = 20
# A house rule's question is not searched. It gets greedy's rollouts, but more of them.
_ROLLOUTS_PER_ANSWER = 4 * house_rules.ROLLOUTS


class _Settings(Schema):
    simulations: Annotated[Whole, within(1, MAX_SIMULATIONS)] | None
    seconds: Annotated[float, Field(gt=0, le=3600)] | None
    exploration: Annotated[float, Field(ge=0, le=100)]
    rollout: Annotated[Whole, within(0, 10_000)] | None


class _Compiled:
    def __init__(self, ruleset: type[Ruleset]) -> None:
        heuristic = heuristic_for(ruleset)
        engine = heuristic.engine
        linked = {"game": engine.decisions, "policy": heuristic.policy.linked()}
        self.search = engine.unit(f"{__name__}.search", "mcts", heuristic.bindings | linked)
        self.kernels = link_policy(engine, "mcts", self.search)


_compiled = functools.cache(_Compiled)


class MctsAgent(CompiledAgent):
    """Each simulation has its own determinization, so the search knows no more than its seat.

    Args:
        simulations: For each decision. Without `seconds`, the default is the game's heuristic's.
        seconds: A time budget for each decision. With both, the first to run out ends the search.
        exploration: The weight of greedy's priors against the results so far.
        rollout: How many decisions greedy plays from a new node before the position is evaluated.
            The default is the heuristic's, and for a `GameRules` the rest of the game.
    """

    def __init__(
        self,
        simulations: int | None = None,
        seconds: float | None = None,
        exploration: float = 0.5,
        rollout: int | None = None,
    ) -> None:
        super().__init__()
        given = {
            "simulations": simulations,
            "seconds": seconds,
            "exploration": exploration,
            "rollout": rollout,
        }
        self.settings = settings = validate(_Settings, given, OptionError)
        by_time = int((settings.seconds or 0) * _SIMULATIONS_PER_SECOND) + 1
        unlimited = min(by_time, MAX_SIMULATIONS) if settings.seconds else 0
        self._simulations = settings.simulations or unlimited  # 0 for the game's default
        self._arguments: dict[str, tuple[NDArray[Any], NDArray[Any], NDArray[Any]]] = {}

    @property
    def plays_batches(self) -> bool:
        return self.settings.seconds is None and self._simulations <= _MAX_SIMULATIONS_PER_CALL

    def kernels(self, game: Game) -> Unit:
        return _compiled(type(game.ruleset)).kernels

    def arguments(self, game: Game) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        if game.name not in self._arguments:
            heuristic = heuristic_for(type(game.ruleset))
            simulations, rollout = self._simulations or heuristic.simulations, self.settings.rollout
            settings = np.empty(len(tree.Setting))
            settings[tree.Setting.SIMULATIONS] = simulations
            settings[tree.Setting.EXPLORATION] = self.settings.exploration
            settings[tree.Setting.ROLLOUT] = heuristic.rollout if rollout is None else rollout
            settings[tree.Setting.TEMPERATURE] = heuristic.temperature
            settings[tree.Setting.SPREAD] = heuristic.spread
            spare = np.zeros(1, compiled_backend(game).engine.position_dtype)
            self._arguments[game.name] = settings, spare, np.empty(tree.size_for(simulations))
        return self._arguments[game.name]

    def _grow(
        self, game: Game, position: Position, stream: Streams
    ) -> tuple[int, NDArray[np.float64]]:
        """The best action, and the tree."""
        search = _compiled(type(game.ruleset)).search
        settings, spare, workspace = self.arguments(game)
        rules = compiled_backend(game).rules
        arguments = rules[0], position[0], stream, settings, spare, workspace
        seconds = self.settings.seconds or float("inf")
        deadline = time.perf_counter() + seconds
        pace, done = Pace(min(0.1, seconds / _CLOCK_READINGS)), 0
        simulations = int(settings[tree.Setting.SIMULATIONS])
        while done < simulations and (not done or time.perf_counter() < deadline):
            more, began = min(pace.amount, simulations - done), time.perf_counter()
            best = search.grow(*arguments, done, more)
            pace.adjust(more, time.perf_counter() - began)
            done += more
        return best, workspace

    def _plain_weights(self, game: Game, position: Position, stream: Streams) -> list[float]:
        """What the search of a `GameRules` thinks of each legal action."""
        assert isinstance(game.ruleset, PlainRuleset)
        settings, chance = self.settings, chance_from(stream)
        search = plain.Search(
            game.ruleset, position, chance, settings.exploration, settings.rollout
        )
        deadline = time.perf_counter() + (settings.seconds or float("inf"))
        for _ in range((self._simulations or plain.SIMULATIONS) * (len(position.legal) > 1)):
            search.simulate()
            if search.root.solution() or time.perf_counter() > deadline:
                break
        return search.weights()

    def choose_in_python(self, game: Game, position: Position, stream: Streams) -> int:
        if not isinstance(position, HousePosition):
            weights = self._plain_weights(game, position, stream)
            return best_of(position.legal, weights, chance_from(stream))
        if position.is_question:
            greedy = GreedyAgent()
            return choose_under_house_rule(greedy, game, position, stream, _ROLLOUTS_PER_ANSWER)
        return self._grow(without_house_rule(game), house_rules.table_of(game, position), stream)[0]

    def act(self, view: View) -> int:
        if not is_compiled(view.game):
            return super().act(view)
        require_decision(view)
        return self._grow(view.game, view.redrawn, self.stream)[0]

    def rate(self, view: View) -> dict[int, float]:
        """The visits of the search that `act` would make next."""
        require_decision(view)
        game, position, stream = view.game, view.redrawn, self.stream.copy()
        if isinstance(position, HousePosition):
            if position.is_question:
                return rate_answers(view, stream, _ROLLOUTS_PER_ANSWER)
            return self.rate(house_rules.plain_view(view))
        if isinstance(game.ruleset, PlainRuleset):
            weights = self._plain_weights(game, position, stream)
        else:
            visits = tree.root_visits(self._grow(game, position, stream)[1])
            weights = [visits.get(action, 0) for action in view.legal_actions]
        return {a: w / sum(weights) for a, w in zip(view.legal_actions, weights, strict=True)}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_arguments": {}}

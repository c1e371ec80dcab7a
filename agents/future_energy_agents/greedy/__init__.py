"""`greedy`: plays the action that a game's heuristic rates best, with no lookahead.

A compiled game's heuristic is its ruleset's `heuristic`, or for a built-in game the module or
package here that has its name. For a `GameRules`, see `plain/greedy.py`. A heuristic has:

- `rate(rules, state, actions, num_actions, ratings)`: a rating for each listed action, made from
  only what the player to move may know;
- `evaluate(rules, state, values)`: each seat's expected final score;
- `TEMPERATURE`: the temperature of the softmax that turns ratings into a prior for search;
- `SPREAD`: the temperature of the softmax that turns values into chances of winning;
- `ROLLOUT` and `SIMULATIONS`, optionally: the defaults of mcts in this game.
"""

import functools
import importlib
import importlib.util
from types import ModuleType

import numpy as np

from future_energy_agents import house_rules
from future_energy_agents.greedy import policy
from future_energy_agents.plain import greedy as plain
from future_energy_env import AgentError, Game, View
from future_energy_env.compiled import MAX_SEATS
from future_energy_env.compiled.agent import CompiledAgent, link_policy
from future_energy_env.compiled.backend import PositionArray, compiled_backend
from future_energy_env.compiled.engine import Engine
from future_energy_env.compiled.jit.unit import Unit
from future_energy_env.compiled.ruleset import CompiledRuleset
from future_energy_env.core.agent import require_decision
from future_energy_env.core.backend import Position, Streams
from future_energy_env.core.house_rules.position import HousePosition
from future_energy_env.core.house_rules.ruleset import without_house_rule
from future_energy_env.core.plain.backend import PlainBackend
from future_energy_env.core.ruleset import Ruleset


class Heuristic:
    """One game's heuristic, compiled once for both greedy and search."""

    def __init__(self, engine: Engine, module: ModuleType, num_actions: int) -> None:
        self.temperature: float = module.TEMPERATURE
        self.spread: float = module.SPREAD
        self.rollout: int = getattr(module, "ROLLOUT", 8)
        self.simulations: int = getattr(module, "SIMULATIONS", 1000)
        self.engine = engine
        entry_points = engine.unit(f"{__name__}.entry_points", "greedy", {"heuristic": module})
        self.linked = entry_points.linked()
        # The globals of a template that rates actions.
        self.bindings: dict[str, object] = {"heuristic": self.linked, "NUM_ACTIONS": num_actions}
        self.policy = engine.unit(policy.__name__, "greedy", self.bindings)

    @functools.cached_property
    def kernels(self) -> Unit:
        return link_policy(self.engine, "greedy", self.policy)

    def expected_scores(self, game: Game, position: PositionArray) -> house_rules.Reals:
        values = np.zeros(MAX_SEATS)
        self.linked.evaluate(compiled_backend(game).rules[0], position[0], values)
        return values[: game.num_players]


@functools.cache
def heuristic_for(ruleset: type[Ruleset]) -> Heuristic:
    """The game's compiled heuristic. Raises `AgentError` for a game that has none."""
    module = getattr(ruleset, "heuristic", None)
    if not (module or ruleset.code) and importlib.util.find_spec(f"{__name__}.{ruleset.name}"):
        module = importlib.import_module(f"{__name__}.{ruleset.name}")
    if module is None or not issubclass(ruleset, CompiledRuleset):
        raise AgentError(
            f"greedy and mcts have no heuristic for {ruleset.game_id()}; "
            "set `heuristic` in its ruleset"
        )
    return Heuristic(ruleset.engine(), module, int(ruleset.action_layout.size))


def choose_under_house_rule(
    agent: CompiledAgent,
    game: Game,
    position: HousePosition,
    stream: Streams,
    rollouts: int = house_rules.ROLLOUTS,
) -> int:
    """The agent's move, or the best answer to the rule's question if that agent plays on."""
    if not position.is_question:
        return house_rules.play_by_kernel(agent, game, [position], [stream])[0]
    seed = house_rules.draw_seed(stream)
    values = _answer_values(agent, game, position, seed, rollouts)
    return house_rules.best_answer(position, values, seed)


def rate_answers(
    view: View, stream: Streams, rollouts: int = house_rules.ROLLOUTS
) -> dict[int, float]:
    """`Agent.rate` for a house rule's question, if greedy plays on. The stream does not move."""
    seed = house_rules.draw_seed(stream.copy())
    values = _answer_values(GreedyAgent(), view.game, view.redrawn, seed, rollouts)
    return house_rules.answer_shares(view.redrawn, values)


def _answer_values(
    agent: CompiledAgent, game: Game, position: HousePosition, seed: int, rollouts: int
) -> house_rules.Reals:
    own, play = without_house_rule(game), functools.partial(house_rules.play_by_kernel, agent, game)
    evaluate = functools.partial(heuristic_for(type(own.ruleset)).expected_scores, own)
    return house_rules.answer_values(game, [position], [seed], rollouts, play, evaluate)[0]


class GreedyAgent(CompiledAgent):
    """Plays the best-rated legal action, with ties broken at random."""

    def kernels(self, game: Game) -> Unit:
        return heuristic_for(type(game.ruleset)).kernels

    def choose_in_python(self, game: Game, position: Position, stream: Streams) -> int:
        if isinstance(position, HousePosition):
            return choose_under_house_rule(self, game, position, stream)
        assert isinstance(game.backend, PlainBackend)
        ratings = plain.mean_ratings(game.backend, position, chance := plain.chance_from(stream))
        return plain.best_of(position.legal, ratings, chance)

    def rate(self, view: View) -> dict[int, float]:
        require_decision(view)
        if isinstance(position := view.redrawn, HousePosition):
            if position.is_question:
                return rate_answers(view, self.stream)
            return self.rate(house_rules.plain_view(view))
        if isinstance(backend := view.game.backend, PlainBackend):
            rated = plain.mean_ratings(backend, view.redrawn, plain.chance_from(self.stream.copy()))
            return dict(zip(view.legal_actions, plain.shares(rated), strict=True))
        heuristic = heuristic_for(type(view.game.ruleset))
        actions = np.array(view.legal_actions, np.int64)
        ratings = np.empty(len(actions))
        rules = compiled_backend(view.game).rules
        heuristic.linked.rate(rules[0], view.redrawn[0], actions, len(actions), ratings)
        weights = np.exp((ratings - ratings.max()) / heuristic.temperature)
        return dict(zip(view.legal_actions, (weights / weights.sum()).tolist(), strict=True))

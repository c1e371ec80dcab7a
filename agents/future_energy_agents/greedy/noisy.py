"""`noisy_greedy`: greedy's ratings, played by a softmax. It is a rival in the benchmark."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.greedy import Heuristic, choose_under_house_rule, heuristic_for, sampling
from future_energy_agents.plain import greedy as plain
from future_energy_env import Game, OptionError
from future_energy_env.compiled.agent import CompiledAgent, link_policy
from future_energy_env.compiled.jit.unit import Unit
from future_energy_env.core.backend import Position, Streams
from future_energy_env.core.house_rules.position import HousePosition
from future_energy_env.core.plain.backend import PlainBackend


@functools.cache
def _kernels(heuristic: Heuristic) -> Unit:
    policy = heuristic.engine.unit(sampling.__name__, "noisy_greedy", heuristic.bindings)
    return link_policy(heuristic.engine, "noisy_greedy", policy)


class NoisyGreedyAgent(CompiledAgent):
    """Draws from the shares of `greedy`'s `rate`. A lower temperature is nearer to `greedy`."""

    def __init__(self, temperature: float = 1.0) -> None:
        super().__init__()
        if not isinstance(temperature, int | float) or not 0 < temperature <= 100:
            raise OptionError(f"temperature must be above 0 and at most 100, not {temperature!r}")
        self.temperature = temperature

    def kernels(self, game: Game) -> Unit:
        return _kernels(heuristic_for(type(game.ruleset)))

    def choose_in_python(self, game: Game, position: Position, stream: Streams) -> int:
        if isinstance(position, HousePosition):
            return choose_under_house_rule(self, game, position, stream)
        assert isinstance(game.backend, PlainBackend)
        ratings = plain.mean_ratings(game.backend, position, chance := plain.chance_from(stream))
        shares = np.array(plain.shares(ratings))
        weights = (shares / shares.max()) ** (1 / self.temperature)
        return int(chance.choices(position.legal, weights.tolist())[0])

    def arguments(self, game: Game) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        _, spare, workspace = super().arguments(game)
        scale = heuristic_for(type(game.ruleset)).temperature
        return np.array([self.temperature * scale]), spare, workspace

"""`random`: every legal action is equally likely."""

import functools

from future_energy_agents import random_policy
from future_energy_env import Game, View
from future_energy_env.compiled.agent import CompiledAgent, link_policy
from future_energy_env.compiled.backend import compiled_backend
from future_energy_env.compiled.engine import Engine
from future_energy_env.compiled.jit.unit import Unit
from future_energy_env.core.backend import Position, Streams
from future_energy_env.core.seeds import draw_below


@functools.cache
def _kernels(engine: Engine) -> Unit:
    policy = engine.unit(random_policy.__name__, "random")
    return link_policy(engine, "random", policy)


class RandomAgent(CompiledAgent):
    reads_position = False

    def kernels(self, game: Game) -> Unit:
        return _kernels(compiled_backend(game).engine)

    def choose_in_python(self, game: Game, position: Position, stream: Streams) -> int:
        legal = game.backend.legal(position)
        return int(legal[draw_below(stream, len(legal))[0]])

    def rate(self, view: View) -> dict[int, float]:
        return {action: 1 / len(view.legal_actions) for action in view.legal_actions}

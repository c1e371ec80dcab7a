"""Keeping what an agent thinks of each action, while it plays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.core.agent import Agent
from future_energy_env.core.deciders import ActDecider
from future_energy_env.core.game import Game
from future_energy_env.core.runner import Runner
from future_energy_env.core.view import View
from future_energy_env.io.errors import AgentError

_ROUNDING = 1e-3


class Shares(NamedTuple):
    actions: NDArray[np.int32]
    weights: NDArray[np.float32]


class RatingDecider(ActDecider):
    """Asks for `rate` just before each `act`, which then draws the same random numbers."""

    def __init__(self, agent: Agent, game: Game) -> None:
        super().__init__(agent, game)
        self.shares: dict[int, dict[int, Shares]] = {}  # by row and decision

    def ask(self, agent: Agent, view: View, runner: Runner, row: int) -> int:
        generator = agent.rng.bit_generator if hasattr(agent, "rng") else None
        unused = generator and generator.state
        self.shares.setdefault(row, {})[int(runner.num_moves[row])] = _rated(agent, view)
        if generator and unused:
            generator.state = unused
        return agent.act(view)


def _rated(agent: Agent, view: View) -> Shares:
    answer = agent.rate(view)
    try:
        shares = Shares(np.array(list(answer), np.int32), np.array([*answer.values()], np.float32))
        is_sound = (
            set(view.legal_actions).issuperset(answer)
            and shares.weights.min() >= 0
            and abs(shares.weights.sum() - 1) < _ROUNDING
        )
    except (TypeError, ValueError, AttributeError, OverflowError):
        is_sound = False
    if not is_sound:
        raise AgentError(
            f"{type(agent).__name__}.rate must give legal actions shares that sum to 1, not "
            f"{answer!r:.80}. To write a dataset without shares, add --no-shares"
        )
    return shares

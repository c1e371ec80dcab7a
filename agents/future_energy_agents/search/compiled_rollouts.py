"""Rollouts of our own network in a compiled game, without returning to Python."""

import functools
import math
import time
from typing import Any, Self

import numpy as np

from future_energy_agents.policy.incremental import CHUNK
from future_energy_agents.policy.inputs import inputs_for
from future_energy_agents.policy.network import CompiledNetwork, aligned
from future_energy_agents.policy.structure import kernels_for
from future_energy_agents.search.evaluator import Reals
from future_energy_agents.search.rollouts import OutOfTime, Rollouts
from future_energy_env import AgentError, Game, States
from future_energy_env.compiled.agent import is_compiled
from future_energy_env.compiled.backend import compiled_backend
from future_energy_env.compiled.engine import Engine
from future_energy_env.compiled.jit.unit import Unit
from future_energy_env.compiled.payoffs import Reward

_ROLLOUTS_PER_CALL = 8  # the clock is read, and Ctrl-C is heard, between calls
_FLOAT_ROWS, _INDEX_ROWS = 7, 3  # of the kernel's working space


@functools.cache
def _unit_for(engine: Engine, head_width: int) -> Unit:
    bindings = {
        "engine": engine.entry_points,
        "game": engine.decisions,
        "policy": kernels_for(head_width).linked(),
        "HEAD_WIDTH": head_width,
    }
    return engine.unit(f"{__package__}.rollout_kernel", f"guided{head_width}", bindings)


class CompiledRollouts:
    """`rollouts.plan_values` for one network. Its values were multiplied by `value_scale`.

    It has one working space, so each search makes its own.
    """

    def __init__(self, game: Game, network: CompiledNetwork, value_scale: float) -> None:
        self._game, self._value_scale = game, value_scale
        self._structure, self._tables = network.structure, network.incremental_tables
        self._backend = compiled_backend(game)
        self._kernel = _unit_for(self._backend.engine, network.structure.head_width).plan_values

    @classmethod
    def if_possible(
        cls, game: Game, network: CompiledNetwork | None, value_scale: float
    ) -> Self | None:
        """None for another kind of network, or a game that has rules in plain Python."""
        return cls(game, network, value_scale) if network and is_compiled(game) else None

    @functools.cached_property
    def _working_space(self) -> tuple[Any, ...]:
        structure, tables = self._structure, self._tables
        sizes = structure.observation_size, structure.context_size, structure.head_width
        longest = CHUNK + max(*sizes, *(max(table.shape) for table in tables))
        observation = np.zeros((1, self._game.observation_size), np.float32)
        return (
            self._backend.blank(1),
            inputs_for(self._game, observation, structure.rules),
            np.empty((1, structure.summary_size), np.float32),
            aligned(np.zeros((_FLOAT_ROWS, longest + -longest % 16), np.float32)),
            np.zeros((_INDEX_ROWS, longest), np.int64),
            np.empty(longest),
        )

    def plan_values(
        self, roots: States, reward: str, rollouts: Rollouts, deadline: float = math.inf
    ) -> Reals:
        backend, tables = self._backend, (*self._tables, *self._working_space)
        unit = int(Reward[reward.upper()]), backend.max_score, self._value_scale, reward == "score"
        values = np.empty(len(rollouts.rows))
        for first in range(0, len(values), _ROLLOUTS_PER_CALL):
            if time.perf_counter() > deadline:
                raise OutOfTime
            part = (each[first : first + _ROLLOUTS_PER_CALL] for each in (*rollouts, values))
            self._kernel(backend.rules, roots.positions, *part, *unit, *tables)
        if not np.isfinite(values).all():
            raise AgentError("the policy gives outputs that are not finite")
        return values

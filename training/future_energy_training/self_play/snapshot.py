"""A fixed copy of a network, to play with: as the learner, as a rival, or inside a search."""

import copy
import functools
from typing import Any

import cloudpickle
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from future_energy_agents.batches import legal_pairs
from future_energy_agents.policy.inputs import inputs_for
from future_energy_agents.policy.network import CompiledNetwork, Floats
from future_energy_agents.ppo import NetworkAgent
from future_energy_agents.search import SearchAgent
from future_energy_agents.search.compiled_rollouts import CompiledRollouts
from future_energy_agents.search.evaluator import PriorsAndValues
from future_energy_env import AgentError, Game, States, ViewBatch
from future_energy_training.network.layout import LayoutNetwork, score_legal


class Snapshot:
    """Our network plays as compiled code on the CPU, wherever it learns. Others play in torch.

    Attributes:
        rules: The names of the rule numbers that follow the observation in its input.
        is_compiled: If so, a row's outputs are the same to the last bit in any batch.
    """

    def __init__(self, network: nn.Module, rules: tuple[str, ...]) -> None:
        self.rules, self.is_compiled = rules, isinstance(network, LayoutNetwork)
        self._weights: Any = (
            (network.structure, network.arrays())
            if isinstance(network, LayoutNetwork)
            else copy.deepcopy(network).requires_grad_(False).eval()
        )

    @functools.cached_property
    def compiled(self) -> CompiledNetwork | None:
        return CompiledNetwork(*self._weights) if self.is_compiled else None

    def score(self, inputs: Floats, masks: NDArray[Any]) -> PriorsAndValues:
        """Its values are scaled, and under the reward "score" count only the points to come."""
        if self.compiled:
            pairs = legal_pairs(masks)
            found: Any = *pairs, *self.compiled.score_legal(inputs, *pairs)[:2]
        else:
            device = next(self._weights.parameters()).device
            tensors = (torch.as_tensor(array, device=device) for array in (inputs, masks))
            with torch.inference_mode():
                legal, values = score_legal(self._weights, *tensors)
            found = [column.cpu().numpy() for column in (*legal, values)]
        if not (np.isfinite(found[2]).all() and np.isfinite(found[3]).all()):
            raise AgentError("the network's outputs are no longer finite; lower learning_rate")
        return PriorsAndValues(*found)

    @functools.cached_property
    def _pickled(self) -> bytes:
        """Made once for all the workers' tasks. They compute on the CPU, and may have no GPU."""
        weights = self._weights if self.is_compiled else copy.deepcopy(self._weights).cpu()
        return bytes(cloudpickle.dumps(weights))

    def __getstate__(self) -> tuple[tuple[str, ...], bool, bytes]:
        return self.rules, self.is_compiled, self._pickled

    def __setstate__(self, state: tuple[tuple[str, ...], bool, bytes]) -> None:
        self.rules, self.is_compiled, self._weights = *state[:2], cloudpickle.loads(state[2])


class SnapshotAgent(NetworkAgent):
    def __init__(self, snapshot: Snapshot, temperature: float = 0.0) -> None:
        super().__init__(temperature)
        self._snapshot = snapshot

    def legal_logits(self, views: ViewBatch) -> tuple[NDArray[Any], ...]:
        inputs = inputs_for(views.game, views.observation, self._snapshot.rules)
        return self._snapshot.score(inputs, views.action_mask)[:3]


class SnapshotSearch(SearchAgent):
    """`guided`, on a network that is in no file yet."""

    def __init__(self, snapshot: Snapshot, simulations: int, reward: str, scale: float) -> None:
        super().__init__(self._priors_and_values, simulations, reward=reward)
        self._snapshot, self._value_reward, self._value_scale = snapshot, reward, scale

    def _compiled_rollouts(self, game: Game) -> CompiledRollouts | None:
        return CompiledRollouts.if_possible(game, self._snapshot.compiled, self._value_scale)

    def _priors_and_values(self, states: States) -> PriorsAndValues:
        inputs = inputs_for(states.game, states.observation(), self._snapshot.rules)
        found = self._snapshot.score(inputs, states.action_mask())
        values = found.values / self._value_scale
        if self._value_reward == "score":
            values += states.scores()[states.rows, states.player]
        return found._replace(values=values)

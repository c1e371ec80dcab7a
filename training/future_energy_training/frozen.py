"""A network as it stands, to play with: as the learner, a rival or a search's evaluator."""

import copy
import functools
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from future_energy_agents.batches import legal_pairs
from future_energy_agents.policy.inputs import inputs_for
from future_energy_agents.policy.network import CompiledNetwork, Floats
from future_energy_agents.ppo import NetworkAgent
from future_energy_agents.search import SearchAgent
from future_energy_agents.search.evaluator import PriorsAndValues
from future_energy_env import AgentError, States, ViewBatch
from future_energy_training.network import LayoutNetwork, score_legal


class Frozen:
    def __init__(self, network: nn.Module, rules: tuple[str, ...]) -> None:
        self.network = copy.deepcopy(network).requires_grad_(False).eval()
        self.rules, self._device = rules, next(network.parameters()).device

    @functools.cached_property
    def _compiled(self) -> CompiledNetwork | None:
        if isinstance(self.network, LayoutNetwork) and self._device.type == "cpu":
            return self.network.compiled()
        return None

    def score(self, inputs: Floats, masks: NDArray[Any]) -> PriorsAndValues:
        """Its values are scaled, and under the reward "score" tell only what is still to come."""
        if self._compiled:
            pairs = legal_pairs(masks)
            found: Any = *pairs, *self._compiled.score_legal(inputs, *pairs)[:2]
        else:
            tensors = (torch.as_tensor(array, device=self._device) for array in (inputs, masks))
            with torch.inference_mode():
                scores, values = score_legal(self.network, *tensors)
            found = [column.cpu().numpy() for column in (*scores, values)]
        if not (np.isfinite(found[2]).all() and np.isfinite(found[3]).all()):
            raise AgentError("the network's outputs are no longer finite; lower learning_rate")
        return PriorsAndValues(*found)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_compiled"}


class FrozenAgent(NetworkAgent):
    def __init__(self, frozen: Frozen, temperature: float = 0.0) -> None:
        super().__init__(temperature)
        self._frozen = frozen

    def legal_logits(self, views: ViewBatch) -> tuple[NDArray[Any], ...]:
        inputs = inputs_for(views.game, views.observation, self._frozen.rules)
        return self._frozen.score(inputs, views.action_mask)[:3]


class FrozenSearch(SearchAgent):
    """`guided`, on a network that is in no file yet."""

    def __init__(self, frozen: Frozen, simulations: int, reward: str, scale: float) -> None:
        super().__init__(self._opinion, simulations, reward=reward)
        self._frozen, self._scale = frozen, scale

    def _opinion(self, states: States) -> PriorsAndValues:
        inputs = inputs_for(states.game, states.observation(), self._frozen.rules)
        opinion = self._frozen.score(inputs, states.action_mask())
        values = opinion.values / self._scale
        if self._settings.reward == "score":
            values += states.scores()[states.rows, states.player]
        return opinion._replace(values=values)

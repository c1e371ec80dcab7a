"""`LayoutNetwork` as a MaskablePPO policy, and as an agent."""

import copy
from typing import Any

import torch
from gymnasium import spaces
from numpy.typing import NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from torch import Tensor

from future_energy_agents.ppo import NetworkAgent
from future_energy_agents.ppo.settings import OPTIMIZERS
from future_energy_env import OptionError, ViewBatch
from future_energy_env.core.play.registry import find_ruleset
from future_energy_training.muon import MuonWithAdam
from future_energy_training.network import LayoutNetwork, LegalScores

# Muon's steps. The heads read few and small features, so their weights are larger.
_TRUNK_STEP, _HEAD_STEP = 0.8, 2.4


class LegalDistribution:
    """A softmax for each sample over its legal actions, without ever touching the others."""

    def __init__(self, scores: LegalScores, size: int) -> None:
        self._samples, self._actions, logits = scores
        self._size = size
        shifted = logits - self._largest(logits.detach())[self._samples]
        self._log_chances = shifted - self._sum(shifted.exp()).log().index_select(0, self._samples)

    def _sum(self, values: Tensor) -> Tensor:
        return values.new_zeros(self._size).index_add(0, self._samples, values)

    def _largest(self, values: Tensor) -> Tensor:
        start = values.new_zeros(self._size)
        return start.scatter_reduce(0, self._samples, values, "amax", include_self=False)

    def choose(self, deterministic: bool) -> Tensor:
        keys = self._log_chances.detach()
        if not deterministic:
            keys = keys - torch.empty_like(keys).exponential_().log()
        is_best = keys == self._largest(keys)[self._samples]
        # Among equals the lowest action wins, as with argmax.
        return -self._largest(torch.where(is_best, -self._actions, torch.iinfo(torch.long).min))

    def log_prob(self, actions: Tensor) -> Tensor:
        return self._sum(self._log_chances * (self._actions == actions[self._samples]))

    def entropy(self) -> Tensor:
        return -self._sum(self._log_chances.exp() * self._log_chances)


def distribution_of(
    network: LayoutNetwork, observation: Tensor, masks: Any
) -> tuple[LegalDistribution, Tensor]:
    """The policy for these observations, and their values."""
    if masks is None:
        raise ValueError("this policy scores only legal actions, so it needs action_masks")
    mask = torch.as_tensor(masks, device=observation.device).reshape(len(observation), -1)
    scores, values = network.score_legal(observation, mask)
    if not scores.samples.bincount(minlength=len(observation)).all():
        raise ValueError("an action mask allows nothing; is that game over?")
    return LegalDistribution(scores, len(observation)), values[:, None]


class LayoutPolicy(MaskableActorCriticPolicy):
    """Use as `MaskablePPO(LayoutPolicy, env, policy_kwargs={"game": "future_energy"})`."""

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        game: str,
        trunk_width: int = 128,
        head_width: int = 64,
        optimizer: str = "adam",
    ) -> None:
        if optimizer not in OPTIMIZERS:
            raise OptionError(f"optimizer must be {' or '.join(OPTIMIZERS)}, not {optimizer!r}")
        self._arguments = {
            "game": game,
            "trunk_width": trunk_width,
            "head_width": head_width,
            "optimizer": optimizer,
        }
        self.game_id = find_ruleset(game).game_id()
        self._widths = trunk_width, head_width
        super().__init__(observation_space, action_space, lr_schedule)

    def _build(self, lr_schedule: Schedule) -> None:
        ruleset = find_ruleset(self.game_id)
        layouts = ruleset.observation_layout, ruleset.action_layout
        self.network = network = LayoutNetwork(*layouts, *self._widths)
        step_sizes: dict[Tensor, float] = {}
        if self._arguments["optimizer"] == "muon":
            layers = network.entry, network.middle, network.value[0], network.context
            step_sizes = {layer.get_parameter("weight"): _TRUNK_STEP for layer in layers}
            step_sizes[network.weights] = _HEAD_STEP
        adam = {"lr": lr_schedule(1), "eps": 1e-5, "fused": True}
        self.optimizer = MuonWithAdam(self.parameters(), step_sizes, **adam)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {
            "observation_space": self.observation_space,
            "action_space": self.action_space,
            "lr_schedule": self._dummy_schedule,
            **self._arguments,
        }

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = distribution_of(self.network, obs, action_masks)
        actions = distribution.choose(deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = distribution_of(self.network, obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def predict_values(self, obs: PyTorchObs) -> Tensor:
        assert isinstance(obs, Tensor)
        no_actions = obs.new_zeros((len(obs), self.network.num_actions), dtype=torch.bool)
        return self.network.score_legal(obs, no_actions)[1][:, None]

    def _predict(  # type: ignore[override]
        self, observation: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> Tensor:
        return distribution_of(self.network, observation, action_masks)[0].choose(deterministic)


class TorchAgent(NetworkAgent):
    """A frozen copy of a network, for opponents and for evaluation during a run."""

    def __init__(self, network: LayoutNetwork, temperature: float = 0.0) -> None:
        super().__init__(temperature)
        self.network = copy.deepcopy(network).requires_grad_(False)

    @torch.inference_mode()
    def legal_logits(self, views: ViewBatch) -> tuple[NDArray[Any], ...]:
        device = self.network.mean.device
        observation = torch.as_tensor(views.observation, device=device)
        mask = torch.as_tensor(views.action_mask, device=device)
        scores, _ = self.network.score_legal(observation, mask)
        return tuple(column.cpu().numpy() for column in scores)

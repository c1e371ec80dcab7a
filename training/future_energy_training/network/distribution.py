"""The policy's softmax over legal actions. Illegal ones, which are most, are never touched."""

from typing import Any

import torch
from torch import Tensor, nn

from future_energy_env import OptionError
from future_energy_training.network.layout import LegalLogits, score_legal

_MASKED_LOG_PROB = -1e8  # what sb3-contrib gives an illegal action


def mask_for(observation: Tensor, masks: Any) -> Tensor:
    mask = torch.as_tensor(masks, device=observation.device).reshape(observation.shape[0], -1)
    return mask.bool()


def require_a_choice(legal_counts: Tensor) -> None:
    if not legal_counts.all():
        raise OptionError("an action mask allows nothing; is that game over?")


class LegalDistribution:
    """A categorical distribution for each of `size` samples, over its own legal actions."""

    def __init__(self, legal: LegalLogits, size: int) -> None:
        self._samples, self._actions, logits = legal
        self._size = size
        shifted = logits - self._max(logits.detach())[self._samples]
        self._log_probs = shifted - self._sum(shifted.exp()).log().index_select(0, self._samples)

    def _sum(self, values: Tensor) -> Tensor:
        """For each sample, over its legal actions; `_max` likewise."""
        return values.new_zeros(self._size).index_add(0, self._samples, values)

    def _max(self, values: Tensor) -> Tensor:
        start = values.new_zeros(self._size)
        return start.scatter_reduce(0, self._samples, values, "amax", include_self=False)

    def get_actions(self, deterministic: bool) -> Tensor:
        keys = self._log_probs.detach()
        if not deterministic:  # the Gumbel-max trick
            keys = keys - torch.empty_like(keys).exponential_().log()
        is_best = keys == self._max(keys)[self._samples]
        # Among equals the lowest action wins, as with argmax.
        return -self._max(torch.where(is_best, -self._actions, torch.iinfo(torch.long).min))

    def log_prob(self, actions: Tensor) -> Tensor:
        is_taken = self._actions == actions.reshape(self._size)[self._samples]
        is_legal = self._sum(is_taken.to(self._log_probs.dtype)) > 0
        return self._sum(self._log_probs * is_taken).where(is_legal, _MASKED_LOG_PROB)

    def cross_entropy(self, targets: Tensor) -> Tensor:
        """`targets` are probabilities: samples × all actions."""
        return -self._sum(targets[self._samples, self._actions] * self._log_probs)

    def entropy(self) -> Tensor:
        return -self._sum(self._log_probs.exp() * self._log_probs)


def distribution_of(
    network: nn.Module, observation: Tensor, masks: Any
) -> tuple[LegalDistribution, Tensor]:
    """The policy for these observations, and their values as a column."""
    legal, values = score_legal(network, observation, mask_for(observation, masks))
    require_a_choice(legal.samples.bincount(minlength=len(observation)))
    return LegalDistribution(legal, len(observation)), values[:, None]

"""The compiled scoring of legal actions says what the plain torch network says."""

import numpy as np
import pytest
import torch

from future_energy_training.network import LayoutNetwork
from future_energy_training.policy import distribution_of
from tests.contract.variants import every_game, load
from tests.support import one_of_each_decision


def network_and_positions(variant):
    game = load(variant)
    states = [s for s in one_of_each_decision(game, range(2)) if not s.is_terminal]
    observations = torch.tensor(np.stack([s.observation(s.current_player) for s in states]))
    masks = torch.tensor(np.stack([s.action_mask() for s in states])).bool()
    torch.manual_seed(0)
    network = LayoutNetwork(game.observation_layout, game.action_layout, 16, 32)
    network.calibrate(observations)
    torch.nn.init.normal_(network.context.weight, std=0.3)
    return network, observations, masks


@every_game
def test_logits_values_and_gradients_agree(variant):
    network, observations, masks = network_and_positions(variant)
    logits, values = network(observations)
    scores, compiled_values = network.score_legal(observations, masks)
    weights, found = torch.randn(len(scores.logits)), []
    for each, value in (logits[masks], values), (scores.logits, compiled_values):
        gradients = torch.autograd.grad(each @ weights + value.sum(), list(network.parameters()))
        found.append([each, value, *gradients])
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-3)


@every_game
def test_the_distribution_is_a_softmax_over_the_mask(variant):
    network, observations, masks = network_and_positions(variant)
    ours, _ = distribution_of(network, observations, masks)
    plain = torch.distributions.Categorical(logits=network(observations)[0].where(masks, -1e9))
    actions = ours.get_actions(deterministic=False)
    assert masks[range(len(masks)), actions].all()
    torch.testing.assert_close(ours.log_prob(actions), plain.log_prob(actions), rtol=0, atol=1e-3)
    torch.testing.assert_close(ours.entropy(), plain.entropy(), rtol=0, atol=1e-3)


def test_an_empty_mask_is_an_error_and_not_a_uniform_policy():
    network, observations, masks = network_and_positions("powerline-3")
    masks[1] = False
    with pytest.raises(ValueError, match="allows nothing"):
        distribution_of(network, observations, masks)

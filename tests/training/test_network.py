"""The compiled scoring of legal actions says what the plain torch network says."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from future_energy_agents.policy import PolicySource
from future_energy_training.network.distribution import distribution_of
from future_energy_training.network.layout import LayoutNetwork
from future_energy_training.network.parallel import in_shards
from future_energy_training.network.warm_start import warm_start
from tests.contract.variants import every_game, load
from tests.support import one_of_each_decision


def network_and_positions(variant, head_width=32):
    game = load(variant)
    states = [s for s in one_of_each_decision(game, range(2)) if not s.is_terminal]
    observations = torch.tensor(np.stack([s.observation(s.current_player) for s in states]))
    masks = torch.tensor(np.stack([s.action_mask() for s in states])).bool()
    torch.manual_seed(0)
    network = LayoutNetwork(game.observation_layout, game.action_layout, 16, head_width)
    network.calibrate(observations)
    torch.nn.init.normal_(network.context.weight, std=0.3)
    return network, observations, masks


@every_game
@pytest.mark.parametrize("as_on_a_gpu", [False, True])
def test_logits_values_and_gradients_agree(variant, as_on_a_gpu):
    network, observations, masks = network_and_positions(variant)
    logits, values = network(observations)
    scores, compiled_values = network.score_legal(observations.requires_grad_(as_on_a_gpu), masks)
    weights, found = torch.randn(len(scores.logits)), []
    for each, value in (logits[masks], values), (scores.logits, compiled_values):
        gradients = torch.autograd.grad(each @ weights + value.sum(), list(network.parameters()))
        found.append([each, value, *gradients])
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-3)


@pytest.mark.slow
def test_a_head_wider_than_the_registers_gives_the_same_logits():
    network, observations, masks = network_and_positions("powerline-3", head_width=300)
    scores, _ = network.score_legal(observations, masks)
    torch.testing.assert_close(scores.logits, network(observations)[0][masks], rtol=1e-3, atol=1e-3)


@every_game
def test_the_distribution_is_a_softmax_over_the_mask(variant):
    network, observations, masks = network_and_positions(variant)
    ours, _ = distribution_of(network, observations, masks)
    plain = torch.distributions.Categorical(logits=network(observations)[0].where(masks, -1e9))
    actions = ours.get_actions(deterministic=False)
    assert masks[range(len(masks)), actions].all()
    torch.testing.assert_close(ours.log_prob(actions), plain.log_prob(actions), rtol=0, atol=1e-3)
    torch.testing.assert_close(ours.entropy(), plain.entropy(), rtol=0, atol=1e-3)


def test_shards_give_the_whole_batchs_gradients_and_threads_change_no_bit():
    network, observations, masks = network_and_positions("powerline-3")
    rows, weights = torch.arange(1600) % len(masks), list(network.parameters())
    arguments, factors = (observations[rows], masks[rows]), torch.randn(len(rows))

    def outputs(observations, masks):
        distribution, values = distribution_of(network, observations, masks)
        return distribution.entropy(), values[:, 0]

    def gradients(entropy, values):
        return torch.autograd.grad((entropy * factors + values).mean(), weights)

    whole = gradients(*outputs(*arguments))
    with ThreadPoolExecutor(3) as threads:
        found = [
            gradients(*in_shards(outputs, arguments, weights, run)) for run in (map, threads.map)
        ]
    torch.testing.assert_close(*found, rtol=0, atol=0)
    torch.testing.assert_close(found[0], whole, rtol=1e-3, atol=1e-5)


def test_a_warm_start_writes_no_cpu_values_into_another_devices_tensors():
    game, mixed = load("powerline-3"), []
    file = PolicySource("ppo").file_for(game)
    layouts = game.ruleset.observation_layout, game.action_layout
    network = LayoutNetwork(*layouts, 256, 64, file.rules, max(game.ruleset.player_counts))

    class Watch(TorchDispatchMode):  # CUDA refuses such a write, which the meta device allows
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            if function is torch.ops.aten.index_put_.default:
                mixed.append(args[2].dim() > 0 and args[0].device != args[2].device)
            return function(*args, **(kwargs or {}))

    network.to("meta")
    with Watch():
        warm_start(network, file, "ppo")
    assert mixed and not any(mixed)


def test_an_empty_mask_is_an_error_and_not_a_uniform_policy():
    network, observations, masks = network_and_positions("powerline-3")
    masks[1] = False
    with pytest.raises(ValueError, match="allows nothing"):
        distribution_of(network, observations, masks)

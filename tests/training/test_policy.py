"""What Stable-Baselines3's and sb3-contrib's manuals do with a policy, done with ours."""

import copy

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecMonitor, VecNormalize

import future_energy_env as fe
from future_energy_training import LayoutPolicy, SelfPlayVecEnv

GAME = fe.load_game("powerline", num_players=1)


def envs():
    return SelfPlayVecEnv(GAME, 4, seed=0)


def make(env=None, **arguments):
    arguments = {"trunk_width": 8, "head_width": 32, **arguments}
    small = {"n_steps": 8, "batch_size": 16, "n_epochs": 1, "seed": 0, "device": "cpu"}
    return MaskablePPO(LayoutPolicy, env or envs(), policy_kwargs=arguments, **small)


@pytest.fixture(scope="module")
def model():
    return make(optimizer="muon").learn(32)


@pytest.fixture(scope="module")
def seen():
    """Positions in which the actions that have rows are among the choices."""
    env = envs()
    env.reset()
    observations = env.step(env.action_masks().argmax(1))[0]
    return torch.tensor(observations), env.action_masks()


def chances(policy, seen):
    return policy.get_distribution(*seen).distribution.probs.detach()


def test_get_distribution_gives_the_chances_that_the_policy_plays_by(model, seen):
    policy, masks = model.policy, torch.tensor(seen[1])
    found = chances(policy, seen)
    assert not found[~masks].any() and found.sum(1) == pytest.approx([1] * 4)
    actions, values, log_chances = policy(seen[0], action_masks=masks)
    torch.testing.assert_close(log_chances.exp(), found[range(4), actions])
    torch.testing.assert_close(policy.predict_values(seen[0]), values)
    unmasked = policy.get_distribution(seen[0])
    assert unmasked.distribution.probs.all()
    unmasked.apply_masking(masks)
    torch.testing.assert_close(unmasked.distribution.probs, found)
    with pytest.raises(fe.OptionError, match="allows nothing"):
        policy.get_distribution(seen[0], ~masks & masks)


def test_an_illegal_action_has_no_chance_and_actions_may_be_a_column(model, seen):
    legal, illegal = (torch.tensor(each(seen[1], 1)) for each in (np.argmax, np.argmin))
    for actions in (legal, legal[:, None].float(), illegal):
        found = model.policy.evaluate_actions(seen[0], actions, seen[1])[1].exp()
        expected = chances(model.policy, seen)[range(4), actions.flatten().long()]
        torch.testing.assert_close(found, expected)


def test_without_masks_it_predicts_as_others_do_and_warns(model, seen):
    with pytest.warns(UserWarning, match="Without action_masks"):
        action, _ = model.predict(seen[0][0].numpy(), deterministic=True)
    assert action == model.policy.get_distribution(seen[0]).mode()[0]


def test_gradients_reach_the_observation(model, seen):
    observations = seen[0].clone().requires_grad_()
    model.policy.predict_values(observations).sum().backward()
    assert observations.grad.any()


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
def test_a_traced_policy_still_reads_its_input(model, seen):
    class Playing(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.policy = model.policy

        def forward(self, observation, mask):
            return self.policy(observation, deterministic=True, action_masks=mask)

    masks = torch.tensor(seen[1])
    dummies = torch.rand_like(seen[0]), torch.ones_like(masks)
    expected = Playing()(seen[0], masks)
    for traced in (
        torch.jit.trace(Playing(), dummies, check_trace=False),
        torch.export.export(Playing(), dummies).module(),
    ):
        torch.testing.assert_close(traced(seen[0], masks), expected)


def test_every_way_of_saving_and_copying_keeps_the_policy(model, seen, tmp_path):
    expected = chances(model.policy, seen)
    model.save(tmp_path / "model")
    model.policy.save(tmp_path / "policy")
    by_parameters, by_vector = make(optimizer="muon"), make().policy
    by_parameters.set_parameters(model.get_parameters())
    by_vector.load_from_vector(model.policy.parameters_to_vector())
    for policy in (
        MaskablePPO.load(tmp_path / "model", envs()).policy,
        LayoutPolicy.load(tmp_path / "policy"),
        copy.deepcopy(model.policy),
        by_parameters.policy,
        by_vector,
    ):
        torch.testing.assert_close(chances(policy, seen), expected)
        before = policy.network.entry.weight.clone()
        policy.optimizer.param_groups[0]["lr"] = 0.01
        policy(seen[0], action_masks=seen[1])[1].sum().backward()
        policy.optimizer.step()
        assert not torch.equal(policy.network.entry.weight, before)


@pytest.mark.filterwarnings("ignore:Training and eval env")
def test_it_learns_on_the_libraries_own_vectors_with_their_callbacks_and_optimisers():
    env = make_vec_env(lambda: gymnasium.make("Powerline-v0", on_illegal="raise"), 2)
    model = make(env, optimizer_class=torch.optim.RMSprop, optimizer_kwargs={"alpha": 0.5})
    callback = MaskableEvalCallback(VecMonitor(envs()), eval_freq=8, n_eval_episodes=4, verbose=0)
    model.learn(16, callback)
    assert model.policy.optimizer.param_groups[0]["alpha"] == 0.5
    assert callback.last_mean_reward >= 0


@pytest.mark.parametrize("size", [1, 4])
def test_normalised_observations_are_refused_and_normalised_rewards_are_not(size):
    with pytest.raises(fe.OptionError, match="give VecNormalize norm_obs=False"):
        make(VecNormalize(SelfPlayVecEnv(GAME, size, seed=0))).learn(16)
    assert make(VecNormalize(envs(), norm_obs=False)).learn(32).num_timesteps == 32


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: make(net_arch=[64]), "argument of LayoutPolicy 'net_arch'.*trunk_width"),
        (lambda: make(game="power_grid"), "power_grid does not have the spaces"),
        (lambda: make(VecFrameStack(envs(), 2)), "no game has the spaces"),
        (lambda: make(optimizer="muon", optimizer_class=torch.optim.SGD), "not both"),
        (lambda: PPO(LayoutPolicy, envs()), "for sb3-contrib's MaskablePPO"),
    ],
)
def test_what_it_cannot_do_is_refused_in_words(attempt, message):
    with pytest.raises(fe.OptionError, match=message):
        attempt()

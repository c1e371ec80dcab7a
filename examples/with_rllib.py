"""RLlib's PPO in self-play: one masked policy for all seats, sampled by remote env runners.

On a cluster, set RAY_ADDRESS and raise `num_env_runners`.
"""

import os

import ray
from gymnasium import spaces
from pettingzoo.utils import BaseWrapper
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from ray.tune import register_env

from future_energy_env import future_energy_v0


class ForMaskingModule(BaseWrapper):
    """RLlib's module wants the key "observations"."""

    def observation_space(self, agent):
        space = self.env.observation_space(agent)
        return spaces.Dict(observations=space["observation"], action_mask=space["action_mask"])

    def observe(self, agent):
        seen = self.env.observe(agent)
        return {"observations": seen["observation"], "action_mask": seen["action_mask"]}


if __name__ == "__main__":
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(include_dashboard=False)
    # An illegal move raises, and so stops the run.
    register_env("future_energy", lambda _: PettingZooEnv(ForMaskingModule(future_energy_v0.env())))
    algorithm = (
        PPOConfig()
        # RLlib's own check of an environment plays unmasked.
        .environment("future_energy", disable_env_checking=True)
        .env_runners(num_env_runners=1, batch_mode="complete_episodes", sample_timeout_s=300)
        .fault_tolerance(restart_failed_env_runners=False)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(module_class=ActionMaskingTorchRLModule))
        .training(train_batch_size_per_learner=1000, num_epochs=2, gamma=1.0)
        .build_algo()
    )
    before = {k: v.copy() for k, v in algorithm.get_module("shared").get_state().items()}
    for _ in range(2):
        result = algorithm.train()
    after = algorithm.get_module("shared").get_state()
    assert any((after[name] != weights).any() for name, weights in before.items())
    print(f"Learnt from {result['num_env_steps_sampled_lifetime']:.0f} steps")
    algorithm.stop()

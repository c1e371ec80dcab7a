"""Tianshou's DQN in one seat, against greedy players. Its PPO ignores masks; its DQN does not."""

import gymnasium
from gymnasium import spaces
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net


class MaskInObservation(gymnasium.ObservationWrapper):
    """Tianshou looks for the mask only there."""

    def __init__(self, env):
        super().__init__(env)
        mask = spaces.MultiBinary(int(env.action_space.n))
        self.observation_space = spaces.Dict(obs=env.observation_space, mask=mask)

    def observation(self, observation):
        return {"obs": observation, "mask": self.env.get_wrapper_attr("action_masks")()}


def make_env():
    # With "raise", an illegal move would stop the run instead of forfeiting a game.
    name = "future_energy_env:FutureEnergy-v0"
    return MaskInObservation(gymnasium.make(name, opponents="greedy", on_illegal="raise"))


env = make_env()
network = Net(
    state_shape=env.observation_space["obs"].shape,
    action_shape=env.action_space.n,
    hidden_sizes=[64],
)
policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.2)
algorithm = DQN(policy=policy, optim=AdamOptimizerFactory(lr=3e-4), target_update_freq=50)
buffer = VectorReplayBuffer(4000, 4)
collector = Collector(algorithm, DummyVectorEnv([make_env] * 4), buffer, exploration_noise=True)
before = next(network.parameters()).clone()

result = algorithm.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=1000,
        collection_step_num_env_steps=40,
        update_step_num_gradient_steps_per_sample=0.1,
        show_progress=False,
    )
)
assert (next(network.parameters()) != before).any()
print(f"Learnt from {result.train_step} steps")

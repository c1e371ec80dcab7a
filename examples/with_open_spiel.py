"""OpenSpiel's own DQN in self-play, with a learner in each seat."""

import pyspiel
import torch
from open_spiel.python import rl_environment
from open_spiel.python.pytorch import dqn

import future_energy_env.envs.open_spiel  # noqa: F401 (it registers the games)

game = pyspiel.load_game("future_energy_v0", {"players": 2})
env = rl_environment.Environment(game)
env.seed(0)
learners = [
    dqn.DQN(
        seat,
        game.observation_tensor_size(),
        game.num_distinct_actions(),
        hidden_layers_sizes=[64],
        batch_size=32,
        replay_buffer_capacity=2000,
        min_buffer_size_to_learn=64,
        epsilon_decay_duration=1000,
    )
    for seat in range(game.num_players())
]


def weights():
    return torch.nn.utils.parameters_to_vector(learners[0]._q_network.parameters()).detach()


before, steps = weights(), 0
while steps < 600:
    step = env.reset()
    while not step.last():
        step = env.step([learners[step.current_player()].step(step).action])
        steps += 1
    for learner in learners:  # each is told how the game ended
        learner.step(step)
assert (weights() != before).any()
print(f"Learnt from {steps} steps")

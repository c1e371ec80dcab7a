"""REINFORCE in self-play with TorchRL: one masked policy for all seats."""

import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import ExplorationType, PettingZooWrapper, set_exploration_type
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor

from future_energy_env import future_energy_v0

zoo = future_energy_v0.env()  # an illegal move raises
env = PettingZooWrapper(zoo, use_mask=True, group_map={"seats": zoo.possible_agents}, seed=0)
network = MLP(zoo.game.observation_size, zoo.game.num_actions, num_cells=[64])
policy = ProbabilisticActor(
    TensorDictModule(network, [("seats", "observation", "observation")], [("seats", "logits")]),
    in_keys={"logits": ("seats", "logits"), "mask": ("seats", "action_mask")},
    out_keys=[("seats", "action")],
    distribution_class=MaskedCategorical,
)
optimizer = torch.optim.Adam(policy.parameters(), 3e-4)
before, steps = network[0].weight.clone(), 0

for _ in range(3):
    with torch.no_grad(), set_exploration_type(ExplorationType.RANDOM):
        game = env.rollout(10_000, policy)
    payoffs = game["next", "seats", "reward"].sum(0)[:, 0]
    log_chances = policy.get_dist(game).log_prob(game["seats", "action"])
    # TorchRL asks every seat at every step; "mask" says whose answer was played.
    loss = -(payoffs * log_chances)[game["seats", "mask"]].mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    steps += len(game)

assert (network[0].weight != before).any()
print(f"Learnt from {steps} steps")

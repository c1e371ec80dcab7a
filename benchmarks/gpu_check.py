"""Runs every training mode on a GPU and on the CPU, compares the results, and prints the speeds.

    python benchmarks/gpu_check.py [--device cuda] [--workers N] [--only TEXT]

With one seed, both devices learn from the same games in the same order, so their policies differ
only by rounding and by what that grows into. A mode fails if it raises an error, or if its two
policies differ by more than half of what training changed. The exit status is then 1.
"""

import argparse
import sys
import tempfile
import traceback

import numpy as np
import psutil
import torch
from sb3_contrib import MaskablePPO
from training_cores import steps_a_second

import future_energy_env as fe
from future_energy_agents import load_policy
from future_energy_env.arena.runs.pool import WorkerPool
from future_energy_training import LayoutPolicy, SelfPlayVecEnv, make_settings, resume, train
from future_energy_training.network.device import device_for

SMALL = {"steps": 512, "num_envs": 32, "batch_size": 256, "evaluation_deals": 2}
TWICE = {"steps": 1024, "checkpoint_every": 512}
MODES = {
    "PPO from nothing": {},
    "imitation": {"imitation_steps": 512, "steps": 0},
    "from a policy": {"init": "ppo_v1"},
    "from a policy, another reward": {"init": "ppo_v1", "reward": "win"},
    "bfloat16, overlap": {"init": "ppo_v1", "bfloat16": True, "overlap": True, "steps": 1024},
    "stages that grow": {"stages": [{}, {"trunk_width": 160, "ranges": {"tolls.bank": [0, 3]}}]},
    "league with exploiters": {**TWICE, "exploiter_every": 512, "exploiter_steps": 512},
    "resumed on the other device": TWICE,
    "from search": {"init": "ppo_v1", "search_simulations": 4, "game_options": {"max_rounds": 3}},
    "MlpPolicy": {"network": "MlpPolicy"},
    "your own network": {"network": f"{__file__}:OwnNetwork"},
}
LARGE = {"init": "ppo_v1", "opponents": {"self": 1}, "rollout_steps": 16}
MOST_DIFFERENCE = 0.5


class OwnNetwork(torch.nn.Module):
    def __init__(self, inputs, actions):
        super().__init__()
        self.body = torch.nn.Sequential(torch.nn.Linear(inputs, 32), torch.nn.ReLU())
        self.logits, self.value = torch.nn.Linear(32, actions), torch.nn.Linear(32, 1)

    def forward(self, observation):
        hidden = self.body(observation)
        return self.logits(hidden), self.value(hidden)


def probabilities(policy):
    game = fe.load_game("future_energy")
    states = game.states(64, seed=0)
    states.play_out("greedy", decisions=45, seed=0)
    return load_policy(policy, game).predict(states).probabilities


def trained(task):
    """The policy's probabilities after a mode's run on a device; untrained without one."""
    name, device = task
    changes = {"device": device} if device else {"steps": 0, "imitation_steps": 0}
    settings = make_settings(**SMALL | MODES[name] | changes)
    try:
        with tempfile.TemporaryDirectory() as folder:
            if name.startswith("resumed") and device:
                train(settings.model_copy(update={"steps": 512}), folder)
                resume(folder, steps=1024, device="cpu")
                return probabilities(resume(folder, steps=1536, device=device))
            return probabilities(train(settings, folder))
    except Exception:
        return traceback.format_exc()


def check_modes(names, device, workers):
    print("| Mode | Changed by training | Between the devices | |\n|---|--:|--:|---|")
    tasks, is_right = [(name, each) for name in names for each in (device, "cpu", None)], True
    with WorkerPool(workers) as pool:
        results = pool.start(trained, tasks)
        for name in names:
            found = on_device, on_cpu, untrained = [next(results) for _ in range(3)]
            if errors := [each for each in found if isinstance(each, str)]:
                print(f"| {name} | | | FAILED |\n{errors[0]}", flush=True)
                is_right = False
                continue
            change, gap = (
                np.abs(on_cpu - each).sum(1).mean() / 2 for each in (untrained, on_device)
            )
            is_right &= (agrees := gap < MOST_DIFFERENCE * change)
            print(
                f"| {name} | {change:.5f} | {gap:.5f} | {'ok' if agrees else 'FAILED'} |",
                flush=True,
            )
    return is_right


def check_users_script(device):
    envs = SelfPlayVecEnv(fe.load_game("future_energy"), 16, "greedy", seed=0)
    model = MaskablePPO(LayoutPolicy, envs, n_steps=8, n_epochs=1, device=device).learn(256)
    observations, masks = envs.reset(), envs.action_masks()
    actions = model.predict(observations, action_masks=masks)[0]
    assert masks[np.arange(len(masks)), actions].all()
    print("\nA Stable-Baselines3 script with LayoutPolicy: ok\n")


def print_speeds(device, workers):
    print("| Updates on | Cores | Steps in a rollout | Steps a second |\n|---|--:|--:|--:|")
    small = {"num_envs": 1024, "batch_size": 8192}
    large = {"num_envs": 1024 * workers, "batch_size": 16384, "overlap": True}
    runs = [("cpu", 1, small), ("cpu", 2, small), (device, 1, small), (device, workers, large)]
    for where, cores, changes in runs:
        rate = steps_a_second(cores, 6 if changes is large else 2, device=where, **LARGE, **changes)
        size = changes["num_envs"] * LARGE["rollout_steps"]
        print(f"| {where} | {cores} | {size:,} | {rate:,.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--workers", type=int, default=min(16, psutil.cpu_count()))
    parser.add_argument("--only", default="", help="only the modes with this text in their name")
    arguments = parser.parse_args()
    try:
        device = device_for(arguments.device)
    except fe.OptionError as error:
        sys.exit(str(error))
    is_right = check_modes([n for n in MODES if arguments.only in n], device, arguments.workers)
    if not arguments.only:
        check_users_script(device)
        print_speeds(device, arguments.workers)
    sys.exit(not is_right)


if __name__ == "__main__":
    main()

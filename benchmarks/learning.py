"""How well agents learn Future Energy in short runs, and in what CPU time.

    python benchmarks/learning.py [--only TEXT] [--out FOLDER]

Each run is a process of its own. Its time is the trainer's own count, which leaves out starting
Python. Every policy then plays 2,000 games against greedy. Finished runs are not made again.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import future_energy_env as fe
from future_energy_agents.policy.file import PolicyFile
from future_energy_env.arena import evaluate

SEED = 16_180  # no run is trained or tuned on these deals
WARM = "--against greedy --imitation-steps 250000 --steps 1500000 --checkpoint-every 750000"
SEARCH = "--init ppo_v0 --search-simulations 24 --num-envs 128 --batch-size 256"
RUNS = {
    "the defaults": "",
    "imitation first": WARM,
    "from ppo_v0, no steps": "--init ppo_v0 --steps 0",
    "from ppo_v0 by PPO": "--init ppo_v0 --steps 1200000 --checkpoint-every 600000",
    "from ppo_v0 by search": f"{SEARCH} --steps 12000",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", help="only the runs with this text in their name")
    parser.add_argument("--out", type=Path, default=Path("runs/learning"))
    arguments = parser.parse_args()
    print("| Run | CPU seconds | Win share |\n|---|--:|--:|")
    for name, flags in (run for run in RUNS.items() if arguments.only in run[0]):
        policy = arguments.out.resolve() / name / "policy.onnx"
        if not policy.exists():
            train = [sys.executable, "-m", "future_energy_env.cli", "train", *flags.split()]
            subprocess.run([*train, "--out", policy.parent], stdout=subprocess.DEVNULL, check=True)
        result = evaluate(fe.load_game("future_energy"), policy, "greedy", 500, SEED)
        share = "{:.1%} ({:.1%}–{:.1%})".format(*result.win_share)
        print(f"| {name} | {PolicyFile(policy).header['cpu_seconds']} | {share} |", flush=True)


if __name__ == "__main__":
    main()

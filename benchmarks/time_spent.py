"""Training's steps a second, and where their time goes.

    python benchmarks/time_spent.py

It is of four-player Future Energy at the default settings, in CPU time on one core.
"""

import contextlib
import tempfile
import time
from collections import Counter
from unittest import mock

import future_energy_env as fe
from future_energy_agents.policy.network import CompiledNetwork
from future_energy_env.core.runner import Runner
from future_energy_training import make_settings, train
from future_energy_training.self_play.learner import Learner

STEPS = 250_000
PARTS = {
    "updating the network": [(Learner, "_update_by_ppo"), (Learner, "_learn_win_chances")],
    "running the network": [(CompiledNetwork, "score_legal")],
    "observations and masks": [
        (Runner, "observe"),
        (fe.States, "observation"),
        (fe.States, "action_mask"),
    ],
    "the rules": [(Runner, "apply"), (fe.States, "apply"), (fe.States, "resample")],
}


@contextlib.contextmanager
def timing(whole):
    """Counts the seconds in that method, and in each of the parts while it runs."""
    seconds, running = Counter(), []

    def timed(part, method):
        def run(*arguments, **named):
            began = time.process_time()
            running.append(part)
            result = method(*arguments, **named)
            running.pop()
            if running == ([] if part == "all" else ["all"]):
                seconds[part] += time.process_time() - began
            return result

        return run

    with contextlib.ExitStack() as stack:
        for part, methods in (PARTS | {"all": [whole]}).items():
            for owner, name in methods:
                stack.enter_context(
                    mock.patch.object(owner, name, timed(part, getattr(owner, name)))
                )
        yield seconds


def print_row(name, amount, seconds):
    shares = [seconds[part] / seconds["all"] for part in PARTS]
    cells = " | ".join(f"{share:.0%}" for share in (*shares, 1 - sum(shares)))
    print(f"| {name} | {round(amount / seconds['all'], -2):,.0f} | {cells} |")


def main():
    print(f"| | A second | {' | '.join(PARTS)} | the rest |\n|---|{'--:|' * (len(PARTS) + 2)}")
    for steps in 1, STEPS:  # the first is to compile
        with tempfile.TemporaryDirectory() as folder, timing((Learner, "learn")) as seconds:
            train(make_settings(steps=steps, evaluation_deals=2), folder)
    print_row("training, steps", STEPS, seconds)


if __name__ == "__main__":
    main()

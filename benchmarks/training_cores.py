"""Training's steps a second on one core and on two, by the wall clock. Run it on an idle machine.

    python benchmarks/training_cores.py

It trains on Future Energy for four: at the default settings, and with the shipped network in the
larger updates that suit it.
"""

import contextlib
import tempfile
import time

from future_energy_training import make_settings, train

LARGE = {"init": "ppo_v1", "num_envs": 3072, "batch_size": 8192}
WARM_UP = 2  # updates, which start the workers


def steps_a_second(workers, updates, **changes):
    settings = make_settings(**changes, steps=10**9, checkpoint_every=10**9, evaluation_deals=2)
    marks = []

    def note(metrics):
        marks.append((metrics["steps"], time.perf_counter()))
        if len(marks) == WARM_UP + updates:
            raise KeyboardInterrupt  # the rest of the run is not needed

    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(KeyboardInterrupt):
        train(settings, folder, on_metrics=note, workers=workers)
    (first, began), (last, ended) = marks[WARM_UP - 1], marks[-1]
    return (last - first) / (ended - began)


if __name__ == "__main__":
    print("| Settings | One core | Two cores | Ratio |\n|---|--:|--:|--:|")
    for name, updates, changes in ("the defaults", 12, {}), ("the shipped network", 2, LARGE):
        one, two = (steps_a_second(cores, updates, **changes) for cores in (1, 2))
        print(f"| {name} | {one:,.0f} | {two:,.0f} | {two / one:.2f} |", flush=True)

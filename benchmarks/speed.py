"""Decisions a second on one core, for our three games and their peers, in one run.

    make speed                                  # installs the peers
    python benchmarks/speed.py --only future    # needs none

Decisions that our engine plays itself are not counted. All loops take turns for several rounds,
and each figure is its loop's best round.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import loops

ROUNDS, ROUND_SECONDS = 9, 0.2
GAMES = ["future_energy", "power_grid", "powerline"]
LARGE_BATCH = 4096


def ours(loop):
    return [(loop, game) for game in GAMES]


HANABI = loops.open_spiel_state, "hanabi"
# For each path, the loop that ratios are taken against, and then the rest.
PATHS = {
    "AEC loop": [(loops.pettingzoo_aec, "connect_four-v3"), *ours(loops.our_aec)],
    "State loop": [HANABI, (loops.open_spiel_state, "connect_four"), *ours(loops.our_state)],
    f"Batch of {loops.BATCH}": [
        HANABI,
        (loops.pgx_batch, "connect_four"),
        (loops.pgx_batch, "backgammon"),
        *ours(loops.our_batch),
        *ours(loops.our_compact_batch),
        *ours(loops.writing_alone),
    ],
    "Playouts": [
        (loops.open_spiel_playouts, "hanabi"),
        (loops.open_spiel_playouts_with_chance, "hanabi"),
        (loops.open_spiel_playouts, "connect_four"),
        (loops.catanatron_playouts, "catan"),
        *ours(loops.our_playouts),
    ],
}
STARTS = [
    *ours(loops.our_aec),
    PATHS["AEC loop"][0],
    HANABI,
    (loops.pgx_batch, "backgammon"),
    (loops.catanatron_playouts, "catan"),
]


def label(loop, name):
    return f"{loop.__name__} `{name}`"


def best_rates(works, clock):
    rates = dict.fromkeys(works, 0.0)
    for _ in range(ROUNDS):
        for key, work in works.items():
            work()
            began, decisions = clock(), 0
            while clock() - began < ROUND_SECONDS:
                decisions += work()
            rates[key] = max(rates[key], decisions / (clock() - began))
    return rates


def print_rates(is_wanted):
    made = {key: key[0](key[1]) for keys in PATHS.values() for key in keys if is_wanted(*key)}
    rates = best_rates({key: work for key, (work, _) in made.items()}, time.process_time)
    print("| Path | Loop | Observation | A second | Ratio |\n|---|---|--:|--:|--:|")
    for path, keys in PATHS.items():
        for key in filter(rates.__contains__, keys):
            ratio = f"{rates[key] / rates[keys[0]]:.1f}×" if keys[0] in rates else ""
            size = f"{made[key][1]:,}" if made[key][1] else ""
            print(f"| {path} | {label(*key)} | {size} | {round(rates[key], -3):,.0f} | {ratio} |")


def print_large_batches(keys):
    heads = f"Batch of {LARGE_BATCH:,} | One thread | Against {loops.BATCH} | Two | Against one"
    print(f"\n| {heads} |\n|---|--:|--:|--:|--:|")
    for loop, game in keys:
        shapes = (loops.BATCH, 1), (LARGE_BATCH, 1), (LARGE_BATCH, 2)
        works = {shape: loop(game, *shape)[0] for shape in shapes}
        small, one, two = best_rates(works, time.perf_counter).values()
        cells = (f"{round(a, -3):,.0f} | {a / b:.2f}×" for a, b in ((one, small), (two, one)))
        print(f"| {label(loop, game)} | {' | '.join(cells)} |")


def start(loop, name, environment=os.environ):
    """Seconds and peak megabytes of a new process that sets the loop up and runs it once."""
    code = f"import loops; loops.{loop.__name__}({name!r})[0]()"
    code += "; print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0], flush=True)"
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parent,
        # Installed peers have their bytecode, so an editable checkout may keep its own.
        env=environment | {"PYTHONDONTWRITEBYTECODE": ""},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        kilobytes = next(int(line) for line in process.stdout if line.strip().isdigit())
        return time.perf_counter() - began, kilobytes / 1024


def cold_start(loop, name, environment=os.environ):
    with tempfile.TemporaryDirectory() as empty:
        return start(loop, name, environment | {"FUTURE_ENERGY_CACHE": empty})


def print_starts(is_wanted):
    print("\n| Start-up | Seconds | With an empty cache | Peak MB |\n|---|--:|--:|--:|")
    for loop, name in STARTS:
        if is_wanted(loop, name):
            seconds, megabytes = min(start(loop, name) for _ in range(3))
            cold = f"{cold_start(loop, name)[0]:.1f}" if name in GAMES else ""
            print(f"| {label(loop, name)} | {seconds:.2f} | {cold} | {megabytes:.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", help="only the loops with this text in their label")
    parser.add_argument("--rates", action="store_true", help="skip large batches and start-up")
    arguments = parser.parse_args()

    def is_wanted(loop, name):
        return arguments.only in label(loop, name)

    cores = os.sched_getaffinity(0)
    # JAX would otherwise spread its work over all cores.
    os.sched_setaffinity(0, {max(cores)})
    print_rates(is_wanted)
    os.sched_setaffinity(0, cores)
    if not arguments.rates:
        batches = ours(loops.our_batch) + ours(loops.our_compact_batch)
        if wanted := [key for key in batches if is_wanted(*key)]:
            print_large_batches(wanted)
        print_starts(is_wanted)


if __name__ == "__main__":
    main()

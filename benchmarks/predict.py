"""`predict` beside the bare ONNX call of the first release, on 256 positions from whole games.

python benchmarks/predict.py
"""

import functools
import statistics
import time

import numpy as np

import future_energy_env as fe
from future_energy_agents import load_policy
from future_energy_agents.policy.file import PolicyFile
from future_energy_agents.policy.shipped import shipped_path

ROWS, ROUNDS = 256, 15


def positions(game):
    states, met = game.states(8, seed=0), []
    while not states.done.all():
        met += [states[row] for row in np.flatnonzero(~states.done)]
        states.apply(states.act("ppo_v0"))
    return fe.States.of(met[index] for index in np.linspace(0, len(met) - 1, ROWS).astype(int))


def microseconds_a_row(work):
    began = time.process_time()
    work()
    return 1e6 * (time.process_time() - began) / ROWS


def main():
    print("| Game | ONNX, µs a row | `predict` | Ratio | Same move |\n|---|--:|--:|--:|--:|")
    for name in fe.game_ids():
        game = fe.load_game(name)
        states, file = positions(game), PolicyFile(shipped_path("ppo_v0", name))
        onnx = functools.partial(file.logits, states.observation())
        predict = functools.partial(load_policy("ppo_v0", game).predict, states)
        moves = np.where(states.action_mask(), onnx(), -np.inf).argmax(1)
        same = (moves == predict().probabilities.argmax(1)).sum()
        times = [(microseconds_a_row(onnx), microseconds_a_row(predict)) for _ in range(ROUNDS)]
        old, new = map(statistics.median, zip(*times, strict=True))
        print(f"| {name} | {old:.0f} | {new:.0f} | {old / new:.1f}× | {same} of {ROWS} |")


if __name__ == "__main__":
    main()

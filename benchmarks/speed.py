"""Decisions a second on one core, along each path into the engine.

    python benchmarks/speed.py --game future_energy --players 4

Decisions that the engine plays itself are not counted. Each figure is the best of several rounds.
"""

import argparse
import random
import time

import numpy as np

import future_energy_env as fe
from future_energy_env.envs.aec import AecEnv

ROUNDS = 9
ROUND_SECONDS = 0.25
BATCH = 256


def best_rate(work, clock=time.process_time):
    """`work` returns the number of decisions that it made."""
    work()
    rates = []
    for _ in range(ROUNDS):
        began, decisions = clock(), 0
        while clock() - began < ROUND_SECONDS:
            decisions += work()
        rates.append(decisions / (clock() - began))
    return max(rates)


def playout_loop(game):
    return lambda: int(game.playouts(200, seed=random.getrandbits(60)).decisions.sum())


def batch_loop(game, size=BATCH, threads=1):
    batch = game.batch(size, seed=0, threads=threads)
    batch.reset()
    # Until the games have drifted apart, all would be in their cheap opening.
    for _ in range(600):
        batch.step(batch.sample_actions())

    def work():
        for _ in range(10):
            batch.step(batch.sample_actions())
        return 10 * size

    return work


def state_loop(game):
    def work():
        state, decisions = game.new_state(random.getrandbits(60)), 0
        while not state.is_terminal:
            state.observation(state.current_player)
            state.action_mask()
            state.apply(random.choice(state.legal_actions()))
            decisions += 1
        return decisions

    return work


def aec_loop(env):
    def work():
        env.reset(seed=random.getrandbits(30))
        decisions = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
                continue
            env.step(int(random.choice(np.flatnonzero(observation["action_mask"]))))
            decisions += 1
        return decisions

    return work


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", default="future_energy")
    parser.add_argument("--players", type=int, default=4)
    arguments = parser.parse_args()
    game = fe.load_game(arguments.game, num_players=arguments.players)
    print(f"{game.name}, {game.num_players} players, {game.observation_size} floats observed")
    paths = {
        "Random playouts": playout_loop(game),
        f"Batch of {BATCH}, with observations and masks": batch_loop(game),
        "State loop, with observation and mask": state_loop(game),
        "AEC loop, with observation and mask": aec_loop(AecEnv(game)),
    }
    for path, work in paths.items():
        print(f"{path:<45}{best_rate(work):>12,.0f} a second", flush=True)


if __name__ == "__main__":
    main()

"""The AEC loop of a `GameRules`, against PettingZoo's own version of the same game.

    python benchmarks/plain_game.py

Both play the same random games of tic-tac-toe and Connect Four, with the same observations. It
needs pygame, which PettingZoo's games import.
"""

import random
import time
from operator import itemgetter

import numpy as np
from pettingzoo.classic.connect_four import connect_four
from pettingzoo.classic.tictactoe import tictactoe

import future_energy_env as fe

GAMES, ROUNDS = 300, 5


class InARow(fe.GameRules):
    perfect_information = True

    def __init__(self):
        grid = np.arange(self.WIDTH * self.HEIGHT).reshape(self.HEIGHT, self.WIDTH)
        shifts = range(-self.HEIGHT, self.WIDTH)
        straights = [*grid, *grid.T, *(g.diagonal(k) for g in (grid, grid[::-1]) for k in shifts)]
        runs = [
            s[i : i + self.LINE].tolist() for s in straights for i in range(len(s) - self.LINE + 1)
        ]
        self.lines = [[itemgetter(*run) for run in runs if cell in run] for cell in grid.flat]

    def deal(self, rng):
        return {"cells": [None] * (self.WIDTH * self.HEIGHT), "turn": 0, "winner": None}

    def player(self, position):
        goes_on = position["winner"] is None and None in position["cells"]
        return position["turn"] if goes_on else None

    def legal(self, position):
        return [action for action in range(len(self.actions)) if position["cells"][action] is None]

    def play(self, position, action, rng):
        cells, seat = position["cells"], position["turn"]
        cells[cell := self.cell_for(cells, action)] = seat
        position["turn"] = 1 - seat
        for line in self.lines[cell]:
            if line(cells).count(seat) == self.LINE:
                position["winner"] = seat

    def observe(self, position, seat):
        return [cell == owner for cell in position["cells"] for owner in (seat, 1 - seat)]

    def scores(self, position):
        return [position["winner"] == seat for seat in (0, 1)]


class TicTacToe(InARow):
    WIDTH = HEIGHT = LINE = 3
    actions = tuple(f"cell {cell}" for cell in range(9))

    def cell_for(self, cells, action):
        return action


class ConnectFour(InARow):
    WIDTH, HEIGHT, LINE = 7, 6, 4
    actions = tuple(f"column {column}" for column in range(7))

    def cell_for(self, cells, action):
        return action + self.WIDTH * (cells[action :: self.WIDTH].count(None) - 1)


def loop(env):
    """The number of moves, and the CPU seconds that they took."""
    chance, moves, began = random.Random(0), 0, time.process_time()
    env.reset(seed=0)
    for _ in range(GAMES):
        env.reset()
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(chance.choice(np.flatnonzero(seen["action_mask"]).tolist()))
                moves += 1
    return moves, time.process_time() - began


if __name__ == "__main__":
    print("| Game | Ours, moves/s | PettingZoo's `env()` | Ratio | Its `raw_env()` | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for rules, theirs in (TicTacToe, tictactoe), (ConnectFour, connect_four):
        envs = fe.aec_env(rules), theirs.env(), theirs.raw_env()
        runs = np.array([[loop(env) for env in envs] for _ in range(ROUNDS)])
        assert len(set(runs[..., 0].flat)) == 1, "they did not play the same games"
        ours, *others = runs[0, 0, 0] / np.median(runs[..., 1], axis=0)
        cells = [f"{other:,.0f} | {ours / other:.2f}" for other in others]
        print(f"| {rules.__name__} | {ours:,.0f} | {' | '.join(cells)} |")

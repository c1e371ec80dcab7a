"""What a game costs when a bot that is a Python class plays it in the sandbox.

python benchmarks/confined_games.py

The starter class plays whole two-player games against `greedy`. The clock starts after the first
deal. So a figure includes making each game's sandbox, loading the bot and its thinking, but not
what is done once for a tournament.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import future_energy_env as fe
from future_energy_env.arena import run_tournament

STARTER = Path(__file__).parents[1] / "examples" / "bots" / "python_class"
DEALS = 10


def seconds_a_game(game, sandbox):
    marks = []

    def mark(done, planned):
        marks.append([done, time.perf_counter()])

    with tempfile.TemporaryDirectory() as out:
        settings = {"deals": DEALS, "seed": 0, "out": out, "sandbox": sandbox, "progress": mark}
        results = run_tournament([STARTER, "greedy"], game, **settings)
        assert not results.standings.forfeits
    games, seconds = np.subtract(marks[-1], marks[1])
    return seconds / games


if __name__ == "__main__":
    print("| Game | Seconds a game, confined | With --no-sandbox |\n|---|--:|--:|")
    for name in fe.game_ids():
        game = fe.load_game(name, num_players=2)
        figures = (seconds_a_game(game, sandbox) for sandbox in (True, False))
        print("| {} | {:.2f} | {:.2f} |".format(name, *figures), flush=True)

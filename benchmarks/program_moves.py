"""What a move costs when a bot that speaks JSON lines answers at once.

python benchmarks/program_moves.py

It counts all of a tournament's time, the referee's and the bot's, but for starting and ending the
bot's process. The rivals are compiled, and take microseconds.
"""

import contextlib
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

import future_energy_env as fe
from future_energy_env.arena import run_tournament
from future_energy_env.bots.decider import ProcessDecider

STARTER = Path(__file__).parents[1] / "examples" / "bots" / "python"
DEALS = 20


def clocks():
    return np.array([time.perf_counter(), time.process_time()])


@contextlib.contextmanager
def timing(method):
    """Yields the clocks' advance in each call."""
    real, seconds = getattr(ProcessDecider, method), []

    def timed(*arguments):
        began = clocks()
        real(*arguments)
        seconds.append(clocks() - began)

    with mock.patch.object(ProcessDecider, method, timed):
        yield seconds


def measure(game, deals):
    entrants, marks = [STARTER, "greedy", "greedy", "greedy"], []

    def mark(*_):
        marks.append(clocks())

    with tempfile.TemporaryDirectory() as out, timing("start") as starts, timing("end") as ends:
        run = run_tournament(entrants, game, deals=deals, seed=0, out=out, progress=mark).stored
        moves = sum(games.moves[games.entrant == 0].sum() for games in run.chunks(0))
    start_up = sum(starts) + sum(ends)
    return (
        moves,
        *(1000 * (marks[-1] - marks[0] - start_up) / moves),
        1000 * start_up[0] / len(starts),
    )


if __name__ == "__main__":
    print("| Game | Moves | ms a move | Of that, the referee's CPU | ms to start and end |")
    print("|---|--:|--:|--:|--:|")
    for name in fe.game_ids():
        game = fe.load_game(name, num_players=4)
        measure(game, 1)  # loads the kernels
        figures = measure(game, DEALS)
        print("| {} | {:,.0f} | {:.2f} | {:.2f} | {:.0f} |".format(name, *figures), flush=True)

"""How often 95% intervals hold the truth, over whole tournaments in which the truth is known.

For more runs than the tests make: python -m tests.arena.tournament.calibration 1000
"""

import sys
import tempfile
from collections import defaultdict

import numpy as np

from future_energy_env.arena import run_tournament
from future_energy_env.arena.tournament.ratings import MEAN_RATING
from tests.arena.helpers import short_game


def _covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def identical_agents(runs):
    """Shares of intervals that cover, and of runs that name a winner or a colluding pair."""
    game, seen = short_game(max_rounds=4), defaultdict(list)
    true_score = game.playouts(40_000, seed=0).scores.mean()
    for seed in range(runs):
        with tempfile.TemporaryDirectory() as out:
            standings = run_tournament(["random"] * 4, game, deals=40, seed=seed, out=out).standings
        for entrant in standings.entrants:
            seen["win share"].append(_covers(entrant.win_share, 1 / 4))
            seen["score"].append(_covers(entrant.score, true_score))
            seen["rating"].append(_covers(entrant.rating, MEAN_RATING))
            ahead = standings.finished_ahead[entrant.name].values()
            seen["head to head"] += [_covers(share, 1 / 2) for share in ahead]
        seen["false lead"].append(any(e.clearly_ahead_of for e in standings.entrants))
        seen["false favour"].append(any(table.favours for table in standings.pairs))
    return {name: float(np.mean(values)) for name, values in seen.items()}


if __name__ == "__main__":
    for name, share in identical_agents(int(sys.argv[1])).items():
        print(f"{name}: {share:.1%}")

"""How often 95% intervals hold the truth, over whole runs in which the truth is known.

For more runs than the tests make: python -m tests.arena.calibration 1000
"""

import sys
import tempfile
from collections import defaultdict

import numpy as np

from future_energy_env.arena import run_balance, run_tournament
from future_energy_env.arena.tournament.ratings import MEAN_RATING
from tests.arena.helpers import reordered_contracts, short_game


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


def identical_rules(runs):
    """The share of effects' intervals that cover zero, and of runs that call an effect clear."""
    game, seen = short_game(max_rounds=4), defaultdict(list)
    settings = {"vary": {"contracts": [reordered_contracts(game)]}, "deals": 150, "strong": None}
    for seed in range(runs):
        with tempfile.TemporaryDirectory() as out:
            effects = run_balance(game, seed=seed, out=out, **settings).findings.effects
        # The number of rounds cannot vary here, and an interval of no width would flatter us.
        main = [e for e in effects if e.measure.is_main and e.effect.error]
        seen["effect"] += [_covers(e.effect, 0) for e in main]
        seen["false effect"].append(any(e.verdict == "clear" for e in main))
    return {name: float(np.mean(values)) for name, values in seen.items()}


if __name__ == "__main__":
    for name, share in (identical_agents(n := int(sys.argv[1])) | identical_rules(n)).items():
        print(f"{name}: {share:.1%}")

"""How often the 95% intervals of effects hold the truth, between rules that are identical.

For more runs than the tests make: python -m tests.arena.balance.calibration 1000
"""

import sys
import tempfile
from collections import defaultdict

import numpy as np

from future_energy_env.arena import run_balance
from tests.arena.helpers import reordered_contracts, short_game


def identical_rules(runs):
    """The share of effects' intervals that cover zero, and of runs that call an effect clear."""
    game, seen = short_game(max_rounds=4), defaultdict(list)
    settings = {"vary": {"contracts": [reordered_contracts(game)]}, "deals": 150, "strong": None}
    for seed in range(runs):
        with tempfile.TemporaryDirectory() as out:
            effects = run_balance(game, seed=seed, out=out, **settings).findings.effects
        # The number of rounds cannot vary here, and an interval of no width would flatter us.
        main = [e for e in effects if e.measure.is_main and e.effect.error]
        seen["effect"] += [e.effect.low <= 0 <= e.effect.high for e in main]
        seen["false effect"].append(any(e.verdict == "clear" for e in main))
    return {name: float(np.mean(values)) for name, values in seen.items()}


if __name__ == "__main__":
    for name, share in identical_rules(int(sys.argv[1])).items():
        print(f"{name}: {share:.1%}")

"""How Future Energy policies do against greedy under other rules and on other boards.

    python benchmarks/other_rules.py ppo ppo_v1

The rule variants are drawn from the ranges of the shipped recipe. Neither their seed nor
the boards' is used in training.
"""

import sys
from pathlib import Path

import numpy as np

import future_energy_env as fe
from future_energy_env.arena import evaluate
from future_energy_training.settings import make_settings

RECIPE = Path(__file__).parent.parent / "training" / "recipes" / "future_energy.toml"
SEED, DEALS = 27_182, 250
VARIANTS, CHANGES_IN_EACH, BOARDS = 10, 3, 5


def drawn_changes(rng):
    ranges, usual = make_settings(RECIPE).ranges, fe.load_game("future_energy").components
    changes = {}
    for name in sorted(rng.choice(list(ranges), CHANGES_IN_EACH, replace=False).tolist()):
        (table, key), (least, most) = name.split("."), ranges[name]
        others = [value for value in range(least, most + 1) if value != usual[table][key]]
        changes[name] = int(rng.choice(others))
    return changes


def games():
    rng = np.random.default_rng(SEED)
    for changes in [{"prices.one_line": 3}, *(drawn_changes(rng) for _ in range(VARIANTS))]:
        name = ", ".join(f"`{key}={value}`" for key, value in changes.items())
        yield name, fe.load_game("future_energy", overrides=changes)
    for seed in range(SEED, SEED + BOARDS):
        components = fe.generate_components("future_energy", seed=seed)
        yield f"generated, seed {seed}", fe.load_game("future_energy", components=components)


if __name__ == "__main__":
    agents = sys.argv[1:] or ["ppo", "ppo_v1"]
    print(f"| Rules or board | {' | '.join(agents)} |\n|---|{'--:|' * len(agents)}")
    for name, game in games():
        shares = [evaluate(game, agent, "greedy", DEALS, SEED).win_share for agent in agents]
        print(f"| {name} | {' | '.join(f'{share.mean:.1%}' for share in shares)} |", flush=True)

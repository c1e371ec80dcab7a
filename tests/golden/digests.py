"""Digests of all that seeded games show: histories, positions, masks, observations, agents' moves.

`python -m tests.golden.digests SEEDS` prints them to the last bit, to compare two checkouts on one
machine. It also runs on the first release, which is where `first_release.json` comes from.
"""

import hashlib
import json
import random
import sys

import future_energy_env as fe
from future_energy_env.migrations.descriptions import options_from_0_1
from tests.support import varied_action

_DEAR_TOLLS = {"tolls.bank": 2, "tolls.rival": 3, "limits.nuclear_board": 3, "supply.money": 9}
_FREE_TOLLS = {"tolls.bank": 1, "tolls.rival": 0, "limits.plants_per_site": 2, "supply.lines": 6}
CASES = {
    "future_energy-2": ("future_energy", {"num_players": 2}),
    "future_energy-3-cheapest": (
        "future_energy",
        {"num_players": 3, "routes": "cheapest", "region_bonus": "all_lines"},
    ),
    "future_energy-4": ("future_energy", {"num_players": 4}),
    "future_energy-2-modules": ("future_energy", {"num_players": 2, "modules": "all"}),
    "future_energy-4-modules": ("future_energy", {"num_players": 4, "modules": "all"}),
    "future_energy-3-dear-tolls": (
        "future_energy",
        {"num_players": 3, "modules": "new_grounds", "overrides": _DEAR_TOLLS},
    ),
    "future_energy-4-free-tolls": (
        "future_energy",
        {"modules": "all", "joint_building": False, "overrides": _FREE_TOLLS},
    ),
    "power_grid-2": ("power_grid", {"num_players": 2, "max_rounds": 22}),
    "power_grid-6-usa": ("power_grid", {"num_players": 6, "map": "usa", "max_rounds": 12}),
    "power_grid-3-summary": (
        "power_grid",
        {"num_players": 3, "rules": "summary", "max_rounds": 16},
    ),
    "powerline-1": ("powerline", {"num_players": 1, "scoring_tiles": "any_with_special"}),
    "powerline-3": (
        "powerline",
        {"num_players": 3, "blue_side": [1], "adventure_island": True, "scoring_tiles": "any"},
    ),
}


def as_first_released(case):
    """The case's game, under the first release's reading of the rules."""
    name, options = CASES[case]
    return fe.load_game(name, **options_from_0_1(fe.load_game(name).name, options))


def rounded(observation):
    """The last bit of a float may differ between processors."""
    return (observation * 997).round().astype("<i2")


def digest(game, seed, agent="greedy", exact=False):
    """The agent is asked at every decision, and followed at all, most or few, by the seed."""
    state, rng, seen = game.new_state(seed), random.Random(seed), hashlib.sha256()
    adviser = fe.make_agent(agent)
    adviser.start(game, 0, seed)
    while not state.is_terminal:
        view = state.view(state.current_player)
        advice, observation = adviser.act(view), state.observation(rng.randrange(game.num_players))
        seen.update(f"{advice} {state.legal_actions()}".encode())
        for numbers in (view.observation, observation):
            seen.update((numbers if exact else rounded(numbers)).tobytes())
        if exact:
            seen.update(repr(adviser.rate(view)).encode())
        follows = rng.random() < (1.0, 0.7, 0.1)[seed % 3]
        state.apply(advice if follows else varied_action(state, rng))
    ending = [event.text for event in state.full_history()], state.score_items(), state.winners()
    seen.update(json.dumps(ending).encode())
    return seen.hexdigest()[:16]


if __name__ == "__main__":
    for case in CASES:
        game = as_first_released(case)
        for seed in range(int(sys.argv[1])):
            print(case, seed, digest(game, seed, exact=True))
        print(case, "mcts", digest(game, 1, "mcts:simulations=4,rollout=2", exact=True))
        playouts = game.playouts(100 * int(sys.argv[1]), seed=0)
        print(case, "playouts", hashlib.sha256(playouts.scores.tobytes()).hexdigest()[:16])

"""Many random games with every invariant checked. See docs/verification.md for the long run."""

import argparse
import functools
import itertools

import numba
import numpy as np

import future_energy_env as fe
from future_energy_env.games.future_energy.setup.options import MODULES
from tests.games.future_energy import invariants

MODULE_SETS = [chosen for n in range(4) for chosen in itertools.combinations(MODULES, n)]


@functools.cache
def _kernel(engine):
    bindings = {"game": engine.decisions, "engine": engine.entry_points}
    return engine.unit(invariants.__name__, "invariants", bindings=bindings).play_and_check


def first_fault(game, seeds):
    """None, or the first seed that breaks an invariant with that invariant's name."""
    seed, broken = _kernel(game.backend.engine)(
        game.backend.rules,
        np.zeros(1, game.backend.engine.position_dtype),
        np.array(seeds, np.int64),
        np.zeros(1, np.uint64),
        np.zeros(game.num_players, np.int64),
        np.zeros(game.observation_size, np.float32),
    )
    return (seed, invariants.Broken(broken).label) if broken else None


def soak(games):
    """At least that many games, spread over every player count and module set."""
    variants = list(itertools.product((2, 3, 4), MODULE_SETS))
    each = -(-games // len(variants))
    for number, (players, modules) in enumerate(variants):
        game = fe.load_game("future_energy", num_players=players, modules=modules)
        fault = first_fault(game, range(number * each, (number + 1) * each))
        assert fault is None, f"{game}: seed {fault[0]} breaks {fault[1]}"
    return each * len(variants)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1_000_000)
    played = soak(parser.parse_args().games)
    checks = "on" if numba.config.BOUNDSCHECK else "off"
    print(f"{played:,} games, bounds checks {checks}, no broken invariant")

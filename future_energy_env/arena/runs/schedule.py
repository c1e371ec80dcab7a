"""Who sits where, and with which seeds. All of it follows from the run's seed and a deal's number.

A deal has one game for each entrant. Its first game has some pattern of entrants in the seats.
Each further game gives every seat to the next entrant, so everyone plays every seat of every deal
once. The patterns come in shuffled cycles, and a full cycle has every seating equally often.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.core.seeds import child_seed, child_seeds
from future_energy_env.io.checks import Numbers

_LONGEST_CYCLE = 5040  # beyond this, each deal draws its pattern afresh
_SOLO_COMPANY = 3  # other entrants that also play a newcomer's solo deal, for comparison
# Indices of child seeds. Changing one changes every seeded run.
_COMPANY_CHILD = 998  # of a deal's seed
_SCHEDULE_CHILD = 2**62  # of the run's seed, whose first children are the deals' seeds
_FIRST_ROTATION_CHILD = 1000  # of a deal's seed, beyond those that the engine uses


class Schedule(NamedTuple):
    """One row for each game."""

    games: Numbers
    deals: Numbers
    seeds: Numbers
    seating: Numbers  # games × seats: places in the line-up
    agent_seeds: Numbers  # games × seats; they differ between the games of a deal

    def only(self, rows: slice | NDArray[np.bool_]) -> "Schedule":
        return Schedule(*(column[rows] for column in self))


def schedule(seed: int, deals: Numbers, entrants: int, seats: int) -> Schedule:
    """All games of these deals."""
    rotations = np.tile(np.arange(entrants), len(deals))
    patterns = _patterns(child_seed(seed, _SCHEDULE_CHILD), deals, entrants, seats)
    seating = (patterns.repeat(entrants, axis=0) + rotations[:, None]) % entrants
    deals = deals.repeat(entrants)
    seeds = child_seeds(seed, deals)
    own = child_seeds(seeds, _FIRST_ROTATION_CHILD + rotations)
    agent_seeds = child_seeds(own[:, None], np.arange(seats))
    return Schedule(deals * entrants + rotations, deals, seeds, seating, agent_seeds)


def schedule_of(condition: Condition, seed: int, deals: Numbers) -> Schedule:
    """The games of these deals that the condition plays."""
    size = len(condition.lineup)
    whole = schedule(seed, deals, size, condition.seats)
    if not condition.is_partial:
        return whole
    is_played = np.isin(condition.lineup, condition.focus)[whole.seating].sum(axis=1) > 0
    if condition.seats == 1:
        others = np.flatnonzero(~is_played).reshape(len(deals), -1)
        drawn = _permutations(child_seeds(whole.seeds[::size], _COMPANY_CHILD), others.shape[1])
        is_played[np.take_along_axis(others, drawn[:, :_SOLO_COMPANY], axis=1)] = True
    return whole.only(is_played)


def _patterns(seed: int, deals: Numbers, entrants: int, seats: int) -> Numbers:
    """Deals × seats: the seating of each deal's first game."""
    if math.perm(entrants - 1, seats - 1) > _LONGEST_CYCLE:
        return _permutations(child_seeds(seed, deals), entrants)[:, :seats]
    patterns = _all_patterns(entrants, seats)
    cycles, cycle_of = np.unique(deals // len(patterns), return_inverse=True)
    orders = _permutations(child_seeds(seed, cycles), len(patterns))
    chosen: Numbers = patterns[orders[cycle_of, deals % len(patterns)]]
    return chosen


def _permutations(seeds: Numbers, length: int) -> Numbers:
    """A random order of `range(length)` for each seed."""
    return np.argsort(child_seeds(seeds[:, None], np.arange(length)), axis=1, kind="stable")


@functools.cache
def _all_patterns(entrants: int, seats: int) -> Numbers:
    """Every seating that starts with entrant 0 and shares the seats out as evenly as can be."""
    if entrants >= seats:
        others = itertools.permutations(range(1, entrants), seats - 1)
        return np.array([(0, *rest) for rest in others])
    every = np.array([(0, *rest) for rest in itertools.product(range(entrants), repeat=seats - 1)])
    held = (every[:, :, None] == np.arange(entrants)).sum(axis=1)
    even: Numbers = every[np.ptp(held, axis=1) <= 1]
    return even

"""Who sits where, and with which seeds. All of it follows from the run's seed and a deal's number.

A deal has one game for each entrant. Its first game seats a pattern of entrants, and each further
game moves every seat on to the next entrant, so that everyone plays every seat of every deal once.
The patterns come in shuffled cycles, and a full cycle holds every possible seating equally often.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.core.seeds import child_seed, child_seeds

Numbers = NDArray[np.int64]

_LONGEST_CYCLE = 5040  # beyond this, each deal draws its pattern afresh
_SOLO_COMPANY = 3  # others who play a newcomer's solo deal, to be compared with it
_COMPANY_CHILD = 998  # of a deal's seed
_SCHEDULE_CHILD = 2**62  # of the run's seed, whose low children are the deals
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
    rotations = np.tile(np.arange(entrants), len(deals))
    patterns = _patterns(child_seed(seed, _SCHEDULE_CHILD), deals, entrants, seats)
    seating = (patterns.repeat(entrants, axis=0) + rotations[:, None]) % entrants
    deals = deals.repeat(entrants)
    seeds = child_seeds(seed, deals)
    own = child_seeds(seeds, _FIRST_ROTATION_CHILD + rotations)
    agent_seeds = child_seeds(own[:, None], np.arange(seats))
    return Schedule(deals * entrants + rotations, deals, seeds, seating, agent_seeds)


def schedule_of(condition: Condition, seed: int, deals: Numbers) -> Schedule:
    size = len(condition.lineup)
    plan = schedule(seed, deals, size, condition.seats)
    if not condition.is_partial:
        return plan
    is_due = np.isin(condition.lineup, condition.focus)[plan.seating].sum(axis=1) > 0
    if condition.seats == 1:
        others = np.flatnonzero(~is_due).reshape(len(deals), -1)
        drawn = _orders(child_seeds(plan.seeds[::size], _COMPANY_CHILD), others.shape[1])
        is_due[np.take_along_axis(others, drawn[:, :_SOLO_COMPANY], axis=1)] = True
    return plan.only(is_due)


def _patterns(seed: int, deals: Numbers, entrants: int, seats: int) -> Numbers:
    if math.perm(entrants - 1, seats - 1) > _LONGEST_CYCLE:
        return _orders(child_seeds(seed, deals), entrants)[:, :seats]
    patterns = _all_patterns(entrants, seats)
    cycles, cycle_of = np.unique(deals // len(patterns), return_inverse=True)
    orders = _orders(child_seeds(seed, cycles), len(patterns))
    chosen: Numbers = patterns[orders[cycle_of, deals % len(patterns)]]
    return chosen


def _orders(seeds: Numbers, length: int) -> Numbers:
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

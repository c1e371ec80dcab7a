"""Seeds are 63-bit numbers that form a tree: each is derived from its parent and a child number.

None comes from a shared counter, so no result depends on threads, workers or the order of play.
"""

import secrets
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from future_energy_env.core.splitmix import NEXT_DEAL_CHILD, STRIDE, derive, fraction, mix
from future_energy_env.io.checks import Numbers, check_numbers, check_whole, is_single

MAX_SEED = 2**63 - 1

# Child numbers of a deal's seed. The lowest ones seed its decks and dice.
_SEATING_CHILD = 50
_FIRST_AGENT_CHILD = 100
_FIRST_ROW_CHILD = 2**41


def check_seed(seed: Any) -> int:
    """The seed, or an unpredictable one for None."""
    return secrets.randbits(63) if seed is None else check_whole("seed", seed, 0, MAX_SEED)


def child_seeds(seeds: ArrayLike, numbers: ArrayLike) -> NDArray[np.int64]:
    """The numbered children of seeds, broadcast against each other."""
    parents = np.atleast_1d(seeds).astype(np.uint64)
    children: NDArray[np.uint64] = derive(parents, np.atleast_1d(numbers).astype(np.uint64))
    return children.astype(np.int64)


def child_seed(seed: int, number: int) -> int:
    """One of `child_seeds`, in Python's own integers, which is ten times as fast for one."""
    seed, stride = int(seed), int(STRIDE)
    child = _mixed(seed + stride) + (int(number) + 1) * stride
    return (_mixed(child) + _mixed(seed ^ _mixed(~child))) % 2**64 >> 1


def _mixed(value: int) -> int:
    value %= 2**64
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
    return value ^ value >> 31


def seeds_for(seed: Any, rows: int) -> NDArray[np.int64]:
    """A seed for each row: those given, or else the one seed followed by its children."""
    if not is_single(seed):
        return check_numbers("seed", seed, 0, MAX_SEED, rows)
    seeds = child_seeds(first := check_seed(seed), _FIRST_ROW_CHILD + np.arange(rows))
    seeds[:1] = first
    return seeds


def next_deals(deal_seeds: ArrayLike) -> NDArray[np.int64]:
    """The deals that follow these when an environment is reset without a seed."""
    return child_seeds(deal_seeds, NEXT_DEAL_CHILD)


def seating_draws(deal_seeds: ArrayLike) -> NDArray[np.int64]:
    """A random number for each deal, from which an environment picks the learner's seat."""
    return child_seeds(deal_seeds, _SEATING_CHILD)


def agent_seeds(deal_seeds: ArrayLike, num_players: int) -> NDArray[np.int64]:
    """What each seat's agent is seeded with in each deal (deals × seats)."""
    seats = _FIRST_AGENT_CHILD + np.arange(num_players)
    return child_seeds(np.atleast_1d(deal_seeds)[:, None], seats)


def draw_uniform(streams: NDArray[np.uint64], where: Any) -> NDArray[np.float64]:
    """Advance `streams[where]` and return their next numbers in [0, 1)."""
    streams[where] += STRIDE
    drawn: NDArray[np.float64] = fraction(streams[where])
    return drawn


def draw_below(streams: NDArray[np.uint64], limits: ArrayLike) -> Numbers:
    """Advance all the streams, and return a whole number in [0, limit) from each."""
    streams += STRIDE
    drawn: Numbers = ((mix(streams) >> np.uint64(32)).astype(np.int64) * np.asarray(limits)) >> 32
    return drawn

"""SplitMix64 (Steele, Lea and Flood, 2014), the generator behind every seed and random stream.

A stream is a `uint64` counter that grows by `STRIDE` with each draw. These functions take NumPy
arrays here, and compiled rules call the very same ones on single numbers.
"""

from typing import Any

import numpy as np

STRIDE = np.uint64(0x9E3779B97F4A7C15)
NEXT_DEAL_CHILD = 49  # the child of a deal's seed that seeds the next deal


def mix(value: Any) -> Any:
    """Scramble `uint64` values."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


def derive(seed: Any, number: Any) -> Any:
    """The 63-bit seed of a seed's nth child.

    Two scrambles are added, so that an agent cannot work back from its own seed to the deal's.
    """
    child = mix(seed + STRIDE) + (number + np.uint64(1)) * STRIDE
    return (mix(child) + mix(seed ^ mix(~child))) >> np.uint64(1)


def fraction(counter: Any) -> Any:
    """A counter's number in [0, 1)."""
    return (mix(counter) >> np.uint64(11)) * 2.0**-53

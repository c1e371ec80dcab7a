"""Random numbers for compiled code. A stream is a SplitMix64 counter, stored in the position."""

from typing import Any

import numpy as np

from future_energy_env.compiled.jit.declare import Ints, rule
from future_energy_env.core import splitmix
from future_energy_env.core.splitmix import STRIDE

mix, derive, fraction = rule(splitmix.mix), rule(splitmix.derive), rule(splitmix.fraction)


@rule
def uniform(streams: Any, stream: int) -> float:
    """The stream's next number in [0, 1)."""
    streams[stream] += STRIDE
    drawn: float = fraction(streams[stream])
    return drawn


@rule
def below(streams: Any, stream: int, limit: int) -> int:
    """The stream's next whole number in [0, limit), for a limit under 2**31."""
    streams[stream] += STRIDE
    drawn = int(np.int64(mix(streams[stream]) >> np.uint64(32)))
    return (drawn * limit) >> 32


@rule
def shuffle(streams: Any, stream: int, items: Ints, start: int, stop: int) -> None:
    """Shuffle `items[start:stop]` in place (Fisher-Yates)."""
    for last in range(stop - 1, start, -1):
        other = start + below(streams, stream, last - start + 1)
        items[last], items[other] = items[other], items[last]


@rule
def sort_part(items: Ints, start: int, stop: int) -> None:
    """Sort `items[start:stop]`, so that a later shuffle cannot depend on their hidden order."""
    for placed in range(start + 1, stop):
        item = items[placed]
        hole = placed
        while hole > start and items[hole - 1] > item:
            items[hole] = items[hole - 1]
            hole -= 1
        items[hole] = item

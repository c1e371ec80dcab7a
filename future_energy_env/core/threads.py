"""Spreading a kernel over cores. Kernels are serial and release the GIL."""

import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

MAX_THREADS = 256

_pools: dict[int, ThreadPoolExecutor] = {}

# A pool's threads do not survive a fork, and the child would wait on them for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pools.clear)


def over_slices(work: Callable[[slice], None], start: int, stop: int, threads: int) -> None:
    """Call `work` on equal parts of the range, one part on this thread."""
    if threads == 1:
        work(slice(start, stop))
        return
    if threads not in _pools:
        _pools[threads] = ThreadPoolExecutor(threads - 1)
    edges = [start + (stop - start) * part // threads for part in range(threads + 1)]
    own, *others = (slice(*pair) for pair in itertools.pairwise(edges))
    futures = [_pools[threads].submit(work, part) for part in others]
    try:
        work(own)
    finally:
        wait(futures)
    for future in futures:
        future.result()


class Pace:
    """Sizes calls into compiled code to about 100 ms, since Ctrl-C is heard only between them."""

    def __init__(self, seconds: float = 0.1, first: int = 1) -> None:
        self._seconds = seconds
        self.amount = first

    def adjust(self, done: int, seconds: float) -> None:
        if done >= self.amount or seconds > self._seconds:
            fitting = int(done * self._seconds / max(seconds, 1e-9))
            self.amount = max(1, min(8 * self.amount, fitting))

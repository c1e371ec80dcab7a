"""Running kernels on several threads, and for a bounded time. Kernels release the GIL."""

import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

MAX_THREADS = 256


class ThreadPool:
    """Threads that start at first use, and end when the pool is no longer referenced."""

    _executor: ThreadPoolExecutor
    _made_for: tuple[int, int] | None = None  # the process id and the number of threads

    def over_slices(
        self, work: Callable[[slice], None], start: int, stop: int, threads: int
    ) -> None:
        """Call `work` on equal parts of the range, one part on this thread."""
        if threads == 1:
            work(slice(start, stop))
            return
        # Threads do not survive a fork, and the child would wait for them for ever.
        if self._made_for != (os.getpid(), threads):
            self._executor, self._made_for = ThreadPoolExecutor(threads - 1), (os.getpid(), threads)
        edges = [start + (stop - start) * part // threads for part in range(threads + 1)]
        own, *others = (slice(*pair) for pair in itertools.pairwise(edges))
        futures = [self._executor.submit(work, part) for part in others]
        try:
            work(own)
        finally:
            wait(futures)
        for future in futures:
            future.result()


class Pace:
    """Sizes calls into compiled code to about 100 ms, since Ctrl-C works only between them."""

    def __init__(self, seconds: float = 0.1, first: int = 1) -> None:
        self._seconds = seconds
        self.amount = first

    def adjust(self, done: int, seconds: float) -> None:
        if done >= self.amount or seconds > self._seconds:
            fitting = int(done * self._seconds / max(seconds, 1e-9))
            self.amount = max(1, min(8 * self.amount, fitting))

"""Watching the resident memory of a bot's processes.

A limit on address space would be simpler, but Node and Java reserve far more than they use.
"""

import contextlib
import re
import sys
import threading
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from future_energy_env.io.files import MEGABYTE

_SAMPLE_SECONDS = 0.02
_SEARCH_SECONDS = 0.25  # finding new processes means reading all of the machine's
_ENDING_SECONDS = 5
_PEAK_AND_RESIDENT = re.compile(rb"VmHWM:\s*(\d+) kB\s*VmRSS:\s*(\d+) kB")


class MemoryWatch:
    """Measures all descendants of the process `root`, and calls `stop` past the limit."""

    def __init__(self, root: int, limit: int | None, stop: Callable[[], None]) -> None:
        import psutil

        self._roots, self._stop = [psutil.Process(root)], stop
        self._gone = (psutil.Error, OSError)
        self._ignored: Collection[int] = ()
        self._processes: list[Any] = []
        self._searched = 0.0
        self._lock, self._watching = threading.Lock(), threading.Event()
        self._is_closed = False
        self.limit, self.peak = limit, 0.0  # megabytes
        if limit:
            threading.Thread(target=self._watch, daemon=True).start()

    @property
    def is_exceeded(self) -> bool:
        return self.limit is not None and self.peak > self.limit

    def add_root(self, root: int) -> None:
        import psutil

        with self._lock:
            self._roots.append(psutil.Process(root))

    def begin(self, ignored: Collection[int] = ()) -> None:
        """Measure afresh, leaving out these processes of ours."""
        with self._lock:
            self._ignored, self._processes, self._searched, self.peak = ignored, [], 0.0, 0.0
        self._watching.set()

    def pause(self) -> None:
        self._watching.clear()

    def close(self) -> None:
        self._is_closed = True
        self._watching.set()

    def wait_until_all_end(self) -> None:
        import psutil

        with contextlib.suppress(*self._gone):
            psutil.wait_procs(self._processes, _ENDING_SECONDS)

    def is_idle(self) -> bool:
        """Whether every process is waiting for something, rather than computing."""
        self.sample(search=True)
        with contextlib.suppress(*self._gone):
            return all(process.status() == "sleeping" for process in self._processes)
        return False

    def sample(self, search: bool = False) -> None:
        with self._lock:
            if search := search or time.monotonic() > self._searched + _SEARCH_SECONDS:
                self._search()
            sizes = {}
            for process in self._processes:
                with contextlib.suppress(*self._gone):
                    highest, sizes[process] = _peak_and_resident(process)
                    self.peak = max(self.peak, highest)
            # Resident sizes count a shared page once for each process, so their sum is only an
            # upper bound. The exact figure is slow to read, and is read only where it matters.
            bound = sum(sizes.values())
            if bound > self.peak and (search or (self.limit and bound > self.limit)):
                self.peak = max(self.peak, sum(map(self._proportional, sizes, sizes.values())))

    def _search(self) -> None:
        found = []
        for root in self._roots:
            with contextlib.suppress(*self._gone):
                found += root.children(recursive=True)
        self._processes = [each for each in found if each.pid not in self._ignored]
        self._searched = time.monotonic()

    def _proportional(self, process: Any, resident: float) -> float:
        """Its proportional set size, in which a page shared by n processes counts 1/n."""
        import psutil

        if sys.platform != "linux":  # no other system knows it
            return resident
        try:
            return float(process.memory_full_info().pss / MEGABYTE)
        except psutil.AccessDenied:
            return resident
        except self._gone:
            return 0.0

    def _watch(self) -> None:
        while self._watching.wait() and not self._is_closed:
            self.sample()
            if self.is_exceeded:
                self._stop()
                return
            time.sleep(_SAMPLE_SECONDS)


def _peak_and_resident(process: Any) -> tuple[float, float]:
    """In megabytes. Linux and Windows know a process's own peak, which a sample could miss."""
    if sys.platform != "linux":
        sizes = process.memory_info()
        return getattr(sizes, "peak_wset", sizes.rss) / MEGABYTE, sizes.rss / MEGABYTE
    found = _PEAK_AND_RESIDENT.search(Path(f"/proc/{process.pid}/status").read_bytes())
    return (int(found[1]) / 1024, int(found[2]) / 1024) if found else (0.0, 0.0)

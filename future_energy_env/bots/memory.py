"""Watching the resident memory of a bot's processes.

A limit on address space would be simpler, but Node and Java reserve far more than they use.
"""

import contextlib
import re
import threading
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from future_energy_env.io.files import MEGABYTE

_SAMPLE_SECONDS = 0.02
_SEARCH_SECONDS = 0.25  # finding new processes means reading all of the machine's
_HIGH_WATER = re.compile(rb"VmHWM:\s*(\d+) kB")


class MemoryWatch:
    """Of all that descends from the process `root`. Past the limit, it calls `stop`."""

    def __init__(self, root: int, limit: int | None, stop: Callable[[], None]) -> None:
        import psutil

        self._root, self._limit, self._stop = psutil.Process(root), limit, stop
        self._gone = (psutil.Error, OSError)
        self._spared: Collection[int] = ()
        self._processes: list[Any] = []
        self._searched = 0.0
        self._lock, self._watching = threading.Lock(), threading.Event()
        self._is_closed = False
        self.peak = 0.0
        if limit:
            threading.Thread(target=self._watch, daemon=True).start()

    @property
    def is_exceeded(self) -> bool:
        return self._limit is not None and self.peak > self._limit

    def begin(self, spared: Collection[int] = ()) -> None:
        """Measure afresh, leaving out these processes of ours."""
        with self._lock:
            self._spared, self._processes, self._searched, self.peak = spared, [], 0.0, 0.0
        self._watching.set()

    def pause(self) -> None:
        self._watching.clear()

    def close(self) -> None:
        self._is_closed = True
        self._watching.set()

    def sample(self, search: bool = False) -> None:
        with self._lock:
            if search or time.monotonic() > self._searched + _SEARCH_SECONDS:
                with contextlib.suppress(*self._gone):
                    found = self._root.children(recursive=True)
                    self._processes = [each for each in found if each.pid not in self._spared]
                self._searched = time.monotonic()
            total = highest = 0
            for process in self._processes:
                with contextlib.suppress(*self._gone):
                    total += process.memory_info().rss
                    # Linux also knows each one's peak, which a sample could miss.
                    status = Path(f"/proc/{process.pid}/status").read_bytes()
                    if peak := _HIGH_WATER.search(status):
                        highest = max(highest, 1024 * int(peak[1]))
            self.peak = max(self.peak, total / MEGABYTE, highest / MEGABYTE)

    def _watch(self) -> None:
        while self._watching.wait() and not self._is_closed:
            self.sample()
            if self.is_exceeded:
                self._stop()
                return
            time.sleep(_SAMPLE_SECONDS)

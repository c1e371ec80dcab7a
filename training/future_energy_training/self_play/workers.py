"""The cores and machines that a run uses, and the memory through which they send it their steps."""

import contextlib
import functools
import mmap
import os
import secrets
import sys
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from future_energy_env.arena.runs.pool import WorkerPool
from future_energy_training.network.parallel import Map

Task = TypeVar("Task")
Result = TypeVar("Result")


class SharedMemory:
    """Bytes that this process's local workers can write. It is pickled by reference.

    A step is about 12 kB, and a pipe would be slower than playing. Unlike the standard library's
    shared memory, a memfd has no quota in containers, and a killed run leaves nothing behind.
    """

    def __init__(self, size: int, is_for_workers: bool, is_for_cuda: bool) -> None:
        self.array: NDArray[np.uint8]
        self._address: tuple[str, str] | None = None
        if is_for_workers and sys.platform == "linux":
            descriptor = os.memfd_create("future-energy-steps")
            weakref.finalize(self, os.close, descriptor)
            os.ftruncate(descriptor, size)
            self.array = np.frombuffer(mmap.mmap(descriptor, size), np.uint8)
            self._address = f"/proc/{os.getpid()}/fd/{descriptor}", secrets.token_hex()
        else:
            self.array = np.empty(size, np.uint8)
        if is_for_cuda:
            self._pin()

    def _pin(self) -> None:
        """Page-locked memory is copied to a GPU several times as fast."""
        runtime: Any = torch.cuda.cudart()  # type: ignore[no-untyped-call]
        if not int(runtime.cudaHostRegister(self.array.ctypes.data, self.array.size, 0)):
            weakref.finalize(
                self, lambda kept: runtime.cudaHostUnregister(kept.ctypes.data), self.array
            )
            return
        with contextlib.suppress(RuntimeError):  # the next kernel reports the error, and clears it
            torch.ones(1, device="cuda")

    def __reduce__(self) -> tuple[Any, ...]:
        return _attach, (self._address,)


@functools.lru_cache(maxsize=1)
def _attach(address: tuple[str, str] | None) -> SharedMemory | None:
    """None where the memory is out of reach. The steps are then pickled."""
    if address is None:
        return None
    memory = SharedMemory(0, False, False)
    with contextlib.suppress(OSError), open(address[0], "r+b") as file:  # noqa: PTH123
        # All pages are mapped at once, which is far cheaper than a page fault for each.
        mapped = mmap.mmap(file.fileno(), 0, mmap.MAP_SHARED | mmap.MAP_POPULATE)
        memory.array = np.frombuffer(mapped, np.uint8)
        return memory
    return None


def _timed(function: Callable[[Task], Result], task: Task) -> tuple[Result, float]:
    began = time.process_time()
    return function(task), time.process_time() - began


class Workers:
    """The worker pool, with a clock. By default all is done in this process.

    Attributes:
        is_parallel: Whether there are other processes, here or on a cluster.
        cores: How many of this machine's cores are to be used.
    """

    def __init__(self, pool: WorkerPool | None = None, cores: int = 1) -> None:
        self._pool, self.cores = pool or WorkerPool(), cores
        self.is_parallel = self._pool.is_parallel
        self._seconds = 0.0
        self._memory: SharedMemory | None = None

    def start(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Hand out all the tasks now. Their results come in order, as they are asked for."""
        return self._counted(self._pool.start(functools.partial(_timed, function), tasks))

    def _counted(self, results: Iterator[tuple[Result, float]]) -> Iterator[Result]:
        for result, seconds in results:
            self._seconds += seconds * self.is_parallel
            yield result

    def cpu_seconds(self) -> float:
        """Of this process and of the tasks so far."""
        return time.process_time() + self._seconds

    def memory(self, size: int, device: torch.device) -> SharedMemory:
        """At least that many bytes. They are kept for the next call, being slow to set up."""
        if self._memory is None or self._memory.array.size < size:
            self._memory = SharedMemory(size, self.cores > 1, device.type == "cuda")
        return self._memory

    @contextlib.contextmanager
    def threads(self) -> Iterator[Map]:
        """A `map` over a thread for each core."""
        if self.cores == 1:
            yield map
            return
        same = torch.set_num_threads, (torch.get_num_threads(),)
        with ThreadPoolExecutor(self.cores, "update", *same) as executor:
            yield executor.map

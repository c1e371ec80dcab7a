"""Pools that do tasks of any kind: in this process, or in several local ones."""

import concurrent.futures
import contextlib
import dataclasses
import os
import signal
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import Any, Self

from future_energy_env.bots.processes import die_with_parent, one_thread_variables
from future_energy_env.io.errors import InputError

MAX_LOSSES = 5  # of one task, before the run gives up
_NO_MORE = object()


class WorkerError(InputError):
    """The workers cannot be reached or keep dying. What was stored so far is safe."""


class Worker(ABC):
    """Does tasks, and keeps what serves the next one. Each process gets a copy of its own."""

    @abstractmethod
    def do(self, task: Any) -> Any: ...

    def luggage(self) -> Iterator[Any]:
        """The files that it needs on another machine, in parcels that are sent one by one."""
        return iter(())

    def arrive(self, luggage: Iterator[Any]) -> None:
        """Called on a cluster's node, before the first task."""
        return

    def explain_loss(self, task: Any) -> str:
        return f"a worker died {MAX_LOSSES} times on the same task; is memory short?"

    def close(self) -> None:
        return


@dataclasses.dataclass(eq=False)
class _Attempt:
    task: Any
    future: Future[Any]
    losses: int = 0


class Pool(ABC):
    """A task whose process dies is done again, so doing it twice must be harmless."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def results(self, tasks: Iterable[Any], *, in_order: bool) -> Iterator[tuple[Any, Any]]:
        """Each task with its result, exactly once. Tasks are drawn as they are needed."""
        tasks = iter(tasks)
        running: list[_Attempt] = []
        while True:
            while len(running) < self._room() and (task := next(tasks, _NO_MORE)) is not _NO_MORE:
                running.append(_Attempt(task, self._submit(task)))
            if not running:
                return
            self._wait([attempt.future for attempt in (running[:1] if in_order else running)])
            for attempt in [each for each in running if each.future.done()]:
                if isinstance(attempt.future.exception(), BrokenExecutor):
                    self._try_again(attempt)
                elif not in_order or attempt is running[0]:
                    running.remove(attempt)
                    yield attempt.task, attempt.future.result()

    def _try_again(self, attempt: _Attempt) -> None:
        attempt.losses += 1
        if attempt.losses == MAX_LOSSES:
            raise WorkerError(self._worker.explain_loss(attempt.task))
        attempt.future = self._submit(attempt.task)

    def _wait(self, futures: Sequence[Future[Any]]) -> None:
        """Until one of them is done, or less long."""
        concurrent.futures.wait(futures, return_when=concurrent.futures.FIRST_COMPLETED)

    @abstractmethod
    def _room(self) -> int:
        """How many tasks may be under way."""

    @abstractmethod
    def _submit(self, task: Any) -> Future[Any]:
        """The future fails with `BrokenExecutor` if the task's process dies."""

    @abstractmethod
    def close(self) -> None: ...


class InProcess(Pool):
    def _room(self) -> int:
        return 1

    def _submit(self, task: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(self._worker.do(task))
        return future

    def close(self) -> None:
        self._worker.close()


_own_worker: Worker  # in a process of the pool


def _start_process(worker: Worker, parent: int) -> None:
    global _own_worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C and ends the pool
    die_with_parent(parent)
    _own_worker = worker


def _do_in_process(task: Any) -> Any:
    return _own_worker.do(task)


class LocalPool(Pool):
    """loky's processes, unlike the standard library's, need no `__main__` guard in a script."""

    def __init__(self, worker: Worker, size: int) -> None:
        super().__init__(worker)
        self._size = size
        self._executor: Any = None

    def _room(self) -> int:
        return 2 * self._size

    def _submit(self, task: Any) -> Future[Any]:
        import loky

        while True:
            self._executor = self._executor or loky.ProcessPoolExecutor(
                self._size,
                initializer=_start_process,
                initargs=(self._worker, os.getpid()),
                env=one_thread_variables(),
            )
            try:
                future: Future[Any] = self._executor.submit(_do_in_process, task)
            except BrokenExecutor:
                self.close()
            else:
                return future

    def close(self) -> None:
        if self._executor is not None:
            with contextlib.suppress(OSError):
                self._executor.shutdown(kill_workers=True)
        self._executor = None

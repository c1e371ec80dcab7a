"""Other processes or machines that take tasks off a run."""

import functools
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def _timed(function: Callable[[Task], Result], task: Task) -> tuple[Result, float]:
    began = time.process_time()
    return function(task), time.process_time() - began


class Helpers:
    """Without a pool, tasks are done here."""

    def __init__(self, pool: Any = None) -> None:
        self.pool, self._seconds = pool, 0.0

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        if self.pool is None:
            yield from map(function, tasks)
            return
        for result, seconds in self.pool.map(functools.partial(_timed, function), tasks):
            self._seconds += seconds
            yield result

    def clock(self) -> float:
        """CPU seconds, here and in the tasks."""
        return time.process_time() + self._seconds

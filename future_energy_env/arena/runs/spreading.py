"""Choosing where work is done, for tournaments, datasets and training alike."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self, TypeVar

from future_energy_env.arena.runs.cluster import Cluster
from future_energy_env.arena.runs.pool import InProcess, LocalPool, Pool, Worker
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import OptionError

MAX_WORKERS = 1024

Task = TypeVar("Task")
Result = TypeVar("Result")


def pool_of(worker: Worker, workers: int | None, ray: str | None) -> Pool:
    """With `ray`, `workers` is the most actors to use; `None` is as many as the cluster allows."""
    if workers is not None:
        workers = check_whole("workers", workers, 1, MAX_WORKERS)
    if ray is None:
        return LocalPool(worker, workers) if workers and workers > 1 else InProcess(worker)
    if not isinstance(ray, str) or not ray.strip():  # Ray would start a cluster of its own
        raise OptionError(f"ray must be a cluster's address, such as HOST:6379, not {ray!r}")
    return Cluster(worker, ray, workers)


class _Caller(Worker):
    def do(self, task: tuple[Callable[[Any], Any], Any]) -> Any:
        function, argument = task
        return function(argument)


class Spread:
    """Processes that stay warm from one `map` to the next."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.close()

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """`function(task)` in the order of the tasks. One whose process dies is done again."""
        calls = ((function, task) for task in tasks)
        return (result for _, result in self._pool.results(calls, in_order=True))


def spread(workers: int | None = None, ray: str | None = None) -> Spread:
    """For a `with` block. `workers` and `ray` are as in `pool_of`."""
    pool = pool_of(_Caller(), workers, ray)
    if isinstance(pool, Cluster):
        with contextlib.ExitStack() as on_failure:
            on_failure.enter_context(pool)
            pool.connect()
            on_failure.pop_all()
    return Spread(pool)

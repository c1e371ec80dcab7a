"""Doing tasks on a Ray cluster, with one actor for each CPU that it has or can add."""

import logging
import os
import pickle
from collections import deque
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import Any, NamedTuple

import cloudpickle

from future_energy_env.arena.runs.pool import MAX_LOSSES, Pool, Worker, WorkerError
from future_energy_env.arena.runs.storage.schema import release
from future_energy_env.io.errors import InputError, require_extra

_POLL_SECONDS = 1.0
# The head forks a server for each client while gRPC is running, which now and then kills the fork.
_LOST_FORK, _MOST_TRIES = "Starting Ray client server failed", 5
_FIRST_ACTORS = 4  # asked of a cluster that has no CPUs yet


class _Actor:
    """Tasks and results travel as bytes, since Ray would make the arrays in them read-only."""

    def prepare(self, version: str, worker: bytes, luggage: list[Any]) -> None:
        import ray

        if release() != version:
            raise WorkerError(f"a node has future-energy-env {release()}, but this is {version}")
        self._worker: Worker = pickle.loads(worker)
        self._worker.arrive(map(ray.get, luggage))

    def do(self, task: bytes) -> Any:
        return cloudpickle.dumps(self._worker.do(pickle.loads(task)))

    def close(self) -> None:
        self._worker.close()


class _Call(NamedTuple):
    actor: Any
    future: Future[Any] | None  # None while the actor is being prepared


def _not_starting(error: Exception) -> WorkerError:
    return WorkerError(
        "the cluster's workers do not start; every node needs "
        f"future-energy-env installed. Ray says: {str(error)[-500:]}"
    )


class Cluster(Pool):
    """An actor gets tasks only once it runs, so CPUs that are busy or gone hold nothing up."""

    def __init__(self, worker: Worker, address: str, most: int | None) -> None:
        client = ["grpc"] if address.startswith("ray://") else []
        require_extra("cluster", "Playing on a Ray cluster", "ray", *client)
        super().__init__(worker)
        self._address, self._most = address, most
        self._ray: Any = None
        self._owns_connection = False
        self._actors: list[Any] = []
        self._idle: list[Any] = []
        self._calls: dict[Any, _Call] = {}
        self._waiting: deque[tuple[bytes, Future[Any]]] = deque()
        self._most_actors = most or _FIRST_ACTORS
        self._false_starts = 0

    def connect(self) -> None:
        """Otherwise put off until there is a task."""
        if self._ray is not None:
            return
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        import ray

        tries = 0
        while not ray.is_initialized():
            try:
                ray.init(self._address, logging_level=logging.ERROR, log_to_driver=False)
            except (OSError, ValueError, RuntimeError, ImportError) as error:
                tries += 1
                if _LOST_FORK not in str(error) or tries == _MOST_TRIES:
                    raise WorkerError(f"no Ray cluster at {self._address}: {error}") from None
                ray.shutdown()
            else:
                self._owns_connection = True
                break
        self._ray = ray
        # One by one, so that no process holds the files of all.
        luggage = [ray.put(parcel) for parcel in self._worker.luggage()]
        parts = release(), cloudpickle.dumps(self._worker), luggage
        self._shipment = [ray.put(part) for part in parts]
        self._luggage = luggage  # Ray's client forgets what is only referred to from afar

    def _room(self) -> int:
        return self._most_actors + 1

    def _submit(self, task: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self._waiting.append((cloudpickle.dumps(task), future))
        return future

    def _wait(self, futures: Sequence[Future[Any]]) -> None:
        if any(future.done() for future in futures):
            return
        self.connect()
        while self._waiting and self._idle:
            actor, (task, future) = self._idle.pop(), self._waiting.popleft()
            self._calls[actor.do.remote(task)] = _Call(actor, future)
        self._hire()
        for reply in self._ray.wait(list(self._calls), timeout=_POLL_SECONDS)[0]:
            self._settle(reply, *self._calls.pop(reply))

    def _hire(self) -> None:
        """More than there are CPUs, since an autoscaler adds nodes only for what has to wait.

        Unlike `request_resources`, a waiting actor replaces nobody's request, and ends with us.
        """
        cpus = int(self._ray.cluster_resources().get("CPU", 0))
        self._most_actors = self._most or max(2 * cpus, _FIRST_ACTORS)
        tasks = len(self._waiting) + sum(call.future is not None for call in self._calls.values())
        for _ in range(min(self._most_actors, tasks) - len(self._actors)):
            kind = self._ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(_Actor)
            self._actors.append(actor := kind.remote())
            self._calls[actor.prepare.remote(*self._shipment)] = _Call(actor, None)

    def _settle(self, reply: Any, actor: Any, future: Future[Any] | None) -> None:
        try:
            result = self._ray.get(reply)
        except self._ray.exceptions.RayTaskError as error:
            is_ours = isinstance(error.cause, InputError)
            if future is None:
                raise error.cause if is_ours else _not_starting(error) from None
            self._idle.append(actor)
            future.set_exception(error.cause if is_ours else error)
        except self._ray.exceptions.RayError as error:
            self._actors.remove(actor)
            if future is not None:
                future.set_exception(BrokenExecutor())
                return
            self._false_starts += 1
            if self._false_starts > MAX_LOSSES * (1 + len(self._actors)):
                raise _not_starting(error) from None
        else:
            self._idle.append(actor)
            if future is not None:
                future.set_result(pickle.loads(result))

    def close(self) -> None:
        if self._ray is None:
            return
        closing = [actor.close.remote() for actor in self._idle]
        if closing:
            self._ray.wait(closing, num_returns=len(closing), timeout=10)
        for actor in self._actors:
            self._ray.kill(actor)
        if self._owns_connection:
            self._ray.shutdown()

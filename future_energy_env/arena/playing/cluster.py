"""Playing tasks on a Ray cluster, with one actor for each CPU that it has or can add."""

import dataclasses
import itertools
import logging
import os
import socket
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from future_energy_env.arena.entrants import Failure
from future_energy_env.arena.playing.players import Job
from future_energy_env.arena.playing.referee import Played, Referee, Task
from future_energy_env.arena.playing.shipping import pack, unpack
from future_energy_env.arena.playing.workers import (
    MAX_LOSSES,
    WorkerError,
    lost_too_often,
    try_out_here,
)
from future_energy_env.arena.storage.schema import release
from future_energy_env.core.input.errors import AgentError, InputError, require_extra
from future_energy_env.core.play.game import Game
from future_energy_env.core.play.registry import game_from_description

_POLL_SECONDS = 1.0
# The head forks a server for each client while gRPC is running, which now and then kills the fork.
_LOST_FORK, _MOST_TRIES = "Starting Ray client server failed", 5
_FIRST_ACTORS = 4  # asked of a cluster that has no CPUs yet


class _Actor:
    def __init__(self) -> None:
        self._referee: Referee | None = None
        self._tried: set[str] = set()

    def prepare(self, version: str, job: Job, luggage: list[Any]) -> None:
        import ray

        if release() != version:
            raise WorkerError(f"a node has future-energy-env {release()}, but this is {version}")
        if job.limits.sandbox:
            job.limits.sandbox.check()
        self._folder = tempfile.TemporaryDirectory(prefix="future-energy-")
        scratch = Path(self._folder.name)
        entrants = {
            name: unpack(entrant, ray.get(luggage[number]), scratch / str(number))
            for number, (name, entrant) in enumerate(job.entrants.items())
        }
        self._referee = Referee(dataclasses.replace(job, entrants=entrants, scratch=scratch))

    def try_out(self, names: list[str], game: Game) -> list[Failure]:
        assert self._referee is not None
        self._tried.update(names)
        return self._referee.players.try_out(names, game)

    def play(self, task: Task) -> Played:
        assert self._referee is not None
        # A node that lacks a compiler or a library must not cost an entrant its games.
        if untried := [name for name in task.names if name not in self._tried]:
            for failure in self.try_out(untried, game_from_description(task.condition.rules)):
                raise AgentError(f"on the node {socket.gethostname()}, {failure}")
        return self._referee.play(task)

    def close(self) -> None:
        if self._referee is not None:
            self._referee.close()
            self._folder.cleanup()


def _not_starting(error: Exception) -> WorkerError:
    return WorkerError(
        "the cluster's workers do not start; every node needs "
        f"future-energy-env installed. Ray says: {str(error)[-500:]}"
    )


class Cluster:
    """An actor gets tasks only once it runs, so CPUs that are busy or gone hold nothing up."""

    def __init__(self, job: Job, address: str, most: int | None) -> None:
        client = ["grpc"] if address.startswith("ray://") else []
        require_extra("cluster", "Playing on a Ray cluster", "ray", *client)
        self._job, self._address, self._most = job, address, most
        self._ray: Any = None
        self._owns_connection = False
        self._actors: list[Any] = []
        self._idle: list[Any] = []
        self._calls: dict[Any, tuple[Any, Task | None]] = {}

    def _connect(self) -> None:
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
        luggage = [ray.put(pack(entrant)) for entrant in self._job.entrants.values()]
        self._shipment = [ray.put(part) for part in (release(), self._job, luggage)]
        self._luggage = luggage  # Ray's client forgets what is only referred to from afar

    def try_out(self, game: Game) -> list[Failure]:
        """On a node, since this machine need not have what the bots use."""
        if not any(entrant.hosted for entrant in self._job.entrants.values()):
            return try_out_here(self._job, game)
        self._connect()
        self._hire(1)
        trial = self._actors[0].try_out.remote(list(self._job.entrants), game)
        try:
            failures: list[Failure] = [self._result(call) for call in (*self._calls, trial)][-1]
        except self._ray.exceptions.RayError as error:
            raise _not_starting(error) from None
        return failures

    def _result(self, call: Any) -> Any:
        try:
            return self._ray.get(call)
        except self._ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, InputError):
                raise error.cause from None
            raise

    def _most_actors(self) -> int:
        """More than there are CPUs, since an autoscaler adds nodes only for what has to wait.

        Unlike `request_resources`, a waiting actor replaces nobody's request, and ends with us.
        """
        cpus = int(self._ray.cluster_resources().get("CPU", 0))
        return self._most or max(2 * cpus, _FIRST_ACTORS)

    def _hire(self, count: int) -> None:
        for _ in range(count - len(self._actors)):
            kind = self._ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(_Actor)
            self._actors.append(actor := kind.remote())
            self._calls[actor.prepare.remote(*self._shipment)] = actor, None

    def play(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Played]]:
        waiting: list[Task] = []
        losses: Counter[tuple[int, int] | None] = Counter()
        while True:
            while len(waiting) <= len(self._idle) and (task := next(tasks, None)) is not None:
                waiting.append(task)
            while waiting and self._idle:
                actor, task = self._idle.pop(), waiting.pop(0)
                self._calls[actor.play.remote(task)] = actor, task
            running = sum(task is not None for _, task in self._calls.values())
            if not waiting and not running:
                return
            if self._ray is None:
                self._connect()
            most = self._most_actors()
            waiting += itertools.islice(tasks, max(0, most - running - len(waiting)))
            self._hire(min(most, running + len(waiting)))
            for call in self._ray.wait(list(self._calls), timeout=_POLL_SECONDS)[0]:
                actor, task = self._calls.pop(call)
                try:
                    played = self._result(call)
                except self._ray.exceptions.RayTaskError:
                    raise
                except self._ray.exceptions.RayError as error:
                    self._actors.remove(actor)
                    key = (task.number, task.deals[0]) if task else None
                    losses[key] += 1
                    if task and losses[key] == MAX_LOSSES:
                        raise lost_too_often(task) from None
                    if losses[None] > MAX_LOSSES * (1 + len(self._actors)):
                        raise _not_starting(error) from None
                    waiting += [task] if task else []
                else:
                    self._idle.append(actor)
                    if task:
                        yield task, played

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

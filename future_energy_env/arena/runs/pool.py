"""`WorkerPool`: does tasks in this process, in local ones (loky), or on a Ray cluster."""

import concurrent.futures
import contextlib
import dataclasses
import functools
import logging
import os
import pickle
import signal
import tempfile
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import cloudpickle

from future_energy_env.arena.runs.provenance import release
from future_energy_env.bots.supervisor import die_with_parent, one_thread_variables
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import InputError, OptionError, require_extra

MAX_WORKERS = 1024
MAX_CRASHES = 5  # of workers on one task, before the pool gives up

_POLL_SECONDS = 1.0
_FIRST_ACTORS = 4  # asked of a cluster that has no CPUs yet
# Ray's head forks a server for each client while gRPC is running, which now and then kills the
# fork. Connecting is tried again after this error alone.
_FORK_DIED, _MOST_CONNECTS = "Starting Ray client server failed", 5
_NO_MORE = object()
# loky restarts a worker that has grown by 300 MB, and counts the memory that it shares with us.
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}

_Input = TypeVar("_Input")
_Output = TypeVar("_Output")


class WorkerError(InputError):
    """The workers cannot be reached or keep dying. What was stored so far is safe."""


class Worker:
    """Does tasks. Each process has a copy, so a subclass can keep state between its tasks."""

    def do(self, task: Any) -> Any:
        """By default a task is a function without arguments."""
        return task()

    def prepare_transfer(self) -> None:
        """Called once if it is to be sent to other processes."""

    def files_to_send(self) -> Iterator[Any]:
        """The files that it needs on a cluster's node, in bundles that are sent one at a time."""
        return iter(())

    def receive_files(self, bundles: Iterator[Any], folder: Path) -> None:
        """Called on a cluster's node before the first task. The folder is its own to fill."""

    def explain_crashes(self, task: Any) -> str:
        """The message with which the pool gives up on a task."""
        return f"a worker died {MAX_CRASHES} times on the same task; is memory short?"

    def close(self) -> None:
        """Release whatever it keeps."""


class _Question(NamedTuple):
    """The task of `WorkerPool.ask`."""

    method: Callable[..., Any]
    arguments: tuple[Any, ...]


def _do(worker: Worker, task: Any) -> Any:
    return task.method(worker, *task.arguments) if isinstance(task, _Question) else worker.do(task)


@dataclasses.dataclass(eq=False)
class _Attempt:
    task: Any
    future: Future[Any]
    crashes: int = 0


class WorkerPool:
    """Use it in a `with` block. Its processes start with the first task, and last until the end.

    A task whose process dies is done again, so doing it twice must be harmless.

    Args:
        workers: The number of local processes; 1 or None is this process alone. With `ray`, the
            most CPUs to use, by default as many as the cluster has or can add.
        ray: The address of a Ray cluster.
        worker: Does the tasks given to `results`. `start` needs the default one.
    """

    def __init__(
        self, workers: int | None = None, ray: str | None = None, worker: Worker | None = None
    ) -> None:
        if workers is not None:
            workers = check_whole("workers", workers, 1, MAX_WORKERS)
        self._worker = worker or Worker()
        self._executor: _Executor
        if ray is not None:
            self._executor = _RayExecutor(self._worker, ray, workers)
        elif workers and workers > 1:
            self._executor = _LokyExecutor(self._worker, workers)
        else:
            self._executor = _InProcessExecutor(self._worker)
        self.is_cluster = ray is not None
        self.is_parallel = not isinstance(self._executor, _InProcessExecutor)
        if self.is_parallel:
            self._worker.prepare_transfer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._executor.close()

    def connect(self) -> None:
        """Reach the cluster now, if there is one, so that a wrong address fails early."""
        self._executor.connect()

    def ask(self, method: Callable[..., _Output], *arguments: Any) -> _Output:
        """Call a method of the worker's class on one of the workers, and wait for its answer."""
        answer: _Output
        [(_, answer)] = self.results([_Question(method, arguments)], in_order=True)
        return answer

    def start(
        self, function: Callable[[_Input], _Output], inputs: Iterable[_Input]
    ) -> Iterator[_Output]:
        """`function(input)` for each, in order. All start at once, and the caller can work on."""
        calls = [functools.partial(function, each) for each in inputs]
        running = [_Attempt(call, self._executor.submit(call)) for call in calls]
        return (result for _, result in self._results(iter(()), running, in_order=True))

    def results(self, tasks: Iterable[Any], *, in_order: bool) -> Iterator[tuple[Any, Any]]:
        """Each task with its result, exactly once. `tasks` is consumed as workers come free."""
        return self._results(iter(tasks), [], in_order)

    def _results(
        self, tasks: Iterator[Any], running: list[_Attempt], in_order: bool
    ) -> Iterator[tuple[Any, Any]]:
        executor = self._executor
        while True:
            while (
                len(running) < executor.capacity and (task := next(tasks, _NO_MORE)) is not _NO_MORE
            ):
                running.append(_Attempt(task, executor.submit(task)))
            if not running:
                return
            executor.wait([attempt.future for attempt in (running[:1] if in_order else running)])
            for attempt in [each for each in running if each.future.done()]:
                if isinstance(attempt.future.exception(), BrokenExecutor):
                    self._retry(attempt)
                elif not in_order or attempt is running[0]:
                    running.remove(attempt)
                    yield attempt.task, attempt.future.result()

    def _retry(self, attempt: _Attempt) -> None:
        attempt.crashes += 1
        if attempt.crashes == MAX_CRASHES:
            raise WorkerError(self._worker.explain_crashes(attempt.task))
        attempt.future = self._executor.submit(attempt.task)


class _Executor(ABC):
    """Where a pool's tasks are done."""

    capacity = 1  # how many tasks may be under way

    @abstractmethod
    def submit(self, task: Any) -> Future[Any]:
        """The future fails with `BrokenExecutor` if the task's process dies."""

    @abstractmethod
    def close(self) -> None: ...

    def connect(self) -> None:
        return

    def wait(self, futures: Sequence[Future[Any]]) -> None:
        """Block until one of them is done. It may return earlier."""
        concurrent.futures.wait(futures, return_when=concurrent.futures.FIRST_COMPLETED)


class _InProcessExecutor(_Executor):
    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def submit(self, task: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(_do(self._worker, task))
        return future

    def close(self) -> None:
        self._worker.close()


_worker_of_process: Worker  # set only in loky's processes


def _start_process(worker: Worker, parent: int) -> None:
    global _worker_of_process
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C and ends the pool
    die_with_parent(parent)
    _worker_of_process = worker


def _do_in_process(task: Any) -> Any:
    return _do(_worker_of_process, task)


class _LokyExecutor(_Executor):
    """loky's processes, unlike the standard library's, need no `__main__` guard in a script."""

    def __init__(self, worker: Worker, size: int) -> None:
        self._worker, self._size, self.capacity = worker, size, 2 * size
        self._processes: Any = None

    def submit(self, task: Any) -> Future[Any]:
        import loky

        while True:
            self._processes = self._processes or loky.ProcessPoolExecutor(
                self._size,
                initializer=_start_process,
                initargs=(self._worker, os.getpid()),
                env=one_thread_variables() | _NO_RESTARTS,
            )
            try:
                future: Future[Any] = self._processes.submit(_do_in_process, task)
            except BrokenExecutor:
                self.close()
            else:
                return future

    def close(self) -> None:
        if self._processes is not None:
            with contextlib.suppress(OSError):
                self._processes.shutdown(kill_workers=True)
        self._processes = None


class _RayActor:
    """Tasks and results travel as bytes, since Ray would make the arrays in them read-only."""

    def prepare(self, version: str, worker: bytes, bundles: list[Any]) -> None:
        import ray

        if release() != version:
            raise WorkerError(f"a node has future-energy-env {release()}, but this is {version}")
        self._worker: Worker = pickle.loads(worker)
        self._folder = tempfile.TemporaryDirectory(prefix="future-energy-")
        self._worker.receive_files(map(ray.get, bundles), Path(self._folder.name))

    def do(self, task: bytes) -> Any:
        return cloudpickle.dumps(_do(self._worker, pickle.loads(task)))

    def close(self) -> None:
        self._worker.close()
        self._folder.cleanup()


class _RayCall(NamedTuple):
    actor: Any
    future: Future[Any] | None  # None while the actor is being prepared


class _RayExecutor(_Executor):
    """One actor for each CPU. An actor gets tasks only once it runs, so busy CPUs delay nothing."""

    def __init__(self, worker: Worker, address: str, most: int | None) -> None:
        if not isinstance(address, str) or not address.strip():  # Ray would start a cluster
            raise OptionError(
                f"ray must be a cluster's address, such as HOST:6379, not {address!r}"
            )
        client = ["grpc"] if address.startswith("ray://") else []
        require_extra("cluster", "Playing on a Ray cluster", "ray", *client)
        self._worker, self._address, self._most = worker, address, most
        self._ray: Any = None
        self._owns_connection = False
        self._actors: list[Any] = []
        self._idle: list[Any] = []
        self._calls: dict[Any, _RayCall] = {}  # by the reference to their replies
        self._queue: deque[tuple[bytes, Future[Any]]] = deque()
        self._failed_starts = 0
        self.capacity = (most or _FIRST_ACTORS) + 1

    def connect(self) -> None:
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
                if _FORK_DIED not in str(error) or tries == _MOST_CONNECTS:
                    raise WorkerError(f"no Ray cluster at {self._address}: {error}") from None
                ray.shutdown()
            else:
                self._owns_connection = True
                break
        self._ray = ray
        # Put one at a time, so that no process holds them all. The references are kept here
        # because Ray's client frees an object to which only other objects refer.
        self._bundles = [ray.put(bundle) for bundle in self._worker.files_to_send()]
        arguments = release(), cloudpickle.dumps(self._worker), self._bundles
        self._prepare_arguments = [ray.put(each) for each in arguments]

    def submit(self, task: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self._queue.append((cloudpickle.dumps(task), future))
        return future

    def wait(self, futures: Sequence[Future[Any]]) -> None:
        if any(future.done() for future in futures):
            return
        self.connect()
        while self._queue and self._idle:
            actor, (task, future) = self._idle.pop(), self._queue.popleft()
            self._calls[actor.do.remote(task)] = _RayCall(actor, future)
        self._add_actors()
        for reply in self._ray.wait(list(self._calls), timeout=_POLL_SECONDS)[0]:
            self._receive(reply, *self._calls.pop(reply))

    def _add_actors(self) -> None:
        """Ask for more than there are CPUs: an autoscaler adds nodes only for what has to wait.

        Unlike `request_resources`, a waiting actor replaces nobody's request, and ends with us.
        """
        cpus = int(self._ray.cluster_resources().get("CPU", 0))
        wanted = self._most or max(2 * cpus, _FIRST_ACTORS)
        self.capacity = wanted + 1
        tasks = len(self._queue) + sum(call.future is not None for call in self._calls.values())
        for _ in range(min(wanted, tasks) - len(self._actors)):
            kind = self._ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(_RayActor)
            self._actors.append(actor := kind.remote())
            self._calls[actor.prepare.remote(*self._prepare_arguments)] = _RayCall(actor, None)

    def _receive(self, reply: Any, actor: Any, future: Future[Any] | None) -> None:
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
            self._failed_starts += 1
            if self._failed_starts > MAX_CRASHES * (1 + len(self._actors)):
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


def _not_starting(error: Exception) -> WorkerError:
    return WorkerError(
        "the cluster's workers do not start; every node needs "
        f"future-energy-env installed. Ray says: {str(error)[-500:]}"
    )

"""Where tasks are played: in this process, or in a pool of local ones."""

import concurrent.futures
import contextlib
import os
import signal
from collections import Counter
from collections.abc import Iterator
from typing import Any, Protocol

from future_energy_env.arena.entrants import Failure
from future_energy_env.arena.playing.players import Job, Players
from future_energy_env.arena.playing.referee import Played, Referee, Task
from future_energy_env.core.input.errors import InputError
from future_energy_env.core.play.game import Game
from future_energy_env.core.seats.processes import die_with_parent, one_thread_variables

MAX_WORKERS = 1024
MAX_LOSSES = 5  # of one task, before the run gives up


class WorkerError(InputError):
    """The workers cannot be reached or keep dying. The games stored so far are safe."""


class Workers(Protocol):
    def try_out(self, game: Game) -> list[Failure]:
        """Build and load every entrant, and tell of those that fail."""

    def play(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Played]]:
        """Each task's games, exactly once, in any order. Tasks are drawn as they are needed."""

    def close(self) -> None: ...


def lost_too_often(task: Task) -> WorkerError:
    return WorkerError(
        f"a worker died {MAX_LOSSES} times while playing deal {task.deals[0]}; is memory short? "
        "The games so far are stored: run the same command again to go on"
    )


def try_out_here(job: Job, game: Game) -> list[Failure]:
    with contextlib.closing(Players(job, most_hosts=1)) as players:
        return players.try_out(job.entrants, game)


class InProcess:
    def __init__(self, job: Job) -> None:
        self._job, self._referee = job, Referee(job)

    def try_out(self, game: Game) -> list[Failure]:
        return self._referee.players.try_out(self._job.entrants, game)

    def play(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Played]]:
        for task in tasks:
            yield task, self._referee.play(task)

    def close(self) -> None:
        self._referee.close()


_referee: Referee  # in a worker of the pool


def _start_worker(job: Job, parent: int) -> None:
    global _referee
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C and ends the pool
    die_with_parent(parent)
    _referee = Referee(job)


def _play_in_worker(task: Task) -> Played:
    return _referee.play(task)


class LocalPool:
    """loky's processes, unlike the standard library's, need no `__main__` guard in a script."""

    def __init__(self, job: Job, size: int) -> None:
        self._job, self._size = job, size
        self._pool: Any = None

    def try_out(self, game: Game) -> list[Failure]:
        return try_out_here(self._job, game)

    def play(self, tasks: Iterator[Task]) -> Iterator[tuple[Task, Played]]:
        running: dict[concurrent.futures.Future[Played], Task] = {}
        waiting: list[Task] = []
        losses: Counter[tuple[int, int]] = Counter()
        while True:
            try:
                while len(running) < 2 * self._size:
                    if not waiting:
                        if (task := next(tasks, None)) is None:
                            break
                        waiting.append(task)
                    future = self._submit(waiting[-1])
                    running[future] = waiting.pop()
                if not running:
                    return
                first = concurrent.futures.FIRST_COMPLETED
                for future in concurrent.futures.wait(running, return_when=first).done:
                    played = future.result()
                    yield running.pop(future), played
            except concurrent.futures.BrokenExecutor:
                self.close()
                waiting += running.values()
                running.clear()
                for task in waiting:
                    losses[task.number, task.deals[0]] += 1
                    if losses[task.number, task.deals[0]] == MAX_LOSSES:
                        raise lost_too_often(task) from None

    def _submit(self, task: Task) -> "concurrent.futures.Future[Played]":
        if self._pool is None:
            import loky

            self._pool = loky.ProcessPoolExecutor(
                self._size,
                initializer=_start_worker,
                initargs=(self._job, os.getpid()),
                env=one_thread_variables(),
            )
        future: concurrent.futures.Future[Played] = self._pool.submit(_play_in_worker, task)
        return future

    def close(self) -> None:
        if self._pool is not None:
            with contextlib.suppress(OSError):
                self._pool.shutdown(kill_workers=True)
        self._pool = None

"""`GameWorker`: the worker of a tournament or an experiment, wherever its games are played."""

import contextlib
import dataclasses
import functools
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from future_energy_env.arena.runs.players import Job, Players
from future_energy_env.arena.runs.pool import MAX_CRASHES, Worker, WorkerPool
from future_energy_env.arena.runs.referee import Played, Referee, Task
from future_energy_env.arena.runs.tallies import Tallier
from future_energy_env.bots.entrants import Failure
from future_energy_env.bots.transfer import Luggage, pack, unpack_all
from future_energy_env.core.game import Game
from future_energy_env.core.registry import game_from_description
from future_energy_env.io.errors import AgentError


class _Trial(NamedTuple):
    game: Game


class GameWorker(Worker):
    def __init__(self, job: Job, tallier: type[Tallier]) -> None:
        self._job, self._tallier = job, tallier
        self._untried: set[str] = set()
        self._exits = contextlib.ExitStack()

    @functools.cached_property
    def _referee(self) -> Referee:
        return self._exits.enter_context(contextlib.closing(Referee(self._job, self._tallier)))

    def files_to_send(self) -> Iterator[Luggage]:
        return map(pack, self._job.entrants.values())

    def receive_files(self, luggage: Iterator[Luggage]) -> None:
        if self._job.limits.sandbox:
            self._job.limits.sandbox.check()
        folder = tempfile.TemporaryDirectory(prefix="future-energy-")
        scratch = Path(self._exits.enter_context(folder))
        entrants = {e.name: e for e in unpack_all(self._job.entrants.values(), luggage, scratch)}
        self._job = dataclasses.replace(self._job, entrants=entrants, scratch=scratch)
        self._untried = set(entrants)

    def do(self, task: Task | _Trial) -> Played | list[Failure]:
        if isinstance(task, _Trial):
            return self._try_out(list(self._job.entrants), task.game)
        # A node that lacks a compiler or a library must not cost an entrant its games.
        if untried := [name for name in task.names if name in self._untried]:
            for failure in self._try_out(untried, game_from_description(task.condition.rules)):
                raise AgentError(f"on the node {socket.gethostname()}, {failure}")
        return self._referee.play(task)

    def _try_out(self, names: list[str], game: Game) -> list[Failure]:
        self._untried.difference_update(names)
        return self._referee.players.try_out(names, game)

    def explain_crashes(self, task: Task | _Trial) -> str:
        if isinstance(task, _Trial):
            return super().explain_crashes(task)
        return (
            f"a worker died {MAX_CRASHES} times while playing deal {task.deals[0]}; is memory "
            "short? The games so far are stored: run the same command again to go on"
        )

    def close(self) -> None:
        self._exits.close()


def try_out(pool: WorkerPool, job: Job, game: Game) -> list[Failure]:
    """Build and load every entrant, and tell of those that fail.

    A cluster tries users' bots on a node, since this machine need not have what they use.
    """
    has_bots = any(entrant.hosted for entrant in job.entrants.values())
    if pool.is_parallel and not (pool.is_cluster and has_bots):
        with contextlib.closing(Players(job, most_hosts=1)) as players:
            return players.try_out(job.entrants, game)
    [(_, failures)] = pool.results([_Trial(game)], in_order=True)
    return list(failures)

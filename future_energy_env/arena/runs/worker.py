"""`GameWorker`: plays some deals of a condition, and turns each game into a row of results."""

import contextlib
import dataclasses
import functools
import itertools
import json
import os
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.arena.runs.players import MOST_AGENTS, Job, Players, substitute_for
from future_energy_env.arena.runs.pool import MAX_CRASHES, Worker, WorkerPool
from future_energy_env.arena.runs.schedule import Schedule, schedule_of
from future_energy_env.arena.runs.storage.schema import pack_actions, pack_output, pack_tallies
from future_energy_env.arena.runs.tallies import Tallied, Tallier
from future_energy_env.arena.runs.tally_kernels import HALFWAY_PLACE, LEAD_CHANGES
from future_energy_env.bots.decider import ProcessDecider, SeatLog
from future_energy_env.bots.entrants import Failure
from future_energy_env.bots.transfer import BotFiles, pack, unpack_all
from future_energy_env.core.game import Game
from future_energy_env.core.registry import game_from_description
from future_energy_env.core.runner import Decider, Runner
from future_energy_env.core.states import States
from future_energy_env.io.errors import AgentError


class GameTask(NamedTuple):
    number: int  # the condition's
    condition: Condition
    deals: list[int]
    seed: int  # the run's
    names: Sequence[str]  # of the line-up


class PlayedGames(NamedTuple):
    rows: list[tuple[Any, ...]]  # in the order of `schema.game_columns`
    logs: list[tuple[Any, ...]]  # rows of the table of that name
    seconds: float
    files_read: dict[str, dict[str, str]]  # from `Players.files_read`


class _Clocks(NamedTuple):
    """Each is games × seats."""

    moves: NDArray[np.int64]
    seconds: NDArray[np.float64]
    slowest: NDArray[np.float64]


class GameWorker(Worker):
    """It keeps its agents and its bots' processes from one task to the next."""

    def __init__(self, job: Job, tallier: type[Tallier]) -> None:
        self._job, self._make_tallier = job, tallier
        self._unloaded: set[str] = set()  # on a cluster's node: entrants not yet tried there
        self._condition = -1  # the number of the last one played

    @functools.cached_property
    def _players(self) -> Players:
        """Made at first use, since it cannot be sent to another process."""
        return Players(self._job)

    def files_to_send(self) -> Iterator[BotFiles]:
        return map(pack, self._job.entrants.values())

    def receive_files(self, packed: Iterator[BotFiles], folder: Path) -> None:
        if self._job.limits.sandbox:
            self._job.limits.sandbox.check()
        entrants = {e.name: e for e in unpack_all(self._job.entrants.values(), packed, folder)}
        self._job = dataclasses.replace(self._job, entrants=entrants, scratch=folder)
        self._unloaded = set(entrants)

    def do(self, task: GameTask) -> PlayedGames:
        condition = task.condition
        if task.number != self._condition:
            self._game = game_from_description(condition.rules)
            self._tallier = self._make_tallier(self._game, condition)
            self._condition = task.number
        # A node that lacks a compiler or a library must stop the run, not make an entrant forfeit.
        for failure in self.load([n for n in task.names if n in self._unloaded], self._game):
            raise AgentError(f"on the node {socket.gethostname()}, {failure}")

        began = time.perf_counter()
        schedule = schedule_of(condition, task.seed, np.array(task.deals))
        # A large field plays a few games at a time, so that only their players need be loaded.
        is_large = len(condition.lineup) > MOST_AGENTS
        step = MOST_AGENTS // condition.seats if is_large else len(schedule.games)
        rows: list[Any] = []
        logs: list[Any] = []
        for first in range(0, len(schedule.games), step):
            new_rows, new_logs = self._play(task, schedule.only(slice(first, first + step)))
            rows += new_rows
            logs += new_logs
        return PlayedGames(rows, logs, time.perf_counter() - began, self._players.files_read())

    def load(self, names: list[str], game: Game) -> list[Failure]:
        """Build and load these entrants, and return the failures."""
        self._unloaded.difference_update(names)
        return self._players.try_out(names, game)

    def _play(self, task: GameTask, schedule: Schedule) -> tuple[list[Any], list[Any]]:
        condition, game = task.condition, self._game
        seated = np.array(condition.lineup)[schedule.seating]
        # Each entrant that plays gets one decider, even if it has several places in the line-up.
        # The seating is renumbered to index those deciders.
        _, firsts, entrants = np.unique(condition.lineup, return_index=True, return_inverse=True)
        places, seating = np.unique(firsts[entrants][schedule.seating], return_inverse=True)
        schedule = schedule._replace(seating=seating.reshape(seated.shape))
        deciders = [self._players.decider(task.names[place], game, len(places)) for place in places]
        if any(decider.remembers for decider in deciders):
            deciders.append(substitute_for(game))
        runner = Runner(States.blank(game, len(seated)), deciders)
        runner.deal(runner.states.rows, schedule.seeds)
        tallied = self._tallier.play(runner, schedule)
        clocks, faults = _clocks_and_faults(deciders, schedule.seating, tallied)
        logs = [
            (task.number, int(schedule.games[row]), seat, int(seated[row, seat]), *_packed(log))
            for row, seat, log in _seat_logs(deciders)
        ]
        return _rows(task.number, schedule, seated, runner, tallied, clocks, faults), logs

    def explain_crashes(self, task: Any) -> str:
        if not isinstance(task, GameTask):
            return super().explain_crashes(task)
        return (
            f"a worker died {MAX_CRASHES} times while playing deal {task.deals[0]}; is memory "
            "short? The games so far are stored: run the same command again to go on"
        )

    def close(self) -> None:
        self._players.close()


def load_entrants(pool: WorkerPool, job: Job, game: Game) -> list[Failure]:
    """Build and load every entrant, and return the failures.

    This process does it, so that no worker need start yet. But with a cluster, users' bots are
    loaded on a node, since this machine may lack what they use.
    """
    has_bots = any(entrant.hosted for entrant in job.entrants.values())
    if pool.is_parallel and not (pool.is_cluster and has_bots):
        with contextlib.closing(Players(job, most_hosts=1)) as players:
            return players.try_out(job.entrants, game)
    return pool.ask(GameWorker.load, list(job.entrants), game)


def _seat_logs(deciders: Sequence[Decider]) -> Iterator[tuple[int, int, SeatLog]]:
    for decider in deciders:
        if isinstance(decider, ProcessDecider):
            for row, logs in decider.logs.items():
                yield from ((row, seat, log) for seat, log in logs.items())


def _packed(log: SeatLog) -> tuple[float, bytes]:
    assert log.traces is not None
    return round(log.traces.memory, 1), pack_output(log.traces.output)


def _clocks_and_faults(
    deciders: Sequence[Decider], seating: NDArray[np.int64], tallied: Tallied
) -> tuple[_Clocks, dict[int, list[dict[str, Any]]]]:
    """The times of each seat, and each row's faults in the order in which they happened."""
    # An agent in this process is timed only in total, so each of its moves gets the mean.
    mean_times = np.array([decider.seconds / max(1, decider.decisions) for decider in deciders])
    moves = tallied.seat_moves.copy()
    clocks = _Clocks(moves, mean_times[seating] * moves, np.full(seating.shape, np.nan))
    faults: dict[int, list[dict[str, Any]]] = {}
    for row, seat, log in _seat_logs(deciders):
        clocks.moves[row, seat], clocks.seconds[row, seat] = len(log.times), sum(log.times)
        clocks.slowest[row, seat] = max(log.times, default=0.0)
        if fault := log.fault:
            found = {"seat": seat, "move": log.fault_move, "kind": fault.kind}
            faults.setdefault(row, []).append({**found, "text": fault.message})
            faults[row].sort(key=lambda each: (each["move"], each["seat"]))
    return clocks, faults


def _rows(
    condition: int,
    schedule: Schedule,
    seated: NDArray[np.int64],
    runner: Runner,
    tallied: Tallied,
    clocks: _Clocks,
    faults: Mapping[int, list[dict[str, Any]]],
) -> list[tuple[Any, ...]]:
    game, size = runner.game, len(runner.states)
    _, scores, winners = runner.states.results()
    forfeited = np.zeros(seated.shape, bool)
    fault_texts: list[str | None] = [None] * size
    board_results: list[str | None] = [None] * size
    for row, found in faults.items():
        forfeited[row, [fault["seat"] for fault in found]] = True
        board = {"scores": scores[row].tolist(), "winners": np.flatnonzero(winners[row]).tolist()}
        fault_texts[row], board_results[row] = json.dumps(found), json.dumps(board)
    scores = np.where(forfeited, scores.min(axis=1, keepdims=True).clip(None, 0), scores)
    places = rank(scores, runner.states.tiebreaks(), forfeited)
    winners = (places == 1) & ~forfeited
    wins = winners / winners.sum(axis=1, keepdims=True).clip(1)
    per_seat = (seated, scores, places, wins, *clocks)
    columns = (
        itertools.repeat(condition, size),
        schedule.games.tolist(),
        schedule.deals.tolist(),
        schedule.seeds.tolist(),
        runner.states.round.tolist(),
        runner.states.end_causes(),
        tallied.notes[:, LEAD_CHANGES].tolist(),
        tallied.notes[:, HALFWAY_PLACE].tolist(),
        *(values[:, seat].tolist() for seat in range(game.num_players) for values in per_seat),
        fault_texts,
        board_results,
        itertools.repeat(f"{socket.gethostname()}:{os.getpid()}", size),
        pack_actions(tallied.moves, runner.num_moves),
        pack_tallies(tallied.counts),
    )
    return list(zip(*columns, strict=True))


def rank(
    scores: NDArray[Any], tiebreaks: NDArray[Any], forfeited: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """Each seat's place from 1, shared in a tie. Those who forfeited share the last."""
    ahead = np.zeros((*scores.shape, scores.shape[1]), bool)
    for key in (np.where(forfeited, 0, tiebreaks), scores, ~forfeited):
        own, rival = key[:, :, None], key[:, None, :]
        ahead = np.where(rival == own, ahead, rival > own)
    places: NDArray[np.int64] = np.where(forfeited, scores.shape[1], 1 + ahead.sum(axis=2))
    return places

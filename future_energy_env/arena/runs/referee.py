"""`Referee`: plays some deals of a condition, and turns each game into a row of results."""

import itertools
import json
import os
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.arena.runs.players import MOST_AGENTS, Job, Players, substitute_for
from future_energy_env.arena.runs.schedule import Schedule, schedule_of
from future_energy_env.arena.runs.storage.schema import pack_actions, pack_output, pack_tallies
from future_energy_env.arena.runs.tallies import Tallied, Tallier
from future_energy_env.arena.runs.tally_kernels import HALFWAY_PLACE, LEAD_CHANGES
from future_energy_env.core.deciders import ProcessDecider, SeatLog
from future_energy_env.core.registry import game_from_description
from future_energy_env.core.runner import Decider, Runner
from future_energy_env.core.states import States


class Task(NamedTuple):
    number: int  # the condition's
    condition: Condition
    deals: list[int]
    seed: int  # the run's
    names: Sequence[str]  # of the line-up


class Played(NamedTuple):
    rows: list[tuple[Any, ...]]  # in the order of `schema.game_columns`
    logs: list[tuple[Any, ...]]  # rows of the table of that name
    seconds: float


class _Clocks(NamedTuple):
    """Games × seats."""

    moves: NDArray[np.int64]
    seconds: NDArray[np.float64]
    slowest: NDArray[np.float64]


class Referee:
    """One to a worker. It keeps the agents and the bots' processes from one task to the next."""

    def __init__(self, job: Job, tallier: type[Tallier]) -> None:
        self._make_tallier = tallier
        self.players = Players(job)
        self._condition = -1

    def close(self) -> None:
        self.players.close()

    def play(self, task: Task) -> Played:
        condition = task.condition
        if task.number != self._condition:
            self._game = game_from_description(condition.rules)
            self._tallier = self._make_tallier(self._game, condition)
            self._condition = task.number
        began, size = time.perf_counter(), len(condition.lineup)
        plan = schedule_of(condition, task.seed, np.array(task.deals))
        # A large field plays a few games at a time, so that only their players need be loaded.
        step = len(plan.games) if size <= MOST_AGENTS else MOST_AGENTS // condition.seats
        rows: list[Any] = []
        logs: list[Any] = []
        for first in range(0, len(plan.games), step):
            played = self._play(task, plan.only(slice(first, first + step)))
            rows += played[0]
            logs += played[1]
        return Played(rows, logs, time.perf_counter() - began)

    def _play(self, task: Task, plan: Schedule) -> tuple[list[Any], list[Any]]:
        condition, game = task.condition, self._game
        seated = np.array(condition.lineup)[plan.seating]
        places, seating = np.unique(plan.seating, return_inverse=True)
        plan = plan._replace(seating=seating.reshape(seated.shape))
        deciders = [self.players.decider(task.names[place], game, len(places)) for place in places]
        if any(decider.remembers for decider in deciders):
            deciders.append(substitute_for(game))
        runner = Runner(States.blank(game, len(seated)), deciders)
        runner.deal(runner.states.rows, plan.seeds)
        runner.play(runner.states.rows, plan.seating, plan.agent_seeds)
        tallied = self._tallier.finish(runner, plan)
        clocks, faults = _clocks_and_faults(deciders, plan.seating, tallied)
        logs = [
            (task.number, int(plan.games[row]), seat, int(seated[row, seat]), *_packed(log))
            for row, seat, log in _seat_logs(deciders)
        ]
        return _rows(task.number, plan, seated, runner, tallied, clocks, faults), logs


def _seat_logs(deciders: Sequence[Decider]) -> Iterator[tuple[int, int, SeatLog]]:
    for decider in deciders:
        for row, logs in decider.logs.items() if isinstance(decider, ProcessDecider) else ():
            yield from ((row, seat, log) for seat, log in logs.items())


def _packed(log: SeatLog) -> tuple[float, bytes]:
    assert log.traces is not None
    return round(log.traces.memory, 1), pack_output(log.traces.output)


def _clocks_and_faults(
    deciders: Sequence[Decider], seating: NDArray[np.int64], tallied: Tallied
) -> tuple[_Clocks, dict[int, list[dict[str, Any]]]]:
    # In this process only an agent's total is known, so each of its moves gets the mean.
    paces = np.array([decider.seconds / max(1, decider.decisions) for decider in deciders])
    moves = tallied.seat_moves.copy()
    clocks = _Clocks(moves, paces[seating] * moves, np.full(seating.shape, np.nan))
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
    plan: Schedule,
    seated: NDArray[np.int64],
    runner: Runner,
    tallied: Tallied,
    clocks: _Clocks,
    faults: Mapping[int, list[dict[str, Any]]],
) -> list[tuple[Any, ...]]:
    game, size, positions = runner.game, len(runner.states), runner.states.positions
    _, scores, winners = runner.states.results()
    forfeited = np.zeros(seated.shape, bool)
    fault_texts: list[str | None] = [None] * size
    board_results: list[str | None] = [None] * size
    for row, found in faults.items():
        forfeited[row, [fault["seat"] for fault in found]] = True
        board = {"scores": scores[row].tolist(), "winners": np.flatnonzero(winners[row]).tolist()}
        fault_texts[row], board_results[row] = json.dumps(found), json.dumps(board)
    scores = np.where(forfeited, scores.min(axis=1, keepdims=True).clip(None, 0), scores)
    places = rank(scores, positions["tiebreak"][:, : game.num_players], forfeited)
    winners = (places == 1) & ~forfeited
    wins = winners / winners.sum(axis=1, keepdims=True).clip(1)
    per_seat = (seated, scores, places, wins, *clocks)
    columns = (
        itertools.repeat(condition, size),
        plan.games.tolist(),
        plan.deals.tolist(),
        plan.seeds.tolist(),
        positions["round"].tolist(),
        [game.ruleset.end_cause(positions[row : row + 1]) for row in range(size)],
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

"""`Referee`: plays some deals of a condition, and turns each game into a row of results."""

import functools
import itertools
import json
import os
import socket
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.conditions import Condition
from future_energy_env.arena.entrants import Entrant
from future_energy_env.arena.playing.refusals import refuse_one_offer
from future_energy_env.arena.playing.schedule import Schedule, schedule
from future_energy_env.arena.playing.tallies import Tallied, Tallier
from future_energy_env.arena.playing.tally_kernels import HALFWAY_PLACE, LEAD_CHANGES
from future_energy_env.arena.storage.schema import pack_actions, pack_tallies
from future_energy_env.core.input.errors import AgentError
from future_energy_env.core.play.game import Game
from future_energy_env.core.play.registry import game_from_description
from future_energy_env.core.play.states import States
from future_energy_env.core.seats.agent import Agent, CompiledAgent
from future_energy_env.core.seats.deciders import ProcessDecider, decider_for
from future_energy_env.core.seats.hosting import Fault, HostedBot
from future_energy_env.core.seats.names import make_agent
from future_energy_env.core.seats.runner import Decider, Runner

SUBSTITUTE = "greedy"  # plays a forfeited seat to the end


@dataclass(frozen=True)
class Job:
    """What every worker needs to know of a run."""

    seed: int
    entrants: Sequence[Entrant]
    move_time: float
    start_time: float
    folders: Mapping[int, str] = field(default_factory=dict)  # of bots that were shipped here


class Task(NamedTuple):
    number: int  # the condition's
    condition: Condition
    deals: list[int]


class Played(NamedTuple):
    rows: list[tuple[Any, ...]]  # in the order of `schema.game_columns`
    seconds: float


class _Clocks(NamedTuple):
    """Games × seats."""

    moves: NDArray[np.int64]
    seconds: NDArray[np.float64]
    slowest: NDArray[np.float64]


class Referee:
    """One to a worker. It keeps the agents and the bots' processes from one task to the next."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._agents: dict[int, Agent] = {}
        self._bots: dict[tuple[int, int], HostedBot] = {}
        self._condition = -1

    def close(self) -> None:
        for bot in self._bots.values():
            bot.close()

    def play(self, task: Task) -> Played:
        condition = task.condition
        if task.number != self._condition:
            self._prepare(condition)
            self._condition = task.number
        began = time.perf_counter()
        plan = schedule(
            self._job.seed, np.array(task.deals), len(condition.lineup), condition.seats
        )
        seated = np.array(condition.lineup)[plan.seating]
        deciders = [self._decider(number, condition) for number in condition.lineup]
        if any(decider.remembers for decider in deciders):
            deciders.append(self._substitute())
        runner = Runner(States.blank(self._game, len(seated)), deciders)
        runner.deal(runner.states.rows, plan.seeds)
        runner.play(runner.states.rows, plan.seating, plan.agent_seeds)
        if condition.role == "refusal":
            tallied = refuse_one_offer(runner, self._tallier, condition, plan)
        else:
            tallied = self._tallier.tally(runner)
        clocks, faults = _clocks_and_faults(deciders, plan.seating, tallied)
        rows = _rows(task.number, plan, seated, runner, tallied, clocks, faults)
        return Played(rows, time.perf_counter() - began)

    def _prepare(self, condition: Condition) -> None:
        """Load everything, so that no clock runs meanwhile and a broken entry stops the run."""
        self._game = game = game_from_description(condition.rules)
        self._tallier = Tallier(game, condition.tallies)
        for number in condition.lineup:
            entrant = self._job.entrants[number]
            if entrant.hosted:
                _compile_for_bots(game)
                self._bot(number, 0)
                continue
            if number not in self._agents:
                self._agents[number] = entrant.make()
            if entrant.compiled and isinstance(agent := self._agents[number], CompiledAgent):
                _ = agent.kernels(game).play_seats

    def _bot(self, number: int, copy: int) -> HostedBot:
        if (number, copy) not in self._bots:
            job, entrant = self._job, self._job.entrants[number]
            bot = HostedBot(
                entrant.name, entrant.make, job.move_time, job.start_time, job.folders.get(number)
            )
            try:
                bot.load(self._game)
            except Fault as fault:
                raise AgentError(f"{entrant.name} cannot be loaded: {fault.message}") from None
            self._bots[number, copy] = bot
        return self._bots[number, copy]

    def _decider(self, number: int, condition: Condition) -> Decider:
        if number in self._agents:
            return decider_for(self._agents[number], self._game)
        return ProcessDecider(functools.partial(self._bot, number), len(condition.lineup))

    def _substitute(self) -> Decider:
        try:
            agent = make_agent(SUBSTITUTE)
            if isinstance(agent, CompiledAgent):
                agent.kernels(self._game)
        except AgentError:
            agent = make_agent("random")
        return decider_for(agent, self._game)


def _clocks_and_faults(
    deciders: Sequence[Decider], seating: NDArray[np.int64], tallied: Tallied
) -> tuple[_Clocks, dict[int, list[dict[str, Any]]]]:
    # In this process only an agent's total is known, so each of its moves gets the mean.
    paces = np.array([decider.seconds / max(1, decider.decisions) for decider in deciders])
    moves = tallied.seat_moves.copy()
    clocks = _Clocks(moves, paces[seating] * moves, np.full(seating.shape, np.nan))
    faults: dict[int, list[dict[str, Any]]] = {}
    for decider in deciders:
        for row, logs in decider.logs.items() if isinstance(decider, ProcessDecider) else ():
            for seat, log in logs.items():
                clocks.moves[row, seat], clocks.seconds[row, seat] = len(log.times), sum(log.times)
                clocks.slowest[row, seat] = max(log.times, default=0.0)
                if fault := log.fault:
                    found = {"seat": seat, "move": log.fault_move, "kind": fault.kind}
                    faults.setdefault(row, []).append({**found, "text": fault.message})
                    faults[row].sort(key=lambda each: (each["move"], each["seat"]))
    return clocks, faults


def _compile_for_bots(game: Game) -> None:
    """Fill the compile cache here, where no limit on start-up time applies."""
    state = game.new_state(0)
    _ = state.view(0).observation, state.action_mask(), state.legal_actions(), state.payoffs()
    if not state.is_terminal:
        state.apply(state.legal_actions()[0])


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

"""`Referee`: plays some deals of a condition, and turns each game into a row of results."""

import itertools
import json
import os
import socket
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.conditions import Condition
from future_energy_env.arena.entrants import Entrant
from future_energy_env.arena.playing.bots import Fault, HostedBot
from future_energy_env.arena.playing.refusals import refuse_one_offer
from future_energy_env.arena.playing.schedule import Schedule, schedule
from future_energy_env.arena.playing.tallies import Tallied, Tallier
from future_energy_env.arena.playing.tally_kernels import HALFWAY_PLACE, LEAD_CHANGES
from future_energy_env.arena.storage.schema import pack_actions, pack_tallies
from future_energy_env.core.input.errors import AgentError
from future_energy_env.core.kit import NOBODY
from future_energy_env.core.play.game import Game
from future_energy_env.core.play.registry import game_from_description
from future_energy_env.core.seats.agent import Agent, CompiledAgent
from future_energy_env.core.seats.deals import CALLER, Deals
from future_energy_env.core.seats.names import make_agent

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
        local = [number for number in condition.lineup if number in self._agents]
        agent_of = np.full(len(self._job.entrants), CALLER)
        agent_of[local] = range(len(local))
        seating = agent_of[seated]

        deals = Deals(self._game, len(seating), [self._agents[number] for number in local])
        deals.start(np.arange(deals.size), plan.seeds, seating, plan.agent_seeds)
        deals.run()
        clocks = _Clocks(np.zeros_like(seating), *np.zeros((2, *seating.shape)))
        faults = {
            row: found
            for row in np.flatnonzero((seating == CALLER).any(axis=1)).tolist()
            if (found := self._play_hosted(deals, row, seated[row], plan.agent_seeds[row], clocks))
        }
        if condition.role == "refusal":
            tallied = refuse_one_offer(deals, self._tallier, condition, plan)
        else:
            tallied = self._tallier.tally(deals)
        for agent in range(len(local)):
            # In a batch only an agent's total is known, so each of its moves gets the mean.
            own = seating == agent
            clocks.moves[own] = tallied.seat_moves[own]
            pace = deals.seconds[agent] / max(1, deals.decisions[agent])
            clocks.seconds[own], clocks.slowest[own] = pace * clocks.moves[own], np.nan
        rows = _rows(task.number, plan, seated, deals, tallied, clocks, faults)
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
            bot = HostedBot(entrant, job.move_time, job.start_time, job.folders.get(number))
            try:
                bot.load(self._game)
            except Fault as fault:
                raise AgentError(f"{entrant.name} cannot be loaded: {fault.message}") from None
            self._bots[number, copy] = bot
        return self._bots[number, copy]

    def _play_hosted(
        self, deals: Deals, row: int, seated: Any, seeds: Any, clocks: _Clocks
    ) -> list[dict[str, Any]]:
        """Play out a game in which bots sit, and return their faults."""
        faults: list[dict[str, Any]] = []

        def forfeit(seat: int, fault: Fault) -> None:
            move = int(deals.num_moves[row]) + 1
            faults.append({"seat": seat, "move": move, "kind": fault.kind, "text": fault.message})
            deals.seating[row, seat] = deals.add_agent(self._substitute())

        copies: Counter[int] = Counter()
        bots: dict[int, HostedBot] = {}
        for seat in np.flatnonzero(deals.seating[row] == CALLER).tolist():
            number = int(seated[seat])
            bots[seat] = self._bot(number, copies[number])
            copies[number] += 1
            try:
                bots[seat].start(self._game, seat, int(seeds[seat]))
            except Fault as fault:
                forfeit(seat, fault)
        deals.run()
        while (seat := int(deals.players[row])) != NOBODY:
            state = deals.state(row)
            try:
                action, seconds = bots[seat].act(state.view(seat))
                clocks.moves[row, seat] += 1
                clocks.seconds[row, seat] += seconds
                clocks.slowest[row, seat] = max(clocks.slowest[row, seat], seconds)
                if not state.action_mask()[action]:
                    raise Fault("illegal", state.why_illegal(action).partition(". Allowed:")[0])
                deals.apply(np.array([row]), np.array([action]))
            except Fault as fault:
                forfeit(seat, fault)
            deals.run()
        for bot in bots.values():
            bot.finish()
        return faults

    def _substitute(self) -> Agent:
        try:
            agent = make_agent(SUBSTITUTE)
            agent.start(self._game, 0, 0)
            if isinstance(agent, CompiledAgent):
                agent.kernels(self._game)
        except AgentError:
            return make_agent("random")
        return agent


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
    deals: Deals,
    tallied: Tallied,
    clocks: _Clocks,
    faults: Mapping[int, list[dict[str, Any]]],
) -> list[tuple[Any, ...]]:
    game, size, positions = deals.game, deals.size, deals.positions
    _, scores, winners = deals.results()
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
        pack_actions(tallied.moves, deals.num_moves),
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

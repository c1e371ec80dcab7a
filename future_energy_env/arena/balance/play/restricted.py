"""Playing under a restriction, with any agent.

A restricted player's game is the ordinary one until it first wants a move that is denied. So each
ordinary game is forked at that move, once for every restriction and seat, and only the rest is
played again.
"""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.balance.play.replays import for_other_games, fork, replay
from future_energy_env.arena.runs.players import SUBSTITUTE
from future_energy_env.arena.runs.schedule import Schedule
from future_energy_env.core.agent import Agent
from future_energy_env.core.backend import NONE
from future_energy_env.core.copies import copy_agent
from future_energy_env.core.restrictions import Restriction, RestrictionTable, legal_masks
from future_energy_env.core.runner import Decider, Runner
from future_energy_env.core.seeds import child_seed, child_seeds
from future_energy_env.core.specs import make_agent
from future_energy_env.core.state import State
from future_energy_env.core.states import States
from future_energy_env.io.checks import Numbers
from future_energy_env.io.errors import AgentError

# What is counted for a restriction in a deal, each summed over the seats. The last two are changes
# from the ordinary game: in wins, as parts of WHOLE_WIN, and in the lead times the rivals' number.
COUNTERS = ("had the choice", "bound", "wins", "lead")
WHOLE_WIN = 840  # divides evenly among up to eight winners

_MOST_FORKS = 512  # that are played side by side
_FORK_CHILD = 997  # of a seat's seed


class RestrictedDecider(Decider):
    """Lets another decider choose. A denied move is taken back, and the next best one played.

    That is the allowed move which the agent rates highest. Where it has no opinion, `greedy` does.

    Args:
        seats: For each row, the seat that is restricted.
        which: For each row, the number of its restriction in the table.
    """

    def __init__(
        self, inner: Decider, table: RestrictionTable, seats: Numbers, which: Numbers
    ) -> None:
        self._inner, self._table, self._seats, self._which = inner, table, seats, which
        self.is_compiled, self.remembers = inner.is_compiled, inner.remembers
        own = [copy_agent(inner.agent)] if hasattr(inner, "agent") else []
        self._judges: list[Agent] = [*own, make_agent(SUBSTITUTE)]
        self.bound = np.zeros(len(seats), bool)  # the rows in which a move was denied

    def start(self, runner: Runner, row: int, seat: int) -> None:
        self._inner.start(runner, row, seat)

    def end(self, row: int, ended: State | None) -> None:
        self._inner.end(row, ended)

    def play(self, runner: Runner, number: int, rows: Numbers) -> None:
        states, rows = runner.states, rows[runner.due[rows] == number]
        own = rows[runner.players()[rows] == self._seats[rows]]
        masks = legal_masks(states, own)
        allowed = self._table.allowed(states, own, masks, self._which[own])
        is_narrowed = (allowed != masks).any(axis=1)
        own, allowed = own[is_narrowed], allowed[is_narrowed]
        before, moves = states.take(own), runner.num_moves[own]

        limits = runner.move_limits[rows]
        runner.move_limits[rows] = runner.num_moves[rows] + 1
        self._inner.play(runner, number, rows)
        runner.move_limits[rows] = limits

        moved = np.flatnonzero(runner.num_moves[own] > moves)
        denied = moved[~allowed[moved, runner.moves[own[moved], moves[moved]]]]
        if len(denied):
            own = own[denied]
            seeds = child_seeds(runner.streams[own, self._seats[own]], moves[denied]).tolist()
            choices = zip(before.take(denied), allowed[denied], seeds, strict=True)
            actions = np.array([self._next_best(*choice) for choice in choices])
            states.put(own, before.take(denied))
            runner.num_moves[own] -= 1
            runner.apply(own, actions)
            self.bound[own] = True

    def _next_best(self, state: State, allowed: NDArray[Any], seed: int) -> int:
        actions, seat = np.flatnonzero(allowed).tolist(), state.current_player or 0
        for judge in self._judges:
            if len(actions) > 1:
                with contextlib.suppress(AgentError):  # a compiled game may have no `greedy`
                    judge.start(state.game, seat, seed)
                    ratings = judge.rate(state.view(seat))
                    best = max(ratings.get(action, 0.0) for action in actions)
                    actions = [action for action in actions if ratings.get(action, 0.0) == best]
        return int(actions[child_seed(seed, 0) % len(actions)] if actions[1:] else actions[0])


def restrict_first_entrant(
    runner: Runner, schedule: Schedule, restriction: Restriction
) -> RestrictedDecider:
    """For a table at which the line-up's first entrant has one seat."""
    table, seats = RestrictionTable(runner.game, [restriction]), schedule.seating.argmin(axis=1)
    restricted = RestrictedDecider(runner.deciders[0], table, seats, np.zeros_like(seats))
    runner.deciders[0] = restricted
    return restricted


def count_restrictions(
    played: Runner, schedule: Schedule, restrictions: Sequence[Restriction]
) -> Numbers:
    """Games × restrictions × `COUNTERS`, for finished games in which one agent had every seat."""
    game, table = played.game, RestrictionTable(played.game, restrictions)
    shape = len(played.states), game.num_players, len(restrictions)
    had_the_choice, first_denied = np.zeros(shape, bool), np.full(shape, NONE)
    for move, states, rows, seats, _, actions in replay(played):
        is_a_choice = table.is_a_choice(states, rows)
        is_denied = is_a_choice & (table.is_always != table.members[:, actions].T)
        had_the_choice[rows, seats] |= is_a_choice
        earlier = first_denied[rows, seats]
        first_denied[rows, seats] = np.where(is_denied & (earlier == NONE), move, earlier)

    changes, usual = np.zeros((*shape, 2), np.int64), _wins_and_leads(played.states)
    forks = np.argwhere(first_denied != NONE)
    for start in range(0, len(forks), _MOST_FORKS):
        rows, seats, which = forks[start : start + _MOST_FORKS].T.copy()
        own, *substitute = map(for_other_games, played.deciders)
        deciders = [RestrictedDecider(own, table, seats, which), *substitute]
        forked = fork(played, rows, first_denied[rows, seats, which], deciders)
        everyone = forked.states.rows
        forked.play(everyone, 0, child_seeds(schedule.agent_seeds[rows], _FORK_CHILD))
        changes[rows, seats, which] = (
            _wins_and_leads(forked.states)[everyone, seats] - usual[rows, seats]
        )
    flags = np.stack([had_the_choice, first_denied != NONE], axis=-1)
    totals: Numbers = np.concatenate([flags, changes], axis=-1).sum(axis=1)
    return totals


def _wins_and_leads(states: States) -> Numbers:
    results, rivals = states.results(), max(1, states.game.num_players - 1)
    scores = results.scores.astype(np.int64)
    leads = rivals * scores - (scores.sum(axis=1, keepdims=True) - scores)
    return np.stack([np.rint(WHOLE_WIN * results.win_shares).astype(np.int64), leads], axis=-1)

"""The course of finished games: who led at each stage, and which moves were made when."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from future_energy_env.arena.balance.play import standing_kernels
from future_energy_env.arena.balance.play.replays import replay
from future_energy_env.arena.runs.tallies import bound_kernels
from future_energy_env.compiled.backend import CompiledBackend
from future_energy_env.core.backend import NONE
from future_energy_env.core.house_rules.backend import HouseBackend
from future_energy_env.core.restrictions import Restriction, RestrictionTable
from future_energy_env.core.runner import Runner
from future_energy_env.core.states import States
from future_energy_env.io.checks import Numbers

QUARTERS = 4
STAGES = ("after a quarter of the game", "at halfway", "after three quarters of the game")
# For a kind of move, at the decisions where another kind was legal too.
MOVE_COUNTERS = (
    *("on offer", "by winners", "seats in the first round"),
    *(f"in quarter {quarter + 1}" for quarter in range(QUARTERS)),
)
ON_OFFER, BY_WINNERS, OPENERS, FIRST_QUARTER = range(4)


def count_standings(played: Runner) -> Numbers:
    """Games × `STAGES` × seats, read when the last round before that stage had ended.

    A game of under four rounds is measured in moves, and read when its first player is to move.
    """
    size, rate = len(played.states), _standing_function(played.game)
    found = np.zeros((size, len(STAGES), played.game.num_players), np.int64)
    last_round = played.states.round
    seen_round, first_seat = np.full(size, NONE), np.zeros(size, int)
    has_rounds, marks = last_round >= QUARTERS, np.arange(1, QUARTERS) / QUARTERS
    for move, states, rows, seats, rounds, _ in replay(played):
        if not move:
            first_seat[rows] = seats
        is_new = np.where(has_rounds[rows], rounds != seen_round[rows], seats == first_seat[rows])
        seen_round[rows] = rounds
        if len(new := rows[is_new]):
            by_round, by_move = (rounds[is_new] - 1) / last_round[new], move / played.num_moves[new]
            is_early = np.where(has_rounds[new], by_round, by_move)[:, None] <= marks
            found[new] = np.where(is_early[..., None], rate(states, new)[:, None], found[new])
    return found


def _standing_function(game: Any) -> Callable[[States, Numbers], Any]:
    backend, standing = game.backend, game.ruleset.balance_hooks().standing
    if isinstance(backend, HouseBackend):
        of_one = game.ruleset.standings
        return lambda states, rows: np.rint(list(map(of_one, states.positions[rows])))
    if not (standing and isinstance(backend, CompiledBackend)):
        return lambda states, rows: backend.score_rows(states.positions[rows])
    kernel = bound_kernels(backend.engine, standing_kernels.__name__, standing).rate_seats

    def rate(states: States, rows: Numbers) -> Any:
        kernel(backend.rules, states.positions, rows, out := np.zeros(len(rows) * game.num_players))
        return np.rint(out).reshape(len(rows), -1)

    return rate


def count_moves(played: Runner, kinds: Sequence[Restriction]) -> tuple[Numbers, Numbers]:
    """Games × kinds × `MOVE_COUNTERS`; and games × seats, each seat's first action of any kind."""
    size, num_seats = len(played.states), played.game.num_players
    table, winners = RestrictionTable(played.game, kinds), played.states.winners()
    counts = np.zeros((size, len(kinds), len(MOVE_COUNTERS)), np.int64)
    opened = np.zeros((size, num_seats, len(kinds)), bool)
    openings, has_rounds = np.full((size, num_seats), NONE), played.states.round > 1
    for move, states, rows, seats, rounds, actions in replay(played):
        is_on_offer = table.is_a_choice(states, rows)
        is_made = is_on_offer & table.members[:, actions].T
        counts[rows, :, ON_OFFER] += is_on_offer
        counts[rows, :, BY_WINNERS] += is_made & winners[rows, seats][:, None]
        counts[rows, :, FIRST_QUARTER + QUARTERS * move // played.num_moves[rows]] += is_made
        is_first = openings[rows, seats] == NONE
        opened[rows, seats] |= is_made & np.where(has_rounds[rows], rounds <= 1, is_first)[:, None]
        is_first &= is_made.any(axis=1)
        openings[rows[is_first], seats[is_first]] = actions[is_first]
    counts[..., OPENERS] = opened.sum(axis=1)
    return counts, openings

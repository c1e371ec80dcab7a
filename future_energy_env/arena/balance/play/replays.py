"""Playing a runner's finished games again: to watch them, or to go another way from some move."""

import copy
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from future_energy_env.bots.decider import ProcessDecider
from future_energy_env.core.runner import Decider, Runner
from future_energy_env.core.states import States
from future_energy_env.io.checks import Numbers


class Decisions(NamedTuple):
    """The same move of every game that lasted so long, just before it is played."""

    move: int
    states: States  # of all the games; the next step changes them
    rows: Numbers
    seats: Numbers
    rounds: Numbers
    actions: Numbers


def replay(played: Runner) -> Iterator[Decisions]:
    states, backend = States.blank(played.game, len(played.states)), played.game.backend
    backend.deal_rows(states.positions, states.rows, played.seeds)
    for move in range(played.num_moves.max()):
        rows = np.flatnonzero(move < played.num_moves)
        actions = played.moves[rows, move].astype(np.int64)
        yield Decisions(move, states, rows, states.player[rows], states.round[rows], actions)
        backend.play_rows(states.positions, rows, actions)


def fork(played: Runner, rows: Numbers, moves: Numbers, deciders: Sequence[Decider]) -> Runner:
    """A new runner with each of these games as it was after so many moves, history included."""
    forked = Runner(States.blank(played.game, len(rows)), deciders)
    forked.deal(forked.states.rows, played.seeds[rows])
    for move in range(moves.max()):
        behind = np.flatnonzero(move < moves)
        forked.apply(behind, played.moves[rows[behind], move].astype(np.int64))
    return forked


def for_other_games(decider: Decider) -> Decider:
    """The same player, without adding to the logs of the games that are stored."""
    if isinstance(decider, ProcessDecider):
        decider = copy.copy(decider)
        decider.logs = {}
    return decider

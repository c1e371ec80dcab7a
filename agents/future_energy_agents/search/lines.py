"""Playing lines: a move, and then the evaluator's moves for every seat, up to a horizon."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.batches import choose
from future_energy_agents.search.evaluator import PriorsAndValues, Reals
from future_energy_env import Agent, States
from future_energy_env.compiled import NONE
from future_energy_env.core.deciders import decider_for
from future_energy_env.core.runner import CALLER, Runner
from future_energy_env.core.seeds import agent_seeds, child_seeds, draw_uniform
from future_energy_env.core.state import results_of
from future_energy_env.io.checks import Numbers

_CHOICES_CHILD = 60  # of a world's seed
# At 0 all worlds would be much alike, and the search would trust its picture of the rivals.
_TEMPERATURE = 0.5
# A network errs differently in each position, so the mean of a few values is clearly better.
_READINGS = 3


class Rivals(NamedTuple):
    """The seats that this agent plays in every line, in the place of the evaluator."""

    agent: Agent
    seats: NDArray[np.bool_]


def play_lines(
    ask: Callable[[States], PriorsAndValues],
    states: States,
    actions: Numbers,
    worlds: Numbers,
    rounds: int,
    reward: str,
    deadline: float,
    rivals: Rivals | None = None,
) -> Reals | None:
    """What each row's action is worth to its mover, in the world of that seed. None if too late.

    Values are read at the seat's own decisions, from `rounds` rounds on, so an evaluator need know
    no other seat's. Lines in one world meet the same cards, dice and whims.
    """
    seats, horizons = states.player, states.round + rounds
    states.resample(seats, worlds)
    streams = child_seeds(worlds, _CHOICES_CHILD).astype(np.uint64)
    lines, values, readings = states.rows, np.zeros(len(states)), np.zeros(len(states), int)
    if rivals:
        runner = Runner(states, [decider_for(rivals.agent, states.game)])
        runner.seat(
            lines, np.where(rivals.seats, 0, CALLER), agent_seeds(worlds, len(rivals.seats))
        )
    while True:
        states.apply(actions)
        if rivals:
            runner.run(lines)
        if not len(lines := lines[~states.done[lines]]):
            break
        if time.perf_counter() > deadline:
            return None
        opinion = ask(leaves := states.take(lines))
        is_read = (leaves.player == seats[lines]) & (leaves.round >= horizons[lines])
        values[lines] += is_read * opinion.values / _READINGS
        readings[lines] += is_read
        places = choose(opinion.rows, opinion.logits, _TEMPERATURE, draw_uniform(streams, lines))
        goes_on = readings[lines] < _READINGS
        lines, actions = lines[goes_on], np.full(len(states), NONE)
        actions[lines] = opinion.actions[places[goes_on]]
    if (is_over := states.done).any():
        payoffs = results_of(states.game, states.positions, reward).payoffs
        values[is_over] = payoffs[is_over, seats[is_over]]
    return values

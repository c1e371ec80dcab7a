"""Playing lines: a move, and then the evaluator's moves for every seat, up to a horizon."""

import time
from collections.abc import Callable

import numpy as np

from future_energy_agents.rows import choose
from future_energy_agents.search.evaluator import Opinion, Reals
from future_energy_env import States
from future_energy_env.core.input.checks import Numbers
from future_energy_env.core.kit import NONE
from future_energy_env.core.play.seeds import child_seeds, draw_uniform
from future_energy_env.core.play.state import results_of

_CHOICES_CHILD = 60  # of a world's seed
# At 0 all worlds would be much alike, and the search would trust its picture of the rivals.
_TEMPERATURE = 0.5
# A network errs differently in each position, so the mean of a few values is clearly better.
_READINGS = 3


def play_lines(
    ask: Callable[[States], Opinion],
    states: States,
    actions: Numbers,
    worlds: Numbers,
    rounds: int,
    reward: str,
    deadline: float,
) -> Reals | None:
    """What each row's action is worth to its mover, in the world of that seed. None if too late.

    Values are read at the seat's own decisions, from `rounds` rounds on, so an evaluator need know
    no other seat's. Lines in one world meet the same cards, dice and whims.
    """
    seats, horizons = states.player, states.round + rounds
    states.resample(seats, worlds)
    streams = child_seeds(worlds, _CHOICES_CHILD).astype(np.uint64)
    lines, values, readings = states.rows, np.zeros(len(states)), np.zeros(len(states), int)
    while True:
        states.apply(actions)
        goes_on = actions != NONE
        if (is_over := states.done).any():
            payoffs = results_of(states.game, states.positions, reward).payoffs
            values[lines[is_over]] = payoffs[is_over, seats[lines[is_over]]]
            goes_on &= ~is_over
        if not goes_on.all():
            states, lines = states.take(np.flatnonzero(goes_on)), lines[goes_on]
        if not len(lines):
            return values
        if time.perf_counter() > deadline:
            return None
        opinion = ask(states)
        is_read = (states.player == seats[lines]) & (states.round >= horizons[lines])
        values[lines] += is_read * opinion.values / _READINGS
        readings[lines] += is_read
        places = choose(opinion.rows, opinion.logits, _TEMPERATURE, draw_uniform(streams, lines))
        actions = np.where(readings[lines] < _READINGS, opinion.actions[places], NONE)

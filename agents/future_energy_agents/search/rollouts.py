"""Paired rollouts: the one loop with which the search and the review compare moves.

A determinization is one draw of all that the mover cannot know: hidden cards, and the dice to come.
It is named by its seed. Rollouts of one determinization share their random numbers, those of the
rollout policy included, which makes their differences less noisy (common random numbers). Choosing
moves by rollouts follows Tesauro and Galperin, "On-line Policy Improvement using Monte-Carlo
Search" (1996).
"""

import itertools
import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.batches import choose
from future_energy_agents.search.evaluator import PriorsAndValues, Reals
from future_energy_env import Agent, States
from future_energy_env.core.backend import NONE
from future_energy_env.core.deciders import decider_for
from future_energy_env.core.runner import CALLER, Runner
from future_energy_env.core.seeds import agent_seeds, child_seeds, draw_uniform
from future_energy_env.io.checks import Numbers

_POLICY_CHILD = 60  # of a determinization's seed: the rollout policy's random numbers
# At 0 all rollouts would be much alike, and the search would trust its model of the rivals too far.
_TEMPERATURE = 0.5
# A network errs differently in each position, so the mean of a few values is clearly better.
_VALUES_PER_ROLLOUT = 3

RolloutPolicy = Callable[[States, Numbers, Reals], Numbers]
"""Takes the running rollouts, their row numbers and a uniform draw for each.

Returns an action for each, or NONE to end that rollout where it stands.
"""


class ModelledRivals(NamedTuple):
    """The seats that `agent` plays in every rollout, in place of the rollout policy."""

    agent: Agent
    seats: NDArray[np.bool_]


def play_rollouts(
    states: States,
    actions: Numbers,
    determinizations: Numbers,
    policy: RolloutPolicy,
    *,
    decisions: int | None = None,
    deadline: float = math.inf,
    rivals: ModelledRivals | None = None,
) -> bool:
    """Determinize each row in place, play its action, and let the policy play on.

    Args:
        actions: Each row's first move. NONE leaves that to the policy too.
        decisions: The most that the policy makes in one rollout.
        deadline: By `time.perf_counter`.

    Returns:
        False if the deadline cut the rollouts short.
    """
    states.resample(states.player, determinizations)
    streams = child_seeds(determinizations, _POLICY_CHILD).astype(np.uint64)
    running = states.rows
    if rivals:
        runner = Runner(states, [decider_for(rivals.agent, states.game)])
        seeds = agent_seeds(determinizations, len(rivals.seats))
        runner.seat(running, np.where(rivals.seats, 0, CALLER), seeds)
    for made in itertools.count():
        states.apply(actions)
        if rivals:
            runner.run(running)
        running = running[~states.done[running]]
        if made == decisions or not len(running):
            break
        if time.perf_counter() > deadline:
            return False
        leaves = states if len(running) == len(states) else states.take(running)
        actions = np.full(len(states), NONE)
        actions[running] = policy(leaves, running, draw_uniform(streams, running))
        running = running[actions[running] != NONE]
    return True


def action_values(
    evaluate: Callable[[States], PriorsAndValues],
    states: States,
    actions: Numbers,
    determinizations: Numbers,
    rounds: int,
    reward: str,
    deadline: float,
    rivals: ModelledRivals | None = None,
) -> Reals | None:
    """What each row's action is worth to its mover, by a truncated rollout. None if out of time.

    The evaluator's priors play every seat. Its values are read at the mover's own decisions, from
    `rounds` rounds on, so it need not know any other seat's value.
    """
    seats, horizons = states.player, states.round + rounds
    values, counts = np.zeros(len(states)), np.zeros(len(states), int)

    def read_and_sample(leaves: States, rows: Numbers, uniform: Reals) -> Numbers:
        found = evaluate(leaves)
        is_read = (leaves.player == seats[rows]) & (leaves.round >= horizons[rows])
        values[rows] += is_read * found.values / _VALUES_PER_ROLLOUT
        counts[rows] += is_read
        sampled = found.actions[choose(found.rows, found.logits, _TEMPERATURE, uniform)]
        return np.where(counts[rows] < _VALUES_PER_ROLLOUT, sampled, NONE)

    if not play_rollouts(
        states, actions, determinizations, read_and_sample, deadline=deadline, rivals=rivals
    ):
        return None
    if (is_over := states.done).any():
        payoffs = states.results(reward).payoffs
        values[is_over] = payoffs[is_over, seats[is_over]]
    return values

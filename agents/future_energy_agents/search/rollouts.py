"""Paired rollouts, with which the search and the review compare moves.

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
from typing import Any, NamedTuple

import numpy as np

from future_energy_agents.batches import choose
from future_energy_agents.search.evaluator import PriorsAndValues, Reals
from future_energy_env import States
from future_energy_env.compiled import rule
from future_energy_env.compiled.streams import mix
from future_energy_env.core.backend import NONE
from future_energy_env.core.seeds import child_seeds, draw_uniform
from future_energy_env.core.splitmix import STRIDE
from future_energy_env.io.checks import Numbers

# The priors are only a guess at how rivals play. Sampled sharply, they would make the search set
# traps for moves that a real rival never makes.
OWN_TEMPERATURE, RIVAL_TEMPERATURE = 0.3, 2.0
# A network errs differently in each position, so the mean of a few values is clearly better.
VALUES_PER_ROLLOUT = 3

_POLICY_CHILD = 60  # of a determinization's seed: the rollout policy's random numbers
_DECISIONS_PER_KEY = 32  # then the noise is drawn anew, or a rollout could go round in a circle
_QUANTILE_BITS = 12
_GUMBEL_QUANTILES = -np.log(-np.log((np.arange(2**_QUANTILE_BITS) + 0.5) / 2**_QUANTILE_BITS))

RolloutPolicy = Callable[[States, Numbers, Reals], Numbers]
"""Takes the running rollouts, their row numbers and a uniform draw for each.

Returns an action for each, or NONE to end that rollout where it stands.
"""


class Rollouts(NamedTuple):
    """Rollouts to be played, with an entry for each."""

    rows: Numbers  # of the positions that they start from
    plans: Numbers  # rollouts × the mover's first actions, filled up with NONE
    determinizations: Numbers
    rounds: Numbers  # how far ahead the values are read


class OutOfTime(Exception):
    """The deadline passed while rollouts were being played."""


def play_rollouts(
    states: States,
    actions: Numbers,
    determinizations: Numbers,
    policy: RolloutPolicy,
    *,
    decisions: int | None = None,
    deadline: float = math.inf,
) -> None:
    """Determinize each row in place, play its action or plan, and let the policy play on.

    Args:
        actions: Each row's first move, or rows × moves. A plan ends at NONE, at an illegal move,
            or when another seat is to move.
        decisions: The most that the policy makes in one rollout.
        deadline: By `time.perf_counter`. After it, `OutOfTime` is raised.
    """
    states.resample(seats := states.player, determinizations)
    follows = np.ones(len(states), bool)
    for step in np.atleast_2d(actions.T):
        follows &= (step != NONE) & (states.player == seats)
        if not follows.any():
            break
        follows &= states.action_mask()[states.rows, step] > 0
        states.apply(np.where(follows, step, NONE))
    streams = child_seeds(determinizations, _POLICY_CHILD).astype(np.uint64)
    running = states.rows
    for made in itertools.count():
        running = running[~states.done[running]]
        if made == decisions or not len(running):
            break
        if time.perf_counter() > deadline:
            raise OutOfTime
        leaves = states if len(running) == len(states) else states.take(running)
        actions = np.full(len(states), NONE)
        actions[running] = policy(leaves, running, draw_uniform(streams, running))
        states.apply(actions)
        running = running[actions[running] != NONE]


@rule
def noise_key(determinization: Any, player: Any, round_number: Any, made: Any) -> Any:
    """What a seat's noise depends on, after `made` decisions of a rollout. All are `uint64`."""
    key = mix(mix(determinization + STRIDE) + player)
    return mix(mix(key + round_number) + made // np.uint64(_DECISIONS_PER_KEY))


@rule
def gumbel(key: Any, action: Any) -> Any:
    """Standard Gumbel noise. The best of the logits plus this is a sample of their softmax.

    It belongs to an action, not to a step of the rollout. So a rival makes the same choice after
    each of the plans compared, unless the plan gives it a reason not to.
    """
    return _GUMBEL_QUANTILES[mix(key + action * STRIDE) >> np.uint64(64 - _QUANTILE_BITS)]


def plan_values(
    evaluate: Callable[[States], PriorsAndValues],
    roots: States,
    reward: str,
    rollouts: Rollouts,
    deadline: float = math.inf,
) -> Reals:
    """What each plan is worth to its mover, by a truncated rollout.

    The evaluator's priors play every seat. Its values are read at the mover's own decisions, from
    `rounds` rounds on, so it need not know any other seat's value.
    """
    states, seeds = roots.take(rollouts.rows), rollouts.determinizations
    seats, horizons = states.player, states.round + rollouts.rounds
    totals, counts, made = np.zeros(len(states)), np.zeros(len(states), int), itertools.count()

    def read_and_sample(leaves: States, rows: Numbers, uniform: Reals) -> Numbers:
        found, is_own = evaluate(leaves), leaves.player == seats[rows]
        is_read = is_own & (leaves.round >= horizons[rows])
        totals[rows] += is_read * found.values
        counts[rows] += is_read
        parts = seeds[rows], leaves.player, leaves.round, np.array([next(made)])
        keys = noise_key(*(part.astype(np.uint64) for part in parts))
        noise = gumbel(keys[found.rows], found.actions.astype(np.uint64))
        noise *= np.where(is_own, OWN_TEMPERATURE, RIVAL_TEMPERATURE)[found.rows]
        sampled = found.actions[choose(found.rows, found.logits + noise, 0, rows)]
        return np.where(counts[rows] < VALUES_PER_ROLLOUT, sampled, NONE)

    play_rollouts(states, rollouts.plans, seeds, read_and_sample, deadline=deadline)
    values = totals / VALUES_PER_ROLLOUT
    if (is_over := states.done).any():
        values[is_over] = states.results(reward).payoffs[is_over, seats[is_over]]
    return values

"""Playing a position on, in worlds that fit what its mover knows."""

import numpy as np

from future_energy_agents.batches import choose
from future_energy_agents.policy import Policy
from future_energy_agents.search.evaluator import Reals
from future_energy_env import States
from future_energy_env.compiled import NONE
from future_energy_env.core.seeds import child_seeds, draw_uniform
from future_energy_env.io.checks import Numbers

_CHOICES_CHILD = 60  # of a world's seed
# The policy makes the next decisions, where a move's point usually shows. It samples them, or a
# game with few cards left would take one course in every world, and seem to be certain.
_POLICY_DECISIONS = 48
_TEMPERATURE = 0.7
_FINISHER = "greedy"  # for a policy without `win_chances`; many times faster than a policy


def network_chances(policy: Policy, states: States) -> Reals | None:
    """Rows × seats. None if the policy has no such output, or in solo play, which has no win."""
    chances = policy.predict(states).win_chances if states.game.num_players > 1 else None
    return None if chances is None else chances.astype(float)


def endings(policy: Policy, position: States, actions: Numbers, worlds: Numbers) -> Reals:
    """Actions × worlds × seats: chances of winning or, in solo play, the score.

    All actions meet the same hidden facts, dice and whims. NONE leaves the move to the policy.
    """
    states = position.take(np.zeros(len(actions) * len(worlds), np.int64))
    seeds = np.tile(worlds, len(actions))
    states.resample(states.player, seeds)
    states.apply(actions.repeat(len(worlds)))
    streams = child_seeds(seeds, _CHOICES_CHILD).astype(np.uint64)
    for _ in range(_POLICY_DECISIONS):
        if not len(live := np.flatnonzero(~states.done)):
            break
        scores = policy.score_legal(states if len(live) == len(states) else states.take(live))
        places = choose(scores.rows, scores.logits, _TEMPERATURE, draw_uniform(streams, live))
        chosen = np.full(len(states), NONE)
        chosen[live] = scores.actions[places]
        states.apply(chosen)
    if (chances := network_chances(policy, states)) is None:
        states.play_out(_FINISHER, seeds)
    results = states.results()
    found = results.scores.astype(float) if states.game.num_players == 1 else results.win_shares
    if chances is not None:
        found = np.where(states.done[:, None], found, chances)
    return found.reshape(len(actions), len(worlds), -1)

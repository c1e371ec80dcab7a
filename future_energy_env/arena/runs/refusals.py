"""Who gains from an offer: each game is played again from an accepted offer, now turned down."""

import numpy as np

from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.arena.runs.schedule import Schedule
from future_energy_env.arena.runs.tallies import Tallied, Tallier, refusable_offer
from future_energy_env.arena.runs.tally_kernels import OFFER_MAKER, OFFER_MOVE, OFFER_TAKER
from future_energy_env.core.runner import Runner
from future_energy_env.core.seeds import child_seeds

_CHOICE_CHILD = 999  # of a deal's seed


def refuse_one_offer(
    runner: Runner, tallier: Tallier, condition: Condition, plan: Schedule
) -> Tallied:
    """Take the finished games back to an accepted offer drawn at random, refuse it, and play on."""
    offer = refusable_offer(runner.game)
    assert offer is not None
    accepted = (
        tallier.tally(runner).counts[:, condition.slices("accepted")[offer.title]].sum(axis=1)
    )
    chosen = child_seeds(plan.seeds, _CHOICE_CHILD) % accepted.clip(1)
    original = tallier.tally(runner, offer.accepted, chosen)
    rows, turning_points = np.flatnonzero(accepted), original.notes[:, OFFER_MOVE]

    runner.deal(rows, plan.seeds[rows])
    for move in range(turning_points.max()):
        before = rows[move < turning_points[rows]]
        runner.apply(before, original.moves[before, move].astype(np.int64))
    refusals = np.full(len(rows), offer.refusal, np.int64)
    runner.states.refuse_illegal(rows, refusals)
    runner.apply(rows, refusals)
    runner.play(rows, plan.seating[rows], plan.agent_seeds[rows])

    tallied = tallier.tally(runner)
    noted = (original.notes[:, OFFER_TAKER], original.notes[:, OFFER_MAKER], accepted)
    tallied.counts[:, condition.slices("refusal")[offer.title]] = np.column_stack(noted)
    return tallied

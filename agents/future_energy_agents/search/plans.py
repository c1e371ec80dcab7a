"""Plans: what the search compares. A plan is a first move, and perhaps more of the same turn.

A turn is a run of decisions by one seat within a round. A move may be poor if the priors finish the
turn and the best with another ending, such as a line that opens the way to an unlikely site. A beam
search finds the endings that depart least from the priors' own choices, as in Harvey and Ginsberg,
"Limited Discrepancy Search" (1995). A plan stops at its last departure. From there the priors play
on, and can answer the cards and dice that each determinization brings.
"""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from future_energy_agents.search.evaluator import PriorsAndValues, Reals
from future_energy_env import States
from future_energy_env.core.backend import NONE
from future_energy_env.core.seeds import child_seeds
from future_energy_env.io.checks import Numbers

MAX_LENGTH = 6
_TIE_BREAK_CHILD = 1 << 32  # plus the action


class Plans(NamedTuple):
    """Plans, with an entry for each."""

    rows: Numbers  # of the positions that they start from
    actions: Numbers  # plans × `MAX_LENGTH`, filled up with NONE
    lengths: Numbers  # up to the last departure from the priors' choice
    discrepancies: Reals  # how far its log-prior is below that of the priors' own choices

    def take(self, places: Numbers) -> "Plans":
        rows, actions, lengths, discrepancies = self
        return Plans(rows[places], actions[places], lengths[places], discrepancies[places])

    def joined(self, other: "Plans") -> "Plans":
        return Plans._make(map(np.concatenate, zip(self, other, strict=True)))

    def by_row(self, rows: int) -> list["Plans"]:
        return [self.take(np.flatnonzero(self.rows == row)) for row in range(rows)]


def _empty_plans(rows: Numbers) -> Plans:
    actions = np.full((len(rows), MAX_LENGTH), NONE)
    return Plans(rows, actions, np.ones(len(rows), np.int64), np.zeros(len(rows)))


def _one_step_longer(
    plans: Plans, found: PriorsAndValues, seeds: Numbers, step: int
) -> tuple[Numbers, Plans]:
    """Each plan with each action that `found` has for it, the likeliest first; and its parent."""
    tie_breaks = child_seeds(seeds[found.rows], _TIE_BREAK_CHILD + found.actions)
    order = np.lexsort((tie_breaks, -found.logits, found.rows))
    parents, logits = found.rows[order], found.logits[order]
    longer, likeliest = plans.take(parents), np.searchsorted(parents, parents)
    longer.actions[:, step] = found.actions[order]
    longer.lengths[likeliest != np.arange(len(parents))] = step + 1
    longer.discrepancies[:] += logits[likeliest] - logits
    return parents, longer


def first_moves(found: PriorsAndValues, seeds: Numbers) -> Plans:
    """A plan for each action in the evaluator's answer; within a row, the likeliest first."""
    return _one_step_longer(_empty_plans(np.arange(len(seeds))), found, seeds, 0)[1]


def _beam(plans: Plans, width: int, limit: float) -> Numbers:
    """The places of each row's `width` plans of least discrepancy, within the limit."""
    near = np.flatnonzero(plans.discrepancies <= limit)
    order = near[np.lexsort((plans.lengths[near], plans.discrepancies[near], plans.rows[near]))]
    rows = plans.rows[order]
    return order[np.arange(len(order)) - np.searchsorted(rows, rows) < width]


def other_endings(
    evaluate: Callable[[States], PriorsAndValues],
    roots: States,
    seeds: Numbers,
    leaders: Plans,
    endings: int,
    limit: float,
) -> Plans:
    """For each of these first moves, up to so many plans that end the turn unlike the priors.

    Plans that only reach the same position in another order are left out.

    Args:
        limit: The largest discrepancy of an ending.
    """
    seats, rounds = roots.player[leaders.rows], roots.round[leaders.rows]
    # Within the beam search, a plan's row is the number of its first move.
    growing = leaders._replace(rows=np.arange(len(seats)), discrepancies=np.zeros(len(seats)))
    ended, states = growing.take(growing.rows[:0]), roots.take(leaders.rows)
    seen: set[tuple[int, int]] = set()
    for step in range(MAX_LENGTH):
        states.apply(growing.actions[:, step])
        is_new = np.zeros(len(states), bool)
        for place, observation in enumerate(states.observation(seats[growing.rows])):
            key = leaders.rows[growing.rows[place]], zlib.crc32(observation)
            is_new[place] = key not in seen
            seen.add(key)
        goes_on = (states.player == seats[growing.rows]) & (states.round == rounds[growing.rows])
        goes_on &= step + 1 < MAX_LENGTH
        ended = ended.joined(growing.take(np.flatnonzero(is_new & ~goes_on)))
        if not len(places := np.flatnonzero(is_new & goes_on)):
            break
        growing, states = growing.take(places), states.take(places)
        own_seeds = seeds[leaders.rows[growing.rows]]
        parents, longer = _one_step_longer(growing, evaluate(states), own_seeds, step + 1)
        # One more than is asked for, since the priors' own ending is among them.
        kept, old = _beam(ended.joined(longer), endings + 1, limit), len(ended.rows)
        ended, new = ended.take(kept[kept < old]), kept[kept >= old] - old
        if not len(new):
            break
        growing, states = longer.take(new), states.take(parents[new])
    ended = ended.take(np.flatnonzero(ended.lengths > 1))
    ended = ended.take(_beam(ended, endings, limit))
    ended.actions[np.arange(MAX_LENGTH) >= ended.lengths[:, None]] = NONE
    ended.discrepancies[:] += leaders.discrepancies[ended.rows]
    return ended._replace(rows=leaders.rows[ended.rows])

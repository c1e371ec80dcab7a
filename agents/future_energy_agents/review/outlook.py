"""The graph of a review, made to agree with its costs.

Around a move that cost anything, the graph takes its values from the rollouts that measured that
cost: before the move, the chances with the best move, and after it those with the played one. Two
such moves in a row both measure the point between them, so a run of them is fitted as a whole, by
bounded least squares: its levels stay near what was measured, and each fall is its cost.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from future_energy_agents.review.costs import Cost

Outlook = dict[int, tuple[float, ...]]
# The weights of equations, against 1 for a measured level. A fall's is divided by its error, so
# that the least certain gives way where the falls of several seats cannot all fit.
_FALL, _CERTAIN = 1e2, 1e6


class Fall(NamedTuple):
    """A move that cost its seat something, between two numbers of actions played."""

    start: int
    end: int
    seat: int
    cost: Cost


def capped(falls: Sequence[Fall], outlook: Outlook, final: int | None) -> list[Fall]:
    """The falls, cut so that a seat's moves in a row lose no more than the whole chance.

    Rollouts may miss the seat's best next move, and would then charge one loss to both moves. What
    the later move, or the game's result, shows to have been left was not lost by the earlier one.
    """
    result = () if final is None else outlook.get(final, ())
    left, found = {(seat, final): chance for seat, chance in enumerate(result)}, []
    for fall in sorted(falls, reverse=True):
        kept = left.get((fall.seat, fall.end), 0)
        found.append(fall._replace(cost=(cost := fall.cost.at_most(max(0.0, 1 - kept)))))
        left[fall.seat, fall.start] = kept + cost.cost
    return found


def with_falls(outlook: Outlook, falls: Sequence[Fall], final: int | None) -> Outlook:
    """The outlook with those falls in it. The point `final` is the game's result, and stays."""
    runs: list[list[Fall]] = []
    for fall in sorted(each for each in falls if each.cost.cost):
        if runs and runs[-1][-1].end == fall.start:
            runs[-1].append(fall)
        else:
            runs.append([fall])
    found = dict(outlook)
    for run in runs:
        result = outlook.get(run[-1].end) if run[-1].end == final else None
        found[run[0].start], *later = _fitted(run, result)
        for fall, values in zip(run, later, strict=True):
            # A move of several actions falls at its first.
            found |= dict.fromkeys(range(fall.start + 1, fall.end + 1), values)
        if result:
            found[run[-1].end] = result
    return dict(sorted(found.items()))


def _fitted(run: Sequence[Fall], result: tuple[float, ...] | None) -> list[tuple[float, ...]]:
    """Each seat's value before the run, and after each of its moves."""
    from scipy.optimize import lsq_linear  # slow to import

    seats = len(run[0].cost.before)
    unknowns = np.eye((len(run) + 1) * seats).reshape(len(run) + 1, seats, -1)
    equations = []  # each has its weight, the factors of the unknowns, and the value of their sum
    for before, after, (_, _, seat, cost) in zip(unknowns, unknowns[1:], run, strict=False):
        levels = zip([*before, *after], cost.before + cost.after, strict=True)
        equations += [(1.0, unknown, level) for unknown, level in levels]
        equations.append((_FALL / cost.error, before[seat] - after[seat], cost.cost))
    if result:
        equations += [(_CERTAIN, *pair) for pair in zip(unknowns[-1], result, strict=True)]
    if seats > 1:  # chances, where a solo game has scores
        equations += [(_CERTAIN, point.sum(axis=0), 1.0) for point in unknowns]
    weights, factors, values = map(np.array, zip(*equations, strict=True))
    bounds = (0, 1) if seats > 1 else (-np.inf, np.inf)
    fit = lsq_linear(weights[:, None] * factors, weights * values, bounds, "bvls")
    points = fit.x.reshape(-1, seats).clip(*bounds)
    if seats > 1:
        points /= points.sum(axis=1, keepdims=True)
    return list(map(tuple, points.tolist()))

"""Nash averaging, from Balduzzi et al., "Re-evaluating Evaluation" (2018), and cycles.

Both take `advantage`, an antisymmetric matrix that says how far each row is ahead of each column.
Think of a game in which two people each pick an agent, and are paid its advantage. An agent's Nash
average is its advantage against the equilibrium of that game. Unlike a mean over all rivals, it
does not change when an agent is entered twice.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.statistics import Reals
from future_energy_env.io.checks import Numbers

_EQUAL = 1e-7  # the solver's accuracy


class NashAverages(NamedTuple):
    """Each has an entry for each agent."""

    average: Reals  # 0 for those in the equilibrium, and below 0 for all others
    weight: Reals  # its share of the equilibrium; copies split theirs


def first_copies(advantage: Reals) -> Numbers:
    """For each agent, the first that has the same results against all. That may be itself."""
    first: Numbers = (abs(advantage[:, None] - advantage).max(axis=2) < _EQUAL).argmax(axis=1)
    return first


def nash_averages(advantage: Reals) -> NashAverages:
    # Among several equilibria, entropy would favour an agent with copies, so they are merged.
    distinct, groups, sizes = np.unique(
        first_copies(advantage), return_inverse=True, return_counts=True
    )
    among = advantage[np.ix_(distinct, distinct)]
    weights = _maximum_entropy_equilibrium(among)
    averages = np.where(weights > 0, 0.0, among @ weights)
    return NashAverages(averages[groups], (weights / sizes)[groups])


def _maximum_entropy_equilibrium(advantage: Reals) -> Reals:
    from scipy import linalg, optimize, special  # slow to import

    # In some equilibrium, every agent either has weight or is behind (Tucker, 1956), and that one
    # has the largest support. Find it by maximising the least weight or deficit, the last unknown.
    size = len(advantage)
    limits = np.block(
        [[advantage, np.zeros((size, 1))], [advantage - np.eye(size), np.ones((size, 1))]]
    )
    aim, total = np.r_[np.zeros(size), -1.0], np.r_[np.ones(size), 0.0]
    weights: Reals = optimize.linprog(aim, limits, np.zeros(2 * size), [total], [1.0]).x[:size]
    support = weights > -advantage @ weights
    weights[~support] = 0
    free = linalg.null_space(
        np.vstack([advantage[np.ix_(support, support)], total[:-1][support]]), _EQUAL
    )
    if not free.size:
        return weights

    def moved(step: Reals) -> Reals:
        others = weights.copy()
        others[support] += free @ step
        return others

    def slack(step: Reals) -> Reals:
        return np.r_[moved(step)[support], -advantage[~support] @ moved(step)]  # type: ignore[no-any-return]

    best = optimize.minimize(
        lambda step: -special.entr(moved(step).clip(0)).sum(),
        np.zeros(free.shape[1]),
        method="SLSQP",
        constraints={"type": "ineq", "fun": slack},
        options={"ftol": 1e-14},
    )
    return moved(best.x)


def tiers(advantage: Reals, among: Numbers | None = None) -> list[Numbers]:
    """The agents from best to worst by Nash average, in groups that share a rank.

    Agents outside the equilibrium may tie, as when both lose every game to the best. Nash
    averaging among them alone then decides.
    """
    among = np.arange(len(advantage)) if among is None else among
    averages = nash_averages(advantage[np.ix_(among, among)]).average
    order = np.argsort(-averages, kind="stable")
    best, *others = np.split(order, 1 + np.flatnonzero(-np.diff(averages[order]) > _EQUAL))
    lower = (tier for group in others for tier in tiers(advantage, np.sort(among[group])))
    return [np.sort(among[best]), *lower]


def cycles(beats: NDArray[np.bool_]) -> list[tuple[int, ...]]:
    """A shortest cycle through each agent that is on one, where each beats the next."""
    from scipy.sparse import csgraph  # slow to import

    steps, before = csgraph.shortest_path(beats * 1.0, unweighted=True, return_predecessors=True)
    found: dict[tuple[int, ...], None] = {}
    for agent in range(len(beats)):
        lengths = np.where(beats[:, agent], steps[agent], np.inf)
        if np.isfinite(lengths.min()):
            path = [int(lengths.argmin())]
            while path[0] != agent:
                path.insert(0, int(before[agent, path[0]]))
            first = path.index(min(path))
            found[tuple(path[first:] + path[:first])] = None
    return list(found)

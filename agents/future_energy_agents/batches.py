"""Helpers for agents that decide many rows at once.

Legal actions come as flat arrays, row after row, with a parallel array `rows` of their row numbers.
"""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env import Agent, Game, OptionError, State, States, View, ViewBatch
from future_energy_env.core.agent import require_decision
from future_energy_env.core.seeds import check_seed, draw_uniform
from future_energy_env.io.checks import Numbers


def legal_pairs(masks: NDArray[np.int8]) -> tuple[Numbers, Numbers]:
    """The row and the action of every legal action, in the order of the masks."""
    indices = np.flatnonzero(masks.astype(bool))
    rows = indices // masks.shape[1]
    return rows, indices - rows * masks.shape[1]


def softmax(rows: Numbers, logits: NDArray[Any]) -> NDArray[Any]:
    """Each entry's chance within its row."""
    counts = np.bincount(rows)
    counts = counts[counts > 0]
    starts = counts.cumsum() - counts
    weights = np.exp(logits - np.maximum.reduceat(logits, starts).repeat(counts))
    chances: NDArray[Any] = weights / np.add.reduceat(weights, starts).repeat(counts)
    return chances


def choose(rows: Numbers, logits: NDArray[Any], temperature: float, uniform: Any) -> Numbers:
    """For each row, the index of one entry: its first best at temperature 0, or else a sample."""
    starts = np.searchsorted(rows, np.arange(len(uniform)))
    below_best = logits - np.maximum.reduceat(logits, starts)[rows]
    if temperature < 1e-30:  # float32 would round a smaller one to 0
        best = np.flatnonzero(below_best == 0)
        return best[np.searchsorted(best, starts)]
    # Whole numbers add up exactly, so a row's choice does not depend on the rows before it.
    weights = (np.exp(below_best / temperature) * 2.0**30).astype(np.int64)
    running = weights.cumsum()
    drawn = (uniform * np.add.reduceat(weights, starts)).astype(np.int64)
    indices: Numbers = np.searchsorted(running, (running - weights)[starts] + drawn, side="right")
    return indices


def as_states(states: States | State | View) -> States:
    """The argument as a `States`, without copying. A view must be the mover's."""
    if isinstance(states, View):
        require_decision(states)
    if isinstance(states, State | View):
        states = states.as_states()
    if not isinstance(states, States):
        raise OptionError(f"states must be a States, a State or a View, not {states!r:.60}")
    return states


class BatchAgent(Agent):
    """An agent that writes only `act_batch`. `act` asks it about a batch of one row."""

    _is_first = True  # whether `act` has not been asked since `start`

    def __init__(self) -> None:
        self._stream = np.zeros(1, np.uint64)

    def start(self, game: Game, player: int, seed: int) -> None:
        super().start(game, player, seed := check_seed(seed))
        self._stream, self._is_first = np.array([seed], np.uint64), True

    @abstractmethod
    def act_batch(self, views: ViewBatch) -> Numbers:
        """One action for each row."""

    def act(self, view: View) -> int:
        views, self._is_first = self._alone(view, self._stream), False
        return int(self.act_batch(views)[0])

    def _alone(self, view: View, stream: NDArray[np.uint64]) -> ViewBatch:
        require_decision(view)
        return ViewBatch.for_view(view, draw_uniform(stream, slice(None)), self._is_first)

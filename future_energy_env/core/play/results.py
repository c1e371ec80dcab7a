"""Payoffs, scores and winners of many positions at once."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from future_energy_env.core.play.game import Game


class Results(NamedTuple):
    """Each is games × seats."""

    payoffs: NDArray[np.float32]
    scores: NDArray[np.int32]
    winners: NDArray[np.bool_]

    @property
    def win_shares(self) -> NDArray[np.float64]:
        shares: NDArray[np.float64] = self.winners / self.winners.sum(1, keepdims=True).clip(1)
        return shares


def results_of(game: Game, positions: NDArray[np.void]) -> Results:
    shape = (len(positions), game.num_players)
    results = Results(np.empty(shape, np.float32), np.empty(shape, np.int32), np.empty(shape, bool))
    game.engine.kernels.result_rows(game.rules, positions, *game.reward_settings, *results)
    return results

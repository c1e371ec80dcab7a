"""Whole random games, played without returning to Python."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from future_energy_env.core.seeds import agent_seeds, check_seed, child_seeds
from future_energy_env.core.states import States
from future_energy_env.core.threads import MAX_THREADS, Pace, over_slices
from future_energy_env.io.checks import check_whole

if TYPE_CHECKING:
    from future_energy_env.core.game import Game

MAX_PLAYOUTS = 100_000_000


@dataclass(frozen=True)
class Playouts:
    """What `Game.playouts` returns: a row for each game."""

    scores: NDArray[np.int32]
    """Games × seats."""
    winners: NDArray[np.bool_]
    """Games × seats; several may share a win."""
    decisions: NDArray[np.int64]
    """How many each game took, not counting those that the engine plays itself."""


def play_random_games(game: Game, games: int, seed: int | None, threads: int) -> Playouts:
    games = check_whole("games", games, 0, MAX_PLAYOUTS)
    threads = check_whole("threads", threads, 1, MAX_THREADS)
    run_seed = check_seed(seed)
    shape = (games, game.num_players)
    out = Playouts(np.empty(shape, np.int32), np.empty(shape, bool), np.empty(games, np.int64))
    play_deals = game.engine.kernels.play_deals

    def play(part: slice) -> None:
        seeds = child_seeds(run_seed, np.arange(part.start, part.stop))
        streams = agent_seeds(seeds, 1).ravel().astype(np.uint64)
        results = out.scores[part], out.winners[part], out.decisions[part]
        play_deals(game.rules, States.blank(game, 1).positions, seeds, streams, *results)

    pace, played = Pace(first=256), 0
    while played < games:
        stop, began = min(games, played + pace.amount), time.perf_counter()
        over_slices(play, played, stop, threads)
        pace.adjust(stop - played, time.perf_counter() - began)
        played = stop
    return out

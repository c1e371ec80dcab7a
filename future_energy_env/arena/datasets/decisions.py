"""Replaying a dataset's games into columns, with a row for each decision."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.datasets.playing import PlayedGame, play_games
from future_energy_env.core.game import Game
from future_energy_env.core.runner import Runner
from future_energy_env.core.specs import AgentLike
from future_energy_env.core.states import States
from future_energy_env.io.checks import Numbers

Columns = dict[str, NDArray[Any]]


def decisions_of(
    game: Game, agents: Sequence[AgentLike], deals: int, seed: int | None
) -> Iterator[Columns]:
    return (replay(game, games)[0] for games in play_games(game, agents, deals, seed))


def replay(game: Game, games: Sequence[PlayedGame]) -> tuple[Columns, States]:
    """The rows of these games, and their final positions."""
    lengths = np.array([len(played.moves) for played in games])
    starts, total = lengths.cumsum() - lengths, int(lengths.sum())
    row_of = np.repeat(np.arange(len(games)), lengths)
    actions = np.concatenate([played.moves for played in games]).astype(np.int64)
    seeds = np.array([played.seed for played in games])
    seats, paid = np.empty(total, np.int64), np.empty(total, np.float32)
    observations = np.empty((total, game.observation_size), np.float32)
    masks = np.empty((total, game.num_actions), np.int8)
    runner = Runner(states := States.blank(game, len(games)), [])
    runner.deal(states.rows, seeds)
    for move in range(lengths.max()):
        rows = np.flatnonzero(lengths > move)
        places = starts[rows] + move
        seats[places] = states.player[rows]
        paid[places] = states.payoffs()[rows, seats[places]]
        observations[places], masks[places] = runner.observe(rows, seats[places])
        runner.apply(rows, actions[places])
    results = states.results()
    outcomes = results.payoffs[row_of, seats]
    columns = {
        "game": np.array([played.number for played in games])[row_of],
        "seed": seeds[row_of],
        "move": np.arange(total) - starts[row_of],
        "seat": seats,
        "agent": np.array([played.seating for played in games])[row_of, seats],
        "observation": observations,
        "action_mask": masks,
        "action": actions,
        "outcome": outcomes,
        "win_share": results.win_shares[row_of, seats],
        "score": results.scores[row_of, seats],
        **_transitions(row_of * game.num_players + seats, paid, outcomes),
    }
    return columns, states


def _transitions(
    episodes: Numbers, paid: NDArray[np.float32], outcomes: NDArray[np.float32]
) -> Columns:
    """A transition lasts until its seat's next decision. The first also gets earlier rewards."""
    order = np.argsort(episodes, kind="stable")
    is_last = np.diff(episodes[order], append=-1) != 0
    after = np.where(is_last, outcomes[order], np.roll(paid[order], -1))
    before = np.where(np.roll(is_last, 1), np.float32(0), paid[order])
    back = np.argsort(order)
    return {"reward": (after - before)[back], "terminated": is_last[back]}


def shares_of(game: Game, games: Sequence[PlayedGame]) -> NDArray[np.float32]:
    """Decisions × actions, as `replay` has them; NaN where the agent gave none."""
    given = [played.shares.get(move) for played in games for move in range(len(played.moves))]
    table = np.zeros((len(given), game.num_actions), np.float32)
    for row, shares in zip(table, given, strict=True):
        if shares is None:
            row[:] = np.nan
        else:
            row[shares.actions] = shares.weights
    return table

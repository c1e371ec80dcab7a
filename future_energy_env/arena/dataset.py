"""Games as a Parquet table with a row for each decision, for imitation and offline learning."""

import json
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.evaluation import DEFAULT_SEED, MAX_DEALS_IN_PROCESS
from future_energy_env.arena.storage.schema import PARQUET_KEY
from future_energy_env.core.input.checks import check_whole
from future_energy_env.core.input.errors import OptionError
from future_energy_env.core.input.files import PathLike, replacing
from future_energy_env.core.play.game import Game
from future_energy_env.core.play.seeds import check_seed, child_seeds, seeds_for_learning
from future_energy_env.core.seats.deciders import runner_for
from future_energy_env.core.seats.names import AgentLike, agent_label
from future_energy_env.core.seats.runner import Runner

DATASET_FORMAT = 2
_GAMES_AT_ONCE = 32

Columns = dict[str, NDArray[Any]]


def decisions_of(
    game: Game, agents: Sequence[AgentLike], deals: int, seed: int | None
) -> Iterator[Columns]:
    """A few games at a time, in order. In game g, seat s has agent (g + s) modulo their number."""
    deals, seed = check_whole("deals", deals, 1, MAX_DEALS_IN_PROCESS), check_seed(seed)
    if isinstance(agents, str) or not agents:
        raise OptionError("agents: give a list of at least one")
    played, replayed = (runner_for(game, _GAMES_AT_ONCE, each) for each in (agents, []))
    # Slow agents show their progress, and are not made to play games that nobody asks for.
    size = 1 if any(decider.remembers for decider in played.deciders) else _GAMES_AT_ONCE
    for first in range(0, deals, size):
        numbers = np.arange(first, min(deals, first + size))
        rows, seeds = numbers - first, child_seeds(seed, numbers)
        seating = (numbers[:, None] + np.arange(game.num_players)) % len(agents)
        played.play(rows, seating, played.deal(rows, seeds))
        # Compiled agents make no observations, so the games are played again for them.
        replayed.deal(rows, seeds)
        yield _replay(played, replayed, numbers, seeds)


def _replay(
    played: Runner, replayed: Runner, numbers: NDArray[np.int64], seeds: NDArray[np.int64]
) -> Columns:
    game, lengths = played.game, played.num_moves[: len(numbers)]
    starts, total = lengths.cumsum() - lengths, int(lengths.sum())
    row_of = np.repeat(np.arange(len(numbers)), lengths)
    moves = np.arange(total) - starts[row_of]
    actions = played.moves[row_of, moves].astype(np.int64)
    seats = np.empty(total, np.int64)
    observations = np.empty((total, game.observation_size), np.float32)
    masks = np.empty((total, game.num_actions), np.int8)
    for move in range(lengths.max()):
        rows = np.flatnonzero(lengths > move)
        places = starts[rows] + move
        seats[places] = replayed.states.player[rows]
        observations[places], masks[places] = replayed.observe(rows, seats[places])
        replayed.apply(rows, actions[places])
    results = played.states.results()
    return {
        "game": numbers[row_of],
        "seed": seeds[row_of],
        "move": moves,
        "seat": seats,
        "agent": played.seating[row_of, seats],
        "observation": observations,
        "action_mask": masks,
        "action": actions,
        "outcome": results.payoffs[row_of, seats],
        "win_share": results.win_shares[row_of, seats],
        "score": results.scores[row_of, seats],
    }


def write_dataset(
    game: Game,
    agents: Sequence[AgentLike],
    path: PathLike,
    deals: int = 1000,
    seed: int | None = 0,
    progress: Callable[[int], object] | None = None,
) -> int:
    """Play one game on each deal and write a Parquet row for each decision. Returns their number.

    Args:
        agents: They take the seats in turn.
        seed: `evaluate` plays the same deals for the same seed, so keep the two apart.
        progress: Called with the number of deals finished so far.
    """
    import pyarrow as pa  # slow to import
    import pyarrow.parquet as pq

    def arrow(column: NDArray[Any]) -> Any:
        flat = pa.array(column.ravel())
        return (
            flat if column.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, column.shape[1])
        )

    seed, rows, writer = check_seed(seed), 0, None
    seeds_for_learning.add((game.name, seed))
    if seed == DEFAULT_SEED:
        warnings.warn(
            f"Seed {seed} gives the deals that `evaluate` plays by default. Give the dataset "
            "another seed, or evaluate what learns from it with another.",
            stacklevel=2,
        )
    labels = np.array([agent_label(agent) for agent in agents])
    header = {"kind": "dataset", "format": DATASET_FORMAT, "seed": str(seed), **game.describe()}
    metadata = {PARQUET_KEY: json.dumps({**header, "reward": game.reward})}
    # A bot may change the working directory meanwhile.
    with replacing(Path(path).expanduser().absolute()) as temporary:
        try:
            for columns in decisions_of(game, agents, deals, seed):
                columns["agent"] = labels[columns["agent"]]
                table = pa.table({k: arrow(v) for k, v in columns.items()}, metadata=metadata)
                writer = writer or pq.ParquetWriter(temporary, table.schema, compression="zstd")
                writer.write_table(table)
                rows += len(table)
                if progress and len(table):
                    progress(int(columns["game"][-1]) + 1)
        finally:
            if writer:
                writer.close()
    return rows

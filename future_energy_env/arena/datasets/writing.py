"""Games as a Parquet table or a Minari dataset, for imitation and offline learning."""

import contextlib
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.datasets.decisions import Columns, replay, shares_of
from future_energy_env.arena.datasets.episodes import minari_writer
from future_energy_env.arena.datasets.playing import GAMES_AT_ONCE, PlayedGame, play_games
from future_energy_env.arena.runs.provenance import release
from future_energy_env.arena.runs.storage.schema import PARQUET_KEY
from future_energy_env.core.game import Game
from future_energy_env.core.seeds import check_seed
from future_energy_env.core.specs import AgentLike, agent_label
from future_energy_env.io.errors import OptionError, require_extra, unknown
from future_energy_env.io.files import PathLike, replacing
from future_energy_env.io.schema import fold

DATASET_FORMAT = 2
FORMATS = ("parquet", "minari")


def write_dataset(
    game: Game,
    agents: Sequence[AgentLike],
    path: PathLike,
    deals: int = 1000,
    seed: int | None = 0,
    progress: Callable[[int], object] | None = None,
    *,
    format: str = "parquet",
    shares: bool = True,
    workers: int | None = None,
    ray: str | None = None,
    force: bool = False,
) -> int:
    """Play one game on each deal and store every decision. Returns their number.

    Args:
        agents: They take the seats in turn.
        path: A Parquet file. For Minari an id such as "greedy-v0", which goes in Minari's own
            folder, or an absolute path that ends in one.
        seed: The same seed gives the same deals. None of them is among `evaluate`'s default ones.
        progress: Called with the number of deals finished so far.
        format: "parquet", or "minari" for an episode for each seat and game.
        shares: Also store each agent's `rate`, if it has its own. A search then runs twice.
        workers: Local processes that play. With `ray`, the most CPUs.
        ray: The address of a Ray cluster to play on.
        force: Replace a Minari dataset. A Parquet file is always replaced.
    """
    if fold(format) not in FORMATS:
        raise OptionError(unknown("format", format, FORMATS))
    seed, rows = check_seed(seed), 0
    labels = [agent_label(agent) for agent in agents]
    header = {"kind": "dataset", "format": DATASET_FORMAT, "seed": str(seed), **game.describe()}
    header |= {"reward": game.reward, "agents": labels, "release": release()}
    writer = (
        minari_writer(path, game, header, agents, force)
        if fold(format) == "minari"
        else _parquet_writer(path, header)
    )
    played = play_games(game, agents, deals, seed, shares=shares, workers=workers, ray=ray)
    with writer as write, contextlib.closing(played):
        for games in _in_groups(played, progress):
            columns, endings = replay(game, games)
            columns["agent"] = np.array(labels)[columns["agent"]]
            columns |= {"shares": shares_of(game, games)} if shares else {}
            write(columns, [each.number for each in games], endings)
            rows += len(columns["action"])
    return rows


def _in_groups(
    played: Iterator[list[PlayedGame]], progress: Callable[[int], object] | None
) -> Iterator[list[PlayedGame]]:
    group: list[PlayedGame] = []
    for games in played:
        if progress:
            progress(games[-1].number + 1)
        if len(group := group + games) >= GAMES_AT_ONCE:
            yield group
            group = []
    if group:
        yield group


@contextlib.contextmanager
def _parquet_writer(path: PathLike, header: dict[str, Any]) -> Iterator[Callable[..., None]]:
    require_extra("parquet", "a dataset", "pyarrow")
    import pyarrow as pa
    import pyarrow.parquet as pq

    metadata = {PARQUET_KEY: json.dumps(header)}
    writer: Any = None

    def arrow(column: NDArray[Any]) -> Any:
        flat = pa.array(column.ravel())
        return (
            flat if column.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, column.shape[1])
        )

    def write(columns: Columns, *_: object) -> None:
        nonlocal writer
        table = pa.table({k: arrow(v) for k, v in columns.items()}, metadata=metadata)
        writer = writer or pq.ParquetWriter(temporary, table.schema, compression="zstd")
        writer.write_table(table)

    # A bot may change the working directory meanwhile.
    with replacing(Path(path).expanduser().absolute()) as temporary:
        try:
            yield write
        finally:
            if writer:
                writer.close()

"""Writing a dataset's rows as Minari episodes, one for each seat and game."""

import contextlib
import dataclasses
import functools
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.storage.schema import PARQUET_KEY
from future_energy_env.core.game import Game
from future_energy_env.core.states import States
from future_energy_env.envs.common import observation_box
from future_energy_env.envs.registration import gymnasium_id
from future_energy_env.io.errors import DataError, OptionError, require_extra
from future_energy_env.io.files import PathLike
from future_energy_env.io.signals import cleanup_on_signal

_Columns = dict[str, NDArray[Any]]
_OF_AN_EPISODE = ("game", "seed", "seat", "agent", "outcome", "win_share", "score")


def minari_place(path: PathLike) -> tuple[str, Path]:
    """The dataset's id and folder."""
    require_extra("minari", "A Minari dataset", "minari", "h5py")
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.storage.datasets_root_dir import get_dataset_path

    given = Path(os.path.expanduser(path))  # noqa: PTH111 (it never raises)
    dataset_id = given.name if given.is_absolute() else given.as_posix()
    try:
        parse_dataset_id(dataset_id)
    except (ValueError, TypeError):  # the second for a missing version
        raise OptionError(
            f"{path}: a Minari dataset needs an id such as greedy-v0 or mine/greedy-v0, "
            "or an absolute path that ends in one"
        ) from None
    try:
        return dataset_id, given if given.is_absolute() else get_dataset_path(dataset_id).absolute()
    except OSError as error:
        raise DataError(f"{error.filename}: cannot be written: {error.strerror}") from None


@contextlib.contextmanager
def minari_writer(
    path: PathLike, game: Game, header: dict[str, Any], agents: Sequence[str], force: bool
) -> Iterator[Callable[[_Columns, Sequence[int], States], None]]:
    """The dataset appears only if the block ends well."""
    dataset_id, folder = minari_place(path)
    try:
        _refuse_to_replace(folder, force)
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Minari passes over hidden folders.
        with (
            cleanup_on_signal(),
            tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch,
        ):
            (new := Path(scratch, "new")).mkdir()
            storage = _new_storage(new / "data", dataset_id, game, header, agents)
            yield functools.partial(_add_episodes, storage)
            _refuse_to_replace(folder, force)
            if folder.exists():
                folder.rename(Path(scratch, "old"))
            new.rename(folder)
    except OSError as error:
        raise DataError(f"{folder}: cannot be written: {error.strerror or error}") from None


def _refuse_to_replace(folder: Path, force: bool) -> None:
    if not folder.exists():
        return
    if not (folder / "data" / "metadata.json").is_file():
        raise OptionError(f"{folder} exists, and is no Minari dataset; choose another name")
    if not force:
        raise OptionError(f"{folder} exists; choose another name, or replace it with --force")


def _new_storage(
    folder: Path, dataset_id: str, game: Game, header: dict[str, Any], agents: Sequence[str]
) -> Any:
    import minari
    from minari.dataset.minari_storage import MinariStorage

    variant = {"components": game.components, "reward": game.reward, **game.options}
    arguments = {"game": game.name, "observe_rules": game.observe_rules, **variant}
    spec = dataclasses.replace(gymnasium.spec(gymnasium_id(game.name)), kwargs=arguments)
    actions = gymnasium.spaces.Discrete(game.num_actions)
    storage = MinariStorage.new(folder, observation_box(game), actions, spec, "hdf5")
    storage.update_metadata(
        {
            "dataset_id": dataset_id,
            "minari_version": minari.__version__,
            "algorithm_name": ", ".join(agents),
            "description": f"{game.ruleset.title}: an episode for each seat and game.",
            PARQUET_KEY: header,
        }
    )
    return storage


def _add_episodes(storage: Any, columns: _Columns, numbers: Sequence[int], endings: States) -> None:
    from minari.data_collector import EpisodeBuffer

    episodes, facts = [], []
    for number, ending in zip(numbers, endings, strict=True):
        for seat in np.unique(columns["seat"][columns["game"] == number]).tolist():
            rows = np.flatnonzero((columns["game"] == number) & (columns["seat"] == seat))
            own = {name: column[rows] for name, column in columns.items()}
            # Like observations, infos have one more entry, for the end.
            infos = [name for name in ("action_mask", "shares") if name in own]
            episode = EpisodeBuffer(
                observations=np.vstack([own["observation"], ending.observation(seat)]),
                actions=own["action"],
                rewards=own["reward"],
                terminations=own["terminated"],
                truncations=np.zeros(len(rows), bool),
                infos={name: np.pad(own[name], ((0, 1), (0, 0))) for name in infos},
            )
            episodes.append(episode)
            facts.append({name: own[name][0].item() for name in _OF_AN_EPISODE})
    first = int(storage.total_episodes)
    storage.update_episodes(episodes)
    storage.update_episode_metadata(facts, range(first, first + len(facts)))

"""Writing a dataset's rows as Minari episodes, one for each seat and game."""

import contextlib
import dataclasses
import functools
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from future_energy_env.arena.datasets.decisions import Columns
from future_energy_env.arena.runs.storage.schema import PARQUET_KEY
from future_energy_env.core.game import Game
from future_energy_env.core.specs import AgentLike, agent_label, parse_agent
from future_energy_env.core.states import States
from future_energy_env.envs.common import observation_box
from future_energy_env.envs.registration import gymnasium_id
from future_energy_env.io.errors import DataError, OptionError, require_extra
from future_energy_env.io.files import PathLike, scratch_folder

_EPISODE_METADATA = ("game", "seed", "seat", "agent", "outcome", "win_share", "score")


def minari_location(path: PathLike) -> tuple[str, Path]:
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
    path: PathLike, game: Game, header: dict[str, Any], agents: Sequence[AgentLike], force: bool
) -> Iterator[Callable[[Columns, Sequence[int], States], None]]:
    """The dataset appears only if the block ends well."""
    dataset_id, folder = minari_location(path)
    try:
        _refuse_to_replace(folder, force)
        with scratch_folder(folder.parent) as scratch:  # hidden, so Minari passes over it
            (new := Path(scratch, "new")).mkdir()
            storage = _new_storage(new / "data", dataset_id, game, header, agents)
            yield functools.partial(_add_episodes, storage)
            _refuse_to_replace(folder, force)
            if folder.exists():
                folder.rename(Path(scratch, "old"))
            new.rename(folder)
        _register_namespace(dataset_id)
    except OSError as error:
        raise DataError(f"{folder}: cannot be written: {error.strerror or error}") from None


def _register_namespace(dataset_id: str) -> None:
    """As Minari's own writer does; its listings and uploads go by namespace."""
    from minari.namespace import create_namespace, list_local_namespaces

    namespace = dataset_id.rpartition("/")[0]
    if namespace and namespace not in list_local_namespaces():
        create_namespace(namespace)


def _refuse_to_replace(folder: Path, force: bool) -> None:
    if not folder.exists():
        return
    if not (folder / "data" / "metadata.json").is_file():
        raise OptionError(f"{folder} exists, and is no Minari dataset; choose another name")
    if not force:
        raise OptionError(f"{folder} exists; choose another name, or replace it with --force")


def _new_storage(
    folder: Path, dataset_id: str, game: Game, header: dict[str, Any], agents: Sequence[AgentLike]
) -> Any:
    import minari
    from minari.dataset.minari_storage import MinariStorage

    variant = {"components": game.components, "reward": game.reward, **game.options}
    arguments = {"game": game.name, "observe_rules": game.observe_rules, **variant}
    # Only an installed agent's name is stored: a file would be run by whoever opens the dataset.
    if len(agents) == 1 and isinstance(agents[0], str) and not parse_agent(agents[0]).path:
        arguments["opponents"] = agents[0]
    spec = dataclasses.replace(gymnasium.spec(gymnasium_id(game.name)), kwargs=arguments)
    actions = gymnasium.spaces.Discrete(game.num_actions)
    storage = MinariStorage.new(folder, observation_box(game), actions, spec, "hdf5")
    storage.update_metadata(
        {
            "dataset_id": dataset_id,
            "minari_version": minari.__version__,
            "algorithm_name": ", ".join(map(agent_label, agents)),
            "description": f"{game.ruleset.title}: an episode for each seat and game.",
            PARQUET_KEY: header,
        }
    )
    return storage


def _add_episodes(storage: Any, columns: Columns, numbers: Sequence[int], endings: States) -> None:
    from minari.data_collector import EpisodeBuffer

    episodes, facts = [], []
    for number, ending in zip(numbers, endings, strict=True):
        for seat in np.unique(columns["seat"][columns["game"] == number]).tolist():
            rows = np.flatnonzero((columns["game"] == number) & (columns["seat"] == seat))
            own = {name: column[rows] for name, column in columns.items()}
            # Like observations, infos have one more entry, for the end.
            infos = [name for name in ("action_mask", "shares") if name in own]
            episode = EpisodeBuffer(
                options={"seat": seat},  # for `reset`, with the metadata's seed
                observations=np.vstack([own["observation"], ending.observation(seat)]),
                actions=own["action"],
                rewards=own["reward"],
                terminations=own["terminated"],
                truncations=np.zeros(len(rows), bool),
                infos={name: np.pad(own[name], ((0, 1), (0, 0))) for name in infos},
            )
            episodes.append(episode)
            facts.append({name: own[name][0].item() for name in _EPISODE_METADATA})
    first = int(storage.total_episodes)
    storage.update_episodes(episodes)
    storage.update_episode_metadata(facts, range(first, first + len(facts)))

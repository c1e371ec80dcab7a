"""Datasets as Minari reads them."""

import minari
import minari.namespace
import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.arena import write_dataset
from tests.arena.datasets.test_dataset import written
from tests.contract.variants import every_game, load
from tests.support import run_command, run_python


@pytest.fixture
def minari_home(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(home := tmp_path / "minari"))
    return home


@pytest.mark.parametrize("reward", ["rank", "score"])
@every_game
def test_minari_reads_an_episode_for_each_seat_and_game(minari_home, variant, reward):
    game = load(variant, reward=reward)
    rows = written(minari_home.with_name("a.parquet"), game, ["greedy", "random"]).to_pydict()
    steps = write_dataset(game, ["greedy", "random"], "ours/mixed-v0", 2, seed=3, format="minari")
    dataset = minari.load_dataset("ours/mixed-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (2 * game.num_players, steps)
    rows = {name: np.array(column) for name, column in rows.items()}
    facts = dataset.storage.get_episode_metadata(dataset.episode_indices)
    for episode, about in zip(dataset, facts, strict=True):
        state, seat = game.new_state(int(about["seed"])), int(about["seat"])
        for action in rows["action"][rows["game"] == about["game"]].tolist():
            state.apply(action)
        assert episode.rewards.sum() == pytest.approx(state.payoffs()[seat], abs=1e-5)
        assert episode.terminations.tolist() == [False] * (len(episode) - 1) + [True]
        own = (rows["game"] == about["game"]) & (rows["seat"] == seat)
        np.testing.assert_array_equal(episode.actions, rows["action"][own])
        seen = [*rows["observation"][own], state.observation(seat)]
        np.testing.assert_array_equal(episode.observations, seen)
        for name in "action_mask", "shares":
            np.testing.assert_array_equal(episode.infos[name][:-1], rows[name][own])
            assert not episode.infos[name][-1].any()
    env = dataset.recover_environment()
    assert env.unwrapped.game.describe() == game.describe() and env.unwrapped.game.reward == reward
    assert (env.observation_space, env.action_space) == (
        dataset.observation_space,
        dataset.action_space,
    )
    assert list(minari.list_local_datasets()) == ["ours/mixed-v0"]


def test_an_episode_is_repeated_from_its_metadata_and_its_namespace_is_listed(minari_home):
    game = fe.load_game("future_energy", num_players=3, max_rounds=2)
    write_dataset(game, ["random"], "ours/random-v0", 2, format="minari")
    assert minari.namespace.list_local_namespaces() == ["ours"]
    dataset = minari.load_dataset("ours/random-v0")
    env, facts = dataset.recover_environment(), dataset.storage.get_episode_metadata(range(6))
    for episode, about in zip(dataset, facts, strict=True):
        seen = [env.reset(seed=about["seed"], options=about["options"])[0]]
        seen += [env.step(action)[0] for action in episode.actions]
        np.testing.assert_array_equal(seen, episode.observations)


def test_the_next_writer_removes_what_a_killed_one_left(minari_home):
    script = """
import os
import future_energy_env as fe
from future_energy_env.arena import write_dataset
game = fe.load_game("future_energy", max_rounds=1)
write_dataset(game, ["random"], "a-v0", 1, progress=lambda done: os._exit(0), format="minari")
"""
    run_python(script)
    assert any(path.is_dir() for path in minari_home.iterdir())
    write_dataset(
        fe.load_game("future_energy", max_rounds=1), ["random"], "a-v0", 1, format="minari"
    )
    assert [path.name for path in minari_home.iterdir()] == ["a-v0"]


def test_a_minari_dataset_is_replaced_only_by_force_and_only_by_a_whole_one(minari_home, capsys):
    def interrupt(done):
        raise KeyboardInterrupt

    command = "dataset random --format minari --out a-v0 --seed 1 --set max_rounds=1 --deals"
    assert run_command(capsys, *command.split(), 1)[0] == 0
    code, _, errors = run_command(capsys, *command.split(), 2)
    assert code and "--force" in errors
    with pytest.raises(KeyboardInterrupt):
        game = load("future_energy-4")
        write_dataset(game, ["random"], "a-v0", 1, 1, interrupt, format="minari", force=True)
    assert [path.name for path in minari_home.iterdir()] == ["a-v0"]
    assert minari.load_dataset("a-v0").total_episodes == 4
    assert run_command(capsys, *command.split(), 2, "--force")[0] == 0
    assert minari.load_dataset("a-v0").total_episodes == 8


@pytest.mark.parametrize(
    ("name", "settings", "problem"),
    [
        ("games", {}, "needs an id such as"),
        ("../games-v0", {}, "needs an id such as"),
        ("notes-v0", {"force": True}, "is no Minari dataset"),
        ("games-v0", {"format": "minary"}, "minari"),
        ("games-v0", {"workers": 0}, "workers must be"),
    ],
)
def test_bad_settings_are_refused_and_leave_nothing(minari_home, name, settings, problem):
    (minari_home / "notes-v0").mkdir(parents=True)
    with pytest.raises(fe.OptionError, match=problem):
        write_dataset(
            load("powerline-1"), ["random"], name, 1, 1, **{"format": "minari"} | settings
        )
    assert [path.name for path in minari_home.rglob("*")] == ["notes-v0"]

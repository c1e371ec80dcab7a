"""Stages, seeds, workers, search and users' networks, each in a tiny run."""

import json

import cloudpickle
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

import future_energy_env as fe
from future_energy_agents import load_policy
from future_energy_agents.policy.file import PolicyFile
from future_energy_env.arena import evaluate
from future_energy_training import (
    LayoutPolicy,
    SelfPlayVecEnv,
    export_policy,
    make_settings,
    resume,
    train,
)
from future_energy_training.network.custom import load_class
from future_energy_training.runs.curve import mean_curve
from tests.support import run_command

pytestmark = pytest.mark.slow
TINY = {"game": "powerline", "game_options": {"num_players": 2}, "steps": 256, "num_envs": 16}
TINY |= {"rollout_steps": 8, "batch_size": 64, "trunk_width": 8, "head_width": 32}
TINY |= {"evaluation_deals": 4, "checkpoint_every": 128}
GAME = fe.load_game("powerline", num_players=2)
NETWORK = """
import torch

class Mine(torch.nn.Module):
    def __init__(self, inputs, actions):
        super().__init__()
        self.layer = torch.nn.Linear(inputs, actions + 1)

    def forward(self, observation):
        outputs = self.layer(observation)
        return outputs[:, 1:], outputs[:, 0]
"""


class EnoughError(Exception):
    pass


def stop_after(steps):
    def progress(done, total):
        if done > steps:
            raise EnoughError

    return progress


def weights(folder):
    parameters = MaskablePPO.load(folder / "checkpoint.zip").policy.parameters()
    return torch.nn.utils.parameters_to_vector(parameters).detach()


def read(path):
    return json.loads(path.read_text())


def positions(game=GAME):
    states = game.states(8, seed=0)
    states.play_out("greedy", decisions=9)
    return states


@pytest.mark.parametrize(
    "mode",
    [{"exploiter_every": 128, "exploiter_steps": 128}, {"search_simulations": 4}],
    ids=["league", "search"],
)
def test_stopping_and_resuming_changes_no_result(tmp_path, mode):
    settings = make_settings(**TINY | mode | {"steps": 512})
    for name, stops in ("unbroken", [384]), ("broken", [128, 384]):
        with pytest.raises(EnoughError):
            train(settings, tmp_path / name, stop_after(stops[0]))
        for steps in stops[1:]:
            after_the_stop = weights(tmp_path / name)
            with pytest.raises(EnoughError):
                resume(tmp_path / name, stop_after(steps))
    assert weights(tmp_path / "broken").equal(weights(tmp_path / "unbroken"))
    assert not weights(tmp_path / "broken").equal(after_the_stop)
    exploiters = list((tmp_path / "broken" / "snapshots").glob("*.exploiter.pt"))
    assert bool(exploiters) == ("exploiter_every" in mode)


def test_a_later_stage_grows_reads_more_rules_and_begins_where_the_last_ended(tmp_path):
    ranges = {"island.cost": [1, 3]}
    later = {"steps": 0, "trunk_width": 16, "head_width": 64, "ranges": ranges, "boards": 1}
    path = train(make_settings(**TINY, stages=[{"opponents": {"greedy": 1}}, later]), tmp_path)
    before, after = (load_policy(p, GAME) for p in (tmp_path / "stage-1" / "policy.onnx", path))
    old, new = (policy.predict(positions()) for policy in (before, after))
    for name in "probabilities", "value", "win_chances":
        assert getattr(new, name) == pytest.approx(getattr(old, name), abs=1e-5)
    assert new.win_chances.shape == (8, 2) and new.win_chances.sum(1) == pytest.approx(1)

    file = PolicyFile(path)
    assert file.rules == ("island.cost",) and file.network is not None
    assert [run["steps"] for run in file.header["before"]] == [256]
    seeing = fe.load_game("powerline", num_players=2, observe_rules=True)
    assert (after.predict(positions(seeing)).probabilities == new.probabilities).all()
    assert ["unseen_boards" in p for p in read(tmp_path / "evaluations.json")] == [False, True]
    rows = read(tmp_path / "stage-1" / "league.json")
    assert [(row["steps"], *row["rivals"]) for row in rows] == [(128, "greedy"), (256, "greedy")]
    assert (tmp_path / "stage-1" / "league.png").exists()
    with pytest.raises(fe.OptionError, match="stage 1 is over"):
        resume(tmp_path, learning_rate=0.5)


def test_seeds_give_a_mean_curve_and_workers_change_nothing(tmp_path, capsys):
    settings = make_settings(**TINY, search_simulations=4)
    (tmp_path / "mine.toml").write_text(settings.to_toml())
    flags = "--config", tmp_path / "mine.toml", "--seeds", 2, "--workers", 2
    code, told, _ = run_command(capsys, "train", *flags, "--out", tmp_path / "both")
    assert not code and "in 16 games of 2 seeds" in told
    first, second = tmp_path / "both" / "seed-0", tmp_path / "both" / "seed-1"
    train(settings, tmp_path / "one", workers=2)
    assert weights(first).equal(weights(tmp_path / "one"))
    assert not weights(first).equal(weights(second))
    curves = [read(f / "evaluations.json") for f in (first, second, tmp_path / "both")]
    one, other, mean = ([point["score"]["mean"] for point in curve] for curve in curves)
    assert len(mean) == 3 and mean == pytest.approx(np.mean([one, other], 0))


@pytest.mark.parametrize("network", ["MlpPolicy", "mine.py:Mine"])
def test_a_users_network_learns_plays_and_can_be_trained_further(tmp_path, monkeypatch, network):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(NETWORK)
    settings = make_settings(**TINY, network=network, ranges={"island.cost": [1, 3]})
    with pytest.raises(EnoughError):
        train(settings, "first", stop_after(128))
    halfway, path = weights(tmp_path / "first"), resume("first")
    assert not weights(tmp_path / "first").equal(halfway)
    assert evaluate(GAME, path, "random", deals=2).games == 4
    again = train(settings.model_copy(update={"init": str(path), "steps": 0}), "second")
    old, new = (load_policy(each, GAME).predict(positions()) for each in (path, again))
    assert new.probabilities == pytest.approx(old.probabilities, abs=1e-5)
    assert new.value == pytest.approx(old.value, abs=1e-4) and new.win_chances is None


def test_a_networks_file_may_import_its_neighbours_and_needs_none_later(tmp_path):
    (tmp_path / "layers.py").write_text(NETWORK)
    (file := tmp_path / "mine.py").write_text("import layers\nclass Deep(layers.Mine): pass")
    pickled = cloudpickle.dumps(load_class(f"{file}:Deep")(3, 2))
    with pytest.raises(fe.OptionError, match="did you mean 'Deep'"):
        load_class(f"{file}:Deeep")
    (tmp_path / "layers.py").unlink()
    assert cloudpickle.loads(pickled)(torch.zeros(1, 3))[0].shape == (1, 2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ranges": {"island.cost": [-1, 3]}}, "island.cost from -1 to 3"),
        ({"ranges": {"island.cots": [1, 3]}}, "island.cost|cost"),
        ({"ranges": {"island.cost": [3, 1]}}, "runs from 3 down to 1"),
        ({"game": "power_grid", "boards": 2}, "stand-in"),
        ({"stages": [{}, {"trunk_width": 4}]}, "can only grow"),
        ({"stages": [{}, {"steps": -1}]}, "stage 2: steps"),
        ({"stages": [{"Seed": 1}]}, "holds for them all"),
        ({"stages": [{"steps": 512, "STEPS": 1024}]}, "occurs twice"),
        ({"network": "nowhere.py:Mine"}, "nowhere.py"),
    ],
)
def test_bad_settings_leave_no_folder(tmp_path, changes, message):
    with pytest.raises(fe.InputError, match=message):
        train(make_settings(**TINY | changes), tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_a_module_of_the_wrong_shape_is_told_what_it_must_do(tmp_path):
    with pytest.raises(fe.OptionError, match="rows of 951 inputs to 26 logits"):
        train(make_settings(**TINY), tmp_path / "run", network=torch.nn.Linear(951, 5))
    assert not list(tmp_path.iterdir())


def test_a_mean_win_share_stays_within_its_bounds():
    point = {"steps": 0, "against": ["greedy"], "deals": 9, "games": 18, "score": None}
    (mean,) = mean_curve([[point | {"win_share": {"mean": share}}] for share in (0.3, 0.9)])
    assert mean["win_share"] == {"mean": pytest.approx(0.6), "low": 0, "high": 1}


def test_a_policy_file_tells_only_what_its_outputs_have_been_taught(tmp_path):
    def told(path):
        return PolicyFile(path).unit_of_values, PolicyFile(path).network.forecasts

    won = train(make_settings(**TINY, reward="win"), tmp_path / "won")
    assert told(won) == (("win", 1), True)
    copied = train(make_settings(**TINY | {"steps": 0, "init": str(won)}), tmp_path / "copied")
    assert told(copied) == told(won) == told(resume(tmp_path / "won", reward="margin"))
    assert told(resume(tmp_path / "won", steps=384)) == (("margin", 0.05), True)
    imitated = train(make_settings(**TINY | {"steps": 0}, imitation_steps=64), tmp_path / "new")
    assert told(imitated) == (("margin", 0.05), False)


def test_values_of_another_reward_are_refitted_before_they_are_relabelled(tmp_path):
    changes = {"init": "ppo_v1", "reward": "win", "steps": 128, "learning_rate": 1e-9}
    path = train(make_settings(**TINY | changes | {"trunk_width": 256, "head_width": 64}), tmp_path)
    states = GAME.states(64, seed=0)
    states.play_out("ppo_v1", decisions=40)
    old, new = (load_policy(each, GAME) for each in ("ppo_v1", path))
    before, after = old.predict(states), new.predict(states)
    assert (old.reward, new.reward) == ("score", "win")
    assert after.probabilities == pytest.approx(before.probabilities, abs=1e-3)
    # Between equals the win is worth 0 on average. The old values, relabelled, would all be 1.
    assert after.value.mean() == pytest.approx(0, abs=0.4)
    assert make_settings(tmp_path / "settings.toml").init == "ppo_v1"


def test_a_predicted_reward_is_one_that_the_game_can_pay():
    game = fe.load_game("future_energy")
    states, policy = game.states(64, seed=0), load_policy("ppo_v1", game)
    states.play_out("random", decisions=120)
    for policy.reward, least in ("win", -1 / 3), ("rank", -1):  # its margins span many points
        values = policy.predict(states).value
        assert (np.nanmin(values), np.nanmax(values)) == pytest.approx((least, 1))


def test_values_that_cannot_be_refitted_get_no_unit(tmp_path):
    (tmp_path / "mine.py").write_text(NETWORK)  # every weight serves the logits too
    path = train(make_settings(**TINY, network=f"{tmp_path}/mine.py:Mine"), tmp_path / "run")
    assert load_policy(path, GAME).reward == "margin"
    assert load_policy(resume(path.parent, steps=384, reward="win"), GAME).reward is None


class Mixing(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer, self.gate = torch.nn.Linear(951, 27), torch.nn.Parameter(torch.zeros(()))

    def forward(self, observation):
        outputs = self.layer(observation + self.gate * observation.mean(0))
        return outputs[:, 1:], outputs[:, 0]


def test_a_network_that_mixes_rows_is_neither_trained_nor_exported(tmp_path):
    with pytest.raises(fe.OptionError, match="other rows of the batch"):
        train(make_settings(**TINY), tmp_path / "run", network=Mixing())
    torch.nn.init.ones_((network := Mixing()).gate)
    model = MaskablePPO(LayoutPolicy, SelfPlayVecEnv(GAME, 1), policy_kwargs={"network": network})
    with pytest.raises(fe.OptionError, match="other rows of the batch"):
        export_policy(model, tmp_path / "mine.onnx")
    assert not list(tmp_path.iterdir())


def test_cores_change_no_bit_of_the_weights(tmp_path):
    larger = {"num_envs": 512, "batch_size": 1024, "steps": 12_288, "checkpoint_every": 12_288}
    for workers in 1, 2:
        settings = make_settings(**TINY | larger, overlap=True)
        train(settings, tmp_path / str(workers), workers=workers)
    assert weights(tmp_path / "1").equal(weights(tmp_path / "2"))


@pytest.mark.parametrize(("capability", "is_used"), [("AVX2", False), ("AVX512", True)])
def test_bfloat16_is_ignored_on_a_cpu_that_would_emulate_it(
    tmp_path, monkeypatch, capability, is_used
):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    train(make_settings(**TINY), tmp_path / "plain")
    train(make_settings(**TINY, bfloat16=True), tmp_path / "asked")
    assert torch.equal(weights(tmp_path / "plain"), weights(tmp_path / "asked")) != is_used

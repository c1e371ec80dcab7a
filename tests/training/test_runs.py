"""Whole runs, with a tiny network."""

import json
import shutil
import signal
import sys
import time

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import future_energy_env as fe
from future_energy_agents.policy.file import PolicyFile
from future_energy_env.arena import evaluate
from future_energy_training import make_settings, resume, train
from future_energy_training.runs.folder import RunFolder
from tests.support import COMMAND, run_command, start, walk

pytestmark = pytest.mark.slow
TINY = {"num_envs": 32, "rollout_steps": 8, "batch_size": 128, "trunk_width": 16}
TINY |= {"evaluation_deals": 2, "checkpoint_every": 512}
SETTINGS = make_settings(
    **TINY, steps=1024, imitation_steps=512, variants=[{"options": {"num_players": 2}}]
)


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    return train(SETTINGS, tmp_path_factory.mktemp("run")).parent


@pytest.fixture
def run(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / "run")


def curve(folder):
    return [point["steps"] for point in json.loads((folder / "evaluations.json").read_text())]


def test_a_run_leaves_its_curve_logs_and_provenance(run):
    assert curve(run) == [0, 512, 1024]
    assert (run / "learning_curve.png").read_bytes().startswith(b"\x89PNG")
    tags = EventAccumulator(str(run / "tensorboard")).Reload().Tags()["scalars"]
    assert {"evaluation/win_share/greedy", "train/value_loss"} <= set(tags)
    header = PolicyFile(run / "policy.onnx").header
    assert (header["steps"], make_settings(**header["settings"])) == (1024, SETTINGS)
    assert make_settings(run / "settings.toml") == SETTINGS
    assert b"future_energy_training" not in (run / "policy.onnx").read_bytes()


def test_the_onnx_policy_picks_the_same_moves_as_the_checkpoint(run):
    game = fe.load_game("future_energy", modules="all")
    model, agent = MaskablePPO.load(run / "checkpoint.zip"), fe.make_agent(run / "policy.onnx")
    views = [s.view(s.current_player) for s in walk(game, 0) if not s.is_terminal]
    observations = np.stack([view.observation for view in views])
    masks = np.stack([view.action_mask for view in views])
    expected, _ = model.predict(observations, action_masks=masks, deterministic=True)
    assert [agent.act(view) for view in views] == expected.tolist()


def test_a_seed_gives_the_same_policy_again(run, tmp_path):
    observations = fe.load_game("future_energy").batch(4, seed=0).reset().observation
    paths = run / "policy.onnx", train(SETTINGS, tmp_path / "again")
    np.testing.assert_array_equal(*(PolicyFile(path).logits(observations) for path in paths))


def test_a_run_goes_on_for_more_steps_and_says_how_it_does(capsys, run):
    _, output, log = run_command(capsys, "train", "--resume", "--out", run, "--steps", 1536)
    assert curve(run) == [0, 512, 1024, 1536]
    score = json.loads((run / "evaluations.json").read_text())[-1]["score"]["mean"]
    assert f"After 1,536 steps its mean score is {score:.1f}" in output
    assert "At the start its mean score" in output and "It trained for 1,536 steps" in output
    assert f"Checkpoint at 1,536 steps: mean score {score:.1f}" in log


def test_an_unfinished_run_can_end_at_its_checkpoint(run):
    (run / "policy.onnx").unlink()
    RunFolder(run).save_settings(SETTINGS.model_copy(update={"steps": 5000}))
    assert PolicyFile(resume(run, steps=1024)).header["steps"] == 1024


def test_the_entropy_bonus_falls_as_the_run_goes_on(run):
    # The last update began three quarters of the way from 0.1 to 0.005.
    model = MaskablePPO.load(run / "checkpoint.zip")
    assert (model.ent_coef, model.vf_coef) == pytest.approx((0.02875, 10))


def test_a_run_is_neither_overwritten_nor_shared_nor_reshaped(run):
    before = (run / "checkpoint.zip").read_bytes(), (run / "settings.toml").read_text()
    with pytest.raises(fe.OptionError, match="already holds a run"):
        train(SETTINGS, run)
    with pytest.raises(fe.OptionError, match="trunk_width cannot change"):
        resume(run, trunk_width=32)
    with pytest.raises(fe.OptionError, match="whole run, which has made 1024"):
        resume(run, steps=512)
    with RunFolder(run).locked(), pytest.raises(fe.DataError, match="another process"):
        resume(run, steps=2048)
    assert ((run / "checkpoint.zip").read_bytes(), (run / "settings.toml").read_text()) == before


@pytest.mark.parametrize("name", ["checkpoint.zip", "snapshots/000000001024.pt"])
def test_a_damaged_file_is_named(run, name):
    (run / name).write_bytes((run / name).read_bytes()[:5000])
    with pytest.raises(fe.DataError, match=f"{name}: .*damaged"):
        resume(run, steps=2048)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--device", "abacus"], "device 'abacus' cannot be used"),
        (["--against", "gready"], "greedy"),
        (["--learning-rate", "5"], "learning_rate"),
        (["--resume"], "no run to resume"),
    ],
)
def test_bad_settings_are_refused_before_a_folder_is_made(capsys, tmp_path, flags, message):
    code, _, errors = run_command(capsys, "train", "--out", tmp_path / "run", *flags)
    assert code == 2 and message in errors
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="needs signals")
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["kill -9", "Ctrl-C"])
def test_a_stopped_run_loses_only_the_work_since_its_checkpoint(tmp_path, stop):
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in TINY.items()]
    with start([*COMMAND, "train", "--out", tmp_path, *flags]) as process:
        while not (tmp_path / "evaluations.json").exists() or len(curve(tmp_path)) < 3:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        process.send_signal(stop)
        errors = process.communicate(timeout=60)[1].decode()
    reached = curve(tmp_path)
    assert "Traceback" not in errors
    assert (f"add --steps {reached[-1]}\n" in errors) == (stop == signal.SIGINT)
    resume(tmp_path, steps=reached[-1] + 1024)
    assert curve(tmp_path) == [*reached, reached[-1] + 512, reached[-1] + 1024]


def test_ppo_learns_from_nothing(tmp_path):
    settings = make_settings(steps=100_000, opponents={"random": 1}, evaluation_deals=2)
    result = evaluate(settings.make_game(), train(settings, tmp_path), "random", deals=50)
    assert result.win_share.low > 0.6

"""Policy files: ours, those of ordinary models, and those of other exporters."""

import hashlib
import os
import re
import subprocess
import sys
from importlib.metadata import version

import gymnasium
import numpy as np
import onnx
import pytest
import torch
from packaging.version import Version
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import future_energy_env as fe
from future_energy_agents.policy.file import PolicyFile
from future_energy_env.arena import evaluate
from future_energy_training import SelfPlayVecEnv, export_policy
from tests.namespaces import OFFLINE, require_namespaces
from tests.support import ROOT

GAME = fe.load_game("powerline", num_players=1)
DIGEST = "sha256:" + "ab" * 32
SMALL = {"n_steps": 4, "batch_size": 8, "n_epochs": 1, "policy_kwargs": {"net_arch": [4]}}


def envs():
    return SelfPlayVecEnv(GAME, 2, seed=0)


@pytest.fixture(scope="module")
def model():
    return MaskablePPO("MlpPolicy", envs(), seed=0, **SMALL).learn(8)


@pytest.fixture(scope="module")
def exported(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "policy.onnx"
    export_policy(model, path, {"data": DIGEST})
    return path


def rewritten(source, target, rows=None, **metadata):
    """As another exporter would have written it: with our header, and no seal."""
    model = onnx.load(source)
    del model.metadata_props[1:]
    for key, value in metadata.items():
        model.metadata_props.add(key=key, value=value)
    if rows:
        del model.graph.value_info[:]
        for end in (*model.graph.input, *model.graph.output):
            end.type.tensor_type.shape.dim[0].dim_value = rows
    onnx.save(model, target)
    return target


def test_other_checksums_in_the_metadata_are_kept(exported, tmp_path):
    assert PolicyFile(exported).header["data"] == DIGEST
    unsealed = rewritten(exported, tmp_path / "other.onnx", weights=DIGEST)
    assert PolicyFile(unsealed).header["data"] == DIGEST


def test_a_file_whose_other_checksums_the_first_release_overwrote_still_opens(exported, tmp_path):
    anywhere = re.compile(rb"sha256:[0-9a-f]{64}")
    blank = anywhere.sub(b"sha256:" + b"0" * 64, exported.read_bytes())
    checksum = "sha256:" + hashlib.sha256(blank).hexdigest()
    old = anywhere.sub(checksum.encode(), blank)
    (tmp_path / "old.onnx").write_bytes(old)
    assert PolicyFile(tmp_path / "old.onnx").header["data"] == checksum
    (tmp_path / "old.onnx").write_bytes(old[:5000] + bytes([old[5000] ^ 1]) + old[5001:])
    with pytest.raises(fe.DataError, match="checksum does not match"):
        PolicyFile(tmp_path / "old.onnx")


def test_a_changed_bit_is_caught_in_the_weights_the_header_and_the_seal_itself(exported, tmp_path):
    whole = exported.read_bytes()
    for place in (*range(0, len(whole), 997), *range(len(whole) - 300, len(whole))):
        spoilt = bytearray(whole)
        spoilt[place] ^= 1
        (tmp_path / "spoilt.onnx").write_bytes(spoilt)
        with pytest.raises(fe.DataError, match="damaged"):
            PolicyFile(tmp_path / "spoilt.onnx")


@pytest.mark.parametrize(
    ("provenance", "message"),
    [({"format": "mine"}, "use another key"), ({"steps": np.int64(1)}, "stored as JSON")],
)
def test_provenance_that_would_spoil_the_header_is_refused(model, tmp_path, provenance, message):
    with pytest.raises(fe.OptionError, match=message):
        export_policy(model, tmp_path / "policy.onnx", provenance)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("rows", [1, 3, 50])
def test_a_policy_with_a_fixed_batch_size_plays_the_same(exported, tmp_path, rows):
    fixed = rewritten(exported, tmp_path / "fixed.onnx", rows)
    observations = GAME.batch(7, seed=77).reset().observation
    logits = [PolicyFile(path).logits(observations) for path in (fixed, exported)]
    np.testing.assert_allclose(*logits, atol=1e-6)
    assert evaluate(GAME, fixed, deals=4).score == evaluate(GAME, exported, deals=4).score


def test_a_policy_that_cannot_be_run_is_refused_by_name(exported, tmp_path):
    model = onnx.load(rewritten(exported, tmp_path / "needy.onnx"))
    model.graph.input.append(onnx.helper.make_tensor_value_info("mask", onnx.TensorProto.BOOL, [1]))
    onnx.save(model, tmp_path / "needy.onnx")
    with pytest.raises(fe.DataError, match=r"needy\.onnx: cannot be run .*mask"):
        evaluate(GAME, tmp_path / "needy.onnx", deals=2)


def test_an_ordinary_model_is_exported_with_its_own_logits(model, exported, tmp_path):
    plain = PPO("MlpPolicy", VecNormalize(envs(), norm_obs=False), **SMALL)
    export_policy(plain, tmp_path / "plain.onnx")
    observations = envs().reset()
    for source, path in (model, exported), (plain, tmp_path / "plain.onnx"):
        expected = source.policy.get_distribution(torch.tensor(observations)).distribution.logits
        found = torch.tensor(PolicyFile(path).logits(observations)).log_softmax(1)
        torch.testing.assert_close(found, expected)
        assert PolicyFile(path).header["game"] == GAME.name


def loaded_after_normalising(folder):
    MaskablePPO("MlpPolicy", VecNormalize(envs()), **SMALL).learn(8).save(folder / "model")
    return MaskablePPO.load(folder / "model")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda _: DQN("MlpPolicy", envs(), buffer_size=8), "PPO or A2C model.* not DQN"),
        (lambda _: RecurrentPPO("MlpLstmPolicy", envs(), n_steps=4), "not RecurrentPPO"),
        (lambda _: PPO("MlpPolicy", envs(), **SMALL).policy, "the whole model"),
        (lambda _: PPO("MlpPolicy", VecNormalize(envs()), **SMALL), "VecNormalize"),
        (loaded_after_normalising, "VecNormalize"),
        (lambda _: PPO("MlpPolicy", VecFrameStack(envs(), 2), **SMALL), "no game has"),
        (lambda _: PPO("MlpPolicy", gymnasium.make("CartPole-v1")), "no game has"),
    ],
    ids=["DQN", "recurrent", "bare", "normalised", "loaded", "stacked", "other game"],
)
def test_a_model_that_would_not_play_as_it_was_trained_is_refused(tmp_path, make, message):
    with pytest.raises(fe.OptionError, match=message):
        export_policy(make(tmp_path), tmp_path / "policy.onnx")


@pytest.mark.only_if(
    Version(version("onnxruntime")) >= Version("1.32"), reason="old ones store nothing to look for"
)
def test_onnxruntime_gathers_nothing_to_send(tmp_path):
    """With telemetry on, it stores an identifier and a queue of events under the home folder."""
    require_namespaces()
    sample = ROOT / "tests" / "samples" / "format_1" / "run" / "policy.onnx"
    programs = {
        "alone": f"import onnxruntime; onnxruntime.InferenceSession({str(sample)!r})",
        "ours": f"import future_energy_env as fe; fe.make_agent({str(sample)!r})",
    }
    stored = {}
    for name, program in programs.items():
        home = tmp_path / name
        home.mkdir()
        clean = {"HOME": str(home)} | {k: os.environ.get(k, "") for k in ("PATH", "PYTHONPATH")}
        subprocess.run([*OFFLINE, sys.executable, "-c", program], env=clean, check=True)
        stored[name] = list(home.rglob(".onnxruntime/*"))
    assert stored["alone"] and not stored["ours"]

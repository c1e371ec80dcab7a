"""Training on a `GameRules`, and playing with the result."""

import shutil

import pytest

import future_energy_env as fe
from future_energy_agents import load_policy, review_record
from future_energy_env import arena
from future_energy_training import make_settings, resume, train
from tests.plain.games import Nim
from tests.support import ROOT, finished, run_command

SMALL = {"num_envs": 64, "rollout_steps": 16, "batch_size": 256, "evaluation_deals": 2}


@pytest.mark.slow
def test_a_policy_is_trained_resumed_and_searched_with(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples" / "kites.py", ".")
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in SMALL.items()]
    start = "train", "--game", "kites.py:Kites", "--against", "self", "--out", "run"
    assert run_command(capsys, *start, "--steps", 20_000, *flags)[0] == 0
    game = fe.load_game("kites.py")
    assert arena.evaluate(game, "run/policy.onnx", deals=300).win_share.low > 0.5
    assert load_policy("run/policy.onnx", game)._file.network
    guided = "guided:policy=run/policy.onnx,simulations=4"
    arena.run_tournament([guided, "run/policy.onnx"], game, deals=1, out="t")
    assert review_record(fe.Record.from_state(finished(game)), policy="run/policy.onnx")

    again = "train", "--resume", "--out", "run", "--steps", 21_000
    assert "name them: --game" in run_command(capsys, *again)[2]
    assert run_command(capsys, *again, "--game", "kites.py:Kites")[0] == 0
    warm = make_settings(game=game.name, init="run/policy.onnx", steps=0, **SMALL)
    seen = [
        load_policy(p, game).predict(game.new_state(0)) for p in (train(warm, "warm"), warm.init)
    ]
    assert seen[0].probabilities == pytest.approx(seen[1].probabilities, abs=1e-4)
    (tmp_path / "kites.py").write_text((tmp_path / "kites.py").read_text().replace("* 4", "* 5"))
    with pytest.raises(fe.DataError, match="edited"):
        resume("run", game="kites.py:Kites")


@pytest.mark.slow
def test_a_class_trains_on_workers_with_a_stock_network(tmp_path):
    more = {"network": "MlpPolicy", "ranges": {"stones": [5, 9]}, "steps": 1024, "seeds": 2}
    policy = train(make_settings(game=Nim, **more, **SMALL), tmp_path, workers=2)
    assert arena.evaluate(fe.load_game(Nim, stones=7), policy, deals=2).games == 4

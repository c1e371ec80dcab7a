"""`balance --retrain`: a policy for each set of rules."""

import json
import shutil

import pytest

import future_energy_env as fe
from future_energy_agents.policy import PolicySource
from future_energy_agents.policy.file import PolicyFile
from future_energy_env.arena import open_results, run_balance
from future_energy_training import Retraining
from future_energy_training.self_play import games
from future_energy_training.settings import make_settings
from tests.support import run_command


@pytest.mark.slow
def test_each_variant_is_judged_by_its_own_policy_which_a_rerun_keeps(tmp_path, capsys):
    command = ["balance", "--set", "max_rounds=2", "--vary", "prices.one_line=3", "--boards", 2]
    command += ["--strong", "ppo", "--retrain", 64, "--out", tmp_path, "--json", "--deals"]
    found = json.loads(run_command(capsys, *command, 4)[1])
    assert found["agents"] == ["greedy", "ppo", "retrained"]
    assert {effect["agent"] for effect in found["effects"]} == set(found["agents"])
    assert "he player retrained for prices.one_line=3 " in found["answer"]

    stored, policies = open_results(tmp_path).stored, {}
    for condition in stored.conditions:
        if condition.details.get("agent") or condition.role == "retrained":
            policy = tmp_path / stored.entrants[condition.lineup[0]].agent
            learnt = make_settings(policy.with_name("settings.toml")).make_game()
            assert learnt.components["prices"] == condition.rules["components"]["prices"]
            assert PolicyFile(policy).header["steps"] == 64
            policies[policy] = policy.read_bytes()
    assert len(policies) == 2

    assert json.loads(run_command(capsys, *command, 6)[1])["games"] > found["games"]
    assert {policy: policy.read_bytes() for policy in policies} == policies
    command[command.index("--retrain") + 1] = 128
    assert "other settings" in run_command(capsys, *command, 6)[2]
    assert len(list((tmp_path / "results-policies").iterdir())) == 2


@pytest.mark.slow
def test_a_restricted_player_learns_under_its_restriction_beside_a_control(tmp_path, monkeypatch):
    game, seen = fe.load_game("future_energy", max_rounds=2), []
    sample, two_lines = games._sample, game.parse_action("two lines")

    def watched(learner, inputs, masks, uniform):
        seen.append(masks[:, two_lines].any())
        return sample(learner, inputs, masks, uniform)

    monkeypatch.setattr(games, "_sample", watched)
    ends = []
    retrain = Retraining(64, progress=lambda done, total: ends.append((done, len(seen))))
    asked = {"without": "two_lines", "deals": 4, "strong": None, "retrain": retrain}
    results = run_balance(game, out=tmp_path, **asked)
    control = max(count for done, count in ends if done <= 64)
    assert any(seen[:control]) and seen[control:] and not any(seen[control:])
    (cost,) = (each for each in results.findings.restrictions if each.agent == "retrained")
    assert cost.games == 16
    assert "Among retrained players, " in results.answer


@pytest.mark.slow
def test_a_second_retraining_is_refused_and_deletes_nothing(tmp_path):
    variants, refusals = [fe.load_game("powerline", num_players=2)], []

    def intrude(done, total):
        before = set(tmp_path.rglob("*"))
        with pytest.raises(fe.DataError, match="another process is training") as refusal:
            Retraining(16).policies(variants, tmp_path / "policies", seed=0, boards=0)
        assert set(tmp_path.rglob("*")) == before
        refusals.append(refusal)

    (policy,) = Retraining(16, progress=intrude).policies(variants, tmp_path / "policies", 0, 0)
    assert refusals and policy.exists()


def test_what_cannot_be_retrained_is_refused(tmp_path):
    with pytest.raises(fe.OptionError, match="retrain"):
        Retraining(0)
    with pytest.raises(fe.OptionError, match=r"give future_energy_training\.Retraining\(500\)"):
        run_balance(out=tmp_path, retrain=500)
    with pytest.raises(fe.OptionError, match="tune first"):
        run_balance(out=tmp_path, retrain=Retraining(9), tune={"tolls.bank": [2]}, targets="seats")


@pytest.mark.slow
def test_other_weights_under_the_same_name_are_retrained_anew(tmp_path):
    game, init, found = fe.load_game("powerline", num_players=2), tmp_path / "init.onnx", []
    for name in "ppo", "ppo_v0":
        shutil.copy(PolicySource(name).file_for(game).path, init)
        found += Retraining(16, str(init)).policies([game], tmp_path, seed=0, boards=0)
    assert found[0] != found[1]

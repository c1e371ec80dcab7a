import hashlib

import pytest

import future_energy_env as fe
from future_energy_agents import load_policy
from future_energy_agents.policy import shipped
from future_energy_agents.policy.checksum import with_checksum
from future_energy_agents.policy.file import PolicyFile
from future_energy_agents.policy.shipped import shipped_path
from future_energy_env.arena import evaluate
from future_energy_training.settings import make_settings
from tests.support import ROOT, run_python

GAME = fe.load_game("future_energy")
SHIPPED = shipped_path("ppo_v0", GAME.name)


@pytest.mark.parametrize(
    ("version", "name", "digest"),
    [
        ("ppo_v0", "future_energy_v0", "ef41269abf5db404"),
        ("ppo_v0", "power_grid_v0", "b3d3ce42d523138d"),
        ("ppo_v0", "powerline_v0", "12562951f3ae9a23"),
        ("ppo_v1", "future_energy_v0", "fb75769fb2de42d9"),
        ("ppo_v1", "power_grid_v0", "f1296e71baab3cc9"),
        ("ppo_v1", "powerline_v0", "e1ad14f0c8fe31b3"),
        ("ppo_v2", "future_energy_v0", "86fa858ba51c32ac"),
        ("ppo_v2", "power_grid_v0", "5d329ab5cb73cea7"),
    ],
)
def test_a_released_version_never_changes(version, name, digest):
    assert hashlib.sha256(shipped_path(version, name).read_bytes()).hexdigest()[:16] == digest


@pytest.mark.parametrize("version", shipped.VERSIONS)
def test_a_version_is_an_agent_and_a_policy_with_the_same_weights(version):
    states = GAME.states(20, seed=0)
    states.play_out("greedy", decisions=30)
    path = shipped_path(version, GAME.name)
    best = load_policy(path, GAME).predict(states).probabilities.argmax(1)
    assert (states.act(version) == best).all()
    assert (load_policy(version, GAME).predict(states).probabilities.argmax(1) == best).all()
    guided = [states.take([0, 1]).act(f"guided:simulations=6,policy={p}") for p in (version, path)]
    assert (guided[0] == guided[1]).all()


def test_ppo_is_the_newest_version_that_a_game_has(tmp_path, monkeypatch):
    for version, game in ("ppo_v0", "a"), ("ppo_v0", "b"), ("ppo_v1", "b"):
        (tmp_path / version).mkdir(exist_ok=True)
        (tmp_path / version / f"{game}.onnx").touch()
    monkeypatch.setattr(shipped, "WEIGHTS", tmp_path)
    assert [shipped.version_of("ppo", game) for game in "ab"] == ["ppo_v0", "ppo_v1"]
    with pytest.raises(fe.AgentError, match="ppo_v1 has no shipped weights for a"):
        shipped.version_of("ppo_v1", "a")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("future_energy", {"num_players": 2}),
        ("future_energy", {"num_players": 3}),
        ("future_energy", {}),
        ("future_energy", {"modules": "all"}),
        ("power_grid", {"num_players": 4}),
    ],
)
def test_ppo_wins_more_than_its_share_against_greedy(name, options):
    result = evaluate(fe.load_game(name, **options), "ppo", "greedy", deals=60)
    assert result.win_share.low > result.fair_share


@pytest.mark.parametrize("name", fe.game_ids())
def test_a_shipped_policy_is_small_and_was_made_by_its_recipe(name):
    path = shipped_path("ppo", name)
    assert path.stat().st_size <= 5_000_000
    recipe = make_settings(ROOT / "training" / "recipes" / f"{name.removesuffix('_v0')}.toml")
    header, stages = PolicyFile(path).header, recipe.each_stage()
    runs = [*header.get("before", []), header][-len(stages) :]
    made = [make_settings(**run["settings"] | {"init": recipe.init}) for run in runs]
    assert [each.model_dump() for each in made] == [each.model_dump() for each in stages]


def test_ppo_needs_no_torch():
    code = """
import sys
sys.modules["torch"] = None
from future_energy_env.cli import main
main(["evaluate", "ppo", "--against", "random", "--deals", "2"])
"""
    assert "100.0%" in run_python(code).stdout


def test_a_policy_for_another_game_is_refused_by_name():
    with pytest.raises(fe.DataError, match=r"\.onnx: a policy for future_energy_v0, not powerline"):
        fe.make_agent(SHIPPED).start(fe.load_game("powerline"), 0, 0)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda raw: raw[: len(raw) // 2], "damaged"),
        (lambda raw: raw[:200_000] + b"oops" + raw[200_004:], "damaged"),
        (lambda raw: b"", "damaged|expected a saved policy"),
        (
            lambda raw: with_checksum(raw.replace(b'"format": 1', b'"format": 3')),
            "version 3 is newer",
        ),
        (
            lambda raw: with_checksum(raw.replace(b"energy_v0", b"energy_v1")),
            "for future_energy_v1",
        ),
    ],
    ids=["cut off", "changed", "empty", "newer format", "other version"],
)
def test_a_spoilt_file_is_refused_by_name(tmp_path, spoil, message):
    (tmp_path / "mine.onnx").write_bytes(spoil(SHIPPED.read_bytes()))
    with pytest.raises(fe.DataError, match=rf"mine\.onnx: .*({message})"):
        fe.make_agent(tmp_path / "mine.onnx").start(GAME, 0, 0)

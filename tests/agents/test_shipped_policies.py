import pytest

import future_energy_env as fe
from future_energy_agents.ppo import WEIGHTS
from future_energy_agents.ppo.policy import SHIPPED as FOLDERS
from future_energy_agents.ppo.policy_file import PolicyFile
from future_energy_agents.ppo.seal import seal
from future_energy_agents.ppo.settings import make_settings
from future_energy_env.arena import evaluate
from tests.support import ROOT, run_python

GAME = fe.load_game("future_energy")
SHIPPED = WEIGHTS / "future_energy_v0.onnx"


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
    path = FOLDERS["ppo"] / f"{name}.onnx"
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
        (lambda raw: seal(raw.replace(b'"format": 1', b'"format": 2')), "version 2 is newer"),
        (lambda raw: seal(raw.replace(b"energy_v0", b"energy_v1")), "for future_energy_v1"),
    ],
    ids=["cut off", "changed", "empty", "newer format", "other version"],
)
def test_a_spoilt_file_is_refused_by_name(tmp_path, spoil, message):
    (tmp_path / "mine.onnx").write_bytes(spoil(SHIPPED.read_bytes()))
    with pytest.raises(fe.DataError, match=rf"mine\.onnx: .*({message})"):
        fe.make_agent(tmp_path / "mine.onnx").start(GAME, 0, 0)

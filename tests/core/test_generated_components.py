"""What generated components share, whatever the game. Each game tests its printed constraints."""

import hashlib
import json
import re

import pytest
from typer.testing import CliRunner

import future_energy_env as fe
from future_energy_env.cli.components import app
from future_energy_env.core.component_files import check_components
from future_energy_env.io.schema import differences

STAND_INS = {
    "future_energy": r"boards\.|\w*contracts\.\w+\.icons|public_contracts\.(?!P07)\w+\.tiles",
    "powerline": r"boards\.|lines\.|stations\.[\w ]+\.(points|x|y)",
}
every_game = pytest.mark.parametrize("name", STAND_INS)


@every_game
def test_only_stand_ins_change_and_the_game_keeps_its_shapes(name):
    shipped = fe.load_game(name)
    game = fe.load_game(name, components=fe.generate_components(name, seed=5))
    changed = [key for key, _, _ in differences(shipped.components, game.components)]
    assert len(changed) > 100
    assert [key for key in changed if not re.match(STAND_INS[name], key)] == []
    assert game.num_actions == shipped.num_actions
    assert game.observation_size == shipped.observation_size
    assert (game.rule_vector == shipped.rule_vector).all()
    assert game.playouts(20, seed=0).decisions.min() > 20


@pytest.mark.parametrize(
    ("name", "digest"), [("future_energy", "46448a709706"), ("powerline", "4c8c05bf0126")]
)
def test_a_seed_keeps_giving_the_same_set(name, digest):
    text = json.dumps(fe.generate_components(name, seed=3))
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == digest
    assert text != json.dumps(fe.generate_components(name, seed=4))


@every_game
def test_the_command_writes_the_same_set_as_a_commented_file(tmp_path, name):
    path = tmp_path / "other.toml"
    CliRunner().invoke(app, ["generate", "--game", name, "--seed", "7", "--out", str(path)])
    assert check_components(path)[:2] == (f"{name}_v0", [*fe.load_game(name).ruleset.player_counts])
    assert fe.load_game(name, components=path).components == fe.generate_components(name, seed=7)
    assert "# printed:" in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "seed", "message"),
    [("power_grid", 0, "real components"), ("powerline", -1, "seed"), ("powerline", "3", "seed")],
)
def test_what_cannot_be_generated_is_refused(name, seed, message):
    with pytest.raises(fe.OptionError, match=message):
        fe.generate_components(name, seed=seed)

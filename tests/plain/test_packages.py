"""Games that other packages install, through the entry-point group `future_energy_env.games`."""

import json
import shutil

import pytest

from tests.support import ROOT, run_python


def install(folder, **games):
    """What pip leaves of a wheel with these entry points. Returns its `site-packages`."""
    about = folder / "site-packages" / "mine-1.0.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    lines = [f"{name} = {path}" for name, path in games.items()]
    (about / "entry_points.txt").write_text("\n".join(["[future_energy_env.games]", *lines]))
    return about.parent


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


PLAIN = """
import gymnasium, pyspiel, pytest
import future_energy_env as fe
from future_energy_env import arena, kites_v0
with pytest.warns(match="broken_v0 is left out"):
    import future_energy_env.envs.open_spiel
assert fe.game_ids()[0] == "future_energy_v0" and "kites_v0" in fe.game_ids()
kites_v0.env(num_players=3).reset(seed=0)
gymnasium.make("Kites-v0").reset(seed=0)
pyspiel.random_sim_test(pyspiel.load_game("kites_v0(rounds=2)"), 1, True, False)
arena.run_tournament(["greedy", "random"], "kites", deals=4, workers=2, out="run")
arena.open_results("run").record(0).save("game.json")
fe.load_record("game.json").replay()
"""


@pytest.mark.slow
def test_a_plain_game_is_found_by_name_until_it_is_edited(tmp_path):
    packages = install(tmp_path, kites="kites:Kites", broken="missing:Game")
    shutil.copy(ROOT / "examples" / "kites.py", packages)
    run_python(PLAIN, tmp_path, PYTHONPATH=str(packages))
    edit(packages / "kites.py", "height > wind", "height >= wind")
    refusal = (
        "import future_energy_env as fe, pytest\nwith pytest.raises(fe.DataError, match='edited'):"
    )
    run_python(f"{refusal} fe.load_record('game.json')", tmp_path, PYTHONPATH=str(packages))


COMPILED = """
import json, pickle
import future_energy_env as fe
game = pickle.loads(pickle.dumps(fe.load_game("compiled_nim", stones=9)))
state = game.new_state(0)
print(json.dumps([state.legal_actions(), game.describe()["source_digest"]]))
"""
WITH_TOOLS = """
from future_energy_env import arena
fe.check_game(game, games=2)
assert "take 2" in state.view(0).prompt() and "0 points" in state.draw()
results = arena.run_tournament(["mcts", "greedy"], game, deals=4, workers=2, out="run")
record = results.record(0)
record.save("game.json")
assert fe.load_record("game.json").replay().winners() == [record.players.index("mcts")]
"""


@pytest.mark.slow
def test_a_compiled_game_needs_nothing_for_show_and_notices_an_edited_constant(tmp_path):
    packages = install(tmp_path, compiled_nim="compiled_nim.ruleset:CompiledNim")
    package = packages / "compiled_nim"
    shutil.copytree(ROOT / "examples" / "compiled_game" / "compiled_nim", package)
    variables = {"PYTHONPATH": str(packages), "PYTHONDONTWRITEBYTECODE": "1"}
    before = json.loads(run_python(COMPILED + WITH_TOOLS, tmp_path, **variables).stdout)
    edit(package / "__init__.py", "MOST_TAKEN = 3", "MOST_TAKEN = 2")
    after = json.loads(run_python(COMPILED, tmp_path, **variables).stdout)
    assert (before[0], after[0]) == ([0, 1, 2], [0, 1]) and before[1] != after[1]

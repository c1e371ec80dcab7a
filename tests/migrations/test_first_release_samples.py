"""What the first release stored opens, under the rules that it was played by.

That release made these samples, at places where its reading of the rules has since been corrected.
"""

import json
import lzma

import pytest

import future_energy_env as fe
from future_energy_env.arena import open_results, run_tournament
from future_energy_training.settings import make_settings
from tests.support import ROOT

SAMPLES = ROOT / "tests" / "samples" / "first_release"
# For each sample, what it was played under that is not today's default.
READINGS = {
    "future_energy": {"cards_before_purchase": False},
    "power_grid": {"first_city": "any", "first_round": "must_buy", "no_sale": "replace_lowest"},
}
each_corrected_game = pytest.mark.parametrize("name", READINGS)


def stored(name, kind):
    return json.loads((SAMPLES / f"{name}.{kind}.json").read_text("utf-8"))


def legal_kinds(state):
    return {state.game.action_layout[action].kind for action in state.legal_actions()}


@each_corrected_game
def test_a_record_replays_to_its_result_and_would_not_under_todays_rules(name):
    data = stored(name, "record")
    record = fe.load_record(SAMPLES / f"{name}.record.json")
    assert record.game.options.items() >= (data["options"] | READINGS[name]).items()
    for each in (record, fe.Record.from_dict(record.to_dict())):
        assert each.replay().scores() == data["result"]["scores"]
    with pytest.raises(fe.DataError, match="illegal"):
        fe.Record.from_dict({**data, "format": 2}).replay()


@pytest.mark.parametrize("spelt", ["1", 1.0, " 1.0"])
def test_the_reading_is_kept_however_the_version_is_spelt(spelt, tmp_path):
    record, state = (stored("power_grid", kind) | {"format": spelt} for kind in ("record", "state"))
    (tmp_path / "state.json").write_text(json.dumps(state))
    today = fe.load_game("power_grid", **state["options"])
    opened = fe.load_state(tmp_path / "state.json"), today.state_from_dict(state)
    for each in (fe.Record.from_dict(record), *opened):
        assert each.game.options["first_city"] == "any"


@pytest.mark.parametrize(("name", "new_move"), [("future_energy", "use"), ("power_grid", "pass")])
def test_a_state_goes_on_under_its_reading(name, new_move):
    data = stored(name, "state")
    today = fe.load_game(name, components=data["components"], reward="rank", **data["options"])
    state, given = fe.load_state(SAMPLES / f"{name}.state.json"), today.state_from_dict(data)
    assert state.to_dict() == given.to_dict() == state.game.state_from_dict(data).to_dict()
    assert state.to_dict()["position"] == data["position"]
    assert given.game.reward == "rank"
    corrected = today.state_from_dict({**data, "format": 2, **today.describe()})
    assert legal_kinds(corrected) - legal_kinds(state) == {new_move}
    with pytest.raises(fe.DataError, match=r"options\.num_players: differs"):
        fe.load_game(name, num_players=3).state_from_dict(data)


def test_a_tournament_replays_and_takes_more_games_only_under_its_reading(tmp_path):
    packed = (SAMPLES / "results.sqlite.xz").read_bytes()
    (tmp_path / "results.sqlite").write_bytes(lzma.decompress(packed))

    def go_on(**reading):
        game = fe.load_game("power_grid", num_players=2, rules="summary", max_rounds=12, **reading)
        entrants = ["a=random", "b=random"]
        return run_tournament(entrants, game, out=tmp_path, deals=4, trust_unchanged=True)

    before = [open_results(tmp_path).record(game).replay().to_dict() for game in range(6)]
    with pytest.raises(fe.OptionError, match=r'options\.first_city was "any"'):
        go_on()
    results = go_on(**READINGS["power_grid"])
    assert [results.record(game).replay().to_dict() for game in range(8)][:6] == before


@pytest.mark.parametrize(
    ("name", "variant"), [("future_energy", 'modules = "all"'), ("power_grid", 'rules = "Summary"')]
)
def test_a_training_run_keeps_its_reading_in_every_variant(name, variant, tmp_path):
    path, text = tmp_path / "settings.toml", f'game = "{name}"\n[[variants]]\noptions.{variant}'
    path.write_text(f"format = 1\n{text}")
    old = make_settings(path)
    path.write_text(old.to_toml())
    for settings in (old, make_settings(path)):
        base, varied = (game.options for game in settings.make_variants())
        assert varied.items() >= READINGS[name].items()
        assert base.get("first_city", "any") == "any"
    path.write_text(text)
    today = make_settings(path).make_variants()[1].options
    assert all(today[key] != value for key, value in READINGS[name].items())

"""Settings, and what a run stores of them."""

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_agents.policy.shipped import version_of
from future_energy_training.settings import make_settings
from tests.support import run_python

BASE = {"num_players": 2, "overrides": {"supply.money": 70, "prices.payout.0": 11}}


def money_and_payout(game):
    return game.components["supply"]["money"], game.components["prices"]["payout"][0]


def stored_and_read(settings, folder):
    (folder / "settings.toml").write_text(settings.self_contained().to_toml())
    return make_settings(folder / "settings.toml")


def described(settings):
    return [(game.describe(), game.reward) for game in settings.make_variants()]


def test_a_variants_overrides_add_to_the_base_games(tmp_path):
    variants = [
        {"options": {"overrides": {"supply.money": 80}}},
        {"options": {"overrides": {}}},
        {"options": {"overrides": {"supply.money": 80}}, "replaces_overrides": True},
        {"options": {"overrides": None}},
    ]
    settings = make_settings(game="power_grid", game_options=BASE, variants=variants)
    for each in (settings, stored_and_read(settings, tmp_path)):
        found = list(map(money_and_payout, each.make_variants()))
        assert found == [(70, 11), (80, 11), (70, 11), (80, 10), (50, 10)]


def test_overrides_given_over_a_file_add_to_its_own(tmp_path):
    stored_and_read(make_settings(game="power_grid", game_options=BASE), tmp_path)
    changes = {"overrides": {"supply.money": 80}}
    settings = make_settings(tmp_path / "settings.toml", game_options=changes)
    assert money_and_payout(settings.make_game()) == (80, 11)


def test_the_first_formats_variants_keep_the_rules_that_they_were_trained_under(tmp_path):
    (tmp_path / "old.toml").write_text("""
        format = 1
        game = "power_grid_v0"
        [game_options.overrides]
        "prices.payout.0" = 11
        [[variants]]
        options.overrides."supply.money" = 80
        [[variants]]
        options.num_players = 3
    """)
    old = make_settings(tmp_path / "old.toml", steps=5)
    for each in (old, stored_and_read(old, tmp_path)):
        assert list(map(money_and_payout, each.make_variants())) == [(50, 11), (80, 10), (50, 11)]


def test_a_run_stores_the_version_that_ppo_stands_for(tmp_path):
    names = {"init": "ppo", "opponents": {"ppo:temperature=1": 1, "ppo_v0": 2}}
    settings = make_settings(**names, stages=[{"evaluate_against": ["greedy", "ppo"]}])
    (stage,) = stored_and_read(settings, tmp_path).each_stage()
    newest = version_of("ppo", settings.game)
    assert (stage.init, stage.evaluate_against) == (newest, ["greedy", newest])
    assert stage.opponents == {f"{newest}:temperature=1": 1, "ppo_v0": 2}


def test_the_settings_import_no_torch():
    code = "import sys, future_energy_env.cli.train; print('torch' in sys.modules)"
    assert run_python(code).stdout.strip() == "False"


def test_a_variants_component_file_is_stored(tmp_path):
    shipped = fe.load_game("power_grid").ruleset.component_file.read_text()
    (rich := tmp_path / "rich.toml").write_text(shipped.replace("money = 50", "money = 90"))
    variants = [{"options": {"components": path}} for path in (rich, str(rich))]
    settings = make_settings(game="power_grid", variants=variants).self_contained()
    rich.unlink()
    games = stored_and_read(settings, tmp_path).make_variants()
    assert list(map(money_and_payout, games)) == [(50, 10), (90, 10), (90, 10)]


@pytest.mark.parametrize(
    ("options", "variant"),
    [
        ({"map": None, "components": None, "overrides": None, "reward": None}, {}),
        ({"map": "usa"}, {"map": None}),
        ({"num_players": np.int64(3), "order": (2, 0, 1)}, {"order": np.arange(3)}),
        ({"overrides": {"supply": {}, "supply.money": np.int32(60)}}, {}),
    ],
    ids=["None", "None over a value", "NumPy", "order of overrides"],
)
def test_whatever_load_game_takes_is_stored_with_its_meaning(tmp_path, options, variant):
    if options.get("overrides"):
        options["overrides"]["supply"] = fe.load_game("power_grid").components["supply"]
    settings = make_settings(
        game="power_grid", game_options=options, variants=[{"options": variant}]
    )
    assert described(stored_and_read(settings, tmp_path)) == described(settings)

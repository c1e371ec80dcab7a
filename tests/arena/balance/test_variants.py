"""Reading changes to the rules, and refusing those that cannot be measured."""

import contextlib
import functools

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.arena import run_balance
from future_energy_env.arena.balance.variants import check_choices, make_variants, parse_choices
from future_energy_env.io.files import write_text
from tests.arena.helpers import query, short_game


def test_values_are_read_as_people_type_them():
    typed = ["a.b = 1, 2", "modules=none,[largest_grid, new_grounds]", 'c="x,y"', "d=-1..2"]
    assert parse_choices(typed) == {
        "a.b": [1, 2],
        "modules": ["none", ["largest_grid", "new_grounds"]],
        "c": ["x,y"],
        "d": range(-1, 3),
    }


def test_several_keys_combine_and_another_component_file_can_be_one(tmp_path):
    game = short_game()
    text = game.ruleset.component_file.read_text().replace("one_line = 1", "one_line = 3")
    write_text(tmp_path / "dear.toml", text)
    choices = check_choices({"components": tmp_path / "dear.toml", "tolls.bank": np.arange(1, 3)})
    made = [variant.game.components for variant in make_variants(game, choices, separately=False)]
    assert [(c["prices"]["one_line"], c["tolls"]["bank"]) for c in made] == [(3, 1), (3, 2)]


def test_varying_one_entry_of_an_option_keeps_its_other_entries():
    game = short_game(given_tiles={0: "gas"})
    choices = {"given_tiles.1": ["investor"], "given_tiles": [{"2": "investor"}]}
    made = [variant.game.options for variant in make_variants(game, choices, separately=True)]
    assert [options["given_tiles"] for options in made] == [
        {"0": "gas", "1": "investor"},
        {"2": "investor"},
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"vary": {"prices.one_lin": [2]}}, "did you mean 'one_line'"),
        ({"vary": {"prices.one_line": [2, -1]}}, "prices.one_line=-1: "),
        ({"vary": {"prices.one_line": [1]}}, "nothing would change"),
        ({"vary": {"prices.one_line": []}}, "no values"),
        ({"vary": {"supply.money": range(10**9)}}, "the most in one run is 256"),
        ({"worth": "S9"}, "unknown card, tile or place 'S9'"),
        ({"targets": "seats"}, "needs ranges"),
        ({"tune": {"supply.money": [1, 2]}}, "needs a target"),
        ({"tune": {"supply.money": [1, 2]}, "targets": "rounds"}, "reads like rounds=12"),
        ({"tune": {"supply.money": [1, 2]}, "targets": "round=9"}, "did you mean 'rounds'"),
        ({"tune": {"supply.mony": [1, 2]}, "targets": "seats"}, "did you mean 'money'"),
    ],
)
def test_a_bad_experiment_is_refused_and_leaves_its_folder_usable(tmp_path, settings, message):
    with pytest.raises(fe.InputError, match=message):
        run_balance(out=tmp_path, strong=None, **settings)
    assert not any(query(path, "SELECT 1 FROM games") for path in tmp_path.glob("*.sqlite"))


@pytest.mark.parametrize(
    ("name", "options", "thing"),
    [
        ("future_energy", {"given_tiles": {1: "gas"}}, "investor"),
        ("future_energy", {"extra_contracts": {1: "C05"}}, "C06"),
        ("power_grid", {"reserved_plants": {1: 25}}, "plant 26"),
    ],
)
def test_a_gift_that_would_replace_another_is_refused(tmp_path, name, options, thing):
    with pytest.raises(fe.OptionError, match=r"gives seat 1 .* would replace"):
        run_balance(fe.load_game(name, **options), worth=[thing], deals=2, out=tmp_path)


def test_variants_that_differ_only_late_in_a_long_value_are_kept_apart():
    game = short_game()
    first, second = (game.components["contracts"] for _ in range(2))
    first[max(first)]["points"] += 1
    second[max(second)]["points"] += 2
    made = make_variants(game, {"contracts": [first, second]}, False)
    assert len({variant.label for variant in made}) == 2


@pytest.mark.parametrize(
    ("name", "options", "key", "value", "setting"),
    [
        ("future_energy", {}, "points.largest_grid", 9, "modules=largest_grid"),
        ("future_energy", {}, "public_contracts.P01.points", 9, "modules=public_contracts"),
        ("future_energy", {}, "cards_before_purchase", False, "modules=public_contracts"),
        ("future_energy", {}, "limits.nuclear_board", 1, "modules=new_grounds"),
        ("future_energy", {}, "players.2.majority", [5], "num_players=2"),
        (
            "future_energy",
            {"joint_building": False},
            "prices.joint_build",
            3,
            "joint_building=true",
        ),
        ("power_grid", {}, "players.3.end_cities", 12, "num_players=3"),
        ("powerline", {}, "island.most_per_token", 9, "adventure_island=true"),
        ("powerline", {}, "tiles.K.each", True, "scoring_tiles=any_with_special"),
        ("powerline", {}, "jokers.side_b", [7, 7], "side_b=true"),
    ],
)
def test_a_variant_of_what_is_not_in_play_is_refused_with_the_setting_that_brings_it_in(
    name, options, key, value, setting
):
    game = fe.load_game(name, **options)
    with pytest.raises(fe.OptionError, match=f"changes nothing in play: .* only with {setting}"):
        make_variants(game, {key: [value]}, separately=False)
    both = {key: [value]} | parse_choices([setting])
    assert len(make_variants(game, both, separately=False)) == 1


@pytest.mark.parametrize("name", fe.game_ids())
def test_numbers_that_a_game_calls_unused_do_not_change_its_games(name):
    def scores(game):
        states = game.states(30, seed=0)
        states.play_out("greedy", seed=0)  # random play scores 0 in Powerline, whatever the rules
        return [*game.playouts(30, seed=0).scores, *states.scores()]

    game = fe.load_game(name)
    unused, usual, tried = game.ruleset.balance_hooks().unused_keys, scores(game), 0
    for table in unused:
        parts = game.components
        with contextlib.suppress(KeyError, fe.InputError):
            *path, last = table.split(".")
            parent = functools.reduce(dict.__getitem__, path, parts)
            parent[last] = one_more(parent[last])
            assert np.array_equal(scores(fe.load_game(name, components=parts)), usual), table
            tried += 1
    assert tried >= 4


def one_more(value):
    if isinstance(value, dict):
        return {key: one_more(item) for key, item in value.items()}
    if isinstance(value, list):
        return [one_more(item) for item in value]
    return value + 1 if type(value) is int else value


def test_a_file_that_only_adds_a_map_is_refused_until_that_map_is_chosen(tmp_path):
    game = fe.load_game("power_grid")
    parts = game.components
    parts["maps"]["europe"] = parts["maps"]["usa"]
    del parts["numbering"]
    for asked in (
        {"vary": {"components": [parts]}},
        {"tune": {"components": [parts]}, "targets": "seats"},
    ):
        with pytest.raises(fe.OptionError, match=r"maps\.europe is used only with map=europe"):
            run_balance(game, out=tmp_path, **asked)
    assert len(make_variants(game, {"components": [parts], "map": ["europe"]}, False)) == 1


def test_a_grid_drops_the_combinations_that_play_as_the_unchanged_game():
    grid = {"modules": ["none", "largest_grid"], "points.largest_grid": [3]}
    (variant,) = make_variants(short_game(), grid, separately=False)
    assert variant.label == "modules=largest_grid, points.largest_grid=3"
    maps = make_variants(fe.load_game("power_grid"), {"map": ["germany", "usa"]}, False)
    assert [variant.label for variant in maps] == ["map=usa"]

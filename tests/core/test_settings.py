"""Numbers for each seat, and settings as reports and the manual spell them."""

import re
from pathlib import Path

import pytest

import future_energy_env as fe
from future_energy_env.arena.balance.variants import apply_changes, make_variants, parse_choices
from future_energy_env.cli.common import make_game
from future_energy_env.core.component_files import check_components, export_components
from future_energy_env.core.restrictions import parse_restriction
from future_energy_env.io.schema import parse_value, show_value


@pytest.mark.parametrize(
    ("name", "key", "amounts", "seen"),
    [
        ("future_energy", "money", [2, 3, 4, 9], [5, 3, 4, 9]),  # the first has had its revenue
        ("future_energy", "plants", [20, 9, 30, 7], [14, 3, 24, 1]),
        ("future_energy", "lines", [15, 3, 20], [15, 3, 20]),
        ("future_energy", "engineers", [1, 3], [1, 3]),
        ("power_grid", "money", [50, 60, 45], [50, 60, 45]),
        ("powerline", "points", [0, 20], [0, 20]),
        ("powerline", "jokers", [3, 0, 1], [3, 0, 1]),
    ],
)
def test_each_seat_starts_with_its_own_amount(name, key, amounts, seen):
    game = make_game(name, len(amounts), None, [f"supply.{key}={amounts}"])
    state = game.new_state(0)
    assert [player[key] for player in state.to_dict()["position"]["players"]] == seen
    assert game.state_from_dict(state.to_dict()).to_dict() == state.to_dict()
    slots = [game.rule_vector[game.rule_names.index(f"supply.{key}.{n}")] for n in (0, 1)]
    assert (slots[0] < slots[1]) == (amounts[0] < amounts[1]) and slots[0] != slots[1]


def test_a_seat_builds_no_more_houses_than_it_has():
    overrides = {"supply.houses": [14, 22, 22, 22], "short_two_players.end_cities": 14}
    overrides |= {f"players.{count}.end_cities": 14 for count in range(2, 7)}
    states = fe.load_game("power_grid", overrides=overrides).states(60, seed=0)
    states.play_out("greedy")
    built = [
        [network.bit_count() for network in row] for row in states.positions["network"].tolist()
    ]
    assert max(row[0] for row in built) == 14 < max(row[1] for row in built)


def test_one_seats_amount_can_be_set_varied_and_exported(tmp_path):
    game = fe.load_game("future_energy")
    found = make_variants(game, parse_choices(["supply.money.3=2..4"]), separately=False)
    assert [v.game.components["supply"]["money"] for v in found] == [[2, 2, 2, 3], [2, 2, 2, 4]]
    (path := tmp_path / "box.toml").write_text(export_components(game.name, found[1].changes))
    assert fe.load_game(game.name, components=path).describe() == found[1].game.describe()
    assert check_components(path)[:2] == (game.name, [4])


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("supply.money=[2,2,3]", r"supply\.money: a list of 3 for 4 player"),
        ("supply.money=[2]", r"supply\.money: a list of 1 for 4 player"),
        ("supply.money=[]", r"supply\.money: .*at least 1"),
        ("supply.money=[2,2,3,-4]", r"supply\.money\.3: must be from 0 to 1,000, not -4$"),
        ("supply.money=[2,2,3,true]", r"supply\.money\.3: should be a whole number$"),
        ("supply.money=-4", r"supply\.money: must be from 0 to 1,000, not -4$"),
        ("supply.money.4=3", r"supply\.money\.4: unknown key"),
        ("supply.plants=[20,20,20,5]", r"supply\.plants: too few"),
        ("supply.wildcards=[1,2,3,4]", r"supply\.wildcards: should be a valid integer"),
        ("given_tiles={0: gas, 0: coal}", "given_tiles: should be a valid dict"),
    ],
)
def test_a_list_that_does_not_fit_is_refused(setting, message):
    with pytest.raises(fe.OptionError, match=message):
        make_game("future_energy", None, None, [setting])


@pytest.mark.parametrize("table", ["all", 1, [], {}])
def test_a_seats_amount_in_a_table_that_was_replaced_is_refused(table):
    with pytest.raises(fe.OptionError, match="supply"):
        fe.load_game("future_energy", overrides={"supply": table, "supply.money.3": 2})


@pytest.mark.parametrize(
    "text", ['{"3": "gas"}', '{3: "gas"}', "{3: 'gas'}", "{3:gas}", '{3 = "gas"}', "{ 3=gas, }"]
)
def test_a_table_may_be_spelt_in_any_of_the_usual_ways(text):
    game = make_game("future_energy", None, None, [f"given_tiles={text}"])
    assert game.options["given_tiles"] == {"3": "gas"}


@pytest.mark.parametrize(
    "value",
    [
        None,
        "3",
        "true",
        "a, b=c",
        "it's",
        'a "b"',
        "",
        " x",
        "1..3",
        "C:\\box.toml",
        [[1, "x]"], []],
    ],
)
def test_a_printed_value_reads_back(value):
    assert parse_value(show_value(value)) == value
    nested = {"0": [value], "a: b": value}
    assert parse_value(show_value(nested)) == nested
    assert parse_choices([f"key={show_value(value)}"]) == {"key": [value]}


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("future_energy", {"given_tiles": {"3": "gas", "1": "coal"}, "supply.money": [2, 2, 3, 4]}),
        ("future_energy", {"modules": "largest_grid,new_grounds", "joint_building": False}),
        ("powerline", {"boards": ["2", "any"], "side_b": None, "stations.West Wind.points": 9}),
    ],
)
def test_a_variants_name_is_a_setting(name, changes):
    label, _, game = apply_changes(fe.load_game(name), changes)
    assert make_game(name, None, None, [label]).describe() == game.describe()
    assert parse_choices([label]) == {key: [value] for key, value in changes.items()}


@pytest.mark.parametrize("name", ["future_energy", "power_grid", "powerline"])
def test_each_default_in_the_manual_is_a_setting(name):
    game = fe.load_game(name)
    page = (Path(__file__).parents[2] / "docs" / f"{name}.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| `(\w+)` \| `([^`]+)` \|", page)
    settings = [f"{key}={value}" for key, value in rows if key in game.options]
    assert len(settings) >= 6
    assert (
        make_game(name, None, None, settings).backend.rules.tobytes()
        == game.backend.rules.tobytes()
    )


def test_any_space_may_follow_a_restrictions_first_word():
    game = fe.load_game("future_energy")
    assert parse_restriction(game, "Without\u00a0joint build").label == "without joint_build"

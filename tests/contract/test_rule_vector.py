"""`rule_names` and `rule_vector`, which policy files read by name."""

import hashlib

import numpy as np
import pytest

import future_energy_env as fe
from tests.contract.variants import VARIANTS, every_variant, load

SET_UP_OPTIONS = {
    "future_energy": {
        "given_contracts",
        "given_tiles",
        "extra_contracts",
        "extra_public_contracts",
    },
    "power_grid": {"regions", "order", "deck", "deck_after_step3", "reserved_plants"},
    "powerline": {"boards"},
}
NAMED_PARTS = {
    "future_energy": {
        "contracts",
        "starting_contracts",
        "public_contracts",
        "new_grounds",
        "boards",
    },
    "power_grid": {"plants", "maps"},
    "powerline": {"stations", "lines", "boards"},
}


def rules_of(name, **settings):
    game = fe.load_game(name, **settings)
    return dict(zip(game.rule_names, game.rule_vector.tolist(), strict=True))


def changed(name, **settings):
    base = rules_of(name)
    return {key: round(x, 3) for key, x in rules_of(name, **settings).items() if x != base[key]}


@every_variant
def test_all_variants_have_the_same_names_and_a_read_only_vector_in_range(variant):
    game = load(variant)
    assert game.rule_names == fe.load_game(VARIANTS[variant][0]).rule_names
    assert game.rule_vector.shape == (len(game.rule_names),)
    assert game.rule_vector.dtype == np.float32 and not game.rule_vector.flags.writeable
    assert game.rule_vector.min() >= 0 and game.rule_vector.max() <= 1


@pytest.mark.parametrize("name", SET_UP_OPTIONS)
def test_only_set_ups_and_named_parts_are_left_out(name):
    game = fe.load_game(name)
    heads = {key.partition(".")[0].partition("=")[0] for key in game.rule_names}
    assert game.options.keys() - heads == SET_UP_OPTIONS[name]
    assert game.components.keys() - heads == {"format", "game", "numbering", *NAMED_PARTS[name]}


def test_a_number_moves_its_own_slot_visibly_and_never_saturates():
    assert changed("future_energy", overrides={"prices.one_line": 3}) == {"prices.one_line": 0.667}
    assert changed("powerline", overrides={"tiles.A.points.1.2": 0}) == {
        "tiles.A.points.1.2": 0.143
    }
    tolls = [
        rules_of("future_energy", overrides={"tolls.bank": toll})["tolls.bank"]
        for toll in (0, 1, 2, 999, 1000)
    ]
    assert tolls == sorted(set(tolls))


def test_each_seat_in_play_has_a_slot():
    rules = rules_of("future_energy", num_players=3, overrides={"supply.money": 8})
    assert [rules[f"supply.money.{seat}"] for seat in range(4)] == [0.75, 0.75, 0.75, 0]
    assert changed("powerline", blue_side=[1]) == {"blue_side.1": 1}


def test_options_count_as_they_are_in_force():
    assert changed("power_grid", map="USA") == {"map=germany": 0, "map=usa": 1}
    assert changed("power_grid", map="germany", winner="powered") == {}
    assert changed("power_grid", rules="summary")["winner=connected"] == 1
    assert changed("powerline", scoring_tiles="any")["side_b"] == 1
    assert changed("future_energy", modules="new_grounds") == {"modules=new_grounds": 1}


def test_a_given_set_up_leaves_no_trace():
    assert changed("power_grid", order=[3, 1, 0, 2], deck_after_step3=[50, 46]) == {}
    assert changed("future_energy", given_tiles={0: "gas"}, given_contracts={1: "S2"}) == {}


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("future_energy", "6fd2bb44d0b7"),
        ("power_grid", "0dc39f29ae82"),
        ("powerline", "bbcb82273813"),
    ],
)
def test_the_names_and_their_scales_stay(name, digest):
    """A trained policy would misread a renamed slot, or one whose shipped number has changed."""
    game = fe.load_game(name)
    tables = {key: table for key, table in game.components.items() if key not in NAMED_PARTS[name]}
    del tables["numbering"], tables["format"]
    text = repr((game.rule_names, game.rule_vector.tolist(), tables))
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == digest

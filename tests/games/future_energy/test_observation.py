"""The features that are worked out, on a position small enough to work them out by hand."""

import pytest

import future_energy_env as fe
from tests.games.future_energy.positions import ANNIE, BILL, JIM, KATIE, arrange, play

ICONS = ["coal", "gas", "nuclear", "oil", "investor", "engineer"]
A1, A2, B1 = 1, 2, 6


@pytest.fixture
def state():
    return arrange(
        seats={
            ANNIE: {"money": 3, "contracts": ["coal gas- oil", "gas- coal"]},
            JIM: {"money": 2, "contracts": ["gas coal nuclear oil"]},
            KATIE: {"money": 1, "contracts": ["coal oil"]},
        },
        tiles={"A1": "coal", "A3": "coal", "B2": "gas", "C1": "ground", "E5": "investor"},
        lines={"S-B1": [ANNIE], "S-A1": [JIM]},
        plants={"A5": [0, 1, 0, 0]},
        phase="move",
    )


def feature(state, block, name, seat=ANNIE):
    block = state.game.observation_layout[block]
    return block.of(state.observation(seat))[:, block.features.index(name)].tolist()


def test_an_icon_shows_the_contract_that_it_brings_nearest_to_completion(state):
    assert feature(state, "icon", "finish_0") == [1, 0, 0, 1 / 2, 0, 0]
    assert feature(state, "icon", "finish_1") == [1 / 4] * 4 + [0, 0]
    assert feature(state, "icon", "finish_3", JIM) == feature(state, "icon", "finish_0")
    assert feature(state, "card", "finish")[:6] == [1 / 2, 1, 1 / 4, 1 / 2, 1, 0]


def test_joiners_are_rivals_with_both_the_plant_and_the_fee(state):
    assert feature(state, "icon", "joiners") == [1 / 4] * 4 + [0, 0]
    assert feature(state, "icon", "joiners", BILL) == [2 / 4, 1 / 4, 1 / 4, 2 / 4, 0, 0]


def test_an_icon_shows_its_cheapest_tile(state):
    # E5 is five bare links from the start.
    tolls = {"coal": 1, "gas": 1, "investor": 5}
    expected = [2 / (2 + tolls[icon]) if icon in tolls else 0 for icon in ICONS]
    assert feature(state, "icon", "cheapness") == pytest.approx(expected)


def test_a_site_shows_its_icon_and_the_tiles_around_it(state):
    assert feature(state, "site", "icon")[:4] == pytest.approx([0, 1 / 6, 0, 1 / 6])
    assert feature(state, "site", "tiles_near")[A2] == pytest.approx(3 / 5)
    # Jim can build on all three around B1; Annie, who follows Bill, has no gas plant.
    assert feature(state, "site", "next_matches_near")[B1] == pytest.approx(3 / 5)
    assert feature(state, "site", "next_matches_near", BILL)[B1] == pytest.approx(2 / 4)


def test_a_player_shows_the_work_in_hand(state):
    assert feature(state, "player", "waiting") == pytest.approx([3 / 8, 4 / 9, 2 / 7, 1 / 6])
    assert feature(state, "player", "icons") == pytest.approx([2 / 6, 4 / 6, 2 / 6, 1 / 6])
    assert feature(state, "player", "prospects")[0] == pytest.approx(7.5 / 17.5)
    assert feature(state, "player", "near_new_region") == [1 / 2, 1 / 2, 0, 0]


def test_the_crew_shows_what_a_plant_adds_where_it_stands(state):
    assert feature(state, "region", "crew") == [0] * 5
    play(state, "move A1")
    assert feature(state, "site", "crew")[A1] == 1
    assert feature(state, "region", "crew") == [1, 0, 0, 0, 0]
    # Level with Jim, she would share the first two places: (6 + 3) // 2.
    assert feature(state, "global", "majority_gain") == pytest.approx([4 / 7])


@pytest.mark.parametrize("amount", [31, 32, 63, 64, 1000])
def test_amounts_on_both_sides_of_the_looked_up_ones_are_scaled_alike(amount):
    overrides = {"supply.money": amount - 3, "revenue.base": 3, "tolls.bank": amount}
    state = fe.load_game("future_energy", overrides=overrides).new_state(0)
    assert feature(state, "player", "money")[0] == pytest.approx(amount / (amount + 5))
    beside_the_crew = sorted(feature(state, "site", "cheapness"))[-2]
    assert beside_the_crew == pytest.approx(2 / (2 + amount))

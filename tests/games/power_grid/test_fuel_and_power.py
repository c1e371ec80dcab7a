import pytest

import future_energy_env as fe
from tests.games.power_grid.tables import FAR, finish_phase, game_for, legal, play, seen, table

HALF_SOLD = {"coal": 10, "oil": 10}


@pytest.mark.parametrize(
    ("plants", "fuel", "buyable"),
    [
        ([18], {}, []),
        ([6, 11], {"garbage": 1, "uranium": 2}, ["garbage"]),
        ([5], {"coal": 3}, ["coal", "oil"]),
        ([5], {"coal": 3, "oil": 1}, []),
        ([4, 5], {"oil": 4}, ["coal"]),
        ([4, 5], {"coal": 7}, ["coal", "oil"]),
        ([4, 5, 9], {"coal": 8, "oil": 1}, ["oil"]),
        ([4, 5, 9], {"coal": 6, "oil": 4}, []),
    ],
)
def test_only_fuel_that_can_be_stored_is_for_sale(plants, fuel, buyable):
    state = table(game_for(), "fuel", plants=[plants], fuel=[fuel], fuel_market=HALF_SOLD)
    assert legal(state) == {"end buying", *(f"buy {name}" for name in buyable)}


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"money": [13]}, "takes 14 Elektro"),
        ({"fuel_market": {"uranium": 0}}, "the market has no uranium"),
        ({"fuel": [{"uranium": 2}]}, "no plant has room"),
    ],
)
def test_a_purchase_is_masked_without_money_stock_or_room(changes, reason):
    state = table(game_for(), "fuel", plants=[[11]], **changes)
    assert legal(state) == {"end buying"}
    with pytest.raises(fe.IllegalActionError, match=reason):
        play(state, "buy uranium")


def test_the_last_elektro_can_be_spent():
    state = play(table(game_for(), "fuel", plants=[[11]], money=[14]), "buy uranium")
    assert (seen(state)["players"][0]["money"], seen(state)["fuel_prices"]["uranium"]) == (0, 16)


@pytest.mark.parametrize(
    ("plants", "fuel", "runs"),
    [
        ([4, 18], {"coal": 1}, ["18"]),
        ([3, 4], {"coal": 2, "oil": 1}, ["4"]),
        ([5], {"coal": 1}, []),
        ([5], {"coal": 1, "oil": 2}, ["5 on coal+oil", "5 on oil+oil"]),
        ([5], {"coal": 2, "oil": 2}, ["5 on coal+coal", "5 on coal+oil", "5 on oil+oil"]),
    ],
)
def test_a_plant_runs_only_on_a_whole_load(plants, fuel, runs):
    state = table(game_for(), "power", plants=[plants], fuel=[fuel], fuel_market=HALF_SOLD)
    assert legal(state) == {"end powering", *(f"run {name}" for name in runs)}


def test_a_plant_runs_once_a_round_and_surplus_power_is_lost():
    state = table(game_for(), "power", plants=[[16], [18]], fuel=[{"oil": 4}], networks=[FAR[:2]])
    play(state, "run 16")
    assert legal(state) == {"end powering"}
    for name, reason in ("run 16", "already run"), ("run 18", "does not own"):
        with pytest.raises(fe.IllegalActionError, match=reason):
            play(state, name)
    play(state, "end powering")
    assert (seen(state)["players"][0]["money"], seen(state)["fuel_supply"]["oil"]) == (50 + 33, 4)


def test_more_than_twenty_cities_pay_as_twenty():
    game = game_for(2, overrides={"players.2.end_cities": 22, "plants.37.cities": 21})
    nothing = {"market": [], "deck": [], "buried": [], "step3_card": "gone", "step": 3}
    state = table(game, "power", plants=[[37]], networks=[[*FAR, "Essen"]], **nothing)
    assert seen(play(state, "run 37", "end powering"))["players"][0]["money"] == 50 + 150


def test_resupply_is_limited_by_the_supply_and_by_the_spaces():
    state = table(
        game_for(overrides={"fuels.oil.total": 30}),
        "power",
        plants=[[8]],
        fuel=[{"coal": 6}],
        fuel_market={"coal": 17, "oil": 23},
    )
    stock = seen(finish_phase(state))["fuel_market"]
    assert stock == {"coal": 18, "oil": 24, "garbage": 7, "uranium": 3}


@pytest.mark.parametrize(
    ("plants", "fuel", "powered"),
    [
        ([8, 10, 15], {"coal": 4}, 5),  # not the plant that burns most
        ([12, 36, 29], {"coal": 3, "oil": 1}, 11),  # the oil goes to the better hybrid
        ([12, 16, 18], {"coal": 1, "oil": 2}, 5),
        ([33, 37, 39], {"uranium": 1}, 12),  # no more than the network
    ],
)
def test_the_final_powering_is_the_best_possible(plants, fuel, powered):
    given = {"plants": [plants], "fuel": [fuel], "fuel_market": HALF_SOLD, "networks": [FAR[:12]]}
    state = finish_phase(table(game_for(max_rounds=2), "build", **given))
    assert (state.end_cause, state.scores()) == ("round_limit", [powered, 0, 0])

import pytest

import future_energy_env as fe
from tests.games.power_grid.tables import FAR, game_for, legal, market, play, seen, table

ESSEN_EXAMPLE = {"networks": [["Essen"], ["Düsseldorf"]], "money": [500]}
STEP_1_PRICES = {"Duisburg": 10, "Dortmund": 14, "Münster": 16, "Aachen": 21, "Köln": 16}


def prices(state):
    """What each legal build really takes from the player."""
    before, paid = seen(state)["players"][state.current_player]["money"], {}
    for name in legal(state) - {"end building"}:
        after = seen(play(state.clone(), name))["players"][state.current_player]["money"]
        paid[name.removeprefix("build ")] = before - after
    return paid


def test_the_summarys_essen_example_under_its_own_rules():
    game = game_for(rules="summary")
    assert prices(table(game, "build", **ESSEN_EXAMPLE)) == STEP_1_PRICES
    # Düsseldorf has a free slot in step 2, and so bars the way to Aachen and Köln.
    in_step_2 = {"Duisburg": 10, "Dortmund": 14, "Münster": 16, "Düsseldorf": 17}
    assert prices(table(game, "build", step=2, **ESSEN_EXAMPLE)) == in_step_2


def test_the_summarys_essen_example_under_the_published_rules():
    paid = prices(table(game_for(), "build", **ESSEN_EXAMPLE))
    assert paid.items() >= {**STEP_1_PRICES, "Osnabrück": 23, "Kassel": 32, "Trier": 36}.items()
    assert len(paid) == 21 - 2
    in_step_2 = prices(table(game_for(), "build", step=2, **ESSEN_EXAMPLE))
    assert in_step_2 == paid | {"Düsseldorf": 17}


def test_building_opens_the_way_through_a_city_under_the_summarys_rule():
    state = table(game_for(building="through_full"), "build", **ESSEN_EXAMPLE)
    with pytest.raises(fe.IllegalActionError, match="every path to it leads through a city"):
        play(state, "build Osnabrück")
    assert prices(play(state, "build Münster"))["Osnabrück"] == 17


def test_a_connection_is_paid_for_each_time_it_is_used():
    state = play(table(game_for(), "build", **ESSEN_EXAMPLE), "build Köln")
    assert prices(state)["Aachen"] == 10 + 7
    assert prices(play(table(game_for(), "build", **ESSEN_EXAMPLE), "build Aachen"))["Köln"] == 16


def test_paths_stay_inside_the_regions_in_play():
    def price(*regions):
        state = table(game_for(4), "build", networks=[["Berlin"]], regions=regions, money=[99])
        return prices(state)["Kassel"]

    # By Halle and Erfurt, or else by Magdeburg and Hannover.
    assert price("west", "northwest", "northeast", "east") == 10 + 17 + 6 + 15
    assert price("west", "northwest", "northeast", "southwest") == 10 + 10 + 15 + 15


LATE_START = {"step": 2, "networks": [[], ["Essen", "Köln"], ["Köln"]], "money": [99]}


@pytest.mark.parametrize("rules", ["published", "summary"])
def test_a_first_city_is_an_empty_one(rules):
    state = table(game_for(rules=rules), "build", **LATE_START)
    assert list(prices(state).values()) == [10] * 19
    with pytest.raises(fe.IllegalActionError, match="a first house must go in an empty city"):
        play(state, "build Essen")
    assert prices(play(state, "build Duisburg"))["Essen"] == 15


@pytest.mark.parametrize(("rules", "paid"), [("published", [15] * 20), ("summary", [])])
def test_a_first_city_when_no_empty_one_is_left(rules, paid):
    networks = [[], [*FAR[:10], "Essen"], [*FAR[10:], "Essen"]]
    state = table(game_for(rules=rules), "build", step=2, networks=networks)
    assert list(prices(state).values()) == paid


def test_by_option_a_first_city_may_be_any_with_a_free_slot():
    paid = prices(table(game_for(first_city="any"), "build", **LATE_START))
    assert (paid.pop("Essen"), set(paid.values()), len(paid)) == (15, {10}, 19)


def test_the_third_slot_opens_in_step_3():
    networks = [["Duisburg"], ["Essen"], ["Essen"]]
    state = table(game_for(), "build", step=3, step3_card="gone", buried=[], networks=networks)
    assert prices(state)["Essen"] == 20


@pytest.mark.parametrize(
    ("city", "reason"),
    [
        ("Essen", "already has a house"),
        ("Düsseldorf", "full in step 1"),
        ("Hamburg", "not in play"),
        ("Köln", "takes 16 Elektro, and the player has 14"),
    ],
)
def test_an_illegal_city_is_masked_and_refused_with_its_reason(city, reason):
    state = table(game_for(), "build", **ESSEN_EXAMPLE | {"money": [14]})
    assert legal(state) == {"build Duisburg", "build Dortmund", "end building"}
    with pytest.raises(fe.IllegalActionError, match=reason):
        play(state, f"build {city}")


def test_a_network_holds_at_most_22_cities():
    given = {"networks": [[*FAR, "Essen"]], "money": [500], "market": [23, 24, 25, 26]}
    state = play(table(game_for(4), "build", **given), "build Stuttgart")
    assert legal(state) == {"end building"}
    with pytest.raises(fe.IllegalActionError, match="no house left"):
        play(state, "build Passau")


@pytest.mark.parametrize(("rule", "lowest"), [("up_to_network", 6), ("below_network", 5)])
def test_obsolete_plants_leave_and_so_do_their_obsolete_replacements(rule, lowest):
    cards = {"market": [4 + (rule == "up_to_network"), *range(20, 27)], "deck": [3, lowest, 30]}
    state = table(game_for(obsolete=rule), "build", networks=[FAR[:4]], money=[99], **cards)
    assert market(play(state, "build Fulda")) == [lowest, *range(20, 27)]


@pytest.mark.parametrize(("rule", "stays"), [("up_to_network", False), ("below_network", True)])
def test_a_plant_whose_number_equals_the_largest_network(rule, stays):
    state = table(game_for(obsolete=rule), "build", networks=[FAR[:4]], market=[5, *range(20, 27)])
    assert (5 in market(play(state, "build Fulda"))) == stays

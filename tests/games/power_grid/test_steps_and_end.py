import pytest

from tests.games.power_grid.tables import (
    FAR,
    finish_phase,
    game_for,
    legal,
    market,
    play,
    seen,
    table,
)

SIX_CITIES = {"networks": [FAR[:6], ["Essen"]], "money": [200]}
# The next city makes plant 5 obsolete, and the next card is the step 3 card.
CARD_ON_TOP = {"networks": [FAR[:4]], "money": [200], "market": [5, *range(20, 27)], "deck": []}
ORDERED = {"deck_after_step3": [46, 42, 50, 44]}
STEP_3 = {"step": 3, "step3_card": "gone", "buried": []}


def resupplied_oil(state):
    """With three players, 2 in step 1, 3 in step 2 and 4 in step 3."""
    before = seen(state)["fuel_market"]["oil"]
    return seen(finish_phase(state))["fuel_market"]["oil"] - before


def test_turn_order_goes_by_cities_and_then_by_the_highest_plant():
    given = {"networks": [FAR[:1], FAR[1:2], FAR[2:4]], "plants": [[10, 11, 12], [3, 14], [4]]}
    assert seen(finish_phase(table(game_for(), "power", **given)))["order"] == [2, 1, 0]


@pytest.mark.parametrize(("rule", "step"), [("after_building", 1), ("at_once", 2)])
def test_when_step_2_starts(rule, step):
    state = play(table(game_for(step2=rule), "build", **SIX_CITIES), "build Nürnberg")
    assert (seen(state)["step"], "build Essen" in legal(state)) == (step, step == 2)
    assert market(state)[0] == 20
    finish_phase(state)
    assert (seen(state)["step"], market(state)[0], resupplied_oil(state)) == (2, 21, 3)


@pytest.mark.parametrize(("rule", "lowest"), [("after_building", 20), ("at_once", 21)])
def test_whether_the_lowest_plant_leaves_in_later_rounds_of_step_2(rule, lowest):
    state = table(game_for(step2=rule), "build", step=2, networks=[FAR[:8]])
    assert market(finish_phase(state))[0] == lowest


def test_the_highest_plant_is_buried_each_round_before_step_3():
    state = finish_phase(table(game_for(), "power"))
    assert (market(state), seen(state)["buried"]) == ([*range(20, 27), 28], [27, 42, 44, 46, 50])


@pytest.mark.parametrize("rule", ["next_phase", "at_once"])
def test_a_step_3_card_drawn_in_an_auction_waits_for_the_end_of_that_phase(rule):
    game = game_for(step3=rule, **ORDERED)
    state = play(table(game, "offer", step=2, deck=[]), "offer 20", "drop", "drop")
    assert (seen(state)["step"], seen(state)["step3_card"]) == (2, "market")
    play(state, "offer 21", "drop")
    assert (seen(state)["current"], seen(state)["future"]) == ([22, 23, 24, 25], [26, 27, 46])
    assert "offer 26" not in legal(state)
    finish_phase(state)
    assert (seen(state)["step"], seen(state)["current"]) == (3, [23, 24, 25, 26, 27, 46])


def test_a_step_3_card_drawn_because_nothing_was_sold_acts_before_fuel_is_bought():
    state = finish_phase(table(game_for(), "offer", step=2, deck=[]))
    assert (seen(state)["step"], seen(state)["current"]) == (3, [22, 23, 24, 25, 26, 27])


@pytest.mark.parametrize(("rule", "step"), [("next_phase", 2), ("at_once", 3)])
def test_when_step_3_starts_if_its_card_is_drawn_while_building(rule, step):
    networks = {"networks": [FAR[:4], ["Kassel"], ["Kassel"]]}
    state = table(game_for(step3=rule), "build", step=2, **CARD_ON_TOP | networks)
    play(state, "build Fulda")
    assert (seen(state)["step"], "build Kassel" in legal(state)) == (step, step == 3)
    assert market(state) == [21, 22, 23, 24, 25, 26]
    assert resupplied_oil(finish_phase(state)) == 4


def test_a_step_3_card_drawn_after_powering_leaves_that_resupply_to_step_2():
    state = table(game_for(), "power", step=2, deck=[])
    assert resupplied_oil(state) == 3
    assert (seen(state)["step"], seen(state)["current"]) == (3, [21, 22, 23, 24, 25, 26])


@pytest.mark.parametrize("phase", ["offer", "build", "power"])
def test_a_step_3_card_drawn_in_step_1_brings_step_2s_removal_first(phase):
    state = table(game_for(**ORDERED), phase, **CARD_ON_TOP)
    if phase == "build":
        play(state, "build Fulda", "build Würzburg", "build Nürnberg")
    finish_phase(state)
    expected = [21, 22, 23, 24, 25, 46] if phase == "power" else [22, 23, 24, 25, 26, 46]
    assert (seen(state)["step"], seen(state)["current"]) == (3, expected)


def test_a_step_3_card_drawn_for_step_2s_removal_starts_step_3_in_the_same_round():
    state = finish_phase(table(game_for(), "build", networks=[FAR[:7]], deck=[]))
    assert (seen(state)["step"], market(state)) == (3, [22, 23, 24, 25, 26, 27])
    assert resupplied_oil(state) == 4


def test_the_market_runs_out_once_the_deck_is_empty():
    state = finish_phase(table(game_for(), "power", market=[40], deck=[], **STEP_3))
    assert (market(state), legal(state)) == ([], {"pass"})
    assert seen(finish_phase(state))["phase"] == "fuel"


@pytest.mark.parametrize(
    ("rule", "removed", "step2", "end"), [("long", 8, 10, 21), ("short", 10, 7, 17)]
)
def test_the_length_of_a_game_for_two(rule, removed, step2, end):
    game = game_for(2, two_players=rule)
    assert len(game.new_state(seed=0).to_dict()["position"]["removed"]) == removed

    def after_building(cities):
        given = {"networks": [[*FAR, "Essen"][:cities]], "market": list(range(22, 28))}
        return finish_phase(table(game, "build", **given))

    assert [seen(after_building(n))["step"] for n in (step2 - 1, step2)] == [1, 2]
    assert [after_building(n).is_terminal for n in (end - 1, end)] == [False, True]


def last_building(*, money=(0, 0, 0), plants=([33], [37], [18]), sizes=(17, 5, 2), **options):
    networks = [FAR[:size] for size in sizes]
    given = {"networks": networks, "plants": plants, "money": money, **STEP_3}
    return table(game_for(**options), "build", 2, **given)


def test_the_others_still_build_after_the_end_is_reached():
    state = play(last_building(sizes=(1, 1, 17)), "end building")
    assert state.current_player == 1
    assert finish_phase(state).end_cause == "cities"


@pytest.mark.parametrize(
    ("rule", "scores", "winner"), [("powered", [2, 4, 2], 1), ("connected", [17, 5, 2], 0)]
)
def test_what_decides_the_winner(rule, scores, winner):
    state = finish_phase(last_building(plants=([18], [37], [33]), winner=rule))
    assert (state.scores(), state.winners()) == (scores, [winner])


@pytest.mark.parametrize(
    ("rule", "money", "sizes", "winners"),
    [
        ("powered", (3, 4, 99), (17, 5, 2), [1]),
        ("powered", (4, 4, 99), (17, 5, 2), [0]),
        ("powered", (4, 4, 99), (17, 17, 2), [0, 1]),
        ("connected", (3, 4, 99), (17, 17, 2), [1]),
        ("connected", (4, 4, 99), (17, 17, 2), [0, 1]),
    ],
)
def test_ties_go_to_money_then_to_cities_and_are_then_shared(rule, money, sizes, winners):
    assert finish_phase(last_building(money=money, sizes=sizes, winner=rule)).winners() == winners


def test_the_published_end_pays_no_last_income():
    state = finish_phase(last_building())
    assert state.is_terminal
    assert [player["money"] for player in seen(state)["players"]] == [0, 0, 0]


def test_the_summarys_end_pays_a_last_income_but_measures_power_before_it():
    state = finish_phase(last_building(end="after_round"))
    finish_phase(play(state, "end powering", "run 37"))
    assert [player["money"] for player in seen(state)["players"]] == [10, 54, 10]
    assert (state.scores(), state.winners()) == ([4, 4, 2], [1])


def test_a_finished_game_loads_with_its_result():
    state = finish_phase(table(game_for(max_rounds=2), "build", money=[1, 3, 2]))
    loaded = state.game.state_from_dict(state.to_dict())
    assert (loaded.end_cause, loaded.winners(), loaded.current_player) == ("round_limit", [1], None)

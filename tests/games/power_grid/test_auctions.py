import pytest

import future_energy_env as fe
from tests.games.power_grid.tables import finish_phase, game_for, legal, market, play, seen, table

THREE_PLANTS = [[4, 5, 6]]


def test_the_first_round_offers_only_the_current_market_and_no_pass():
    state = game_for().new_state(seed=1)
    assert legal(state) == {f"offer {n}{more}" for n in (3, 4, 5, 6) for more in ("", " and raise")}


def test_a_player_too_poor_for_any_plant_may_pass_even_in_the_first_round():
    assert legal(game_for(overrides={"supply.money": 2}).new_state(seed=1)) == {"pass"}


def test_a_reserved_plant_goes_to_its_seat_alone_and_unopposed():
    state = game_for(reserved_plants={0: 5, 1: 4}).new_state(seed=1)
    assert {name.split()[1] for name in legal(state)} == {"3", "5", "6"}
    with pytest.raises(fe.IllegalActionError, match="reserved for seat 1"):
        play(state, "offer 4")
    play(state, "offer 5")
    (sale,) = (event for event in state.full_history() if event.kind == "sale")
    assert (sale.player, sale.amount) == (0, 5)


def test_offers_are_limited_by_money():
    state = table(game_for(), "offer", money=[21])
    assert legal(state) == {"offer 20", "offer 20 and raise", "offer 21", "pass"}


def bids_from(state, seat):
    """The amount reached by every run of the seat's decisions that ends in a bid."""
    for action in state.legal_actions():
        after = state.clone()
        after.apply(action)
        if seen(after)["phase"] == "raise":
            assert after.current_player == seat and "drop" not in legal(after)
            yield from bids_from(after, seat)
        elif seen(after)["auction"]["leader"] == seat:
            yield seen(after)["auction"]["price"]


@pytest.mark.parametrize("money", [20, 21, 30, 31, 57])
def test_every_bid_up_to_ones_money_can_be_made_in_exactly_one_way(money):
    state = play(table(game_for(), "offer", money=[50, money]), "offer 20")
    assert sorted(bids_from(state, 1)) == list(range(21, money + 1))


def test_an_auction_can_open_at_any_amount_from_face_value():
    state = table(game_for(), "offer", money=[45], market=[20, 46, 50], buried=[])
    assert sorted(bids_from(state, 0)) == list(range(20, 46))


def test_bids_go_clockwise_past_those_who_passed_bought_or_dropped_out():
    state = table(game_for(5), "offer", 3, order=[1, 3, 0, 4, 2], waiting=[0, 2, 3, 4])
    asked = []
    for name in ("offer 20", "drop", "raise 1", "raise 2", "raise 1", "drop", "drop"):
        asked.append(state.current_player)
        play(state, name)
    assert asked == [3, 4, 0, 2, 3, 0, 2]
    assert seen(state)["players"][3]["plants"] == [20]
    assert [player["money"] for player in seen(state)["players"]] == [50, 50, 50, 26, 50]


@pytest.mark.parametrize(("rule", "chooser"), [("turn_order", 2), ("clockwise", 1)])
@pytest.mark.parametrize("moves", [["pass"], ["offer 20", "drop", "drop"]])
def test_who_chooses_after_the_chooser_is_done(rule, chooser, moves):
    state = play(table(game_for(next_chooser=rule), "offer", order=[0, 2, 1]), *moves)
    assert state.current_player == chooser


@pytest.mark.parametrize("rule", ["turn_order", "clockwise"])
def test_a_chooser_who_is_outbid_chooses_again(rule):
    state = table(game_for(next_chooser=rule), "offer")
    play(state, "offer 20", "raise 1", "drop", "drop")
    assert (state.current_player, seen(state)["waiting"]) == (0, [0, 2])


def test_the_first_round_is_reordered_by_the_plants_bought():
    state = game_for(order=[0, 1, 2]).new_state(seed=0)
    play(state, "offer 4", "drop", "drop", "offer 3", "drop", "offer 6")
    assert (seen(state)["order"], state.current_player) == ([2, 0, 1], 1)


def test_the_lowest_plant_is_replaced_only_when_nothing_is_sold():
    assert market(finish_phase(table(game_for(), "offer"))) == [21, 22, 23, 24, 25, 26, 27, 28]
    sold = finish_phase(play(table(game_for(), "offer"), "offer 23", "drop", "drop"))
    assert market(sold) == [20, 21, 22, 24, 25, 26, 27, 28]


@pytest.mark.parametrize(("rule", "plants"), [("older", [4, 5, 6]), ("any", [4, 5, 6, 22])])
def test_which_plants_may_be_scrapped(rule, plants):
    state = table(game_for(scrapping=rule), "offer", plants=THREE_PLANTS)
    assert legal(play(state, "offer 22", "drop", "drop")) == {f"scrap {n}" for n in plants}


def test_two_players_keep_four_plants():
    state = play(table(game_for(2), "offer", plants=THREE_PLANTS), "offer 22", "drop")
    assert (seen(state)["phase"], seen(state)["players"][0]["plants"]) == ("offer", [4, 5, 6, 22])


@pytest.mark.parametrize(("rule", "supply"), [("older", 18), ("any", 16)])
def test_where_spare_fuel_goes(rule, supply):
    state = table(game_for(scrapping=rule), "offer", plants=THREE_PLANTS, fuel=[{"garbage": 2}])
    play(state, "offer 22", "drop", "drop", "scrap 6")
    assert seen(state)["players"][0]["fuel"]["garbage"] == 0
    assert seen(state)["fuel_supply"]["garbage"] == supply


def test_fuel_moves_to_the_new_plant():
    state = table(game_for(), "offer", plants=THREE_PLANTS, fuel=[{"oil": 4}])
    play(state, "offer 21", "drop", "drop", "scrap 5")
    assert seen(state)["players"][0]["fuel"]["oil"] == 4


def test_the_player_chooses_between_coal_and_oil_where_a_hybrid_has_room_for_either():
    fuel = {"fuel": [{"coal": 5, "oil": 2}], "fuel_market": {"coal": 10}}
    state = table(game_for(), "offer", plants=THREE_PLANTS, **fuel)
    play(state, "offer 22", "drop", "drop", "scrap 4")
    for name in ("discard oil", "discard coal"):
        assert legal(state) == {"discard coal", "discard oil"}
        play(state, name)
    assert seen(state)["players"][0]["fuel"] == {"coal": 3, "oil": 1, "garbage": 0, "uranium": 0}
    assert seen(state)["phase"] == "offer"


@pytest.mark.parametrize(
    ("moves", "refused", "reason"),
    [
        ([], "offer 24", "not in the current market"),
        ([], "offer 23 and raise", "takes 24 Elektro, and the player has 23"),
        ([], "raise 1", "is to put a plant up for auction"),
        (["offer 20"], "raise 6", "takes 26 Elektro, and the player has 25"),
        (["offer 20"], "raise 10 and more", "takes 31 Elektro"),
        (["offer 20"], "pass", "is to raise player_0's bid of 20"),
        (["offer 20 and raise"], "drop", "say how far above 20"),
        (["offer 20", "drop", "drop"], "scrap 20", "just bought"),
        (["offer 20", "drop", "drop"], "scrap 7", "does not own"),
    ],
)
def test_an_illegal_move_is_masked_and_refused_with_its_reason(moves, refused, reason):
    state = play(table(game_for(), "offer", plants=THREE_PLANTS, money=[23, 25]), *moves)
    before = state.to_dict()
    assert not state.action_mask()[state.game.parse_action(refused)]
    with pytest.raises(fe.IllegalActionError, match=reason):
        play(state, refused)
    assert state.to_dict() == before


def test_by_the_summary_a_player_may_pass_in_the_first_round():
    state = game_for(rules="summary").new_state(seed=1)
    assert "pass" in legal(state) and "or pass" in state.render()
    after = seen(finish_phase(state))
    assert [player["plants"] for player in after["players"]] == [[], [], []]


@pytest.mark.parametrize(("rules", "lowest"), [("published", 21), ("summary", 20)])
def test_only_the_published_rules_replace_a_plant_when_none_is_sold(rules, lowest):
    assert market(finish_phase(table(game_for(rules=rules), "offer")))[0] == lowest

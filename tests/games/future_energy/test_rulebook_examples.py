"""Every worked example of the base game, with the rulebook's players and numbers."""

from tests.games.future_energy.positions import (
    ANNIE,
    BILL,
    JIM,
    KATIE,
    arrange,
    flows,
    legal,
    play,
    player,
    table,
)


def test_bill_collects_four_with_one_investor():
    state = arrange({BILL: {"investors": 1}}, turn=KATIE)
    assert state.current_player == BILL
    assert player(state, BILL)["money"] == 4


def test_katie_buys_a_line_for_one_and_the_third_contract_for_three():
    state = arrange({KATIE: {"money": 9, "engineers": 2}}, turn=KATIE)
    third = table(state)["display"][2]
    play(state, "line A1-A2")
    assert player(state, KATIE)["money"] == 8
    assert "line B1-B2" not in legal(state)
    play(state, f"contract {third}")
    assert player(state, KATIE)["money"] == 5
    assert third in player(state, KATIE)["contracts"]
    assert table(state)["lines"] == {"A1-A2": [KATIE]}


def test_annie_buys_two_lines_for_five_and_lays_them_anywhere():
    state = arrange({ANNIE: {"money": 5}})
    play(state, "two lines", "line S-A1", "line E4-E5")
    assert table(state)["lines"] == {"S-A1": [ANNIE], "E4-E5": [ANNIE]}
    assert (player(state, ANNIE)["money"], player(state, ANNIE)["lines"]) == (0, 13)


def test_jim_buys_the_second_contract_for_two_and_the_display_slides():
    state = arrange({JIM: {"money": 2}}, turn=JIM)
    before = table(state)
    first, second, third, fourth = before["display"]
    size = len(state.game.components["contracts"][second]["icons"])
    play(state, f"contract {second}")
    assert player(state, JIM)["money"] == 0
    assert player(state, JIM)["contracts"][second] == [1] * size
    assert player(state, JIM)["plants"] == before["players"][JIM]["plants"] - size
    assert table(state)["display"] == [first, third, fourth, before["stack"][0]]


def test_katie_pays_annie_then_the_bank_and_rides_her_own_line_free():
    state = arrange(
        {KATIE: {"money": 2, "contracts": ["gas oil"]}},
        tiles={"A3": "gas"},
        lines={"S-A1": [ANNIE], "A2-A3": [KATIE]},
        turn=KATIE,
        phase="move",
    )
    play(state, "step A1")
    assert flows(state, "toll") == [(KATIE, ANNIE, 1)]
    play(state, "step A2")
    assert flows(state, "toll") == [(KATIE, ANNIE, 1), (KATIE, None, 1)]
    play(state, "step A3")
    assert [player(state, seat)["money"] for seat in (KATIE, ANNIE)] == [0, 1]
    assert table(state)["crew"] == "A3"


def test_annie_builds_her_gas_plant_on_the_gas_site():
    seats = {ANNIE: {"money": 1, "contracts": ["coal gas oil"]}}
    state = arrange(seats, tiles={"A1": "gas"}, phase="move")
    play(state, "move A1")
    assert player(state, ANNIE)["contracts"] == {"C01": [1, 0, 1]}
    assert (table(state)["plants"], table(state)["tiles"]) == ({"A1": [1, 0, 0, 0]}, {})
    assert player(state, ANNIE)["certificates"] == [3]


def test_bill_builds_his_oil_plant_on_a_ground_and_gets_three_but_no_oil_action():
    seats = {BILL: {"money": 1, "contracts": ["coal oil", "oil gas"]}}
    state = arrange(seats, tiles={"A1": "ground"}, turn=BILL, phase="move")
    play(state, "move A1")
    assert legal(state) == {"plant C01.1", "plant C01.2", "plant C02.1", "plant C02.2"}
    play(state, "plant C01.2")
    assert player(state, BILL)["money"] == 3
    assert player(state, BILL)["contracts"] == {"C01": [1, 0], "C02": [1, 1]}
    assert state.current_player == ANNIE


def test_annie_lays_a_nuclear_line_beside_a_rivals_but_never_a_third():
    state = arrange(
        {ANNIE: {"money": 1, "contracts": ["nuclear oil"]}},
        tiles={"A1": "nuclear"},
        lines={"B1-B2": [JIM], "C1-C2": [JIM, BILL], "D1-D2": [ANNIE]},
        phase="move",
    )
    play(state, "move A1")
    assert not {"line C1-C2", "line D1-D2"} & legal(state)
    play(state, "line B1-B2")
    assert table(state)["lines"]["B1-B2"] == [ANNIE, JIM]
    assert player(state, ANNIE)["money"] == 0


def test_two_rivals_lines_cost_two_and_a_shared_one_nothing():
    state = arrange(
        {ANNIE: {"money": 2, "contracts": ["gas oil"]}},
        tiles={"A2": "gas"},
        lines={"S-A1": [JIM, BILL], "A1-A2": [ANNIE, KATIE]},
        phase="move",
    )
    play(state, "step A1", "step A2")
    assert flows(state, "toll") == [(ANNIE, JIM, 1), (ANNIE, BILL, 1)]


def test_jim_builds_on_coal_and_returns_another_plant():
    seats = {JIM: {"money": 1, "contracts": ["coal gas oil"]}}
    state = arrange(seats, tiles={"A1": "coal"}, turn=JIM, phase="move")
    play(state, "move A1", "plant C01.3")
    assert player(state, JIM)["contracts"] == {"C01": [0, 1, 0]}
    assert player(state, JIM)["plants"] == 20 - 3 + 1


def test_katie_builds_three_oil_plants_and_completes_contracts_for_seven_and_four():
    seats = {KATIE: {"money": 1, "contracts": ["coal- oil gas-", "oil nuclear-", "oil gas"]}}
    state = arrange(seats, tiles={"A1": "oil"}, turn=KATIE, phase="move")
    play(state, "move A1", "plant C01.2", "plant C02.1", "plant C03.1")
    assert table(state)["plants"] == {"A1": [0, 0, 3, 0]}
    assert flows(state, "completion") == [(KATIE, None, 7), (KATIE, None, 4)]
    assert (player(state, KATIE)["points"], player(state, KATIE)["money"]) == (11, 2)


def test_only_katie_can_join_bill_who_built_an_investor_plant_on_a_ground():
    seats = {
        BILL: {"money": 1, "contracts": ["investor gas"]},
        ANNIE: {"money": 9, "contracts": ["coal investor-"]},
        JIM: {"money": 1, "contracts": ["investor oil"]},
        KATIE: {"money": 2, "contracts": ["gas investor"]},
    }
    state = arrange(seats, tiles={"A1": "ground"}, turn=BILL, phase="move")
    play(state, "move A1", "plant C04.1")
    assert state.current_player == KATIE
    assert legal(state) == {"plant C03.2", "decline"}
    play(state, "plant C03.2")
    assert table(state)["plants"] == {"A1": [0, 0, 1, 1]}
    assert [player(state, seat)["money"] for seat in (KATIE, BILL)] == [0, 3 + 2]
    assert player(state, KATIE)["investors"] == 0


def test_annie_scores_two_for_empty_spaces_and_nine_for_certificates():
    seats = {ANNIE: {"contracts": ["coal- gas", "oil gas- coal"], "certificates": [4, 5]}}
    items = arrange(seats, phase="over").score_items()[ANNIE]
    assert (items["empty_spaces"], items["certificates"]) == (2, 9)


def majorities(**plants):
    return [items["majorities"] for items in arrange(plants=plants, phase="over").score_items()]


def test_three_two_and_one_plants_score_six_three_and_one():
    assert majorities(A1=[2, 1, 0, 0], A4=[1, 1, 1, 0]) == [6, 3, 1, 0]


def test_a_tie_for_first_scores_four_each_and_a_tie_for_third_nothing():
    assert majorities(B1=[2, 1, 0, 0], B2=[0, 1, 1, 1]) == [4, 4, 0, 0]


def test_grids_in_four_and_three_regions_score_ten_and_six():
    lines = {link: [ANNIE] for link in ("A1-B1", "B1-C1", "C1-D1")}
    lines |= {link: [JIM] for link in ("A3-B3", "B3-C3")}
    state = arrange(lines=lines, phase="over")
    assert state.scores() == [10, 6, 0, 0]
    assert state.winners() == [ANNIE]


def test_money_breaks_a_tie_and_equal_money_shares_the_win():
    def winners(*money):
        seats = {seat: {"money": money[seat], "points": 50 - seat // 3} for seat in range(4)}
        return arrange(seats, phase="over").winners()

    assert winners(2, 3, 1, 9) == [JIM]
    assert winners(3, 3, 1, 9) == [ANNIE, JIM]

"""Every worked example of the three modules, with the rulebook's players and numbers."""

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

PUBLIC = {"modules": ["public_contracts"]}


def test_annies_grid_of_six_lines_and_eight_plants_scores_sixteen():
    upper = ["A1-A2", "A2-A3", "A3-A4", "A4-A5", "A2-B2", "B2-B3"]
    lower = ["E1-E2", "E2-E3", "E3-E4"]
    plants = {"A1": 3, "A3": 1, "A5": 2, "B3": 2, "E1": 2, "E4": 2}
    state = arrange(
        lines={link: [ANNIE] for link in upper + lower},
        plants={site: [count, 0, 0, 0] for site, count in plants.items()},
        phase="over",
        modules=["largest_grid"],
    )
    assert state.score_items()[ANNIE]["largest_grid"] == 16


def test_bill_buys_a_public_contract_for_one_instead_of_a_construction_contract():
    state = arrange({BILL: {"money": 9, "engineers": 2}}, turn=BILL, **PUBLIC)
    play(state, "public P02")
    assert (player(state, BILL)["money"], player(state, BILL)["public_contracts"]) == (8, ["P02"])
    assert table(state)["public_display"] == ["P01", "P03", "P04", "P05"]
    assert not [name for name in legal(state) if name.startswith(("contract", "public"))]


def test_jim_joins_annie_for_two_and_takes_a_wildcard():
    seats = {
        ANNIE: {"money": 1, "contracts": ["gas oil"]},
        JIM: {"money": 2, "contracts": ["gas oil"]},
    }
    state = arrange(seats, tiles={"A1": "gas"}, phase="move", **PUBLIC)
    play(state, "move A1", "plant C02.1")
    assert flows(state, "joint_build") == [(JIM, ANNIE, 2)]
    assert (player(state, JIM)["substitutes"], table(state)["wildcards"]) == (1, 17)
    assert player(state, ANNIE)["tiles"]["gas"] == 1


def test_jim_hands_in_coal_gas_and_oil_for_six_money_and_four_points():
    held = {"public_contracts": ["P07"], "tiles": {"coal": 1, "gas": 2, "oil": 1}}
    state = arrange({JIM: held}, turn=JIM, **PUBLIC)
    play(state, "use P07")
    jim = player(state, JIM)
    assert (jim["money"], jim["points"], jim["public_contracts"]) == (6, 4, [])
    assert jim["tiles"] == {"coal": 0, "gas": 1, "nuclear": 0, "oil": 0}


def test_a_substitute_keeps_the_effect_and_forfeits_the_points():
    held = {"public_contracts": ["P07"], "tiles": {"coal": 1, "gas": 1, "oil": 1}, "substitutes": 3}
    state = arrange({JIM: held}, turn=JIM, **PUBLIC)
    play(state, "use P07")
    assert len(legal(state)) == 7
    play(state, "pay coal+gas")
    jim = player(state, JIM)
    assert (jim["money"], jim["points"], jim["substitutes"], jim["tiles"]["oil"]) == (6, 0, 2, 1)


def test_katie_pays_the_bank_one_and_crosses_annies_line_by_nuclear_pass():
    state = arrange(
        {KATIE: {"money": 2, "contracts": ["gas oil"], "nuclear_board": 1}},
        tiles={"A2": "gas"},
        lines={"A1-A2": [ANNIE]},
        turn=KATIE,
        phase="move",
        modules=["new_grounds"],
    )
    assert {"step A1", "pass A1"} <= legal(state)
    by_destination = state.clone()
    play(state, "step A1", "pass A2")
    play(by_destination, "move A2")
    assert flows(state, "toll") == flows(by_destination, "toll") == [(KATIE, None, 1)]
    assert player(state, KATIE)["money"] == 1

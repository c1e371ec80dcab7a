"""A player who starts the turn with no plant on a contract, and holds public contracts."""

import pytest

import future_energy_env as fe
from tests.games.future_energy.positions import ANNIE, JIM, arrange, legal, play, player, table

FOUR_EUROS, FREE_STEP, FREE_CONTRACT, REPEAT = "P01", "P05", "P10", "P16"
DISPLAY = {f"contract C{number}" for number in (21, 22, 23, 24)}
DEAR = {"overrides": {"prices.display": [6, 6, 6, 6]}}


def jims_turn(cards, money=0, engineers=1, **options):
    """He has collected €3 revenue."""
    tiles = dict.fromkeys(["coal", "gas", "nuclear", "oil"], 3)
    jim = {"money": money, "engineers": engineers, "tiles": tiles, "public_contracts": cards}
    seats = {JIM: {**jim, "contracts": []}}
    board = {"A1": "ground"}
    state = arrange(seats, board, turn=ANNIE, phase="move", modules="public_contracts", **options)
    assert state.current_player == JIM
    return state


def kinds(state):
    return {name.split()[0] for name in legal(state)}


def test_cards_may_be_used_before_the_purchase_and_do_not_settle_it():
    state = jims_turn([FOUR_EUROS])
    assert legal(state) == DISPLAY - {"contract C24"} | {"use P01"}
    play(state, "use P01")
    assert legal(state) == DISPLAY


def test_the_free_contract_does_not_settle_it():
    state = jims_turn([FREE_CONTRACT], money=9, engineers=2)
    play(state, "use P10", "contract C21")
    assert kinds(state) == {"contract"}
    play(state, "contract C22")
    assert list(player(state, JIM)["contracts"]) == ["C21", "C22"]
    assert kinds(state) == {"line", "two", "end"}


def test_money_from_a_card_makes_the_purchase_due():
    state = jims_turn([FOUR_EUROS], engineers=2, **DEAR)
    assert kinds(state) == {"line", "use", "end"}
    play(state, "line S-A1", "use P01")
    assert legal(state) == DISPLAY


def test_nothing_is_due_once_every_engineer_is_busy():
    state = jims_turn([FOUR_EUROS, FREE_STEP], **DEAR)
    play(state, "line S-A1", "use P01")
    assert legal(state) == {"use P05", "end planning"}


def test_only_lines_are_left_when_the_free_contract_empties_the_supply():
    icons = {f"contracts.C{number:02}.icons": ["oil"] * 4 for number in range(4, 25)}
    state = jims_turn([FREE_CONTRACT], money=9, overrides={"supply.plants": 7, **icons})
    play(state, "use P10", "contract C21")
    assert kinds(state) == {"line", "two", "end"}


def test_the_free_step_cannot_end_planning_before_the_purchase():
    state = jims_turn([FREE_CONTRACT, FREE_STEP], money=9)
    play(state, "use P10", "contract C21")
    settled = state.clone()
    play(state, "use P05")
    play(settled, "contract C22", "use P05")
    assert legal(settled) - legal(state) == {"site A1"}


def test_no_line_is_repeated_while_the_purchase_is_due():
    state = jims_turn([FOUR_EUROS, REPEAT], engineers=2, **DEAR)
    play(state, "line S-A1", "use P01", "use P16")
    assert legal(state) == DISPLAY


def test_a_state_saved_in_the_middle_of_a_card_still_owes():
    state = jims_turn([FREE_CONTRACT], money=9)
    play(state, "use P10")
    loaded = state.game.state_from_dict(state.to_dict())
    play(loaded, "contract C21")
    assert table(loaded)["pending"]["phase"] == "must_buy"


def test_a_state_that_was_edited_to_afford_the_contract_must_buy_it():
    state = jims_turn([FOUR_EUROS], **DEAR)
    data = state.to_dict()
    data["position"]["players"][JIM]["money"] = 6
    assert legal(state.game.state_from_dict(data)) == DISPLAY | {"use P01"}


def test_without_the_option_the_purchase_comes_first_or_never():
    state = jims_turn([FOUR_EUROS], cards_before_purchase=False)
    with pytest.raises(fe.IllegalActionError, match="is to buy a construction contract"):
        play(state, "use P01")
    state = jims_turn([FOUR_EUROS], cards_before_purchase=False, **DEAR)
    play(state, "use P01")
    assert kinds(state) == {"line", "two", "end"}

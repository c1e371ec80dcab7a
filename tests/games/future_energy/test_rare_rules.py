"""Effects and set-ups that the rulebook gives no example of, and that whole games seldom reach."""

from collections import Counter

import pytest

import future_energy_env as fe
from tests.games.future_energy.positions import (
    ANNIE,
    JIM,
    arrange,
    flows,
    legal,
    play,
    player,
    table,
)
from tests.games.future_energy.test_observation import A1, A2, B1, feature

ALL_FUELS = dict.fromkeys(["coal", "gas", "nuclear", "oil"], 1)


def using(card, contracts=("gas oil",), **position):
    """Annie has just paid for the card in full, and has money to go on planning."""
    annie = {"public_contracts": [card], "tiles": ALL_FUELS, "contracts": contracts, "money": 5}
    state = arrange({ANNIE: annie}, modules="public_contracts", **position)
    play(state, f"use {card}")
    return state


def marked_sites(state):
    return {site for site, mark in enumerate(feature(state, "site", "marked")) if mark}


def test_a_moved_line_leaves_the_rivals_line_and_splits_the_grid():
    lines = {"A1-B1": [ANNIE, JIM], "A1-A2": [ANNIE], "B1-C1": [ANNIE]}
    state = using("P02", lines=lines)
    assert feature(state, "player", "grid_regions")[0] == pytest.approx(3 / 5)
    play(state, "lift A1-B1")
    assert marked_sites(state) == {A1, B1}
    play(state, "line E4-E5")
    assert table(state)["lines"] == lines | {"A1-B1": [JIM], "E4-E5": [ANNIE]}
    assert feature(state, "player", "grid_regions")[0] == pytest.approx(2 / 5)
    loaded = state.game.state_from_dict(state.to_dict())
    assert (loaded.observation(ANNIE) == state.observation(ANNIE)).all()


def test_swapped_tiles_are_fuels_of_different_kinds():
    tiles = {"A1": "coal", "A2": "coal", "B1": "oil", "B2": "gas", "C1": "investor"}
    state = using("P11", tiles=tiles)
    assert legal(state) == {"site A1", "site A2", "site B1", "site B2"}
    play(state, "site A2")
    assert (legal(state), marked_sites(state)) == ({"site B1", "site B2"}, {A2})
    play(state, "site B1")
    assert table(state)["tiles"] == tiles | {"A2": "oil", "B1": "coal"}


def test_a_swap_with_one_kind_of_fuel_lapses_and_still_scores():
    state = using("P11", tiles={"A1": "coal", "A2": "coal", "C1": "investor"})
    assert (table(state)["pending"]["phase"], player(state, ANNIE)["points"]) == ("plan", 4)


@pytest.mark.parametrize(("supply", "can_double"), [(6, False), (7, True)])
def test_doubling_oil_takes_a_plant_from_the_supply(supply, can_double):
    state = using("P12", ["gas oil coal", "oil coal gas"], overrides={"supply.plants": supply})
    assert ("plant C01.2" in legal(state)) == can_double


def test_a_doubled_oil_space_holds_two_plants():
    state = using("P12")
    play(state, "plant C01.2")
    assert player(state, ANNIE)["contracts"] == {"C01": [1, 2]}


def test_a_plant_shifts_only_to_an_empty_neighbouring_space():
    state = using("P04", ["gas coal oil- nuclear", "gas- coal oil-"])
    assert legal(state) == {"plant C01.2", "plant C01.4", "plant C02.2"}
    play(state, "plant C02.2")
    assert legal(state) == {"shift left", "shift right"}
    play(state, "shift right")
    assert player(state, ANNIE)["contracts"]["C02"] == [0, 0, 1]


def test_the_display_slides_left_when_the_stack_is_empty():
    dealt = arrange({ANNIE: {"money": 9}})
    data = dealt.to_dict()
    position = data["position"]
    position["players"][JIM]["completed"], position["stack"] = position["stack"], []
    state = dealt.game.state_from_dict(data)
    play(state, "contract C22")
    assert table(state)["display"] == ["C21", "C23", "C24"]


def test_joint_plants_go_only_where_the_player_has_room():
    plants = {"A1": [3, 1, 0, 0], "A2": [2, 1, 0, 0], "B1": [0, 1, 0, 0], "S": [0, 1, 0, 0]}
    state = using("P09", plants=plants)
    play(state, "plant C01.1")
    assert legal(state) == {"site A2", "site B1"}


@pytest.mark.parametrize(
    ("modules", "held", "on_board", "collected"),
    [("new_grounds", 1, 2, 0), ("new_grounds", 2, 2, 0), ("all", 2, 2, 1)],
)
def test_a_nuclear_tile_goes_to_its_board_while_there_is_room(modules, held, on_board, collected):
    annie = {"contracts": ["nuclear oil"], "nuclear_board": held}
    state = arrange({ANNIE: annie}, tiles={"A1": "nuclear"}, phase="move", modules=modules)
    play(state, "move A1")
    after = player(state, ANNIE)
    assert (after["nuclear_board"], after["tiles"]["nuclear"]) == (on_board, collected)


def test_the_last_round_allowed_is_played_out_and_scored():
    state = arrange({JIM: {"contracts": ["gas oil-"]}}, turn=JIM, num_players=2, max_rounds=1)
    assert (state.end_cause, state.winners()) == ("round_limit", [JIM])


def test_a_seat_gets_the_contract_and_the_tile_that_it_is_given():
    given = {"given_contracts": {0: "S3", 2: "S1"}, "given_tiles": {0: "investor"}}
    game = fe.load_game("future_energy", **given)
    for state in map(game.new_state, range(8)):
        held = [name for seat in range(4) for name in player(state, seat)["contracts"]]
        assert (held[0], held[2], len(set(held))) == ("S3", "S1", 4)
        assert flows(state, "revenue") == [(0, None, 4)]


def test_extra_cards_come_out_of_the_stacks_and_leave_their_order():
    extra = {"extra_contracts": {1: "c05"}, "extra_public_contracts": {2: "P03"}}
    usual, game = (fe.load_game("future_energy", modules="all", **more) for more in ({}, extra))
    for seed in range(12):
        before, state = usual.new_state(seed), game.new_state(seed)
        assert set(player(state, 1)["contracts"]) == {"C05", *player(before, 1)["contracts"]}
        assert player(state, 2)["public_contracts"] == ["P03"]
        kept = [card for card in table(before)["display"] if card != "C05"]
        assert table(state)["display"][: len(kept)] == kept
        assert game.state_from_dict(state.to_dict()).to_dict() == state.to_dict()


@pytest.mark.parametrize(
    ("tile", "shown"), [("Oil", ("oil", "oil_extras")), ("g7", ("G7", "extra_plant"))]
)
def test_a_given_tile_that_needs_a_site_acts_once_after_the_first_build(tile, shown):
    given = {"given_tiles": {0: tile}, "extra_contracts": {0: "C01"}, "max_rounds": 2}
    game, rounds = fe.load_game("future_energy", modules="new_grounds", **given), Counter()
    for seed in range(10):
        state, seen = game.new_state(seed), set()
        while not state.is_terminal:
            pending = table(state)["pending"]
            if table(state)["turn"] == 0 and (pending["tile"], pending["effect"]) == shown:
                assert game.state_from_dict(state.to_dict()).to_dict() == state.to_dict()
                seen.add(state.round)
            state.apply(state.legal_actions()[-1 if pending["phase"] == "plan" else 0])
        rounds.update(seen)
    assert rounds[1] >= 8
    assert rounds[2] <= 3  # only from a real tile


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"given_tiles": {0: "G2"}}, "needs modules=new_grounds"),
        ({"given_tiles": {0: "oli"}}, "unknown tile 'oli'"),
        ({"extra_public_contracts": {0: "P01"}}, "needs modules=public_contracts"),
        ({"extra_contracts": {0: "C01", 1: "c01"}}, "occurs twice"),
        ({"extra_contracts": {0: "C24"}, "overrides": {"supply.plants": 9}}, "too few plants"),
        ({"extra_contracts": {0: "C01"}, "overrides": {"players.4.contracts_removed": 19}}, "few"),
    ],
)
def test_a_gift_that_cannot_be_made_is_refused(options, message):
    with pytest.raises(fe.OptionError, match=message):
        fe.load_game("future_energy", **options)


def test_tiles_that_chance_would_hardly_ever_spread_are_spread_around_the_start():
    counts = {"coal": 50, "gas": 50, "nuclear": 2, "oil": 2}
    edits = {"tiles": counts | dict.fromkeys(["investor", "engineer", "ground"], 0)}
    edits |= {f"players.{count}.tiles_removed": 0 for count in (2, 3, 4)}
    game = fe.load_game("future_energy", overrides=edits)
    near = [game.board.sites[max(link)] for link in game.board.links if min(link) == 0]
    for seed in range(3):
        tiles = table(game.new_state(seed))["tiles"]
        assert len(tiles) == 45
        assert max(Counter(tiles[site] for site in near).values()) <= 2


def test_a_sample_gives_a_rival_as_many_certificates_of_those_unseen():
    state = arrange({ANNIE: {"certificates": [5]}, JIM: {"certificates": [3, 3]}})
    samples = (state.view(ANNIE).sample_state(seed) for seed in range(40))
    held = {tuple(player(sample, JIM)["certificates"]) for sample in samples}
    assert held == {(3, 3), (3, 4), (4, 4)}


def test_a_sample_of_a_finished_game_keeps_the_certificates_that_were_turned_over():
    state = arrange({JIM: {"certificates": [5, 3]}}, phase="over")
    samples = [table(state.view(ANNIE).sample_state(seed)) for seed in range(8)]
    assert {tuple(sample["players"][JIM]["certificates"]) for sample in samples} == {(3, 5)}
    # The order of the rest stays secret.
    assert samples[0]["certificates"] == sorted(table(state)["certificates"], reverse=True)


def test_the_table_shows_a_routes_tolls_and_each_players_revenue():
    annie = {"contracts": ["gas oil"], "money": 5, "investors": 2}
    state = arrange({ANNIE: annie}, tiles={"A2": "gas"}, lines={"A1-A2": [JIM]}, phase="move")
    (choice,) = state.game.ruleset.choices(state.position, [state.game.parse_action("move A2")])
    assert choice.label == "Move to A2: €1 to player_1, €1 to the bank"
    assert "€5 million more each turn" in state.draw()

"""The rulebook's examples, moved onto stand-in board 1, and the rulings.

On that board Alderby shows 2 3 1, Brookton 1 5 3 3, Cliffden 3 2 4 1 6 and Dunmere 1 2 4 5 4 6.
"""

import pytest

import future_energy_env as fe
from tests.games.powerline.positions import LINES, arrange, built, legal, play, player

ALDERBY, BROOKTON = "Alderby from West Wind", "Brookton from West Wind"
CLIFFDEN, DUNMERE = "Cliffden from West Biogas", "Dunmere from North Solar"


def test_players_begin_with_ten_points_fifteen_worker_tiles_and_different_boards():
    position = fe.load_game("powerline", num_players=6).new_state(0).view(0).position
    assert position["scoring_tiles"] == ["A", "D", "G"]
    assert len({each["board"] for each in position["players"]}) == 6
    for each in position["players"]:
        assert (each["points"], each["jokers"], each["vacation"]) == (10, 0, True)
        assert each["worker_tiles"] == [2, 3, 3, 3, 2, 2]


@pytest.mark.parametrize(
    ("start", "dice"), [("start red", (1, 2, 4, 5, 4, 6)), ("start black", (6, 4, 5, 4, 2, 1))]
)
def test_all_six_workers_may_go_on_one_line_in_colour_order_from_either_end(start, dice):
    state = arrange(dice)
    assert legal(state) == {"start red", "start black"}
    play(state, start, *[DUNMERE] * 6)
    assert (state.round, player(state)["cities"], state.scores()) == (2, ["Dunmere"], [16])


def test_a_line_goes_on_in_the_direction_in_which_it_was_begun():
    assert "Alderby from North Solar" in legal(play(arrange(), "start red"))
    assert "Alderby from North Solar" not in legal(
        play(arrange(lines=built(Alderby=1)), "start red")
    )
    assert "Alderby from North Solar" not in legal(
        play(arrange((2, 1, 1, 1, 1, 1)), "start red", ALDERBY)
    )


def test_a_fourth_line_is_refused():
    state = play(arrange((2, 1, 3, 1, 1, 1)), "start red", ALDERBY, BROOKTON, CLIFFDEN)
    assert legal(state) == {"island", "finish"}
    with pytest.raises(fe.IllegalActionError, match="more than 3 lines"):
        play(state, DUNMERE)


def test_the_green_worker_on_the_island_lets_the_plan_go_on():
    state = play(arrange((1, 2, 4, 6, 5, 4)), "start red", *[DUNMERE] * 3)
    assert DUNMERE not in legal(state)
    play(state, "island", DUNMERE, DUNMERE, "finish")
    assert (player(state)["lines"], state.scores()) == (built(Dunmere=5), [9])


def test_a_joker_puts_the_white_worker_on_a_section_that_differs():
    state = play(arrange((1, 1, 1, 1, 6, 2), jokers=1), "start black", ALDERBY, ALDERBY)
    assert DUNMERE in legal(state) and CLIFFDEN not in legal(state)
    play(state, "finish")
    assert (player(state)["lines"], player(state)["jokers"]) == (built(Alderby=2), 0)


def test_no_joker_is_spent_on_a_section_that_matches():
    state = play(arrange((2, 3, 1, 1, 1, 1), jokers=1), "start red", ALDERBY, ALDERBY, "finish")
    assert player(state)["jokers"] == 1


def test_four_workers_take_a_tile_from_the_fourth_column():
    state = play(arrange((1, 2, 4, 5, 1, 1)), "start red", *[DUNMERE] * 4, "finish")
    assert player(state)["worker_tiles"] == [2, 3, 3, 2, 2, 2]


def test_two_workers_need_a_third_when_their_column_is_empty():
    state = arrange((2, 3, 6, 1, 1, 1), round=4, worker_tiles=[2, 0, 3, 3, 2, 2])
    play(state, "start red", ALDERBY)
    assert "finish" in legal(state)
    play(state, ALDERBY)
    assert "finish" not in legal(state)
    assert player(play(state, "island", "finish"))["worker_tiles"] == [2, 0, 2, 3, 2, 2]


def test_a_lone_worker_earns_a_joker_for_the_next_round():
    assert player(play(arrange(), "start red", BROOKTON, "finish"))["jokers"] == 1


@pytest.mark.parametrize(("before", "after"), [(10, 8), (1, 0)])
def test_two_workers_on_the_island_cost_two_points_but_never_more_than_all(before, after):
    state = play(arrange(points=before), "start red", "island", "island", "finish")
    assert state.scores() == [after]


def test_the_island_is_paid_before_a_city_scores():
    state = arrange(points=0, lines=built(Alderby=2))
    assert play(state, "start red", ALDERBY, "island", "finish").scores() == [3]


def test_the_vacation_tile_spares_one_round_on_the_island():
    state = play(arrange(), "start red", BROOKTON)
    assert "vacation" not in legal(state)
    play(state, "island", "island", "vacation")
    assert (state.scores(), player(state)["island"]) == ([10], [0] * 6)
    assert "vacation" not in legal(play(state, "start red", "island"))
    assert "vacation" not in legal(
        play(arrange(options={"vacation": False}), "start red", "island")
    )


def test_a_city_pays_three_and_its_wind_station_five_once_the_other_line_is_done():
    state = play(arrange(lines=built(Alderby=2)), "start red", ALDERBY, "finish")
    assert (state.scores(), player(state)["stations"]) == ([13], [])
    state = arrange((3,) * 6, lines=built("Alderby", Brookton=3))
    earned = play(state, "start red", BROOKTON, "finish").score_items()[0]
    assert (earned["stations"], player(state)["stations"]) == (5, ["West Wind"])


def test_the_first_scoring_pays_five_four_and_one_for_three_cities_a_station_and_a_joker():
    state = arrange(round=5, jokers=1, lines=built("Alderby", "Brookton", "Dunmere"))
    play(state, "start red", "island", "island", "vacation")
    assert [e.amount for e in state.history() if e.kind == "scoring_tile"] == [5, 4, 1]
    assert (state.scores(), player(state)["jokers"]) == ([20], 2)


@pytest.mark.parametrize(
    ("options", "gifts"),
    [
        ({}, [1, 1, 0]),
        ({"side_b": True}, [1, 0, 0]),
        ({"scoring_tiles": "BEK"}, [1, 0, 0]),
        ({"scoring_tiles": "BEK", "side_b": False}, [1, 1, 0]),
    ],
)
def test_jokers_from_the_round_track(options, gifts):
    states = [arrange(round=number, options=options) for number in (5, 10, 15)]
    plan = "start red", "island", "island", "finish"
    assert [player(play(state, *plan))["jokers"] for state in states] == gifts


@pytest.mark.parametrize(("lines", "lost"), list(enumerate([0, 1, 3, 6, 10, 15, 20])))
def test_unfinished_lines_cost_points_at_the_end(lines, lost):
    state = arrange(round=15, points=50, lines=built(**dict.fromkeys(list(LINES)[:lines], 1)))
    play(state, "start red", "island", "island", "vacation")
    assert state.is_terminal and state.scores() == [50 - lost]


@pytest.mark.parametrize(
    ("edition", "rival_lines", "winners"),
    [
        ("french", built("Kingsfell"), [1]),
        ("french", built("Elmstead"), [0, 1]),
        ("french", built("Dunmere"), [0]),
        ("english", built("Kingsfell"), [0]),
    ],
)
def test_a_tie_goes_to_most_tokens_or_in_english_to_most_stations(edition, rival_lines, winners):
    rival = {"lines": rival_lines, "island": [3] * 6}
    own = built("Alderby", "Brookton")
    state = arrange(round=15, options={"edition": edition}, rival=rival, lines=own)
    play(state, *["start red", "island", "island", "vacation"] * 2)
    assert (state.scores(), state.winners()) == ([10, 10], winners)


def test_the_solo_rating_rises_at_61_71_81_91_and_101():
    rating = fe.load_game("powerline", num_players=1).ruleset.solo_rating
    steps = [score for score in range(1, 150) if rating(score) != rating(score - 1)]
    assert steps == [61, 71, 81, 91, 101]


def test_on_the_blue_side_two_lines_need_three_workers_and_three_lines_five():
    state = arrange((2, 1, 3, 5, 2, 3), options={"blue_side": True})
    can_finish = []
    for name in ("start red", ALDERBY, BROOKTON, CLIFFDEN, "island", "island"):
        can_finish.append("finish" in legal(play(state, name)))
    assert can_finish == [False, True, False, False, False, True]


def test_the_blue_side_can_be_one_seats_handicap():
    state = arrange((2, 1, 1, 1, 1, 1), options={"blue_side": [1]}, rival={})
    play(state, "start red", ALDERBY, BROOKTON, "finish")
    play(state, "start red", "Alderby from North Solar", BROOKTON)
    assert state.current_player == 1 and "finish" not in legal(state)


@pytest.mark.parametrize(("stack", "lost"), [(0, 1 + 2), (1, 2 + 3), (4, 5 + 5)])
def test_on_the_adventure_island_the_nth_token_of_a_stack_costs_n_up_to_five(stack, lost):
    options = {"adventure_island": True}
    state = arrange((4,) * 6, options=options, points=30, island=[2, 0, 0, stack, 0, 0])
    play(state, "start red", "island", "island", "finish")
    assert (state.scores(), player(state)["island"]) == ([30 - lost], [2, 0, 0, stack + 2, 0, 0])


@pytest.mark.parametrize(
    ("choice", "piles"),
    [
        ("per_colour", ["ABC", "DEF", "GHI"]),
        ("any", ["ABCDEFGHI"] * 3),
        ("any_with_special", ["ABCDEFGHIJKL"] * 3),
        ("k, b, e", ["K", "B", "E"]),
    ],
)
def test_three_different_scoring_tiles_are_drawn_from_their_piles(choice, piles):
    game = fe.load_game("powerline", scoring_tiles=choice)
    draws = [game.new_state(seed).view(0).position["scoring_tiles"] for seed in range(150)]
    assert all(len(set(draw)) == 3 for draw in draws)
    assert ["".join(sorted(set(place))) for place in zip(*draws, strict=True)] == piles


def test_a_full_plan_with_a_worker_on_the_island_offers_no_further_worker():
    state = play(arrange(), "start red", *["island"] * 6)
    assert legal(state) == {"finish", "vacation"}
    block = state.game.observation_layout["global"]
    assert block.of(state.observation(0))[0, block.features.index("can_finish")] == 1

"""`State.adjust`: whatever it accepts leaves a game that can be played, saved and scored."""

import random

import pytest

import future_energy_env as fe
from future_energy_env.table.pages import result_data
from tests.support import finished, varied_action, walk

VARIANTS = {
    "future_energy": {"modules": "all", "routes": "free"},
    "power_grid": {"num_players": 3, "max_rounds": 4},
    "powerline": {"num_players": 2},
}


@pytest.fixture(params=VARIANTS)
def game(request):
    return fe.load_game(request.param, **VARIANTS[request.param])


def has_money(game):
    return bool(game.ruleset.currency)


def test_random_adjustments_leave_a_playable_game(game):
    rng, seats = random.Random(0), range(game.num_players)
    state, given = game.new_state(0), [0] * game.num_players
    while True:
        seat, points = rng.choice([*seats, state.current_player or 0]), rng.randint(-9, 7)
        money = rng.choice([-state.spare_money(seat), 3, 9]) if has_money(game) else 0
        state.adjust(seat, money, points)
        given[seat] += points
        assert 0 <= state.observation(seat).min() <= state.observation(seat).max() <= 1
        assert not has_money(game) or min(state.money()) >= 0
        if state.is_terminal or rng.random() < 0.2:
            loaded = game.state_from_dict(state.to_dict())
            assert loaded.legal_actions() == state.legal_actions()
            assert loaded.score_items() == state.score_items()
            assert (loaded.as_states().tiebreaks() == state.as_states().tiebreaks()).all()
        if state.is_terminal:
            break
        state.apply(varied_action(state, rng))
    assert min(state.scores()) < 0
    assert [items["adjustments"] for items in state.score_items()] == given
    assert [sum(items.values()) for items in state.score_items()] == state.scores()
    assert ("Adjustments", given) in result_data(state)["items"]


def test_points_last_to_the_end_and_decide_the_winner(game):
    plain, state = finished(game), game.new_state(0)
    loser = min(range(game.num_players), key=plain.scores().__getitem__)
    state.adjust(loser, points=500)
    for action in plain.moves():
        state.apply(action)
    gained = state.scores()[loser] - plain.scores()[loser]
    # Powerline's score marker stops at zero, so the plain game may have been spared some losses.
    assert gained == 500 or (game.name == "powerline_v0" and 400 < gained < 500)
    assert state.winners() == [loser]


def test_money_changes_the_legal_actions_and_the_history():
    state = fe.load_game("power_grid").new_state(0)
    seat = state.current_player
    state.adjust(seat, money=-46, points=1)
    assert state.money()[seat] == 4
    names = {state.game.action_name(action) for action in state.legal_actions()}
    assert names == {"offer 3", "offer 3 and raise", "offer 4"}
    assert [(event.kind, event.text) for event in state.history()[-2:]] == [
        ("money_adjusted", f"player_{seat} loses 46 Elektro by a house rule"),
        ("points_adjusted", f"player_{seat} gains 1 point by a house rule"),
    ]
    with pytest.raises(fe.InputError, match="has no record"):
        fe.Record.from_state(state)


@pytest.mark.parametrize("name", ["future_energy", "power_grid"])
def test_money_that_is_committed_cannot_be_taken(name):
    game, phases = fe.load_game(name, **VARIANTS[name]), set()
    for state in (state for seed in range(6) for state in walk(game, seed)):
        for seat, money in enumerate(state.money()):
            if (spare := state.spare_money(seat)) < money and state.phase not in phases:
                phases.add(state.phase)
                before = state.to_dict()
                with pytest.raises(fe.OptionError, match=f"can spare {spare}"):
                    state.adjust(seat, money=-spare - 1, points=1)
                assert state.to_dict() == before
    assert phases >= ({"offer", "move"} if name == "future_energy" else {"bid", "raise"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((9, 0, 1), "player must be"),
        ((0, 0, 1.5), "points must be a whole number"),
        ((0, 0, 10**6), "limit"),
        ((0, 1, 0), "Powerline has no money"),
    ],
)
def test_bad_adjustments_change_nothing(arguments, message):
    state = fe.load_game("powerline").new_state(0)
    with pytest.raises(fe.OptionError, match=message):
        state.adjust(*arguments)
    assert state.to_dict() == state.game.new_state(0).to_dict()


def test_an_adjustment_reveals_no_plan():
    state = fe.load_game("powerline", num_players=2).new_state(0)
    state.apply(state.legal_actions()[0])
    state.adjust(0, points=1)
    assert [event.kind for event in state.history(1)] == ["dice", "points_adjusted"]

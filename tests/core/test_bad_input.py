"""Bad actions and options get an error that names the cause, and change nothing."""

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.core.registry import split_settings
from tests.support import finished

GAME = fe.load_game("future_energy")


@pytest.mark.parametrize("action", [-1, 710, 2**70, 1.0, "3", None, True, [1, 2], np.float32(2)])
def test_what_is_no_action_is_refused_with_the_range(action):
    state = GAME.new_state(0)
    before = state.to_dict()
    with pytest.raises(fe.IllegalActionError, match="0 to 709"):
        state.apply(action)
    assert state.to_dict() == before


@pytest.mark.parametrize("kind", [np.int16, np.int64, np.uint32, np.array])
def test_numpy_integers_are_actions(kind):
    state = GAME.new_state(0)
    action = state.legal_actions()[-1]
    state.apply(kind(action))
    assert state.moves() == [action]


def test_an_illegal_action_is_named_beside_the_legal_ones():
    state = GAME.new_state(0)
    with pytest.raises(fe.IllegalActionError) as refusal:
        state.apply(GAME.parse_action("decline"))
    assert "(decline) is illegal for player_0" in str(refusal.value)
    assert GAME.action_name(state.legal_actions()[0]) in str(refusal.value)


def test_nothing_can_be_played_after_the_end():
    state = finished(GAME)
    assert (state.current_player, state.legal_actions()) == (None, [])
    for attempt in (lambda: state.apply(0), state.forfeit):
        with pytest.raises(fe.IllegalActionError, match="the game is over"):
            attempt()


@pytest.mark.parametrize("method", ["observation", "action_mask", "view", "history", "render"])
@pytest.mark.parametrize("seat", [-1, 4, 0.5, "player_0"])
def test_a_seat_must_be_at_the_table(method, seat):
    with pytest.raises(fe.OptionError, match=r"player.*0 to 3"):
        getattr(GAME.new_state(0), method)(seat)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_player": 3}, "num_players"),
        ({"num_players": 5}, "2 to 4"),
        ({"num_players": 2.5}, "num_players"),
        ({"modules": ["largest_gird"]}, "largest_grid"),
        ({"routes": "any"}, "cheapest"),
        ({"reward": "points"}, "margin"),
        ({"on_illegal": "ignore"}, "forfeit"),
        ({"max_rounds": 0}, "1 to 1,?000"),
        ({"overrides": {"prices.one_lane": 2}}, "one_line"),
        ({"overrides": {"prices.one_line": -1}}, r"prices\.one_line"),
        ({"overrides": ["prices.one_line"]}, "must be a dict"),
        ({"components": 3}, "path or a dict"),
        ({"given_contracts": {0: "none such"}}, "none such"),
    ],
)
def test_a_bad_option_is_told_what_would_be_allowed(options, message):
    with pytest.raises(fe.OptionError, match=message):
        fe.load_game("future_energy", **options)


def test_a_dotted_setting_adds_to_a_table_and_to_nothing_else():
    added = split_settings("future_energy", {"given_tiles": {"1": "coal"}, "given_tiles.0": "gas"})
    assert added == {"given_tiles": {"1": "coal", "0": "gas"}}
    with pytest.raises(fe.OptionError, match=r"given_tiles\.0: given_tiles is set to 'coal'"):
        split_settings("future_energy", {"given_tiles": "coal", "given_tiles.0": "gas"})


def test_an_unknown_game_is_told_the_known_ones():
    with pytest.raises(fe.OptionError, match="power_grid_v0"):
        fe.load_game("future_energy_v7")


@pytest.mark.parametrize("seed", [-1, 2**64, 1.5, "a"])
def test_a_bad_seed_is_refused(seed):
    for attempt in (GAME.new_state, lambda s: GAME.batch(2, s), lambda s: GAME.playouts(2, s)):
        with pytest.raises(fe.OptionError, match="seed"):
            attempt(seed)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda actions: actions[:-1],
        lambda actions: actions.astype(float),
        lambda actions: np.append(actions[:-1], 710),
        lambda actions: np.append(actions[:-1], -1),
        lambda actions: np.append(actions[:-1], GAME.parse_action("decline")),
    ],
    ids=["short", "floats", "too large", "negative", "illegal"],
)
def test_one_bad_action_in_a_batch_leaves_every_game_as_it_was(spoil):
    batch = GAME.batch(4, seed=0)
    batch.reset()
    before = [batch.state(row).to_dict() for row in range(4)]
    with pytest.raises(fe.IllegalActionError):
        batch.step(spoil(batch.sample_actions()))
    assert [batch.state(row).to_dict() for row in range(4)] == before


def test_a_batch_must_be_reset_first():
    with pytest.raises(fe.InputError, match=r"reset\(\)"):
        GAME.batch(2).step([0, 0])


def test_a_forfeit_in_a_batch_ends_that_game_alone_with_the_worst_reward():
    batch = fe.load_game("future_energy", on_illegal="forfeit").batch(3, seed=0)
    batch.reset()
    actions = batch.sample_actions()
    actions[1] = GAME.parse_action("decline")
    step = batch.step(actions)
    assert step.done.tolist() == step.forfeited.tolist() == [False, True, False]
    assert step.reward[1, 0] == pytest.approx(-1 / 3)
    assert step.reward.sum() == pytest.approx(0, abs=1e-6)

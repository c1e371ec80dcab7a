"""Options, components and saved states that must be refused."""

import pytest

import future_energy_env as fe
from tests.games.powerline.positions import arrange, built


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_players": 7}, "num_players"),
        ({"num_players": 1, "reward": "win"}, "solo play allows only 'score'"),
        ({"blue_side": [2]}, "no seat 2"),
        ({"scoring_tiles": "AAB"}, "three different letters"),
        ({"boards": ["1"]}, "one for each of the 2"),
        ({"boards": ["1", "1"]}, "a different one"),
        ({"boards": ["1", "9"]}, "unknown board '9'"),
        ({"overrides": {"lines.Alderby.sections": 4}}, "Alderby: needs 4 faces"),
        ({"overrides": {"boards.1.Alderby": [1, 2, 7]}}, "boards.1.Alderby"),
        ({"overrides": {"charts.blue.tiles": [1] * 6}}, "too few for 15 rounds"),
        ({"overrides": {"tiles.B.bands": [1]}}, "one for each band"),
        ({"overrides": {"scoring_rounds": [5, 5, 15]}}, "higher than the one before"),
    ],
)
def test_a_game_that_cannot_be_played_is_refused(options, message):
    with pytest.raises(fe.InputError, match=message):
        fe.load_game("powerline", **options)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lines": built(Alderby=4)}, "the line has 3 sections"),
        ({"lines": {"Alderby": {"origin": "East Wind", "tokens": 1}}}, "Alderby.origin"),
        ({"worker_tiles": [0, 0, 0, 0, 0, 1]}, "too few"),
        ({"plan": ["start red", "finish"]}, "'finish' is illegal"),
        ({"plan": ["start red", "island", "finish"]}, "complete, yet it is to move"),
        ({"round": 16}, "the last is 15"),
    ],
)
def test_an_impossible_saved_position_is_refused(changes, message):
    with pytest.raises(fe.DataError, match=message):
        arrange(**changes)

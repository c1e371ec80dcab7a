"""Training under a house rule."""

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_agents import load_policy
from future_energy_training import make_settings, resume, train
from future_energy_training.runs.new_learner import fitted_to_init
from tests.house_rules import rules

OPTIONS = {"house_rule": rules.Loan, "interest": 20, "max_rounds": 1, "num_players": 2}


@pytest.mark.parametrize(("options", "rate"), [({"num_players": 2}, 1e-4), (OPTIONS, 4e-4)])
def test_a_warm_start_is_gentle_unless_there_are_new_answers_to_learn(options, rate):
    assert fitted_to_init(make_settings(game_options=options, init="ppo")).learning_rate == rate


@pytest.mark.slow
def test_a_warm_start_plays_as_before_and_then_learns_the_answers(tmp_path):
    settings = make_settings(
        game_options=OPTIONS,
        init="ppo_v0",
        opponents={"self": 1},
        evaluate_against=["random"],
        evaluation_deals=2,
        num_envs=64,
        batch_size=256,
        steps=0,
    )
    game = fe.load_game("future_energy", **OPTIONS)
    asked, playing = game.new_state(0), game.new_state(0)
    for _ in range(2):
        playing.apply(game.parse_action("abstain"))
    first, old = load_policy(train(settings, tmp_path), game), load_policy("ppo_v0", game)
    assert first.predict(asked).probabilities[0, -2:].tolist() == [0.5, 0.5]
    assert np.allclose(
        first.predict(playing).probabilities, old.predict(playing).probabilities, atol=1e-4
    )

    path = resume(tmp_path, steps=8192, game_options={"house_rule": rules.Loan})
    chances = load_policy(path, game).predict(asked).probabilities[0]
    assert chances[game.parse_action("abstain")] > 0.8
    with pytest.raises(fe.DataError, match="trained under a house rule"):
        load_policy(path, fe.load_game("future_energy"))

"""`evaluate`."""

import json

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.arena import evaluate


@pytest.mark.parametrize("seed", [{}, {"seed": 5}, {"seed": None}])
def test_a_result_says_all_that_is_needed_to_repeat_it(seed):
    game = fe.load_game("future_energy", max_rounds=3, overrides={"prices.one_line": 0})
    told = json.loads(json.dumps(evaluate(game, "random", deals=4, **seed).to_dict()))
    assert told["overrides"] == {"prices.one_line": 0} and told["release"]
    rules = {key: told[key] for key in ("components", "overrides", "reward")} | told["options"]
    again = fe.load_game(told["game"], **rules)
    result = evaluate(again, told["agent"], told["against"], told["deals"], told["seed"])
    assert result.to_dict()["score"] == told["score"]


def test_each_deals_result_is_that_of_its_games():
    game = fe.load_game("future_energy", num_players=2, max_rounds=3)
    result = evaluate(game, "greedy", "noisy_greedy", deals=5)
    for seed, share, score in zip(*result.per_deal.values(), strict=True):
        states = fe.States.of([game.new_state(seed)] * 2)
        games = states.take([0]), states.take([1])
        for seat, each in enumerate(games):
            each.play_out(np.roll(["greedy", "noisy_greedy"], seat).tolist(), seed=seed)
        assert score == np.mean([each.scores()[0, seat] for seat, each in enumerate(games)])
        won = [each.winners()[0, seat] / each.winners().sum() for seat, each in enumerate(games)]
        assert share == np.mean(won)
    assert result.to_dict()["per_deal"]["seed"] == list(map(str, result.per_deal["seed"]))
    assert result.score.in_words() in result._repr_html_()

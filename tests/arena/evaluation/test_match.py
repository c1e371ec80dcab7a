"""`evaluate`."""

import json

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

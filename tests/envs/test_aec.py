"""What PettingZoo's own tests do not look at."""

import copy
import pickle
import random
from collections import Counter

import numpy as np
import pettingzoo
import pytest

import future_energy_env as fe
from future_energy_env import future_energy_v0
from tests.support import run_python

REWARDS = ["win", "rank", "margin", "score"]


def play_to_the_end(env, seed=0):
    """The sum of the rewards that `last()` gave each agent."""
    rng, totals = random.Random(seed), Counter()
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, _ = env.last()
        assert truncated is False and type(terminated) is bool
        totals[agent] += reward
        env.step(None if terminated else rng.choice(np.flatnonzero(seen["action_mask"])))
    return [totals[agent] for agent in env.possible_agents]


@pytest.mark.parametrize("name", fe.game_ids())
@pytest.mark.parametrize("reward", REWARDS)
def test_each_seats_rewards_sum_to_its_payoff_and_the_result_outlives_the_game(name, reward):
    env = getattr(fe, name).env(reward=reward)
    env.reset(seed=1)
    totals = play_to_the_end(env)
    assert env.agents == []
    assert totals == pytest.approx(env.game_state.payoffs(), abs=1e-4)
    if reward == "score":
        assert totals == env.game_state.scores()
    else:
        assert max(totals) == totals[env.game_state.winners()[0]]


def test_the_reward_modes_have_their_documented_values():
    found = {}
    for reward in REWARDS:
        env = future_energy_v0.env(reward=reward)
        env.reset(seed=2)
        found[reward] = sorted(play_to_the_end(env))
    low, third, second, best = found["score"]
    assert low < third < second < best
    assert found["win"] == pytest.approx([-1 / 3, -1 / 3, -1 / 3, 1])
    assert found["rank"] == pytest.approx([-1, -1 / 3, 1 / 3, 1])
    total = sum(found["score"])
    assert found["margin"] == pytest.approx([s - (total - s) / 3 for s in found["score"]], abs=1e-4)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_taken_in_mid_offer_continues_identically_and_independently(duplicate):
    env, rng = future_energy_v0.env(), random.Random(0)
    env.reset(seed=0)
    while env.game_state.view(0).position["pending"]["phase"] != "offer":
        env.step(rng.choice(env.game_state.legal_actions()))
    twin, before = duplicate(env), env.game_state.to_dict()
    of_twin = play_to_the_end(twin)
    assert env.game_state.to_dict() == before
    assert play_to_the_end(env) == of_twin
    assert env.game_state.history() == twin.game_state.history()


def test_an_illegal_move_spoils_neither_this_game_nor_the_next():
    env, clean = future_energy_v0.env(), future_energy_v0.env()
    for each in (env, clean):
        each.reset(seed=0)
    for _ in range(2):
        with pytest.raises(fe.IllegalActionError, match="Allowed"):
            env.step(env.game.parse_action("decline"))
        assert play_to_the_end(env) == play_to_the_end(clean)
        with pytest.raises(fe.IllegalActionError, match=r"only reset\(\)"):
            env.step(None)
        env.reset(), clean.reset()


def test_a_forfeit_is_zero_sum_and_flagged():
    env = future_energy_v0.env(on_illegal="forfeit")
    env.reset(seed=0)
    env.step(env.game.parse_action("decline"))
    assert [info["forfeited"] for info in env.infos.values()] == [1, 0, 0, 0]
    assert play_to_the_end(env) == pytest.approx([-1 / 3, 1 / 9, 1 / 9, 1 / 9])


def test_later_resets_follow_from_the_seed_in_any_process():
    code = """
from future_energy_env import future_energy_v0
env = future_energy_v0.env(render_mode="ansi")
env.reset(seed=4, options={"unknown": 1})
env.reset()
print(env.render())
"""
    env = future_energy_v0.env(render_mode="ansi")
    env.reset(seed=4)
    first = env.render()
    env.reset()
    assert first != env.render()
    assert run_python(code, PYTHONHASHSEED="7").stdout == env.render() + "\n"


def test_the_next_deal_follows_from_the_seed_after_a_state_was_adjusted():
    plain, adjusted = fe.aec_env("future_energy"), fe.aec_env("future_energy")
    for env, money in (plain, 0), (adjusted, 5):
        env.reset(seed=3)
        env.game_state.adjust(0, money=money)
        env.reset()
    assert adjusted.game_state.seed == plain.game_state.seed


def test_infos_are_numeric_with_fixed_keys_and_only_the_mover_has_a_mask():
    env, rng = future_energy_v0.env(modules="all"), random.Random(0)
    env.reset(seed=0)
    for agent in env.agent_iter():
        _, _, over, _, info = env.last()
        assert list(info) == ["score", "win_share", "forfeited"]
        assert all(type(value) in (int, float) for value in info.values())
        masks = {each: env.observe(each)["action_mask"] for each in env.possible_agents}
        assert [each for each, mask in masks.items() if mask.any()] == [agent] * (not over)
        assert masks[agent].dtype == np.int8
        env.step(None if over else rng.choice(env.game_state.legal_actions()))


def test_it_says_when_it_needs_a_reset():
    env = future_energy_v0.env()
    for attempt in (env.last, env.state, lambda: env.step(0), lambda: env.observe("player_0")):
        with pytest.raises(fe.InputError, match=r"reset\(\)"):
            attempt()


@pytest.mark.only_if(hasattr(pettingzoo, "make"), reason="PettingZoo has no registry before 1.27")
def test_it_is_in_pettingzoos_registry():
    env = pettingzoo.make("aec", "future_energy_env/future_energy-v0", num_players=3)
    assert len(env.possible_agents) == 3


def test_a_game_that_is_over_as_it_is_dealt_has_its_result():
    penniless = {"supply.money": 0, "prices.payout": [0]}
    env = fe.power_grid_v0.env(num_players=2, max_rounds=2, overrides=penniless)
    env.reset(seed=0)
    assert all(env.terminations.values())
    assert [info["win_share"] for info in env.infos.values()] == [0.5, 0.5]
    assert play_to_the_end(env) == [0, 0]

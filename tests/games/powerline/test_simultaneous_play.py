"""The parallel environment, and the secrecy of plans and dice."""

import random

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import future_energy_env as fe
from future_energy_env import powerline_v0
from tests.contract.test_leaks import all_that_is_shown
from tests.support import finished, varied_action

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

GAME = fe.load_game("powerline", num_players=3)
WAIT = GAME.parse_action("wait")


@pytest.mark.parametrize("players", range(1, 7))
def test_pettingzoo_parallel_checks(players):
    parallel_api_test(powerline_v0.parallel_env(num_players=players), num_cycles=200)
    parallel_seed_test(lambda: powerline_v0.parallel_env(num_players=players))


def test_a_game_of_turns_has_no_parallel_environment():
    assert not hasattr(fe.future_energy_v0, "parallel_env")


@pytest.mark.parametrize("reward", ["win", "score"])
def test_parallel_and_aec_play_of_the_same_plans_give_the_same_game(reward):
    parallel = powerline_v0.parallel_env(num_players=3, reward=reward, on_illegal="raise")
    seen, _ = parallel.reset(seed=5)
    rng, totals = random.Random(0), dict.fromkeys(parallel.agents, 0.0)
    steps = {agent: [] for agent in parallel.agents}
    while parallel.agents:
        actions = {a: rng.choice(np.flatnonzero(seen[a]["action_mask"])) for a in parallel.agents}
        for agent, action in actions.items():
            if action != WAIT:
                steps[agent].append((seen[agent], action))
        seen, rewards, *_ = parallel.step(actions)
        totals = {agent: totals[agent] + rewards[agent] for agent in totals}

    aec = powerline_v0.env(num_players=3, reward=reward)
    aec.reset(seed=5)
    for agent in aec.agent_iter():
        shown, paid, is_over, *_ = aec.last()
        totals[agent] -= paid
        expected, action = (shown, None) if is_over else steps[agent].pop(0)
        assert all(np.array_equal(shown[key], expected[key]) for key in shown)
        aec.step(action)
    assert not any(steps.values()) and list(totals.values()) == pytest.approx([0, 0, 0])
    assert aec.game_state.to_dict() == parallel.game_state.to_dict()


def test_a_seat_that_has_finished_can_only_wait():
    env = powerline_v0.parallel_env(on_illegal="raise")
    env.reset(seed=0)
    for names in [("start red",) * 2, ("island",) * 2, ("finish", "island")]:
        seen, *_ = env.step(dict(zip(env.agents, map(GAME.parse_action, names), strict=True)))
    assert np.flatnonzero(seen["player_0"]["action_mask"]).tolist() == [WAIT]
    before, island = env.state(), GAME.parse_action("island")
    with pytest.raises(fe.IllegalActionError, match="player_0: the plan is finished"):
        env.step({"player_1": island, "player_0": island})
    with pytest.raises(fe.IllegalActionError, match="player_1 is still planning"):
        env.step({"player_0": WAIT})
    assert np.array_equal(env.state(), before)


def test_in_parallel_play_an_illegal_move_forfeits_for_its_own_seat():
    env = powerline_v0.parallel_env(num_players=3)
    env.reset(seed=0)
    start = GAME.parse_action("start red")
    _, rewards, ended, *_ = env.step({"player_0": start, "player_1": start, "player_2": WAIT})
    assert env.game_state.forfeiter == 2 and all(ended.values()) and rewards["player_2"] < 0


def with_rivals_ready(seed):
    """The last seat's turn in round 7, after plans that differ with the seed in that round only."""
    state, rng = GAME.new_state(1), random.Random(0)
    while state.round < 7:
        state.apply(varied_action(state, rng))
    rng.seed(seed)
    while state.current_player != 2:
        state.apply(varied_action(state, rng))
    return state


def test_a_seat_is_shown_nothing_of_the_plans_made_before_its_own():
    first, *others = map(with_rivals_ready, range(10))
    assert len({tuple(state.moves()) for state in others}) > 5
    for state in others:
        assert all_that_is_shown(state, 2) == all_that_is_shown(first, 2)
        assert state.view(2).history == first.view(2).history
        assert (state.history(), state.draw(2)) == (first.history(), first.draw(2))
        assert (state.scores(), state.render()) == (first.scores(), first.render())


def test_a_sample_redraws_rivals_plans_and_the_dice_to_come():
    view, plans, rolls = with_rivals_ready(0).view(2), set(), set()
    for seed in range(20):
        sample = view.sample_state(seed)
        assert sample.view(2).position == view.position
        plans.add(tuple(sample.view(0).position["players"][0]["plan"]))
        while sample.round == 7:
            sample.apply(sample.legal_actions()[-1])
        rolls.add(tuple(sample.view(2).position["dice"].values()))
    assert len(plans) > 10 and len(rolls) > 15


def test_one_seed_gives_the_same_dice_whatever_is_played_and_by_how_many():
    def dice(players):
        history = finished(fe.load_game("powerline", num_players=players), 3).history()
        return [event.subject for event in history if event.kind == "dice"]

    assert dice(1) == dice(4) and len(set(dice(1))) == 15


def test_plans_and_a_tie_break_are_rebuilt_when_a_state_is_loaded():
    planning = with_rivals_ready(0)
    for state in (planning, finished(fe.load_game("powerline", edition="english"))):
        loaded = state.game.state_from_dict(state.to_dict())
        assert loaded.to_dict() == state.to_dict()
        assert (loaded.position["tiebreak"] == state.position["tiebreak"]).all()
        assert (loaded.observation(0) == state.observation(0)).all()

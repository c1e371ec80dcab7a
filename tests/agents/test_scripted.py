"""Random, greedy and mcts. The benchmark measures their strength; these are quick signs."""

import pickle

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.arena import evaluate
from tests.contract.variants import every_game, load
from tests.support import finished, one_of_each_decision

GAME = fe.load_game("future_energy")
AGENTS = ["random", "greedy", "mcts:simulations=12", "ppo", "ppo:temperature=1"]
AGENTS += ["guided:simulations=2,rounds=0"]


@pytest.mark.parametrize("modules", ["none", "all"])
def test_greedy_beats_random_players(modules):
    game = fe.load_game("future_energy", modules=modules)
    assert evaluate(game, "greedy", "random", deals=50).win_share.low > 0.9


def test_search_beats_greedy():
    assert evaluate(GAME, "mcts:simulations=30", "greedy", deals=12).win_share.low > 0.4


@pytest.mark.slow
def test_search_does_not_plan_blindly_beyond_the_dice():
    solo = fe.load_game("powerline", num_players=1)
    greedy, search = evaluate(solo, "greedy", deals=2000), evaluate(solo, "mcts", deals=200)
    assert search.score.low > greedy.score.high + 2


def test_loading_an_agents_kernel_is_not_counted_as_its_time(monkeypatch):
    agent, clock = fe.make_agent("greedy"), [0.0]

    def slow_to_load(game):
        clock[0] += 60
        return type(agent).kernels(agent, game)

    monkeypatch.setattr("time.perf_counter", lambda: clock[0])
    monkeypatch.setattr(agent, "kernels", slow_to_load)
    assert evaluate(GAME, agent, "random", deals=2).seconds_per_move == 0 < clock[0]


def test_equal_agents_win_their_fair_share():
    result = evaluate(GAME, "greedy", "greedy", deals=200)
    assert result.games == 800
    assert result.win_share.low <= 0.25 <= result.win_share.high


class OneAtATime(fe.Agent):
    """Hides an agent's way of playing batches, so that every decision goes through a view."""

    def __init__(self, name):
        self.inner = fe.make_agent(name)

    def start(self, game, player, seed):
        self.inner.start(game, player, seed)

    def act(self, view):
        return self.inner.act(view)


@every_game
@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_plays_in_batches_as_it_does_from_views(variant, name):
    batched, alone = (evaluate(load(variant), a, "greedy", 2) for a in (name, OneAtATime(name)))
    assert (batched.score, batched.win_share) == (alone.score, alone.win_share)


@every_game
@pytest.mark.parametrize("name", AGENTS)
def test_ratings_are_shares_of_the_legal_actions_and_a_pickle_plays_alike(variant, name):
    game, agent = load(variant), fe.make_agent(name)
    for state in one_of_each_decision(game, [0]):
        if not state.is_terminal:
            view = state.view(state.current_player)
            agent.start(game, view.player, 5)
            twin = pickle.loads(pickle.dumps(agent))
            assert agent.act(view) == twin.act(view) in view.legal_actions
            ratings = agent.rate(view)
            assert set(ratings) <= set(view.legal_actions)
            assert sum(ratings.values()) == pytest.approx(1)


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_that_is_not_to_move_says_so(name):
    agent = fe.make_agent(name)
    agent.start(GAME, 1, 0)
    for state in (GAME.new_state(0), finished(GAME)):
        with pytest.raises(fe.AgentError, match="player_1 has nothing to decide"):
            agent.act(state.view(1))


def test_random_is_uniform():
    agent, view = fe.make_agent("random"), GAME.new_state(0).view(0)
    agent.start(GAME, 0, 0)
    chosen = np.bincount([agent.act(view) for _ in range(100 * len(view.legal_actions))])
    assert chosen[view.legal_actions] == pytest.approx(100, abs=45)


def test_a_time_budget_ends_the_search_by_the_clock(monkeypatch):
    def moves_tried(seconds):
        ticks = iter(range(10**6))
        monkeypatch.setattr("time.perf_counter", lambda: next(ticks) / 1000)
        agent = fe.make_agent(f"mcts:seconds={seconds}")
        agent.start(GAME, 0, 0)
        return sum(share > 0 for share in agent.rate(GAME.new_state(0).view(0)).values())

    assert 1 <= moves_tried(0.002) < moves_tried(0.05)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gready", "greedy"),
        ("mcts:simulation=5", "simulations"),
        ("mcts:simulations=0", "1 to 1,000,000"),
        ("mcts:1000", "KEY=VALUE"),
        ("ppo:temperature=hot", "temperature must be a number"),
        ("nowhere.py:Bot", r"nowhere\.py: cannot be read"),
        ("nowhere.onnx", r"nowhere\.onnx: cannot be read"),
        ("examples/my_bot.py:Other", "MyBot"),
    ],
)
def test_a_bad_name_is_explained(name, message):
    with pytest.raises(fe.InputError, match=message):
        fe.make_agent(name)

"""A `GameRules` gets states, records, environments and agents."""

import json
import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

import future_energy_env as fe
from future_energy_env.arena import evaluate
from future_energy_env.core.backend import REWARDS, Backend
from future_energy_env.core.seeds import child_seeds
from future_energy_env.envs.vector import SeatVectorEnv
from future_energy_env.io.schema import parse_settings
from tests.plain.games import KITES, Kuhn, Nim, Pig, Roshambo

each_game = pytest.mark.parametrize("rules", [Nim, Roshambo, Pig, KITES], ids=str)


class Asked(fe.Agent):
    """Has an agent answer through `act`, from views with their histories."""

    def __init__(self, name):
        self.inner = fe.make_agent(name)

    def start(self, game, player, seed):
        self.inner.start(game, player, seed)

    def act(self, view):
        return self.inner.act(view)


def finished(state):
    while not state.is_terminal:
        state.apply(state.legal_actions()[-1])
    return state


def test_options_and_player_counts():
    game = fe.load_game(Nim, stones=21, num_players=3)
    assert game.options == {"num_players": 3, "stones": 21} and game.name == "nim_v0"
    assert fe.load_game(game.name, **game.options).describe() == game.describe()
    assert "Take one to three stones" in game.rules_text()
    seen = fe.load_game(Nim, observe_rules=True).new_state(0).observation(0)
    assert seen.tolist() == [1, 0.5, 0.5]
    for options, message in [
        ({"stone": 3}, "did you mean 'stones'"),
        ({"stones": "many"}, "stones: should be a valid integer"),
        ({"num_players": 4}, "allowed: 2, 3"),
    ]:
        with pytest.raises(fe.OptionError, match=message):
            fe.load_game(Nim, **options)


@each_game
def test_a_state_is_copied_saved_pickled_and_recorded(rules, tmp_path):
    game = fe.load_game(rules)
    state = game.new_state(4)
    state.apply(state.legal_actions()[0])
    state.save(tmp_path / "state.json")
    twins = [state.clone(), pickle.loads(pickle.dumps(state))]
    twins += [fe.load_state(tmp_path / "state.json", rules)]
    twins += [pickle.loads(pickle.dumps(fe.States.of([state])))[0]]
    assert pickle.loads(pickle.dumps(state.view(1))).render() == state.render(1)
    assert [finished(twin).to_dict() for twin in twins] == [finished(state).to_dict()] * 4
    fe.Record.from_state(state).save(tmp_path / "game.json")
    assert fe.load_record(tmp_path / "game.json", game).replay().history() == state.history()
    assert state.draw(0).startswith("<svg") and json.dumps(state.view(0).position)


@each_game
@pytest.mark.parametrize("name", ["random", "greedy", "mcts:simulations=4"])
def test_agents_choose_alike_in_batches_and_from_views(rules, name):
    game = fe.load_game(rules)
    fast, slow = game.states(2, seed=1), game.states(2, seed=1)
    fast.play_out(name, seed=5)
    slow.play_out(Asked(name), seed=5)
    assert [state.to_dict() for state in fast] == [state.to_dict() for state in slow]
    view = game.new_state(0).view(0)
    ratings = fe.make_agent(name).rate(view)
    assert list(ratings) == view.legal_actions and sum(ratings.values()) == pytest.approx(1)


@pytest.mark.parametrize("reward", REWARDS)
def test_a_batch_plays_as_single_states_do(reward):
    game = fe.load_game(Pig, reward=reward, turns=1)
    batch, state = game.batch(2, seed=3), game.new_state(int(child_seeds(3, 0)[0]))
    step, paid = batch.reset(), 0
    while not state.is_terminal:
        state.apply(int((actions := batch.sample_actions())[0]))
        paid += (step := batch.step(actions)).reward[0]
    assert step.done[0] and paid.tolist() == state.payoffs()
    general = Backend.results(game.backend, state.as_states().positions, reward)
    np.testing.assert_equal(state.results(), general)


@each_game
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_libraries_checks_pass(rules):
    game = fe.load_game(rules)
    api_test(fe.aec_env(game), num_cycles=20)
    seed_test(lambda: fe.aec_env(game), num_cycles=20)
    check_env(fe.gym_env(game, opponents="greedy"), skip_render_check=True)
    envs, ended = SeatVectorEnv(game, 2, "random"), 0
    envs.reset(seed=0)
    while ended < 3:
        ended += envs.step(envs.action_masks().argmax(1))[2].sum()


@each_game
def test_open_spiels_check_passes(rules):
    import pyspiel

    from future_energy_env.envs.open_spiel import wrap_game

    pyspiel.random_sim_test(wrap_game(fe.load_game(rules)), 2, serialize=True, verbose=False)


def test_a_view_does_not_tell_where_the_secrets_were():
    """If a view's shuffle followed from its seed alone, a bot could undo it."""
    game, guessed = fe.load_game(Kuhn), 0
    for seed in range(200):
        state = game.new_state(seed)
        view = state.view(0)
        guessed += view.redrawn.value["cards"] == state.position.value["cards"]
        assert view.redrawn.seed is None and view.redrawn.stream != state.position.stream
    assert 70 < guessed < 130


def test_scores_that_depend_on_secrets_show_only_at_the_end():
    state = fe.load_game(Kuhn).new_state(0)
    assert state.scores() == [0, 0] and sorted(finished(state).scores()) == [-2, 2]


def test_the_history_hides_secret_moves_and_only_those():
    class Declared(Roshambo):
        secret_actions = ("rock", "paper", "scissors")

    for rules in Roshambo, Declared:
        (state := fe.load_game(rules).new_state(0)).apply(1)
        told = [str(state.view(seat).history[0]) for seat in (0, 1)]
        assert told == ["player_0: paper", "player_0 makes a secret move"]
    assert not fe.load_game(KITES).ruleset.hidden_actions


@pytest.mark.parametrize("stones", range(1, 13))
def test_mcts_wins_nim_from_the_seat_that_should(stones):
    games = fe.load_game(Nim, stones=stones).states(3, seed=stones)
    games.play_out("mcts")
    assert games.winners()[:, int(stones % 4 == 0)].all()


def test_greedy_and_mcts_beat_random():
    game = fe.load_game(KITES, rounds=3)
    assert evaluate(game, "greedy", deals=150).win_share.low > 0.5
    assert evaluate(game, "mcts:simulations=20", deals=100).win_share.low > 0.5


def test_greedy_plays_by_the_games_own_rating():
    game, greedy = fe.load_game(Pig, num_players=1), fe.make_agent("greedy")
    for pot, action in (19, "roll"), (20, "hold"):
        (state := game.new_state(0)).position.value["pot"] = pot
        assert game.action_name(greedy.act(state.view(0))) == action


class Sprawling(Nim):
    """Its position is deeper, and has a larger number, than any component file may."""

    share: float = 0.5
    limit: int | str = "none"
    extras: dict = {}  # noqa: RUF012

    def deal(self, rng):
        chain = []
        for _ in range(50):
            chain = [chain]
        return super().deal(rng) | {"chain": chain, "bitboard": 1 << 2000}


def test_a_position_that_was_saved_loads_whatever_its_shape(tmp_path):
    (state := fe.load_game(Sprawling).new_state(0)).save(tmp_path / "state.json")
    assert fe.load_state(tmp_path / "state.json", Sprawling).to_dict() == state.to_dict()
    with pytest.raises(fe.DataError, match="streams: expected one"):
        state.game.state_from_dict(state.to_dict() | {"streams": ["ab" * 17]})


@pytest.mark.parametrize("text", ["share=nan", "extras={a=[inf]}", "extras={a=2020-01-01}"])
def test_an_option_that_a_record_cannot_keep_is_refused(text):
    with pytest.raises(fe.OptionError, match=r"finite number|a date"):
        fe.load_game(Sprawling, **parse_settings([text]))


@pytest.mark.parametrize(("limit", "scaled"), [("none", 0), (3, 0.8)])
def test_an_option_may_be_a_number_or_a_word(limit, scaled):
    game = fe.load_game(Sprawling, limit=limit)
    assert game.rule_vector[game.rule_names.index("limit")] == pytest.approx(scaled)


class City:
    def __init__(self):
        self.neighbours = []


class Mapped(Nim):
    """Every city refers to every other, so there are 13! routes through them."""

    def deal(self, rng):
        cities = [City() for _ in range(13)]
        for city in cities:
            city.neighbours += cities
        return super().deal(rng) | {"cities": cities}


def test_a_position_may_be_a_graph(tmp_path):
    fe.load_game(Mapped, stones=3).new_state(0).save(tmp_path / "state.json")
    cities = fe.load_state(tmp_path / "state.json", Mapped).position.value["cities"]
    assert cities[0].neighbours[5] is cities[5]

"""The games in OpenSpiel, judged by its own test and its own algorithms."""

import collections
import copy
import pickle
import random
import sys

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import evaluate_bots, ismcts, mcts
from open_spiel.python.observation import make_observation

import future_energy_env as fe
from future_energy_env.arena import evaluate
from future_energy_env.envs.open_spiel import AgentBot, BotAgent, wrap_game
from tests.contract.variants import every_game, every_variant, load
from tests.support import run_python, varied_action, walk

EXTREMES = [
    *(("future_energy_v0", players) for players in (2, 4)),
    *(("power_grid_v0", players) for players in (2, 6)),
    *(("powerline_v0", players) for players in (1, 6)),
]
SHORT = "future_energy_v0(players=2,max_rounds=2)"


def settled(state, rng):
    while state.is_chance_node():
        state.apply_action(rng.choice(state.legal_actions()))
    return state


def decisions(game, seed):
    """One state object at every decision of a game, and at its end."""
    state, rng = game.new_initial_state(), random.Random(seed)
    while not settled(state, rng).is_terminal():
        yield state
        state.apply_action(varied_action(state.game_state, rng))
    yield state


def shown(state, seat):
    strings = state.information_state_string(seat), state.observation_string(seat)
    return *strings, state.observation_tensor(seat), state.legal_actions(seat)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "players"), EXTREMES)
def test_open_spiels_own_test_passes(name, players):
    # Random players seldom end a game before its limit.
    limit = {} if name == "powerline_v0" else {"max_rounds": 4}
    game = pyspiel.load_game(name, {"players": players, **limit})
    assert game.num_players() == players
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


@pytest.mark.parametrize("reward", ["win", "rank", "margin", "score"])
def test_each_reward_has_its_type_and_adds_up_to_the_payoffs(reward):
    game = pyspiel.load_game("future_energy_v0", {"players": 3, "max_rounds": 6, "reward": reward})
    is_zero_sum = game.get_type().utility == pyspiel.GameType.Utility.ZERO_SUM
    assert is_zero_sum == (reward != "score")
    total = np.zeros(3)
    for state in decisions(game, 0):
        total += state.rewards()
    assert total.any() and total.tolist() == pytest.approx(state.game_state.payoffs(), abs=1e-5)
    assert game.min_utility() <= min(state.returns()) <= max(state.returns()) <= game.max_utility()
    assert (abs(sum(state.returns())) < 1e-12) == is_zero_sum


@every_variant
def test_a_variant_survives_being_a_string(variant):
    ours = load(variant)
    theirs = pyspiel.load_game(str(wrap_game(ours)))
    assert theirs.variant.describe() == ours.describe() and theirs.variant.reward == ours.reward


def test_components_and_lists_are_parameters():
    given = {"modules": "[largest_grid, new_grounds]", "overrides": '{"supply.money": [1,2,3,4]}'}
    game = pyspiel.load_game("future_energy_v0", given | {"observe_rules": True})
    assert game.variant.options["modules"] == ["largest_grid", "new_grounds"]
    assert game.variant.components["supply"]["money"] == [1, 2, 3, 4]
    state = next(decisions(game, 0))
    for made in game, wrap_game(game.variant), pickle.loads(pickle.dumps(game)):
        assert made.observation_tensor_size() == game.variant.observation_size
        again, twin = pyspiel.deserialize_game_and_state(
            pyspiel.serialize_game_and_state(made, state)
        )
        assert again.variant.describe() == game.variant.describe()
        assert shown(twin, 0) == shown(state, 0)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("future_energy_v0(colour=red)", "Unknown parameter 'colour'"),
        ("future_energy_v0(players=9)", "players"),
        ("future_energy_v0(modules=everything)", "everything"),
        ("power_grid_v0(map=mars)", "mars"),
        ("powerline_v0(options=blue)", "must be a table"),
        ("powerline_v0(blue_side=True,options=%7B%22blue_side%22%3A%5B1%5D%7D)", "given both"),
        ("power_grid_v0(deck_after_step3=%5B50%2C46%5D)", "leaves nothing to chance"),
    ],
)
def test_a_bad_parameter_is_named(text, problem):
    with pytest.raises((pyspiel.SpielError, fe.OptionError), match=problem):
        pyspiel.load_game(text)


def test_an_illegal_action_changes_nothing():
    state = pyspiel.load_game(SHORT).new_initial_state()
    with pytest.raises(fe.IllegalActionError, match="0 to 255"):
        state.apply_action(256)
    before = str(settled(state, random.Random(0))), state.history()
    with pytest.raises(fe.IllegalActionError, match="is illegal"):
        state.apply_action(state.string_to_action("end planning") + 1)
    assert (str(state), state.history()) == before


@every_game
def test_nothing_that_lies_hidden_in_a_clone_decides_what_comes(variant):
    """A twin with other cards and dice in store plays the same game, outcome for outcome."""
    game, rng = wrap_game(load(variant)), random.Random(0)
    state = settled(game.new_initial_state(), rng)
    twin, reveals = state.clone(), 0
    while not state.is_terminal():
        if state.is_chance_node():
            action, reveals = rng.choice(state.legal_actions()), reveals + 1
        else:
            game.variant.ruleset.redraw_unseen(twin.game_state.position, rng.getrandbits(60))
            action = varied_action(state.game_state, rng)
        state.apply_action(action)
        twin.apply_action(action)
        assert twin.current_player() == state.current_player()
    assert reveals > 10 and twin.game_state.full_history() == state.game_state.full_history()
    assert len(state.history()) <= game.max_history_length()


@every_game
def test_the_chance_events_are_all_that_the_hidden_order_acts_through(variant):
    ruleset = load(variant).ruleset
    for seed in range(3):
        rng = random.Random(seed)
        for state in walk(load(variant), seed):
            if not state.is_terminal:
                one, other, action = state.clone(), state.clone(), varied_action(state, rng)
                ruleset.redraw_unseen(other.position, seed + 1)
                one.apply(action)
                other.apply(action)
                if ruleset.chance_events.isdisjoint(one.kinds_since(state.num_events)):
                    seats = range(state.game.num_players)
                    assert all((one.observation(s) == other.observation(s)).all() for s in seats)


def test_chance_deals_each_unseen_card_about_equally_often():
    game, rng = pyspiel.load_game("future_energy_v0"), random.Random(0)
    state = settled(game.new_initial_state(), rng)
    seen = state.game_state.view(0).position
    state.apply_action(state.string_to_action(f"contract {seen['display'][0]}"))
    assert state.is_chance_node()
    ends = (settled(state.clone(), rng).game_state.view(0).position for _ in range(1000))
    drawn = collections.Counter(card for e in ends for card in e["display"][-1:])
    assert drawn.keys() == set(seen["unseen_contracts"])
    mean = 1000 / len(drawn)
    assert all(abs(count - mean) < 4 * mean**0.5 for count in drawn.values())


@every_game
def test_a_resampled_world_differs_but_looks_the_same_to_its_seat(variant):
    game, rng = wrap_game(load(variant)), random.Random(0)
    for number, state in enumerate(decisions(game, 1)):
        for seat in range(game.num_players()) if number % 13 == 0 or state.is_terminal() else ():
            twin = state.resample_from_infostate(seat, rng.random)
            assert twin.game_state.position.tobytes() != state.game_state.position.tobytes()
            assert shown(twin, seat) == shown(state, seat)
            assert (twin.returns(), twin.rewards()) == (state.returns(), state.rewards())


def assert_only_the_owner_can_tell(one, other, owner):
    public = pyspiel.IIGObservationType(True, True, pyspiel.PrivateInfoType.NONE)
    spectator = make_observation(one.get_game(), public)
    assert spectator.string_from(one, owner) == spectator.string_from(other, owner)
    for seat in range(one.num_players()):
        assert (shown(one, seat) == shown(other, seat)) == (seat != owner)
        prompts = [state.game_state.view(seat).prompt() for state in (one, other)]
        assert (prompts[0] == prompts[1]) == (seat != owner)


def test_only_its_owner_can_tell_which_certificate_was_drawn():
    game, rng = pyspiel.load_game("future_energy_v0"), random.Random(0)

    def draws(state):
        for action in state.legal_actions():
            events = settled(state.child(action), rng).game_state.full_history()
            if any(event.kind == "certificate" for event in events):
                return state.child(action)
        return None

    waiting = next(
        filter(None, (draws(s) for s in decisions(game, 0) if s.legal_actions()[0] > 255))
    )
    owner, worlds = waiting.game_state.current_player, {}
    for _ in range(20):
        state = settled(waiting.clone(), rng)
        worlds[state.game_state.view(owner).position["players"][owner]["certificates"][0]] = state
    assert_only_the_owner_can_tell(*list(worlds.values())[:2], owner)


def test_only_its_owner_can_tell_which_plan_was_made():
    state = next(decisions(pyspiel.load_game("powerline_v0", {"players": 3}), 0))
    worlds = [state.child(start) for start in state.legal_actions()[:2]]
    for workers, world in enumerate(worlds, 1):
        for name in ["island"] * workers + ["finish"]:
            world.apply_action(world.string_to_action(name))
    assert_only_the_owner_can_tell(*worlds, 0)


def test_the_information_state_recalls_what_the_observation_forgets():
    state = next(
        decisions(pyspiel.load_game("future_energy_v0(overrides=%7B%22supply.money%22%3A9%7D)"), 0)
    )
    state.apply_action(state.string_to_action("two lines"))
    first, second = state.legal_actions()[:2]
    one, other = state.child(first).child(second), state.child(second).child(first)
    assert one.observation_tensor(0) == other.observation_tensor(0)
    assert one.information_state_string(0) != other.information_state_string(0)


@every_game
def test_a_seats_information_state_is_new_at_each_of_its_decisions_and_only_grows(variant):
    known = collections.defaultdict(collections.Counter)
    for state in decisions(wrap_game(load(variant)), 2):
        if (seat := state.current_player()) == 0:
            lines = collections.Counter(state.information_state_string().splitlines()[:-1])
            assert lines > known[seat]
            known[seat] = lines


def test_our_agents_play_as_its_bots():
    game = pyspiel.load_game("future_energy_v0", {"players": 2})
    bots = [AgentBot("greedy"), pyspiel.make_uniform_random_bot(1, 0)]
    assert pyspiel.evaluate_bots(game.new_initial_state(), bots, 0) == [1, -1]
    state = next(decisions(game, 0))
    policy, action = bots[0].step_with_policy(state)
    assert action == max(policy, key=lambda pair: pair[1])[0]
    with pytest.raises(fe.AgentError, match="only our games"):
        bots[0].step(pyspiel.load_game("tic_tac_toe").new_initial_state())


def test_one_object_in_two_bots_keeps_its_seats_apart():
    class Seated(fe.Agent):
        def act(self, view):
            assert view.player == self.player
            return self.rng.choice(view.legal_actions)

    game, agent = pyspiel.load_game(SHORT), Seated()
    bots = [AgentBot(agent), AgentBot(agent)]
    assert sum(evaluate_bots.evaluate_bots(game.new_initial_state(), bots, np.random)) == 0
    state = next(decisions(game, 0))
    assert not bots[0].provides_policy()
    assert all(p == [(a, 1)] for p, a in (bots[0].step_with_policy(state) for _ in range(5)))


def stock_ismcts(game, seat, seed):
    chance = np.random.RandomState(seed)
    return ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, chance), 1, 4, random_state=chance)


def stock_mcts(game, seat, seed):
    chance = np.random.RandomState(seed)
    rollouts = mcts.RandomRolloutEvaluator(1, chance)
    return mcts.MCTSBot(game, 1, 4, rollouts, random_state=chance)


def uniform(game, seat, seed):
    return pyspiel.make_uniform_random_bot(seat, seed)


@pytest.mark.parametrize("make_bot", [stock_ismcts, stock_mcts, uniform])
def test_its_bots_play_as_our_agents(make_bot):
    game = fe.load_game("future_energy", num_players=2, max_rounds=2)
    assert evaluate(game, BotAgent(make_bot), deals=1).games == 2


def test_a_bot_is_given_no_more_than_the_view():
    given = []

    class Spy(pyspiel.Bot):
        def restart_at(self, state):
            given.append(str(state))

        def step(self, state):
            return state.legal_actions()[0]

    game, agent = load("future_energy-4"), BotAgent(lambda *_: Spy(), keeps_state=True)
    for state in game.new_state(0).sample(0, 1), game.new_state(0).sample(0, 2):
        agent.start(game, 0, 5)
        agent.act(state.view(0))
    assert len(given) == 2 and given[0] == given[1]
    with pytest.raises(fe.AgentError, match=r"not a pyspiel\.Bot"):
        BotAgent(lambda *_: "bot").start(game, 0, 0)


@every_game
def test_ismcts_searches_every_kind_of_position_and_repeats_itself(variant):
    game, agent = load(variant), fe.make_agent("ismcts:simulations=12,rollouts=1")
    for number, state in enumerate(walk(game, 0)):
        if number % 23 == 0 and not state.is_terminal:
            view, choices = state.view(state.current_player), set()
            for each in agent, copy.deepcopy(agent):
                each.start(game, view.player, 3)
                choices.add(each.act(view))
            assert len(choices) == 1 and choices <= set(view.legal_actions)


def test_a_program_that_used_it_ends_cleanly():
    code = (
        "import pyspiel, future_energy_env.envs.open_spiel; g = pyspiel.load_game('powerline_v0')"
    )
    assert run_python(code).stderr == ""


def test_without_the_extra_its_install_line_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    for module in "future_energy_agents.ismcts", "future_energy_env.envs.open_spiel":
        monkeypatch.delitem(sys.modules, module, raising=False)
    with pytest.raises(fe.MissingExtraError, match=r"pip install .*\[openspiel\]"):
        fe.make_agent("ismcts")


@pytest.mark.parametrize("name", ["future_energy_v0", "powerline_v0"])
def test_a_learner_that_reads_rewards_at_its_own_turns_hears_of_all_its_points(name):
    game = pyspiel.load_game(name, {"players": 2, "reward": "score"})
    state, bot, told = game.new_initial_state(), AgentBot("greedy"), {}
    while not state.is_terminal():
        if state.is_chance_node():
            state.apply_action(len(state.history()) % 256)
            continue
        seat = state.current_player()
        told[seat] = told[seat] + state.rewards()[seat] if seat in told else 0  # none at its first
        state.apply_action(bot.step(state))
    totals = [told[seat] + reward for seat, reward in enumerate(state.rewards())]
    assert totals == state.returns() == state.game_state.payoffs() and all(told.values())


def test_a_pickled_game_equals_the_original():
    given = {"players": 2, "modules": "all", "overrides": '{"prices.one_line": 2}'}
    game = pyspiel.load_game("future_energy_v0", given)
    copied = pickle.loads(pickle.dumps(game))
    assert str(copied) == str(game) and copied == game


def test_the_native_searches_play_or_are_refused_without_a_crash():
    run_python(f"""
import pyspiel, pytest
import future_energy_env as fe
import future_energy_env.envs.open_spiel

evaluator = pyspiel.RandomRolloutEvaluator(1, 0)
for game in map(pyspiel.load_game, ["tic_tac_toe", "{SHORT}"]):
    state = game.new_initial_state()
    while state.is_chance_node():
        state.apply_action(1)
    search = pyspiel.MCTSBot(game, evaluator, 1.0, 3, 100, False, 0, False)
    assert search.step(state) in state.legal_actions()
for call in search.mcts_search, pyspiel.ISMCTSBot(0, evaluator, 1.0, 3).step:
    with pytest.raises(fe.AgentError, match="open_spiel.python.algorithms"):
        call(state)
""")

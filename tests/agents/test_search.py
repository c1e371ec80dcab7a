"""`SearchAgent` and `guided`. Their strength is measured in benchmarks/; these are quick signs."""

from unittest import mock

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_agents import SearchAgent, load_policy
from future_energy_agents.search.evaluator import call_evaluator
from future_energy_agents.search.plans import first_moves, other_endings
from future_energy_agents.search.rollouts import gumbel, noise_key
from future_energy_env.arena import evaluate
from tests.agents.test_policies import positions
from tests.contract.variants import every_game, load
from tests.support import ROOT

GAME = fe.load_game("future_energy")


def like_greedy(states):
    """It plays the states that it is given to their end, as a user's evaluator well may."""
    priors = states.action_mask() * 0.001
    priors[states.rows, states.act("greedy", 0)] = 1
    states.play_out("greedy", 0)
    return priors, states.payoffs()


def indifferent(states):
    return np.ones((len(states), states.game.num_actions)), np.zeros(len(states))


def last_decisions(game, rows):
    states = game.states(rows, seed=0)
    while True:
        after = states.take(states.rows)
        after.apply(after.act("greedy"))
        if after.done.all():
            return states
        states.put(going := np.flatnonzero(~after.done), after.take(going))


@pytest.mark.parametrize("reward", ["win", "rank", "margin", "score"])
def test_an_ending_is_valued_in_the_evaluators_unit_whatever_the_games_own(reward):
    states = last_decisions(fe.load_game("power_grid", num_players=3), 12)  # no secret scores there
    found = SearchAgent(indifferent, simulations=300, reward=reward).analyse(states)
    paying, checked = fe.load_game("power_grid", num_players=3, reward=reward), 0
    for row, action in np.argwhere(found.shares):
        state = paying.state_from_dict(states[row].to_dict())
        state.apply(action)
        if state.is_terminal:
            wanted = fe.States.of([state]).payoffs()[0, states.player[row]]
            assert found.values[row, action] == pytest.approx(wanted)
            checked += 1
    assert checked >= 12


def test_values_overrule_priors_and_are_read_for_the_searching_seat():
    states = GAME.states(6, seed=1)
    states.play_out("greedy", decisions=9)
    seats = np.arange(4)

    def evaluator(sign):
        def money(leaves):
            priors = np.full((len(leaves), GAME.num_actions), 1e-3)
            priors[leaves.rows, leaves.act("greedy")] = 1
            return priors, sign * 100.0 * leaves.positions["money"][:, seats]

        return SearchAgent(money, simulations=150, reward="score", rounds=0).analyse(states)

    thrifty, lavish = evaluator(1), evaluator(-1)
    assert (thrifty.action != lavish.action).sum() >= 5
    kept, spent = (found.values[states.rows, found.action] for found in (thrifty, lavish))
    assert (kept >= -spent).all() and (kept > -spent).any()


def test_values_for_all_seats_search_as_the_movers_own_do():
    def own(states):
        priors, values = like_greedy(states.take(states.rows))
        return priors, values[states.rows, states.player]

    states = positions(GAME, 12)
    one, other = (SearchAgent(e, simulations=6).analyse(states) for e in (own, like_greedy))
    np.testing.assert_array_equal(one.values, other.values)


def test_leaves_of_several_games_come_together_and_within_the_budget():
    sizes = []

    def counting(states):
        assert not states.done.any()
        sizes.append(len(states))
        return indifferent(states)

    found = SearchAgent(counting, simulations=10).analyse(GAME.states(20, seed=0))
    assert sizes[:2] == [20, 80]
    assert 0 < found.simulations.min() <= found.simulations.max() <= 10


@every_game
def test_a_row_is_searched_alike_alone_and_whatever_is_hidden(variant):
    game = load(variant)
    states, agent = (
        positions(game, 16).take([0, 3, 8, 14, 15]),
        fe.make_agent("guided:simulations=6"),
    )
    seeds = [5, 6, 7, 8, 9]
    found = agent.analyse(states, seeds)
    twins = states.take(states.rows)
    twins.resample(twins.player, 77)
    assert twins.positions.tobytes() != states.positions.tobytes()
    np.testing.assert_array_equal(agent.analyse(twins, seeds).values, found.values)
    assert (twins.act(agent, 4) == states.act(agent, 4)).all()
    np.testing.assert_array_equal(agent.analyse(states[1], 6).values[0], found.values[1])
    live = ~states.done
    assert (found.action[~live] == -1).all() and not found.shares[~live].any()
    assert found.shares[live].sum(1) == pytest.approx(1)
    assert (found.shares.max(1) == found.shares[states.rows, found.action]).all()
    assert not found.shares[states.action_mask() == 0].any()
    assert np.isfinite(found.values[states.rows, found.action][live]).all()


def evaluator_of(policy):
    def network(leaves):
        guess = policy.predict(leaves)
        return guess.probabilities, guess.value

    return network


@pytest.mark.parametrize(
    ("name", "players", "rows", "simulations"),
    [
        ("future_energy", 4, 12, 48),
        pytest.param("power_grid", 3, 8, 30, marks=pytest.mark.slow),
        pytest.param("powerline", 1, 8, 30, marks=pytest.mark.slow),  # values in score
    ],
)
def test_guided_is_the_search_with_a_policys_predictions(name, players, rows, simulations):
    game = fe.load_game(name, num_players=players, observe_rules=True)
    policy, states = load_policy("ppo_v1", game), positions(game, rows)
    guided = fe.make_agent(f"guided:policy=ppo_v1,simulations={simulations}")
    by_hand = SearchAgent(evaluator_of(policy), simulations, reward=policy.reward).analyse(states)
    with mock.patch("future_energy_agents.search.rollouts.play_rollouts", side_effect=RuntimeError):
        compiled = guided.analyse(states)
    np.testing.assert_allclose(by_hand.values, compiled.values, atol=1e-3)
    assert (by_hand.action == compiled.action).all()
    assert (by_hand.simulations == compiled.simulations).all() and compiled.simulations.any()


def test_guided_acts_alone_as_in_a_batch_and_as_it_rates():
    guided, state = fe.make_agent("guided:simulations=30"), GAME.new_state(3)
    guided.start(GAME, 0, 5)
    for _ in range(6):
        view = state.view(state.current_player)
        shares = guided.rate(view)
        state.apply(action := guided.act(view))
        assert action == max(shares, key=shares.get)


class Lock(fe.GameRules):
    """Three digits, typed in one turn. The code earns 10 points, and any that begins with 0, 3."""

    player_counts, actions, perfect_information = (1,), ("0", "1", "2"), True

    def deal(self, rng):
        return []

    def player(self, position):
        return 0 if len(position) < 3 else None

    def legal(self, position):
        return range(3)

    def play(self, position, action, rng):
        position.append(action)

    def observe(self, position, seat):
        return [position[n : n + 1] == [digit] for n in range(3) for digit in range(3)]

    def scores(self, position):
        return [10 * (position == [1, 2, 2]) + 3 * (position[:1] == [0])]

    def round(self, position):
        return 1


def test_a_move_is_found_that_pays_only_with_an_unlikely_end_of_the_turn():
    def prefers_low_digits(states):
        return np.tile([0.6, 0.3, 0.1], (len(states), 1)), np.zeros(len(states))

    state, agent = (
        fe.load_game(Lock).new_state(0),
        SearchAgent(prefers_low_digits, 400, reward="score"),
    )
    while not state.is_terminal:
        state.apply(agent.analyse(state).action[0])
    assert state.scores() == [10]


def test_guided_searches_under_a_house_rule():
    rule = f"{ROOT / 'examples' / 'house_rules' / 'offers.py'}:PricedOffers"
    game = fe.load_game("future_energy", house_rule=rule)
    state, guided = game.new_state(0), fe.make_agent("guided:simulations=4,rounds=0")
    while min(state.legal_actions()) < GAME.num_actions:
        state.apply(guided.analyse(state).action[0])
    found = guided.analyse(state)
    assert found.action[0] in state.legal_actions() and found.simulations[0] > 0


def test_other_endings_are_distinct_legal_and_within_the_turn():
    def evaluate(states):
        return call_evaluator(evaluator_of(load_policy("ppo_v1", GAME)), states)

    roots, seeds = GAME.states(2, seed=2), np.array([1, 2])
    moves = first_moves(evaluate(roots), seeds)
    leaders = moves.take(np.flatnonzero(moves.discrepancies == 0))
    plans = other_endings(evaluate, roots, seeds, leaders, 7, np.inf)
    reached = set()
    for row, actions, length, discrepancy in zip(*plans, strict=True):
        state, departures = roots[row], []
        for action in actions[:length]:
            assert state.current_player == roots.player[row]
            found = evaluate(state.as_states())
            departures.append(found.logits.max() - found.logits[found.actions == action][0])
            state.apply(action)
        assert (
            length > 1 and (actions[length:] == -1).all() and actions[0] == leaders.actions[row, 0]
        )
        assert discrepancy == pytest.approx(sum(departures), abs=1e-4)
        reached.add(state.observation(roots.player[row]).tobytes())
    assert 8 <= len(reached) == len(plans.rows) <= 14


def test_the_noise_samples_the_softmax():
    chances, zero = np.array([0.7, 0.25, 0.05]), np.zeros(1, np.uint64)
    keys = noise_key(np.arange(20_000, dtype=np.uint64), zero, zero, zero)
    noisy = np.log(chances) + gumbel(keys[:, None], np.arange(3, dtype=np.uint64))
    assert np.bincount(noisy.argmax(1)) / len(keys) == pytest.approx(chances, abs=0.01)


def test_rollouts_go_on_through_the_dice_and_each_determinization_has_its_own():
    game, seen = fe.load_game("powerline", num_players=1), set()

    def watching(states):
        seen.update(s.tobytes() for s in states.positions["dice"][states.round == start + 2])
        return indifferent(states)

    states = game.states(1, seed=0)
    start = states.round[0]
    SearchAgent(watching, simulations=40, rounds=2).analyse(states)
    assert len(seen) >= 4


@pytest.mark.slow
def test_guided_beats_its_own_network():
    assert evaluate(GAME, "guided:simulations=12", "ppo", deals=12).win_share.low > 0.25


@pytest.mark.parametrize("seconds", [0.05, 0.2, 1.0])
@pytest.mark.parametrize("cost", [1e-5, 1e-4])
def test_a_time_budget_is_used_and_kept_to_within_a_fifth(monkeypatch, seconds, cost):
    clock = [0.0]

    def slow(states):
        clock[0] += cost * (3 + len(states)) * (1 if cost > 1e-5 else 1 + 20 * seconds)
        return indifferent(states)

    monkeypatch.setattr("time.perf_counter", lambda: clock[0])
    agent = SearchAgent(slow, seconds=seconds)
    for seed in range(2):
        began = clock[0]
        assert agent.analyse(GAME.new_state(seed)).simulations[0] > 0
        assert clock[0] - began == pytest.approx(seconds, rel=0.2)


def spoilt(change):
    def my_model(states):
        return change(*indifferent(states), states)

    return my_model


def with_entry(array, value):
    array.flat[-1] = value
    return array


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda p, v, s: p, "ndarray, not a pair"),
        (lambda p, v, s: (p[:, 1:], v), r"priors of shape \(2, 709\), not \(2, 710\)"),
        (lambda p, v, s: (p, v[:, None]), r"values of shape \(2, 1\), not \(2,\) or \(2, 4\)"),
        (lambda p, v, s: (p, None), "values of dtype object"),
        (lambda p, v, s: (p, [[1], [1, 2]]), "values that make no array"),
        (lambda p, v, s: (with_entry(p, np.nan), v), "priors with NaN in row 1"),
        (lambda p, v, s: (p, with_entry(v, np.nan)), "values with NaN in row 1"),
        (lambda p, v, s: (p, with_entry(v, np.inf)), "values with an infinity in row 1"),
        (lambda p, v, s: (-p, v), "negative priors; give chances, not logits"),
        (lambda p, v, s: (1 - s.action_mask(), v), "priors with no weight on any legal action"),
    ],
)
def test_an_evaluators_fault_is_named(change, message):
    with pytest.raises(fe.AgentError, match=f"the evaluator my_model returned {message}"):
        GAME.states(2).act(SearchAgent(spoilt(change)))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: SearchAgent("ppo"), "evaluate must be a function"),
        (lambda: SearchAgent(indifferent, simulations=0), "1 to 1,000,000"),
        (lambda: SearchAgent(indifferent, seconds=float("nan")), "seconds"),
        (lambda: SearchAgent(indifferent, reward="wins"), "win"),
        (lambda: fe.make_agent("guided:policy=none.onnx"), "cannot be read"),
        (
            lambda: (
                fe.load_game("powerline", num_players=1)
                .states(1)
                .act(SearchAgent(indifferent, reward="win"))
            ),
            "in solo play",
        ),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises(fe.InputError, match=message):
        make()

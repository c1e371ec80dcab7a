"""`load_policy` and `predict`."""

import json
import pickle

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_agents import load_policy
from future_energy_agents.policy.file import PolicyFile
from future_energy_agents.policy.shipped import shipped_path
from tests.contract.variants import every_game, load
from tests.support import ROOT, run_python

GAME = fe.load_game("future_energy")


def positions(game, rows=70):
    """From the deal to the end."""
    states = game.states(rows, seed=3)
    for first in range(1, rows, 7):
        later = states.take(range(first, rows))
        later.play_out("greedy", first, decisions=11)
        states.put(range(first, rows), later)
    last = states.take([rows - 1])
    last.play_out("greedy")
    states.put([rows - 1], last)
    return states


def edited(tmp_path, change=None, game=GAME, **header):
    """The shipped file after a change to its graph or its header, and without a seal."""
    import onnx

    model = onnx.load(shipped_path("ppo_v0", game.name))
    if change:
        change(onnx, model.graph)
    entry = model.metadata_props[0]
    entry.value = json.dumps(json.loads(entry.value) | header)
    del model.metadata_props[1:]
    onnx.save(model, path := tmp_path / "edited.onnx")
    return path


@every_game
def test_predictions_are_those_of_the_onnx_model(variant):
    import onnxruntime

    game = load(variant)
    states, path = positions(game), shipped_path("ppo_v0", game.name)
    assert PolicyFile(path).network is not None
    session = onnxruntime.InferenceSession(path)
    logits, raw = session.run(None, {"observation": states.observation()})
    policy, live = load_policy("ppo_v0", game), ~states.done
    guess, mask = policy.predict(states), states.action_mask().astype(bool)
    masked = np.where(mask, logits, -np.inf)[live]
    weights = np.exp(masked - masked.max(1, keepdims=True))
    assert guess.probabilities[live] == pytest.approx(weights / weights.sum(1)[:, None], abs=1e-4)
    assert not guess.probabilities[~mask].any()
    assert (states.act("ppo_v0")[live] == masked.argmax(1)).all()
    so_far = states.scores()[states.rows, states.player] * (policy.reward == "score")
    assert guess.value[live] == pytest.approx((so_far + raw / 0.05)[live], abs=2e-3)
    assert np.isnan(guess.value[~live]).all() and not live.all()
    assert guess.win_chances is None


@pytest.mark.parametrize(
    ("name", "players", "reward"), [("future_energy", 4, "margin"), ("powerline", 1, "score")]
)
def test_the_value_is_the_movers_final_reward(name, players, reward):
    game = fe.load_game(name, num_players=players, reward=reward)
    policy, states = load_policy("ppo_v0", game), game.states(100, seed=0)
    states.play_out("ppo_v0", decisions=55)
    states = states.take(np.flatnonzero(~states.done))
    movers, value = states.player, policy.predict(states).value
    states.play_out("ppo_v0")
    final = states.payoffs()[states.rows, movers]
    assert policy.reward == reward
    assert value.mean() == pytest.approx(final.mean(), abs=3)
    assert np.corrcoef(value, final)[0, 1] > 0.3


def test_a_row_is_the_same_to_the_last_bit_alone_as_a_state_and_as_a_view():
    states, policy = positions(GAME).take(np.arange(150) % 69), load_policy("ppo", GAME)
    together = policy.predict(states)
    for row in (0, 1, 66, 127, 128, 131):
        state = states[row]
        for alone in state, state.view(state.current_player), states.take([row]):
            guess = (
                pickle.loads(pickle.dumps(policy)).predict(alone)
                if row == 1
                else policy.predict(alone)
            )
            assert (guess.probabilities == together.probabilities[row]).all()
            assert guess.value.tolist() == [together.value[row]]
    assert policy.predict(states.take([])).probabilities.shape == (0, GAME.num_actions)


def test_a_graph_that_was_edited_plays_as_edited(tmp_path):
    def negate(onnx, graph):
        (last,) = [node for node in graph.node if "logits" in node.output]
        last.output[0] = "before"
        graph.node.append(onnx.helper.make_node("Neg", ["before"], ["logits"]))

    states, path = GAME.states(5, seed=0), edited(tmp_path, negate)
    plain, changed = (load_policy(p, GAME).predict(states) for p in ("ppo_v0", path))
    least_likely = np.where(states.action_mask(), plain.probabilities, 2).argmin(1)
    assert (changed.probabilities.argmax(1) == least_likely).all()
    assert changed.value == pytest.approx(plain.value, abs=1e-3)


def with_win_chances(onnx, graph):
    row = onnx.numpy_helper.from_array(np.float32([[0.4, 0.3, 0.2, 0.1]]), "chances")
    zeros = onnx.numpy_helper.from_array(np.zeros((GAME.num_actions, 4), np.float32), "zeros")
    graph.initializer.extend([row, zeros])
    graph.node.append(
        onnx.helper.make_node("Gemm", ["logits", "zeros", "chances"], ["win_chances"])
    )
    graph.output.append(onnx.helper.make_tensor_value_info("win_chances", 1, ["batch", 4]))


def test_win_chances_are_turned_from_the_observers_order_into_the_seats(tmp_path):
    states = positions(GAME)
    chances = load_policy(edited(tmp_path, with_win_chances), GAME).predict(states).win_chances
    assert set(states.player) == {-1, 0, 1, 2, 3}
    for row, player in enumerate(states.player):
        assert chances[row] == pytest.approx(np.roll([0.4, 0.3, 0.2, 0.1], max(player, 0)))


@pytest.mark.parametrize(
    ("header", "reward", "scale"),
    [
        ({"settings": None}, None, 1),
        ({"settings": {"gamma": 0.9, "game_options": {}}}, None, 1),
        ({"settings": {"gamma": 1.0, "game_options": {"reward": "rank"}}}, "rank", 1),
        ({"value_unit": {"reward": "win", "scale": 4}}, "win", 4),
        ({"value_unit": {"reward": None, "scale": 1}}, None, 1),
        ({"value_unit": {"reward": "win", "scale": 1e-300}}, None, 1),
        ({"value_unit": {"reward": "win", "scale": 10**400}}, None, 1),
    ],
)
def test_a_file_tells_the_unit_of_its_values_or_they_are_raw(tmp_path, header, reward, scale):
    states, policy = GAME.states(3, seed=0), load_policy(edited(tmp_path, **header), GAME)
    raw = load_policy("ppo_v0", GAME).predict(states).value * 0.05
    assert policy.reward == reward
    assert policy.predict(states).value == pytest.approx(raw / scale)


def test_guided_asks_for_the_unit_of_a_file_that_does_not_tell(tmp_path):
    path = edited(tmp_path, settings=None)
    with pytest.raises(fe.AgentError, match=r"does not tell the unit.*reward=win"):
        GAME.states(1).act(f"guided:policy={path}")
    assert GAME.states(1).act(f"guided:policy={path},reward=win,simulations=2") >= 0
    with pytest.raises(fe.AgentError, match="values in margin, not in win"):
        GAME.states(1).act("guided:reward=win")


def test_a_policy_of_the_first_release_is_played_the_fast_way():
    assert PolicyFile(ROOT / "tests/samples/format_1/run/policy.onnx").network is not None


def test_only_a_file_of_format_1_has_its_weights_looked_for_in_the_graph(tmp_path):
    old = PolicyFile(shipped_path("ppo_v0", GAME.name)).network

    def name_them(onnx, graph):
        for name in {"weights", "embeddings"} - {tensor.name for tensor in graph.initializer}:
            graph.initializer.append(onnx.numpy_helper.from_array(old.arrays[name], name))

    assert PolicyFile(edited(tmp_path, format=2)).network is None
    named = PolicyFile(edited(tmp_path, name_them, format=2)).network
    assert all((named.arrays[name] == array).all() for name, array in old.arrays.items())


def test_bad_input_is_named():
    policy = load_policy("PPO_v0", GAME)
    with pytest.raises(fe.OptionError, match="ppo_v0"):
        load_policy("ppo_v9", GAME)
    with pytest.raises(fe.DataError, match=r"none\.onnx: cannot be read"):
        load_policy("none.onnx", GAME)
    with pytest.raises(fe.OptionError, match="what load_game returns"):
        load_policy("ppo", "future_energy")
    with pytest.raises(fe.DataError, match="for future_energy_v0, not powerline_v0"):
        policy.predict(fe.load_game("powerline").states(1))
    with pytest.raises(fe.OptionError, match="a States, a State or a View"):
        policy.predict(GAME.new_state(0).observation(0))
    with pytest.raises(fe.AgentError, match="player_1 has nothing to decide"):
        policy.predict(GAME.new_state(0).view(1))


def test_predicting_and_searching_need_no_torch():
    code = """
import sys
sys.modules["torch"] = None
import future_energy_env as fe
from future_energy_agents import load_policy
states = fe.load_game("future_energy").states(2)
print(load_policy("ppo", states.game).predict(states).value.shape, states.act("guided").shape)
"""
    assert run_python(code).stdout == "(2,) (2,)\n"


@pytest.mark.parametrize(
    ("name", "arguments", "outside"),
    [
        ("future_energy", {"num_players": 2, "modules": ["largest_grid"]}, []),
        ("future_energy", {"overrides": {"points.empty_space": 2, "supply.money": 0}}, []),
        ("future_energy", {"overrides": {"points.empty_space": 3}}, ["points.empty_space"]),
        ("future_energy", {"overrides": {"supply.lines": [14, 14, 14, 11]}}, ["supply.lines"]),
        ("future_energy", {"routes": "cheapest", "max_rounds": 9}, ["routes", "max_rounds"]),
        ("power_grid", {"num_players": 6, "map": "usa"}, []),
        ("power_grid", {"overrides": {"plants.3.cities": 4}}, ["plants"]),
        ("powerline", {"num_players": 1}, []),
        ("powerline", {"adventure_island": True}, ["adventure_island"]),
    ],
)
def test_a_policy_names_what_it_was_not_trained_for(name, arguments, outside):
    game = fe.load_game(name, **arguments)
    assert load_policy("ppo_v1", game).untrained_for(game) == outside


def test_only_a_policy_that_met_generated_boards_is_trained_for_others():
    game = fe.load_game("future_energy", components=fe.generate_components("future_energy", 77))
    assert load_policy("ppo_v1", game).untrained_for(game) == []
    assert "boards" in load_policy("ppo_v0", game).untrained_for(game)


def test_a_users_file_is_held_only_to_what_its_settings_state(tmp_path):
    """They leave out a component file, which may have had any number."""
    dear = fe.load_game("future_energy", overrides={"tolls.bank": 9})
    pair = fe.load_game("future_energy", num_players=2)
    mine = load_policy(edited(tmp_path, settings={"game_options": {}}), GAME)
    assert (mine.untrained_for(dear), mine.untrained_for(pair)) == ([], ["num_players"])
    settings = {"game_options": {}, "ranges": {"tolls.bank": [0, 8]}}
    ranged = load_policy(edited(tmp_path, settings=settings), GAME)
    assert ranged.untrained_for(dear) == ["tolls.bank"]
    assert load_policy(edited(tmp_path, settings="mine"), GAME).untrained_for(pair) == []

"""A researcher's own network: the public collector, exporting it, plain ONNX, and metrics."""

import runpy
import shutil

import numpy as np
import onnx
import pytest
import torch
from onnx import helper, numpy_helper

import future_energy_env as fe
from future_energy_agents import load_policy
from future_energy_env.arena import evaluate
from future_energy_env.bots import transfer
from future_energy_env.bots.entrants import enter
from future_energy_env.core.deciders import runner_for
from future_energy_training import SelfPlayCollector, export_policy, make_settings, train
from future_energy_training.self_play.counts import count_games
from tests.support import ROOT

GAME = fe.load_game("future_energy", num_players=3, max_rounds=4)


class Linear(torch.nn.Module):
    def __init__(self, game=GAME, finish=lambda logits, value: (logits, value)):
        super().__init__()
        torch.manual_seed(0)
        self.layer = torch.nn.Linear(game.observation_size, game.num_actions + 1)
        self.finish = finish

    def forward(self, observations):
        outputs = self.layer(observations)
        return self.finish(outputs[:, :-1], outputs[:, -1])


def assert_plays_as(network, path, game=GAME):
    states = game.states(9, seed=1)
    states.play_out("greedy", decisions=7)
    logits = network(torch.from_numpy(states.observation()))[0].detach().numpy()
    best = np.where(states.action_mask(), logits, -np.inf).argmax(1)
    assert states.act(str(path)).tolist() == best.tolist()


def test_the_collector_gives_the_networks_own_steps_and_the_same_for_a_seed():
    network = Linear()
    collectors = [SelfPlayCollector(GAME, 200, gae_lambda=1, seed=seed) for seed in (3, 3, 4)]
    steps, again, other = (each.collect(network) for each in collectors)
    collectors[0].collect(network)  # which must not change the steps before
    torch.testing.assert_close(steps, again, rtol=0, atol=0)
    assert len(steps.actions) == 200 and not steps.observations.equal(other.observations)
    logits, values = network(steps.observations)
    log_probs = logits.masked_fill(~steps.masks, -torch.inf).log_softmax(1)
    torch.testing.assert_close(steps.log_probs, log_probs[range(200), steps.actions])
    torch.testing.assert_close(steps.values, values)
    torch.testing.assert_close(steps.returns, steps.advantages + steps.values)
    # With λ = 1 a return is the seat's margin: its score less the mean of two others.
    halves = 2 * steps.returns / collectors[0].reward_scale
    assert halves.any() and halves.numpy() == pytest.approx(halves.round().numpy(), abs=1e-3)
    assert collectors[0].reward == "margin" and collectors[0].metrics["game/rounds"] == 4


def test_the_collectors_snapshots_become_rivals():
    collector, network = SelfPlayCollector(GAME, 64, seed=1), Linear()
    collector.collect(network)
    assert collector.metrics["rollout/ep_rew_mean"] == pytest.approx(0, abs=1e-6)
    collector.add_snapshot(network)
    means = [collector.collect(network) and collector.metrics for _ in range(12)]
    assert any(abs(each["rollout/ep_rew_mean"]) > 1e-3 for each in means)
    with pytest.raises(fe.OptionError, match="add it to the opponents"):
        SelfPlayCollector(GAME, 64, "greedy").add_snapshot(network)


def test_counts_are_those_of_the_games_histories():
    game, rows = fe.load_game("future_energy"), np.arange(5)
    runner = runner_for(game, 5, ["greedy"])
    runner.play(rows, 0, runner.deal(rows, rows))
    states = [runner.state(row) for row in range(5)]
    events = [event for state in states for event in state.history()]
    kinds = [game.action_layout[action].kind for state in states for action in state.moves()]
    counts = count_games(runner)
    assert counts["joint_builds_accepted"] == sum(e.kind == "joint_build" for e in events) > 0
    tolls = [event.amount for event in events if event.kind == "toll" and event.other is not None]
    assert counts["tolls_paid_to_rivals"] == sum(tolls) > 0
    assert (counts["decisions"], counts["moves/line"]) == (len(kinds), kinds.count("line"))
    assert (counts["games"], counts["rounds"]) == (5, sum(state.round for state in states))


@pytest.mark.parametrize(
    ("finish", "message"),
    [
        (lambda logits, value: logits, r"gives \[\(2, 710\)\]"),
        (lambda logits, value: (logits[:, 1:], value), r"710 logits.*\(2, 709\)"),
        (lambda logits, value: (value, logits), "710 logits and one value"),
        (lambda logits, value: {"logits": logits}, "dict"),
        (lambda logits, value: (logits.double(), value), "float32"),
        (lambda logits, value: (logits - logits.mean(0), value), "other rows"),
    ],
)
def test_a_module_that_is_no_policy_is_refused_before_anything_is_written(
    tmp_path, finish, message
):
    with pytest.raises(fe.OptionError, match=message):
        export_policy(Linear(finish=finish), tmp_path / "new" / "mine.onnx", game=GAME)
    assert not list(tmp_path.iterdir())
    with pytest.raises(fe.OptionError, match=message):
        SelfPlayCollector(GAME, 8).collect(Linear(finish=finish))


@pytest.mark.slow
def test_a_module_is_exported_with_the_rules_that_it_reads(tmp_path):
    game, path = fe.load_game("future_energy", observe_rules=True), tmp_path / "mine.onnx"
    with pytest.raises(fe.OptionError, match="as game="):
        export_policy(Linear(game), path)
    branching = Linear(game, lambda logits, value: (logits if value[0] < 99 else -logits, value))
    with pytest.raises(fe.OptionError, match="cannot export"):
        export_policy(branching, path, game=game)
    assert not path.exists()
    export_policy(network := Linear(game), path, game=game, reward="margin")
    assert_plays_as(network, path, game)
    assert load_policy(path, GAME).reward == "margin"


def plain_file(path, network, names=("observation", "logits"), **saving):
    """As any exporter might write it: no metadata, no value, and an output of unstated width."""
    weights = [network.layer.weight[:-1].T, network.layer.bias[:-1]]
    tensors = [numpy_helper.from_array(w.detach().numpy(), n) for w, n in zip(weights, "wb")]  # noqa: B905
    shapes = ["rows", network.layer.in_features], ["rows", None]
    ends = [[helper.make_tensor_value_info(n, 1, s)] for n, s in zip(names, shapes, strict=True)]
    node = helper.make_node("Gemm", [names[0], "w", "b"], [names[1]])
    graph, opsets = helper.make_graph([node], "", *ends, tensors), [helper.make_opsetid("", 17)]
    graph.name = "mine"
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path, **saving)
    return path


@pytest.mark.parametrize("observe_rules", [False, True])
def test_a_plain_onnx_file_plays_as_it_is(tmp_path, observe_rules):
    game = fe.load_game("future_energy", observe_rules=observe_rules)
    path = plain_file(tmp_path / "plain.onnx", network := Linear(game))
    assert_plays_as(network, path, game)
    assert evaluate(GAME, path, deals=1).games == 3
    with pytest.raises(fe.DataError, match=r"plain\.onnx: powerline_v0 needs observation of"):
        evaluate(fe.load_game("powerline"), path)


def test_a_plain_file_with_other_names_is_told_ours(tmp_path):
    with pytest.raises(fe.DataError, match=r"one input 'observation'.* maps x .* to y "):
        fe.make_agent(plain_file(tmp_path / "plain.onnx", Linear(), ("x", "y")))


def cast_to(kind, path):
    model = onnx.load(path)
    model.graph.node[0].output[0] = "exact"
    model.graph.node.append(helper.make_node("Cast", ["exact"], ["logits"], to=kind))
    model.graph.output[0].type.tensor_type.elem_type = kind
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("kind", [onnx.TensorProto.FLOAT16, onnx.TensorProto.UINT8])
def test_logits_of_a_narrow_type_are_sampled_evenly_where_they_are_equal(tmp_path, kind):
    torch.nn.init.zeros_((network := Linear()).layer.weight)
    torch.nn.init.ones_(network.layer.bias)
    path = cast_to(kind, plain_file(tmp_path / "plain.onnx", network))
    agent, view = fe.make_agent(f"{path}:temperature=1"), GAME.new_state(0).view(0)
    agent.start(GAME, 0, 0)
    assert {agent.act(view) for _ in range(20 * len(view.legal_actions))} == {*view.legal_actions}


def test_a_plain_file_that_cannot_be_played_is_refused_at_once(tmp_path):
    model = onnx.load(path := plain_file(tmp_path / "plain.onnx", Linear()))
    with pytest.raises(fe.DataError, match="logits is not a tensor of numbers"):
        fe.make_agent(cast_to(onnx.TensorProto.STRING, path))
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 50_000
    onnx.save(model, path)
    with pytest.raises(fe.DataError, match="too large; export it with fewer rows"):
        fe.make_agent(path)


@pytest.mark.parametrize("is_apart", [False, True])
def test_weights_are_found_in_nodes_too_and_the_word_location_names_none(tmp_path, is_apart):
    model = onnx.load(path := plain_file(tmp_path / "plain.onnx", network := Linear()))
    helper.set_model_props(model, {"location": "the lab"})
    model.graph.node.insert(
        0, helper.make_node("Constant", [], ["b"], value=model.graph.initializer.pop())
    )
    saving = {"location": "plain.onnx.data", "convert_attribute": True, "size_threshold": 0}
    onnx.save(model, path, save_as_external_data=is_apart, **saving)
    assert_plays_as(network, path)


def test_weights_beside_a_plain_file_are_part_of_it(tmp_path):
    saving = {"save_as_external_data": True, "location": "other.data"}
    path = plain_file(tmp_path / "plain.onnx", network := Linear(), **saving)
    with pytest.raises(fe.DataError, match=r"beside it as plain\.onnx\.data"):
        fe.make_agent(path)
    beside = shutil.move(tmp_path / "other.data", tmp_path / "plain.onnx.data")
    assert_plays_as(network, path)
    (entrant,) = enter([path])
    assert set(transfer.pack(entrant)[0]) == {"plain.onnx", "plain.onnx.data"}
    beside.write_bytes(bytes(beside.stat().st_size))
    assert enter([path])[0].fingerprint != entrant.fingerprint
    beside.write_bytes(bytes(100))
    with pytest.raises(fe.DataError, match="damaged, or of another model"):
        fe.make_agent(path)


@pytest.mark.slow
def test_on_metrics_hears_of_each_update(tmp_path):
    tiny = {"num_envs": 8, "batch_size": 64, "evaluation_deals": 2, "network": "MlpPolicy"}
    settings = make_settings(**tiny, stages=[{}, {}], steps=200, game_options={"max_rounds": 3})
    heard = []
    train(settings, tmp_path, on_metrics=heard.append)
    places = [(0, 1, 128), (0, 1, 256), (0, 2, 384), (0, 2, 512)]
    assert [(each["seed"], each["stage"], each["steps"]) for each in heard] == places
    assert ["evaluation/win_share/greedy" in each for each in heard] == [False, True] * 2
    assert {"train/value_loss", "game/joint_builds_accepted", "time/fps"} <= heard[0].keys()
    assert {type(value) for each in heard for value in each.values()} == {int, float}


@pytest.mark.slow
def test_the_attention_example_learns_and_its_export_plays_alike(tmp_path):
    example = runpy.run_path(ROOT / "examples" / "attention_ppo.py")
    game = fe.load_game("powerline", num_players=1)
    torch.manual_seed(0)
    network = example["Network"](game.observation_layout, game.action_layout.groups)
    collector, scores = SelfPlayCollector(game, 2048), []
    optimizer = torch.optim.Adam(network.parameters(), 2e-3)
    for _ in range(12):
        steps = collector.collect(network)
        example["update"](network, optimizer, steps, 0.01, example["parse_arguments"]([]))
        scores.append(collector.metrics["game/score"])
    assert np.mean(scores[-3:]) > np.mean(scores[:3]) + 3
    export_policy(network, tmp_path / "mine.onnx", game=game)
    assert_plays_as(network, tmp_path / "mine.onnx", game)

"""The real suites are frozen, and hold what the manual says."""

import json
import runpy

import pytest

import future_energy_env as fe
from future_energy_agents.policy.file import PolicyFile
from future_energy_agents.policy.shipped import STRANGERS, WEIGHTS
from future_energy_env.arena import run_benchmark
from future_energy_env.arena.evaluation.suites import load_suite, newest_suite, suite_names
from tests.arena.evaluation.pins import PINS, deals_of, definition
from tests.support import ROOT

PINNED = json.loads(PINS.read_text())
each_suite = pytest.mark.parametrize("name", suite_names())


def changed_deals(result, name):
    found, pinned = deals_of(result), PINNED[name]["deals"]
    assert found.keys() == pinned.keys()
    pairs = [(key, pair) for key in found for pair in zip(found[key], pinned[key], strict=False)]
    return [key for key, (now, then) in pairs if now != then]


@each_suite
def test_the_deals_rivals_and_components_are_as_released(name):
    assert definition(name) == PINNED[name]["definition"]


# Another processor may round a network's outputs differently, and so change about one move in a
# million. Hence the one or few deals that may differ. A change to the play alters far more.


@each_suite
def test_greedy_ends_the_first_deal_of_each_scenario_as_pinned(name):
    assert len(changed_deals(run_benchmark("greedy", suite=name, deals=1), name)) <= 1


@pytest.mark.slow
@each_suite
def test_greedy_ends_every_deal_as_pinned(name):
    result = run_benchmark("greedy", suite=name)
    assert len(changed_deals(result, name)) <= 5
    assert result.score.mean == pytest.approx(PINNED[name]["score"], abs=0.001)


@pytest.mark.slow
def test_two_workers_give_the_result_of_one():
    one, two = (run_benchmark("greedy", quick=True, workers=workers) for workers in (1, 2))
    assert one.score == two.score and one.scenarios == two.scenarios


@pytest.mark.parametrize("game", fe.game_ids())
def test_a_suite_has_every_player_count_and_deals_of_its_own(game):
    def seats(count):
        try:
            return fe.load_game(game, num_players=count).num_players
        except fe.OptionError:
            return None

    scenarios = newest_suite(game).scenarios
    assert {each.options["num_players"] for each in scenarios} == set(map(seats, range(8))) - {None}
    seeds = [seed for name in suite_names() for s in load_suite(name).scenarios for seed in s.seeds]
    assert len(set(seeds)) == len(seeds)


def test_no_shipped_policy_met_a_stranger_and_no_stranger_met_another_agent():
    for path in WEIGHTS.glob("*/*.onnx"):
        header = PolicyFile(path).header
        runs = [run["settings"] for run in (*header.get("before", ()), header)]
        if path.parent.name in STRANGERS:
            assert runs[0]["init"] is None and not runs[0].get("imitate")
            assert all(run["opponents"].keys() == {"self"} for run in runs)
        else:
            assert "stranger" not in json.dumps(runs)


def test_the_baselines_page_is_made_from_the_stored_figures():
    script = runpy.run_path(ROOT / "benchmarks" / "baselines.py")
    figures = json.loads(script["FIGURES"].read_text("utf-8"))
    assert script["page"](figures) == script["PAGE"].read_text("utf-8")
    for game in fe.game_ids():
        name = newest_suite(game).name
        assert figures[game]["greedy"]["score"][0] == pytest.approx(PINNED[name]["score"], abs=1e-3)

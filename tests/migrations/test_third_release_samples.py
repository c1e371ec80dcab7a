"""What release 0.3 was the first to store. These samples are never made again."""

import json
import lzma
import shutil

import pytest

import future_energy_env as fe
from future_energy_agents import load_policy
from future_energy_env.arena import cross_play, open_results, run_benchmark
from future_energy_env.table.table import Table
from tests.support import ROOT

SAMPLES = ROOT / "tests" / "samples" / "third_release"


@pytest.fixture
def rules(tmp_path):
    return shutil.copy(SAMPLES / "rules.py.txt", tmp_path / "rules.py")


@pytest.mark.parametrize(("name", "scores"), [("Heap", [1, 0]), ("Grant", [8, 7])])
def test_a_game_under_a_users_rules_replays_through_its_state(rules, name, scores):
    record = fe.load_record(SAMPLES / f"{name.lower()}.record.json", f"{rules}:{name}")
    state = fe.load_state(SAMPLES / f"{name.lower()}.state.json", f"{rules}:{name}")
    assert record.replay().scores() == scores
    assert state.to_dict() in [each.to_dict() for each in record.states()]


def test_a_tournament_in_a_users_game_replays(rules, tmp_path):
    packed = (SAMPLES / "heap.sqlite.xz").read_bytes()
    (tmp_path / "results.sqlite").write_bytes(lzma.decompress(packed))
    results = open_results(tmp_path, game=f"{rules}:Heap")
    assert [entrant.win_share.mean for entrant in results.standings.entrants] == [0.5, 0.5]
    assert results.record(0).replay().is_terminal


def test_a_state_keeps_its_forfeits():
    state = fe.load_state(SAMPLES / "forfeited.state.json")
    assert (state.scores(), state.winners()) == ([3, 0], [0])
    assert [(each.seat, each.kind) for each in state.forfeits] == [(1, "crash")]


def test_a_table_returns_to_where_an_undo_left_it(tmp_path):
    for name in "table.json", "table.json.undo":
        shutil.copy(SAMPLES / name, tmp_path)
    with Table.resume(tmp_path / "table.json", hint="greedy") as table:
        assert len(table.state.moves()) == 2
        table.redo()
        assert len(table.state.moves()) == 3


def test_a_policy_of_format_2_predicts_the_same():
    game = fe.load_game("powerline", num_players=2)
    guess = load_policy(SAMPLES / "run" / "policy.onnx", game).predict(game.new_state(0))
    expected = [-2.40283, 0.45891, 0.54109]
    assert [*guess.value, *guess.win_chances[0]] == pytest.approx(expected, abs=1e-4)


def test_a_benchmark_result_can_be_repeated_from_its_json():
    stored = json.loads((SAMPLES / "benchmark.json").read_text("utf-8"))
    again = json.loads(json.dumps(run_benchmark(stored["spec"], suite=stored["suite"]).to_dict()))
    assert stored.keys() <= again.keys()
    assert again["score"] == pytest.approx(stored["score"])


def test_cross_play_can_be_repeated_from_its_json():
    stored = json.loads((SAMPLES / "crossplay.json").read_text("utf-8"))
    again = cross_play(stored["specs"], stored["game"], deals=stored["deals"]).to_dict()
    assert stored.keys() <= again.keys()
    assert json.loads(json.dumps(again["win_share"])) == stored["win_share"]

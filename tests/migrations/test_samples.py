"""The samples stand for the files that people have, so they are never made again."""

import json
import lzma
import shutil

import pyarrow.parquet as pq
import pytest

import future_energy_env as fe
from future_energy_agents import load_policy
from future_energy_agents.policy.file import PolicyFile
from future_energy_env.arena import open_results
from tests.support import ROOT

SAMPLES = ROOT / "tests" / "samples" / "format_1"
FORMAT_2 = SAMPLES.with_name("format_2")
each_format = pytest.mark.parametrize("folder", [SAMPLES, FORMAT_2], ids=["1", "2"])
each_game = pytest.mark.parametrize("name", ["future_energy", "power_grid", "powerline"])


@each_game
def test_components_open(name):
    assert fe.load_game(name, components=SAMPLES / f"{name}.toml").playouts(5, 0).decisions.all()


def test_components_of_format_2_open():
    assert (
        fe.load_game("powerline", components=FORMAT_2 / "powerline.toml")
        .playouts(5, 0)
        .decisions.all()
    )


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_workbook_opens(suffix):
    game = fe.load_game("future_energy", components=FORMAT_2 / f"future_energy.{suffix}")
    assert game.components["supply"]["money"] == [2, 2, 3, 4]
    assert game.components["contracts"]["C05"]["points"] == 4


def test_a_zipped_bot_of_protocol_1_plays():
    states = fe.load_game("future_energy", max_rounds=1).states(1, seed=0)
    states.play_out([FORMAT_2 / "bot.zip", "greedy", "greedy", "greedy"])
    assert states.done.all()


@each_game
@each_format
def test_a_record_replays_through_the_state_that_was_saved_from_it(name, folder):
    path = folder / f"{name}.state.json"
    state, record = fe.load_state(path), fe.load_record(folder / f"{name}.record.json")
    assert (
        json.loads(path.read_text("utf-8"))["position"].items()
        <= state.to_dict()["position"].items()
    )
    assert state.to_dict() in [each.to_dict() for each in record.states()]


def test_a_tournament_opens(tmp_path):
    results = open_results(shutil.copy(SAMPLES / "tournament.sqlite", tmp_path))
    scores = {entrant.name: entrant.score.mean for entrant in results.standings.entrants}
    assert scores == {"greedy": 23.25, "random": 10.875}
    assert results.record(1).replay().round == 3
    results.export(tmp_path / "games.csv")
    assert len((tmp_path / "games.csv").read_text().splitlines()) == 1 + 8


def test_a_tournament_of_format_2_replays(tmp_path):
    packed = (FORMAT_2 / "results.sqlite.xz").read_bytes()
    (tmp_path / "results.sqlite").write_bytes(lzma.decompress(packed))
    results = open_results(tmp_path)
    assert [entrant.name for entrant in results.stored.entrants] == ["a", "b"]
    for game in range(4):
        assert results.record(game).replay().game.options["first_city"] is None


def test_a_balance_run_opens(tmp_path):
    results = open_results(shutil.copy(SAMPLES / "balance.sqlite", tmp_path))
    assert [each.effect.mean for each in results.findings.effects[:2]] == [0, -3]
    assert "prices.one_line=2" in results.write_report().read_text("utf-8")


def test_a_run_on_the_cards_opens(tmp_path):
    packed = (FORMAT_2 / "cards.sqlite.xz").read_bytes()
    (tmp_path / "results.sqlite").write_bytes(lzma.decompress(packed))
    assert "C05 is too strong" in open_results(tmp_path).write_report().read_text("utf-8")


@each_format
def test_a_dataset_replays(folder):
    table = pq.read_table(folder / "dataset.parquet")
    header = json.loads(table.schema.metadata[b"future_energy_env"])
    game = fe.load_game(header["game"], components=header["components"], **header["options"])
    state = game.new_state(table["seed"][0].as_py())
    for row in table.to_pylist():
        assert state.observation(0).tolist() == pytest.approx(row["observation"], abs=1e-6)
        state.apply(row["action"])
    assert state.scores() == [row["score"]]


def test_a_policy_gives_the_same_logits():
    observation = fe.load_state(SAMPLES / "powerline.state.json").observation(0)
    logits = PolicyFile(SAMPLES / "run" / "policy.onnx").logits(observation[None])
    assert logits[0, :3] == pytest.approx([-0.394918, -0.203739, -0.243767], abs=1e-4)


def test_a_policy_that_reads_rules_and_tells_chances_predicts_the_same():
    game = fe.load_game("powerline", num_players=2, components=FORMAT_2 / "powerline.toml")
    guess = load_policy(FORMAT_2 / "run" / "policy.onnx", game).predict(game.new_state(0))
    assert [*guess.value, *guess.win_chances[0]] == pytest.approx(
        [-4.31414, 0.43329, 0.56671], abs=1e-4
    )


@pytest.mark.slow
@pytest.mark.parametrize("folder", [SAMPLES, FORMAT_2, SAMPLES.with_name("third_release")])
def test_a_run_resumes(tmp_path, folder):
    from future_energy_training import resume

    policy = resume(shutil.copytree(folder / "run", tmp_path / "run"), steps=128)
    assert PolicyFile(policy).header["steps"] == 128

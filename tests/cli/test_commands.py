import json
import re
import sys
from importlib.metadata import version

import pytest

import future_energy_env as fe
from tests.support import finished, run_command


def test_evaluate_prints_a_table_and_stores_json(capsys, tmp_path):
    flags = ["--deals", "5", "--players", "3", "--set", "modules=all", "--set", "prices.one_line=2"]
    code, output, _ = run_command(
        capsys, "evaluate", "greedy", *flags, "--out", tmp_path / "a.json"
    )
    stored = json.loads((tmp_path / "a.json").read_text())
    assert code == 0
    assert [(row["against"], row["games"]) for row in stored] == [
        (["random"], 15),
        (["greedy"], 15),
    ]
    assert f"{stored[1]['win_share']['mean']:.1%}" in output


@pytest.mark.parametrize(
    "command",
    [
        "evaluate greedy",
        "tournament greedy random random random --out {}",
        "tournament greedy random --game powerline --players 1 --out {}",
        "balance --strong random --strong-deals 1 --out {}",
        "balance --strong random --vary tolls.bank=2 --worth engineer --out {}",
        "balance --strong none --tune tolls.bank=1..2 --target seats --trial-deals 2 --out {}",
    ],
)
def test_one_deal_gives_no_infinite_or_undefined_figure(capsys, tmp_path, command):
    arguments = [*(word.format(tmp_path) for word in command.split()), "--deals", 1]
    printed = [run_command(capsys, *arguments, *flags) for flags in ([], ["--json"])]
    assert [code for code, _, _ in printed] == [0, 0]
    pages = [re.sub(r'"data:.*?"', "", page.read_text("utf-8")) for page in tmp_path.glob("*.html")]
    for text in (*(output for _, output, _ in printed), *pages):
        assert not re.findall(r"(?i)\b(?:inf|infinity|nan)\b|\b1 (?:deals|games)\b", text)


def test_solo_evaluation_compares_mean_scores(capsys):
    flags = [
        "--game",
        "powerline",
        "--players",
        "1",
        "--deals",
        "20",
        "--against",
        "random",
        "--json",
    ]
    greedy, random = json.loads(run_command(capsys, "evaluate", "greedy", *flags)[1])
    assert (greedy["win_share"], random["rating"]) == (None, "novice")
    assert greedy["score"]["low"] > random["score"]["high"] + 50


def test_components_are_exported_checked_and_never_overwritten_unasked(capsys, tmp_path):
    path = tmp_path / "box.toml"
    run_command(capsys, "components", "export", "--set", "tolls.bank=3", "--out", path)
    assert "2, 3, 4 players" in run_command(capsys, "components", "check", path)[1]
    code, _, errors = run_command(capsys, "components", "export", "--out", path)
    assert code == 2 and "--force" in errors
    assert fe.load_game("future_energy", components=path).components["tolls"]["bank"] == 3


def test_an_export_finds_an_existing_file_behind_a_tilde(capsys, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "box.toml").write_text("precious")
    assert run_command(capsys, "components", "export", "--out=~/box.toml")[0] == 2
    assert (tmp_path / "box.toml").read_text() == "precious"


def test_replay_prints_payments_and_finds_an_edited_result(capsys, tmp_path):
    record, path = (
        fe.Record.from_state(finished(fe.load_game("future_energy"))),
        tmp_path / "g.json",
    )
    record.save(path)
    code, output, _ = run_command(capsys, "replay", path)
    assert code == 0 and "pays €1 to the bank" in output and "result is verified" in output
    record.result["scores"][0] += 1
    record.save(path)
    code, _, errors = run_command(capsys, "replay", path)
    assert code == 2 and "g.json: result: the record says" in errors


def test_dataset_reports_what_it_wrote(capsys, tmp_path):
    flags = ["--deals", 2, "--out", tmp_path / "games.parquet", "--json"]
    written = json.loads(run_command(capsys, "dataset", "greedy", "random", *flags)[1])
    assert written["games"] == 2 and written["decisions"] > 200
    before = (tmp_path / "games.parquet").read_bytes()
    code, _, errors = run_command(capsys, "dataset", "random", *flags)
    assert code == 2 and "--force" in errors
    assert (tmp_path / "games.parquet").read_bytes() == before
    assert run_command(capsys, "dataset", "random", *flags, "--force")[0] == 0


def test_the_version_is_that_of_the_package(capsys):
    assert run_command(capsys, "--version")[:2] == (0, f"{version('future-energy-env')}\n")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate gready", "greedy"),
        ("evaluate greedy --players 9", "2 to 4"),
        ("evaluate greedy --deals 0", "deals"),
        ("evaluate greedy --game chess", "future_energy_v0"),
        ("evaluate greedy --set price.one_line=2", "prices"),
        ("evaluate greedy --set modules", "KEY=VALUE"),
        ("evaluate greedy --components nowhere.toml", "nowhere.toml: cannot be read"),
        ("evaluate greedy --set players=2", "num_players"),
        ("evaluate greedy --set one_line=2", "prices.one_line"),
        ("evaluate examples/my_bot.py:MyBot,depth=2", "FILE.py:Class:KEY=1"),
        ("dataset greedy --out games.csv", "must end in .parquet"),
        ("train --resume", "needs --out, with"),
        ("replay results.sqlite", "--open results.sqlite --record 0"),
        ("replay nowhere.json", "nowhere.json: cannot be read"),
        ("components check pyproject.toml", "pyproject.toml: game"),
    ],
)
def test_bad_input_gets_one_line_and_no_traceback(capsys, command, message):
    code, output, errors = run_command(capsys, *command.split())
    assert (code, output) == (2, "")
    assert errors.startswith("Error: ") and errors.count("\n") == 1 and message in errors


def test_the_demo_checks_its_deals_before_it_trains(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "sb3_contrib", None)
    code, _, errors = run_command(capsys, "demo", "--deals", 0)
    assert code == 2 and errors.startswith("Error: deals must be")


def test_a_missing_extra_gets_its_install_line(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "sb3_contrib", None)
    code, _, errors = run_command(capsys, "demo")
    assert code == 2 and 'pip install ".[train]"' in errors


@pytest.mark.slow
def test_the_demo_trains_and_reports(capsys, tmp_path):
    flags = ["--steps", 8000, "--deals", 4, "--out", tmp_path, "--json"]
    rows = json.loads(run_command(capsys, "demo", *flags)[1])
    assert [row["against"] for row in rows] == [["random"], ["greedy"]]
    assert rows[0]["agent"] == str(tmp_path / "policy.onnx")

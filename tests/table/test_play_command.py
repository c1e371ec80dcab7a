"""`future-energy play`, in text and as a server."""

import importlib.util
import io
import json
import re
import shlex
import signal
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from rich.console import Console

import future_energy_env as fe
from future_energy_env.table import play_in_terminal
from tests.support import COMMAND, ROOT, run_command
from tests.table.helpers import first_with, future_energy, seated_at

BOTS = ["--against", "random", "--hint", "random"]
SHORT = [*BOTS, "--players", "2", "--seed", "1", "--set", "max_rounds=2", "--out", "game.json"]


@pytest.fixture
def play(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, typed=()):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        code, output, errors = run_command(capsys, "play", *arguments)
        return code, output + errors

    return run


def test_a_whole_game_is_played_in_text(play):
    code, said = play("--terminal", "--name", "[red]Ada", *SHORT, typed=["1"] * 60)
    record = fe.load_record("game.json")
    assert code == 0
    assert re.search(r"Total\W+{}\W+{}".format(*record.result["scores"]), said)
    assert "[red]Ada collects €3 revenue" in said
    assert "1. Lay a line on Munich-Leipzig (€1)" in said


@pytest.mark.parametrize(
    "rules",
    [
        ["--game", f"{ROOT}/examples/kites.py:Kites"],
        ["--set", f"house_rule={ROOT}/examples/house_rules/offers.py:PricedOffers"],
    ],
    ids=["own game", "house rule"],
)
def test_the_printed_command_resumes_a_game_under_own_rules(play, rules):
    _, said = play("--terminal", *BOTS, *rules, "--out", "game.json", typed=["rules", "1"])
    before = json.loads(Path("game.json").read_text())["actions"]
    command = shlex.split(said.partition("To go on: future-energy play")[2])
    code, _ = play("--terminal", "--hint", "random", *command, typed=["1"])
    after = json.loads(Path("game.json").read_text())["actions"]
    assert code == 0 and after[: len(before)] == before != after


def test_mistakes_are_explained_and_commands_work_in_text(play):
    typed = ["999", "lnie", "end turn", "undo", "hint", "2", "undo", " LINE munich-prague", "save"]
    code, said = play("--terminal", *SHORT, typed=[*typed, "quit", "1"])
    assert code == 0
    for answer in ("numbered 1 to", "unknown action 'lnie'", "is illegal", "no move of yours", "%"):
        assert answer in said
    for file in ("game.json", "game-round-1.json"):
        assert fe.load_record(file).actions == ("line Munich-Prague",)
    assert 'play --resume "game.json"' in said

    play("--terminal", "--resume", "game.json", "--hint", "random", typed=["1"])
    assert fe.load_record("game.json").actions[0] == "line Munich-Prague"
    assert len(fe.load_record("game.json").actions) > 1


@pytest.mark.parametrize("name", fe.game_ids())
def test_every_game_is_played_in_text_with_a_seat_for_each_opponent(play, name):
    arguments = ["--terminal", "--game", name, *BOTS, "--against", "random", "--out", "game.json"]
    assert play(*arguments, "--seed", "0", typed=["1"] * 3)[0] == 0
    record = fe.load_record("game.json")
    assert record.players == ("human:Human", "random", "random")
    movers = [state.current_player for state in record.states()]
    assert movers[:-1].count(0) == 3


def test_a_resumed_game_takes_no_new_deal(play):
    code, said = play("--terminal", "--resume", "game.json", "--seed", "0", "--players", "3")
    assert (code, said) == (2, "Error: --players, --seed: with --resume, the record decides this\n")


def test_a_missing_extra_gets_its_install_line(play, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: None if n == "flask" else find(n))
    code, said = play(*SHORT)
    assert code == 2
    assert 'pip install ".[table]"' in said


def test_a_taken_port_leaves_no_file_in_the_way(play, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, said = play(*SHORT, "--no-browser", "--port", str(taken.getsockname()[1]))
    assert (code, "cannot be used" in said) == (2, True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("out", [[], ["--out", "game.json"], ["--out", "copy.json"]])
def test_a_taken_port_leaves_only_the_resumed_file(play, tmp_path, out):
    play("--terminal", *SHORT)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = ["--no-browser", "--port", taken.getsockname()[1]]
        code, said = play("--resume", "game.json", *BOTS, *out, *port)
    assert (code, "cannot be used" in said) == (2, True)
    assert [file.name for file in tmp_path.iterdir()] == ["game.json"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_serves_until_it_is_interrupted(tmp_path):
    command = [*COMMAND, "play", *SHORT, "--no-browser"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())[0]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            answer = json.load(direct.open(f"{address}api/table", timeout=120))
            process.send_signal(signal.SIGINT)
            parting = process.communicate(timeout=30)[0]
        finally:
            process.kill()
    assert answer["table"]["turn"] == "person"
    assert (process.returncode, '--resume "game.json"' in parting) == (0, True)


def test_a_high_bid_and_redo_work_in_text(play):
    arguments = ["--terminal", "--game", "power_grid", "--set", "order=[0,1]", *SHORT]
    _, said = play(*arguments, typed=["offer 3 and raise", "Bid 37", "undo", "redo"])
    assert said.count("Human bids 37 for plant 3") == 2


def test_a_move_with_a_warning_is_entered_twice(tmp_path):
    state, choice = first_with(future_energy(), lambda choice: "substitute" in choice.warning)
    table, name = seated_at(state, tmp_path), state.game.action_name(choice.action)
    made, console = [], Console(file=io.StringIO(), width=500)

    def read(prompt):
        made.append(table.state.moves()[len(state.moves()) :][:1])
        return name if len(made) < 3 else "quit"

    play_in_terminal(table, console, read)
    assert made == [[], [], [choice.action]]
    assert f"{choice.warning} Enter the move again" in console.file.getvalue()


def test_playing_on_from_a_move_leaves_the_record_alone(play, tmp_path):
    play("--terminal", *SHORT, typed=["1"] * 60)
    before = (tmp_path / "game.json").read_text()
    code, said = play(
        "--terminal", "--resume", "game.json", *BOTS, "--move", "2", "--out", "on.json"
    )
    assert code == 0 and '"game.json" stays as it is' in said
    assert fe.load_record("on.json").actions[:2] == fe.load_record("game.json").actions[:2]
    assert (tmp_path / "game.json").read_text() == before
    assert play("--terminal", "--move", "2") == (
        2,
        "Error: --move: name the record with --resume\n",
    )

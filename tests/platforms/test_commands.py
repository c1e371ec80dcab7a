"""The commands where there is no fork server and no sandbox.

These are Windows' `make test`. On Linux, those that run bots take the paths that macOS takes.
"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import psutil
import pytest

import future_energy_env as fe
from future_energy_env.arena import open_results
from tests.arena.helpers import STARTERS, logs_of, stored_games, write_bot, write_program
from tests.support import COMMAND

pytestmark = pytest.mark.slow
not_on_linux = pytest.mark.only_if(sys.platform != "linux", reason="other tests cover it there")
GAME = ["--game", "power_grid", "--players", "3"]
SHORT = [*GAME, "--set", "max_rounds=2"]
PATIENT = ["--move-time", "120", "--start-time", "600"]  # emulators are slow
PATIENCE = 900
JSON = {"Content-Type": "application/json"}
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if sys.platform == "linux":
        monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("as_macos")))


def start(*words):
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *map(str, words)], **streams, text=True, errors="replace")


def run(*words, code=0):
    """Its output and its errors."""
    process = start(*words)
    out, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == code and "Traceback" not in errors, out + errors
    return out, errors


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@not_on_linux
def test_evaluate():
    out, _ = run("evaluate", "greedy", "--against", "random", "--deals", 5, *GAME, "--json")
    assert json.loads(out)[0]["win_share"]["mean"] > 0.9


def test_two_workers_play_a_program_and_a_class_and_skip_what_cannot_start(tmp_path):
    moving = """print(json.dumps({"simulate": [{"moves": [], "world": 0, "then": "greedy"}]}))
        sys.stdout.flush()
        assert json.loads(input())["results"][0]["done"]"""
    loading = "print(next(ascii(name) for name in json.loads(input())['actions'] if 'beck' in name)"
    loading += ", file=sys.stderr); moves = 0; print('{}', flush=True)"
    write_program(Path("in", "reader"), loading, moving)
    shutil.copytree(STARTERS / "python_class", Path("in", "class"))
    for name, program in (("missing", "./bot"), ("source", "bot.py")):
        (write_program(Path("in", name)) / "bot.toml").write_text(f'run = ["{program}"]')
    command = ["tournament", "in", "random", *SHORT, *PATIENT, "--deals", 2, "--out", "contest"]
    assert "add --no-sandbox" in run(*command, code=2)[1]

    publish = ["--standings", "marks.csv", "--site", "public", "--replays", 1]
    _, errors = run(*command, "--no-sandbox", "--skip-broken", "--workers", 2, *publish)
    assert "has no './bot'" in errors and "name what runs it" in errors
    with Path("marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["entrant"]: (row["games"], row["forfeits"]) for row in csv.DictReader(file)}
    playing, broken = ("class", "reader", "random"), ("missing", "source")
    assert rows == dict.fromkeys(playing, ("6", "0")) | dict.fromkeys(broken, ("0", "0"))
    results = open_results("contest")
    assert {log.strip() for log in logs_of(results, 1)} == {ascii("build Lübeck")}
    assert results.record(0).replay().is_terminal and Path("public", "index.html").is_file()


def test_a_class_remembers_no_game_and_forfeits_for_too_much_memory(tmp_path):
    source = """
        starts = []
        class Bot(fe.Agent):
            def start(self, game, player, seed):
                super().start(game, player, seed)
                starts.append(player)
                assert len(starts) == 1
            def act(self, view):
                self.ballast = b"x" * (900_000_000 * (self.player == 1))
                self.player == 1 and __import__("time").sleep(60)
                return view.legal_actions[0]
    """
    flags = [*SHORT, *PATIENT, "--deals", 1, "--memory", 700, "--json"]
    found = json.loads(run("check", write_bot(tmp_path, source), *flags, code=1)[0])
    (problem,) = found["problems"]
    assert "seat 1" in problem and problem.endswith("used more than 700 MB of memory")


@pytest.mark.only_if(sys.platform == "win32", reason="only there has a program an ending")
def test_a_program_is_found_without_its_ending(tmp_path):
    bot = write_program(tmp_path / "bot")
    shutil.copy(sys.executable, bot / "bot.exe")  # a virtual environment's, which reads this file
    shutil.copy(Path(sys.prefix, "pyvenv.cfg"), bot)
    (bot / "bot.toml").write_text("run = ['./bot', '-S', '.\\bot.py']")
    assert "forfeited none" in run("check", bot, *SHORT, *PATIENT, "--deals", 1)[0]


def test_a_killed_tournament_leaves_no_process_and_is_resumed(tmp_path):
    """Each of the bot's games leaves a mark. The seventh waits, with a child, to be killed."""
    loading = f"""
        marks = pathlib.Path({str(tmp_path)!a})
        (marks / f"{{time.time_ns()}}-{{os.getpid()}}.game").touch()
        if len(list(marks.glob("*.game"))) > 7 and not (marks / "resumed").exists():
            child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(3600)"])
            (marks / "waiting").touch()
            child.wait()
    """
    bot = write_program(tmp_path / "bot", loading)
    command = ["tournament", bot, "random", "greedy", *SHORT, *PATIENT, "--deals", 4, "--seed", 1]
    command += ["--no-sandbox", "--replays", 0, "--workers", 2, "--out", "contest"]
    results = Path("contest", "results.sqlite")
    with start(*command) as launched:
        top = psutil.Process(launched.pid)
        wait_for(lambda: Path("waiting").exists() or launched.poll() is not None)
        wait_for(lambda: stored_games(results))
        family = top.children(recursive=True)
        # On Windows, a virtual environment's python.exe is only the parent of the real one.
        (top.children()[0] if os.name == "nt" and sys.prefix != sys.base_prefix else top).kill()
        wait_for(lambda: not any(map(is_alive, family)))
    assert len(family) >= 5 and 0 < len(before := stored_games(results)) < 12

    Path("resumed").touch()
    run(*command)
    assert len(after := stored_games(results)) == 12 and set(before) < set(after)
    assert not open_results(results).standings.forfeits


@pytest.mark.only_if(sys.platform == "win32", reason="only there does a process begin suspended")
def test_a_worker_that_ends_while_starting_a_process_takes_it_along():
    worker = """if True:
        import os, subprocess, sys
        from future_energy_env.bots.supervisor import die_with_parent
        die_with_parent(os.getppid())
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        child = subprocess.Popen([sys._base_executable], **streams, creationflags=4)  # suspended
        print(child.pid, flush=True)
        input()
    """
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", worker], **streams, text=True) as launched:
        child = psutil.Process(int(launched.stdout.readline()))
        launched.communicate("\n")
    child.wait(60)


@not_on_linux
def test_balance_reads_a_workbook():
    name = "Würfel & Karten.xlsx"
    run("components", "export", "--game", "power_grid", "--out", name)
    flags = ["--deals", 4, "--strong", "none", "--out", "study", "--json"]
    out, _ = run("balance", *SHORT, "--components", name, "--vary", "max_rounds=2,3", *flags)
    assert json.loads(out)["planned_games"] and Path("study", "report.html").is_file()


@not_on_linux
def test_the_table_serves_its_page_and_keeps_a_move():
    flags = ["--against", "random", "--hint", "random", "--no-browser", "--out", "game.json"]
    with start("play", *SHORT, *flags, "--seed", 0) as server:
        try:
            found = (re.search(r"http://[\w.:]+", line) for line in server.stdout)
            address = next(filter(None, found))[0]

            def ask(path, body=None):
                data = None if body is None else json.dumps(body).encode()
                request = urllib.request.Request(address + path, data, JSON)
                with DIRECT.open(request, timeout=PATIENCE) as answer:
                    return answer.read().decode()

            assert "Power Grid" in ask("/")
            table = json.loads(ask("/api/table"))["table"]
            if fe.load_record("game.json").replay().current_player != 0:
                rivals = {"version": table["version"], "all": True}
                table = json.loads(ask("/api/advance", rivals))["table"]
            (action, *_) = fe.load_record("game.json").replay().legal_actions()
            ask("/api/move", {"version": table["version"], "action": action})
            assert action in fe.load_record("game.json").replay().moves()
        finally:
            for process in psutil.Process(server.pid).children(recursive=True):
                process.kill()
            server.kill()

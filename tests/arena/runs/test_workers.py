"""The same games, however the work is spread and whatever happens to those who do it."""

import contextlib
import importlib.util
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from future_energy_env.arena import run_tournament
from future_energy_env.arena.runs.storage.schema import FILE_NAME
from tests.arena.helpers import STARTERS, need, query, short_game, stored_games, write_bot, zipped
from tests.namespaces import NAMESPACES, require_namespaces
from tests.support import COMMAND, start

TOURNAMENT = [*COMMAND, "tournament"]
LONG_RUN = ["greedy", "random", "--deals", "4000", "--seed", "3"]
# It draws on the global generator, keeps a count, and needs a neighbour and its option's file.
BOT = """
    import pathlib, random
    import neighbour

    class Bot(fe.Agent):
        def __init__(self, offset):
            super().__init__()
            self.moves = int(pathlib.Path(offset).read_text())

        def act(self, view):
            self.moves += neighbour.STEP + random.randrange(3)
            if self.moves % 40 == 0:
                raise RuntimeError("unlucky")
            return view.legal_actions[self.moves % len(view.legal_actions)]
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and fork")


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)


def workers_of(path):
    return {worker for (worker,) in query(path, "SELECT DISTINCT worker FROM games")}


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("long")
    return stored_games(run_tournament(["greedy", "random"], deals=4000, seed=3, out=out).path)


def test_a_worker_killed_in_mid_run_loses_and_doubles_no_game(tmp_path):
    path, killed = tmp_path / FILE_NAME, []

    def kill_a_worker(done, planned):
        if done and not killed:
            killed.append(workers_of(path).pop())
            os.kill(int(killed[0].rpartition(":")[2]), signal.SIGKILL)

    settings = {"entrants": ["greedy", "random"], "game": short_game(), "deals": 2500, "seed": 3}
    run_tournament(**settings, out=path, workers=2, progress=kill_a_worker)
    assert workers_of(path) > set(killed)
    assert stored_games(path) == stored_games(run_tournament(**settings, out=tmp_path / "one").path)


def wait_for_games(path, process):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(sqlite3.Error):
            if path.exists() and query(path, "SELECT count(*) FROM games")[0][0] > 100:
                return
        time.sleep(0.02)
    pytest.fail("no games were stored")


def is_running(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["kill -9", "Ctrl-C"])
def test_a_killed_run_leaves_no_worker_and_resumes_to_the_same_games(tmp_path, stop):
    path = tmp_path / FILE_NAME
    endless = 5_000_000  # deals, so that it cannot end before the signal comes
    command = [*TOURNAMENT, "greedy", "random", "--seed", 3, "--deals", endless]
    command += ["--workers", 2, "--out", path]
    with start(command) as process:
        wait_for_games(path, process)
        process.send_signal(stop)
        errors = process.communicate(timeout=60)[1]
    assert b"Traceback" not in errors
    assert not any(is_running(worker.rpartition(":")[2]) for worker in workers_of(path))
    reached = 2 * (query(path, "SELECT max(deal) FROM games")[0][0] + 1)

    def stop_further_on(done, planned):
        if done > reached:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_tournament(["greedy", "random"], deals=endless, out=path, progress=stop_further_on)
    deals = len(games := stored_games(path)) // 2
    unbroken = run_tournament(["greedy", "random"], deals=deals, seed=3, out=tmp_path / "unbroken")
    assert len(games) > reached and games == stored_games(unbroken.path)


@pytest.mark.slow
def test_a_full_disk_is_explained_and_loses_nothing(tmp_path, long_run):
    require_namespaces()
    disk, rescued = tmp_path / "disk", tmp_path / "rescued"
    disk.mkdir()
    script = 'mount -t tmpfs -o size=2m none "$1"; "${@:3}"; code=$?; cp -r "$1" "$2"; exit $code'
    command = [*TOURNAMENT, *LONG_RUN, "--out", disk]
    stopped = run(*NAMESPACES, "bash", "-c", script, "-", disk, rescued, *command)
    assert stopped.returncode == 2
    assert "the disk is full" in stopped.stderr
    assert 0 < len(stored_games(rescued / FILE_NAME)) < len(long_run)
    resumed = run_tournament(["greedy", "random"], deals=4000, out=rescued)
    assert stored_games(resumed.path) == long_run


@pytest.fixture(scope="module")
def with_a_bot(tmp_path_factory):
    """The folder with the entrants' files, a tournament's arguments, and its games."""
    folder = tmp_path_factory.mktemp("private")
    (folder / "neighbour.py").write_text("STEP = 2")
    (folder / "offset.txt").write_text("7")
    components = short_game().ruleset.component_file.read_text()
    (folder / "dear.toml").write_text(components.replace("one_line = 1", "one_line = 2"))
    need("node", "g++")
    bot = f"mine={write_bot(folder, BOT)}:Bot:offset={folder / 'offset.txt'}"
    entrants = [bot, "greedy", "mcts:simulations=4"]
    entrants += [zipped(STARTERS / n, folder / f"{n}.zip", "bot/") for n in ("cpp", "python_class")]
    entrants += [shutil.copytree(STARTERS / n, folder / n) for n in ("javascript", "python")]
    game = short_game(num_players=2, max_rounds=4, components=folder / "dear.toml")
    results = run_tournament(entrants, game, deals=16, seed=9, out=tmp_path_factory.mktemp("one"))
    assert 0 < results.standings.forfeits[0].count < 32
    assert len(results.standings.forfeits) == 1
    rules = ["--players", 2, "--set", "max_rounds=4", "--components", folder / "dear.toml"]
    return folder, [*entrants, *rules, "--deals", 16, "--seed", 9], stored_games(results.path)


@pytest.mark.slow
def test_two_workers_play_the_same_games_as_one(tmp_path, with_a_bot):
    _, arguments, expected = with_a_bot
    finished = run(*TOURNAMENT, *arguments, "--workers", 2, "--out", tmp_path)
    assert finished.returncode == 0, finished.stderr
    assert len(workers_of(tmp_path / FILE_NAME)) == 2
    assert stored_games(tmp_path / FILE_NAME) == expected


@pytest.mark.slow
def test_a_two_node_ray_cluster_plays_the_same_games_as_one_worker(
    tmp_path, with_a_bot, monkeypatch
):
    require_namespaces()
    if importlib.util.find_spec("ray") is None:
        pytest.skip('needs the extra "cluster"')
    folder, arguments, expected = with_a_bot
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    script = Path(__file__).with_name("two_nodes.sh")
    command = [*TOURNAMENT, *arguments, "--ray", "10.77.0.1:6379", "--out", tmp_path]
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        finished = run(*NAMESPACES, "bash", script, scratch, folder, *command)
    assert finished.returncode == 0, finished.stderr
    hosts = {worker.partition(":")[0] for worker in workers_of(tmp_path / FILE_NAME)}
    assert hosts == {"head", "second"}
    assert stored_games(tmp_path / FILE_NAME) == expected

"""What a bot can reach and leave behind, tried on files and a server that these tests set up."""

import json
import os
import shutil
import socket
import sys
import time
import uuid

import psutil
import pytest

import future_energy_env as fe
from future_energy_env.arena import run_tournament
from future_energy_env.bots import hosting, sandbox
from tests.arena.helpers import (
    STARTERS,
    logs_of,
    need,
    short_game,
    stored_games,
    write_bot,
    write_folder,
    write_program,
)
from tests.support import COMMAND, ROOT, start

pytestmark = pytest.mark.only_if(sys.platform == "linux", reason="needs Linux's processes")

GAME = short_game(num_players=2)
# The child leaves its session and its parent. Each game first counts those of earlier games.
SPAWNER = """
    import os, subprocess, sys, time

    def spawn():
        found = subprocess.run(["pgrep", "-cf", "^{mark}"], capture_output=True, text=True)
        print(found.stdout, end="", file=sys.stderr)
        subprocess.run(["setsid", "-f", "bash", "-c", "exec -a {mark} sleep 100"])
"""
SPAWNING_CLASS = """
    class Bot(fe.Agent):
        def start(self, game, player, seed):
            spawn()

        def act(self, view):
            time.sleep({pause})
            return view.legal_actions[0]
"""


def spawner(kind, folder, mark, pause=0):
    source = SPAWNER.format(mark=mark)
    if kind == "class":
        return write_bot(folder, source + SPAWNING_CLASS.format(pause=pause))
    return write_program(folder / "bot", source + "\n    spawn()", f"time.sleep({pause})")


def marked(mark):
    return [p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [""])[0] == mark]


def eventually(condition):
    deadline = time.monotonic() + 90
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.mark.parametrize("kind", ["class", "program"])
def test_what_a_bot_starts_ends_with_its_game(tmp_path, kind):
    need("pgrep", "setsid")
    mark = uuid.uuid4().hex
    results = run_tournament([spawner(kind, tmp_path, mark), "random"], GAME, deals=2, out=tmp_path)
    assert not results.standings.forfeits
    assert logs_of(results) == ["0\n"] * 4
    assert not marked(mark)


@pytest.mark.slow
def test_what_a_bot_starts_ends_when_the_tournament_is_killed(tmp_path):
    need("pgrep", "setsid")
    mark = uuid.uuid4().hex
    bots = [spawner(kind, tmp_path, mark, pause=4) for kind in ("class", "program")]
    with start([*COMMAND, "tournament", *bots, "--players", 2, "--out", tmp_path]) as process:
        assert eventually(lambda: len(marked(mark)) == 2)
        descendants = psutil.Process(process.pid).children(recursive=True)
        process.kill()

    def is_alive(each):
        return each.is_running() and each.status() != psutil.STATUS_ZOMBIE

    assert eventually(lambda: not any(map(is_alive, descendants)))
    assert not marked(mark)


def test_a_few_hosts_serve_a_large_field_and_each_bot_is_itself(tmp_path, monkeypatch):
    source = """
        import os
        class Bot(fe.Agent):
            def start(self, game, player, seed):
                print({number}, os.getsid(0))

            def act(self, view):
                return view.legal_actions[0]
    """
    for number in range(12):
        write_bot(tmp_path, source.format(number=number), f"{number:02}.py")
    monkeypatch.setattr(hosting, "MOST_HOSTS", 2)
    results = run_tournament(tmp_path, GAME, deals=1, out=tmp_path / "run")
    logs = [[log.split() for log in logs_of(results, entrant)] for entrant in range(12)]
    assert [[int(number) for number, _ in own] for own in logs] == [[n, n] for n in range(12)]
    assert len({host for own in logs for _, host in own}) == 2


PROBE = """
    import json, os, pathlib, socket, sys

    def can(deed, *arguments):
        try:
            deed(*arguments)
        except OSError:
            return False
        return True

    def probe():
        return {{
            **{{name: can(pathlib.Path(path).read_bytes) for name, path in {files!r}.items()}},
            "server": can(socket.create_connection, ("127.0.0.1", {port})),
            "variable": "ORGANISERS_TOKEN" in os.environ,
            "referee": can(pathlib.Path("/proc/{referee}/cmdline").read_bytes),
            "writes": can(pathlib.Path({target!r}).touch),
        }}
"""
PROBING_CLASS = """
    class Bot(fe.Agent):
        def start(self, game, player, seed):
            print(json.dumps(probe()))

        def act(self, view):
            return view.legal_actions[0]
"""


@pytest.mark.slow
def test_a_sandboxed_bot_or_build_reaches_nothing_that_an_open_one_does(tmp_path, monkeypatch):
    need("bwrap")
    monkeypatch.setenv("ORGANISERS_TOKEN", "secret")
    # As where a container keeps its work under /usr, which a sandbox shows.
    shown = write_folder(tmp_path / "shown", library_txt="for all")
    monkeypatch.setattr(sandbox, "_shown", lambda real=sandbox._shown: [*real(), shown])
    rival = write_program(shown / "handed in" / "rival")
    (tmp_path / "marks.txt").write_text("private")
    seen, games = {}, {}
    with socket.create_server(("127.0.0.1", 0)) as server:
        for is_sandboxed in (False, True):
            out = write_folder(shown / f"run {is_sandboxed}", earlier_sqlite="games")
            files = {"results": out / "earlier.sqlite", "rival": rival / "bot.py"}
            files |= {"marks": tmp_path / "marks.txt", "library": shown / "library.txt"}
            places = {"port": server.getsockname()[1], "target": str(shown / "planted")}
            names = {name: str(path) for name, path in files.items()}
            probe = PROBE.format(files=names, referee=os.getpid(), **places)
            telling = "\n    print(open('built').read(), json.dumps(probe()), file=sys.stderr)"
            building = 'build = ["python", "build.py"]'
            program = write_program(tmp_path / "program", probe + telling, manifest=building)
            write_folder(
                program,
                build_py=probe + "\n    print(json.dumps(probe()), file=open('built', 'w'))",
            )
            entrants = [program, write_bot(tmp_path, probe + PROBING_CLASS), rival]
            results = run_tournament(entrants, GAME, deals=1, seed=0, out=out, sandbox=is_sandboxed)
            assert not results.standings.forfeits
            lines = [*logs_of(results, 0)[0].splitlines(), logs_of(results, 1)[0]]
            seen[is_sandboxed] = [{k for k, v in json.loads(line).items() if v} for line in lines]
            games[is_sandboxed] = stored_games(results.path)
    assert seen[False] == [{*files, "server", "variable", "referee", "writes"}] * 3
    assert seen[True] == [{"library"}] * 3
    assert games[True] == games[False]
    (shown / "planted").unlink()
    with pytest.raises(fe.OptionError, match="sandbox was true"):
        run_tournament(entrants, GAME, deals=2, out=out)
    assert not (shown / "planted").exists()


def test_a_sandboxed_bot_carries_nothing_from_one_game_to_the_next(tmp_path):
    need("bwrap", "node")
    loading = """
        for note in map(pathlib.Path, ["note", "/note", "/tmp/note", "/dev/note", "/dev/shm/note"]):
            print(note.exists(), file=sys.stderr)
            try:
                note.touch()
            except OSError:
                pass
    """
    entrants = [write_program(tmp_path / "bot", loading), STARTERS / "javascript"]
    results = run_tournament(entrants, GAME, deals=1, out=tmp_path / "run", sandbox=True)
    assert not results.standings.forfeits
    assert logs_of(results) == ["False\n" * 5] * 2


@pytest.mark.slow
def test_a_policy_file_plays_the_same_in_the_sandbox(tmp_path):
    need("bwrap")
    policy, solo = (
        ROOT / "tests/samples/format_1/run/policy.onnx",
        fe.load_game("powerline", num_players=1),
    )
    runs = [
        run_tournament([policy], solo, deals=1, seed=0, out=tmp_path / str(flag), sandbox=flag)
        for flag in (False, True)
    ]
    assert [len(logs_of(results)) for results in runs] == [0, 1]
    assert stored_games(runs[0].path) == stored_games(runs[1].path)


def test_without_bubblewrap_the_sandbox_is_refused_with_the_install_line(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    sandbox._bubblewrap.cache_clear()
    with pytest.raises(fe.MissingExtraError, match="apt-get install bubblewrap"):
        run_tournament([STARTERS / "python"], GAME, out=tmp_path, sandbox=True)
    assert not list(tmp_path.iterdir())

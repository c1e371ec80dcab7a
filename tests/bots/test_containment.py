"""What a bot can reach and leave behind, tried on files and a server that these tests set up."""

import json
import os
import shutil
import socket
import subprocess
import sys
import textwrap
import time
import uuid
from pathlib import Path

import psutil
import pytest

import future_energy_env as fe
from future_energy_env.arena import check_entrant, run_tournament
from future_energy_env.bots import hosting, sandbox
from future_energy_env.bots.confinement import confine, settings_for
from future_energy_env.bots.entrants import enter_all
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

pytestmark = [
    pytest.mark.slow,
    pytest.mark.only_if(sys.platform == "linux", reason="needs Linux's processes"),
]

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
    results = run_tournament(
        [spawner(kind, tmp_path, mark), "random"], GAME, deals=2, out=tmp_path, sandbox=False
    )
    assert not results.standings.forfeits
    assert logs_of(results) == ["0\n"] * 4
    assert not marked(mark)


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
    results = run_tournament(tmp_path, GAME, deals=1, out=tmp_path / "run", sandbox=False)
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
        run_tournament(entrants, GAME, deals=2, out=out, sandbox=False)
    assert not (shown / "planted").exists()


NOTES = """
    import os, pathlib, sys

    def look():
        notes = ["note", "/note", "/tmp/note", "/dev/note", "/dev/shm/note"]
        print(any(map(os.path.exists, notes)) or hasattr(sys, "note"), file=sys.stderr)
        sys.note = True
        for note in map(pathlib.Path, notes):
            try:
                note.touch()
            except OSError:
                pass

    look()
"""
# What a process is allowed and can see, which must not depend on how it came into its sandbox.
STANDING = """
    def standing():
        status = pathlib.Path("/proc/self/status").read_text().splitlines()
        return {
            "rights": [line for line in status if line.startswith(("Cap", "NoNewPrivs", "Uid"))],
            "spaces": [
                kind
                for kind in ("mnt", "pid", "net", "ipc", "uts", "user", "cgroup")
                if os.readlink(f"/proc/self/ns/{kind}") == OURS[kind]
            ],
            "python is read-only": bool(os.statvfs("/proc/self/exe").f_flag & os.ST_RDONLY),
            "session": os.getsid(0) > 0,
            "files": {os.path.realpath(f"/proc/self/fd/{n}").split("/")[-1][:4] for n in range(99)
                      if os.path.exists(f"/proc/self/fd/{n}")} - {"pipe", "null"},
            "variables": "ORGANISERS_TOKEN" in open("/proc/self/environ").read(),
            "cache": os.environ["FUTURE_ENERGY_CACHE"],
        }

    print(standing(), file=sys.stderr)
"""
FIRST_MOVE = """
    class Bot(fe.Agent):
        def act(self, view):
            return view.legal_actions[0]
"""


def test_by_default_no_submission_leaves_anything_for_another_game_or_bot(tmp_path, monkeypatch):
    need("bwrap")
    monkeypatch.setenv("ORGANISERS_TOKEN", "secret")
    spaces = {path.name: str(path.readlink()) for path in Path("/proc/self/ns").iterdir()}
    source = f"{NOTES}\n    OURS = {spaces}\n{STANDING}"
    write_program(tmp_path / "in" / "program", source)
    for name in ("ada.py", "bob.py"):
        write_bot(tmp_path / "in", source + FIRST_MOVE, name)
    entered, enter = [], hosting.ForkServer.enter
    monkeypatch.setattr(
        hosting.ForkServer, "enter", lambda *a: entered.append(enter(*a)) or entered[-1]
    )
    results = run_tournament(tmp_path / "in", GAME, deals=1, out=tmp_path / "run")
    assert not results.standings.forfeits
    assert entered == [True] * 6  # each class is loaded on trial, and for two games
    (log,) = {log for entrant in range(3) for log in logs_of(results, entrant)}
    assert log.startswith("False\n") and "'spaces': []" in log and "read-only': True" in log


def test_a_class_plays_the_same_where_a_fork_cannot_join_the_sandbox(tmp_path, monkeypatch):
    need("bwrap")
    entrants, settings = [STARTERS / "python_class", "random"], {"deals": 1, "seed": 0}
    forked = run_tournament(entrants, GAME, out=tmp_path / "forked", **settings)
    monkeypatch.setattr(hosting, "_EXEC", ["false"])
    started = run_tournament(entrants, GAME, out=tmp_path / "started", **settings)
    assert not started.standings.forfeits
    assert stored_games(started.path) == stored_games(forked.path)


def test_a_submitted_file_gets_none_of_the_files_that_it_names_and_ones_own_does(tmp_path):
    need("bwrap")
    source = """
        import os
        os.chdir(os.path.dirname(__file__))
        print(os.path.exists("rival/bot.py"))
    """
    write_program(tmp_path / "in" / "rival")
    write_program(tmp_path / "rival")
    for folder in tmp_path, tmp_path / "in":
        write_bot(folder, source + textwrap.indent(FIRST_MOVE, "    "), "nosy.py")
    entrants = [tmp_path / "nosy.py", tmp_path / "in"]
    results = run_tournament(entrants, GAME, deals=1, out=tmp_path / "run")
    assert [logs_of(results, entrant)[0] for entrant in (0, 1)] == ["True\n", "False\n"]


def test_a_confined_class_that_dies_or_writes_to_its_folder_is_told_why(tmp_path):
    need("bwrap")
    source = """
        import os, future_energy_env as fe
        class Bot(fe.Agent):
            def act(self, view):
                os._exit(7) if self.player else open("diary", "w")
    """
    bot = write_folder(tmp_path, bot_toml='python = "bot.py"', bot_py=source)
    problems = " ".join(check_entrant(bot, GAME, deals=1).problems)
    assert "ended with code 7" in problems and "it can write only to /tmp" in problems


@pytest.mark.parametrize(
    ("sandbox", "memory", "stored", "expected"),
    [
        (None, None, None, [(True, 2048), (True, 2048), (False, None), (False, None)]),
        (False, None, None, [(False, 2048), (False, 2048), (False, None), (False, None)]),
        (True, 500, None, [(True, 500), (True, 500), (True, 500), (False, 500)]),
        (None, None, {}, [(False, None)] * 4),  # as release 0.2 began a run by default
        (None, None, {"sandbox": True, "memory": 9}, [(True, 9)] * 3 + [(False, 9)]),
    ],
)
def test_who_is_confined(tmp_path, sandbox, memory, stored, expected):
    own = write_bot(tmp_path, "")
    write_bot(write_folder(tmp_path / "in"), "")
    entrants, _ = enter_all([STARTERS / "python", tmp_path / "in", own, "random"])
    settings = {"move_time": 1, "start_time": 1, **settings_for(sandbox, memory, stored)}
    marked, _ = confine(entrants, settings, tmp_path / "run", check=False)
    assert [(entrant.confined, entrant.memory) for entrant in marked] == expected


def test_results_are_covered_though_their_folder_is_made_after_the_first_sandbox(
    tmp_path, monkeypatch
):
    need("bwrap")
    monkeypatch.setattr(sandbox, "_shown", lambda real=sandbox._shown: [*real(), tmp_path])
    box = sandbox.Sandbox.hiding([tmp_path / "run"])
    box.check()
    write_folder(tmp_path / "run", results_sqlite="seed")
    command = box.around(["ls", "-A", str(tmp_path / "run")], None)
    assert subprocess.run(command, capture_output=True, check=True).stdout == b""


def test_the_sandbox_runs_a_python_that_is_reached_through_links(tmp_path, monkeypatch):
    need("bwrap")
    (tmp_path / "version").symlink_to(Path(sys.executable).resolve().parent)
    link = write_folder(tmp_path / "local") / "python3"
    link.symlink_to(Path("../version", Path(sys.executable).resolve().name))
    (tmp_path / "python").symlink_to(link)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    (tmp_path / "local" / "private").touch()
    box = sandbox.Sandbox.hiding([tmp_path])
    command = box.around(
        [sys.executable, "-c", f"import os; print(os.listdir({str(link.parent)!r}))"], None
    )
    assert subprocess.run(command, capture_output=True, check=True).stdout == b"['python3']\n"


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


def test_without_bubblewrap_submissions_are_refused_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    sandbox._bubblewrap.cache_clear()
    with pytest.raises(fe.MissingExtraError, match=r"(?s)install bubblewrap.*--no-sandbox"):
        run_tournament([STARTERS / "python"], GAME, out=tmp_path)
    assert not list(tmp_path.iterdir())
    found = check_entrant(STARTERS / "python", GAME, deals=1)
    assert found.passed and not found.confined
    for deals, option in ((1, False), (2, None)):  # it goes on as it began
        results = run_tournament(
            [STARTERS / "python"], GAME, deals=deals, out=tmp_path, sandbox=option
        )
        assert results.standings.games == deals


def test_where_apparmor_denies_user_namespaces_the_profile_is_given(tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "_bubblewrap", lambda: ("/bin/false", ""))
    monkeypatch.setattr(sandbox, "_APPARMOR_SWITCH", tmp_path / "switch")
    with pytest.raises(fe.OptionError, match="max_user_namespaces"):
        sandbox.Sandbox().check()
    (tmp_path / "switch").write_text("1\n")
    with pytest.raises(fe.OptionError, match=r"(?s)profile bwrap /bin/false.*apparmor_parser -r"):
        sandbox.Sandbox().check()

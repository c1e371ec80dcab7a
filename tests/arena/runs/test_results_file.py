"""A results file under signals, other readers, network file systems and read-only folders."""

import contextlib
import errno
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import future_energy_env as fe
from future_energy_env.arena import open_results, run_tournament
from future_energy_env.arena.runs.storage import database, reader, schema, writer
from tests.arena.helpers import query, short_game, stored_games
from tests.support import COMMAND, ROOT, run_command

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and permissions")
# Root may write anywhere, unless it gives that right up.
_IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
ORDINARY_USER = ["setpriv", "--bounding-set=-dac_override"] if _IS_ROOT else []


def play(out, **settings):
    settings = {"deals": 30, "seed": 5, **settings}
    return run_tournament(["greedy", "random"], short_game(), out=out, **settings)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return play(tmp_path_factory.mktemp("whole")).path


@pytest.fixture
def small_tasks(monkeypatch):
    monkeypatch.setattr("future_energy_env.arena.runs.run._LARGEST_TASK", 4)


@posix_only
def test_after_sigterm_the_one_file_holds_every_game_that_was_counted(tmp_path):
    code = f"""
import os, signal
from future_energy_env.arena import run_tournament
from tests.arena.helpers import short_game
def progress(done, planned):
    if done > 2:
        print(done, flush=True)
        os.kill(os.getpid(), signal.SIGTERM)
run_tournament(["greedy", "random"], short_game(), out={str(tmp_path)!r}, deals=9000, progress=progress)
"""  # noqa: E501
    ended = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert ended.returncode == -signal.SIGTERM, ended.stderr
    assert "Traceback" not in ended.stderr
    copy = shutil.copy(tmp_path / schema.FILE_NAME, tmp_path / "copy.sqlite")
    assert open_results(copy).standings.games == int(ended.stdout)


def test_a_run_uses_no_shared_memory_and_no_side_file_between_commits(tmp_path, small_tasks):
    seen = set()
    play(tmp_path, progress=lambda *_: seen.update(path.name for path in tmp_path.iterdir()))
    assert seen == {"results.sqlite", "results.sqlite.lock"}


def test_a_slow_disk_gets_fewer_commits_and_all_the_games(
    whole, tmp_path, small_tasks, monkeypatch
):
    monkeypatch.setattr(writer, "_COMMIT_SHARE", 1e-12)
    monkeypatch.setattr(writer, "_LONGEST_PAUSE", 1e6)
    path, counts = tmp_path / schema.FILE_NAME, set()
    play(path, progress=lambda *_: counts.add(len(stored_games(path))))
    assert counts == {0, 2, 60}
    assert stored_games(path) == stored_games(whole)


def test_a_run_outlasts_another_programs_long_query(whole, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.01)
    path = tmp_path / schema.FILE_NAME
    other = sqlite3.connect(path, isolation_level=None, check_same_thread=False)

    def start_a_query(done, planned):
        if not done:
            other.execute("BEGIN")
            other.execute("SELECT * FROM run").fetchall()

    # It ends only after the run has been kept waiting.
    closing = threading.Timer(0.1, other.close)
    monkeypatch.setattr(writer._log, "warning", lambda *_: closing.start())
    assert stored_games(play(path, progress=start_a_query).path) == stored_games(whole)
    closing.join()


def test_a_reader_holds_no_lock_and_keeps_to_the_games_that_it_found(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_CHUNK", 4)
    path = play(tmp_path, deals=9).path
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.execute("DELETE FROM games WHERE deal > 6")
    early = open_results(path)
    chunks = early.stored.rows(0, ["game"])
    first = next(chunks)
    with contextlib.closing(sqlite3.connect(path, timeout=0)) as db:
        db.execute("BEGIN EXCLUSIVE")
    play(path, deals=9)
    assert [game for rows in (first, *chunks) for (game,) in rows] == list(range(14))
    assert early.standings.entrants[0].score.deals == early.standings.deals == 7


def test_a_path_is_never_taken_for_a_uri(whole, tmp_path, monkeypatch):
    # As Windows spells \\server\share. SQLite refuses any host in a URI.
    monkeypatch.setattr(Path, "as_uri", lambda path: f"file://server{path}")
    monkeypatch.chdir(tmp_path)
    results = play("file:50%25 #1?mode=ro")
    assert results.standings.games == 60
    assert stored_games(tmp_path / results.path) == stored_games(whole)


@posix_only
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_without_locks_holds_a_run_too(whole, tmp_path, monkeypatch, code):
    def unsupported(*_):
        raise OSError(code, os.strerror(code))

    def connect(name, real=sqlite3.connect, **options):
        """SQLite's own locks cannot be made to fail from Python."""
        assert str(tmp_path) not in str(name) or str(name).endswith("?nolock=1")
        return real(name, **options)

    with monkeypatch.context() as patch:
        for target in ("fcntl.flock", "fcntl.lockf"):
            patch.setattr(target, unsupported)
        patch.setattr(sqlite3, "connect", connect)
        play(tmp_path / "50% #1", deals=7)
        results = play(tmp_path / "50% #1")
        assert results.standings.games == 60
    assert stored_games(results.path) == stored_games(whole)


def as_killed(whole, folder, journal):
    """A copy as a kill leaves it. In a log, as the first release wrote, or in mid-commit."""
    live = shutil.copy(whole, folder.parent / "live.sqlite")
    with contextlib.closing(sqlite3.connect(live, isolation_level=None)) as db:
        db.execute(f"PRAGMA journal_mode = {journal}")
        db.execute("DELETE FROM games WHERE deal >= 20")
        if journal == "DELETE":
            db.execute("PRAGMA cache_size = 1")
            db.execute("BEGIN")
            db.execute("UPDATE games SET actions = zeroblob(20000), score_0 = 999")
        folder.mkdir()
        for ending in ("", "-wal" if journal == "WAL" else "-journal"):
            shutil.copy(f"{live}{ending}", folder / f"{schema.FILE_NAME}{ending}")
    return folder


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_killed_run_resumes_and_becomes_one_file(whole, tmp_path, journal):
    folder, counts = as_killed(whole, tmp_path / "run", journal), []
    path = play(folder, progress=lambda done, planned: counts.append(done)).path
    assert counts[0] == 40
    assert stored_games(path) == stored_games(whole)
    assert query(path, "PRAGMA journal_mode") == [("delete",)]


@posix_only
@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_read_only_run_opens_with_all_its_outputs(whole, tmp_path, journal):
    folder = as_killed(whole, tmp_path / "run", journal)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for path in (*before, folder):
        path.chmod(0o555)
    flags = ["--open", folder, "--json", "--record", "3", "--export", tmp_path / "games.csv"]
    opened = subprocess.run(
        [*ORDINARY_USER, *COMMAND, "tournament", *flags],
        capture_output=True,
        text=True,
        env={**os.environ, "TMPDIR": str(tmp_path)},
    )
    folder.chmod(0o755)
    assert opened.returncode == 0, opened.stderr
    assert json.loads(opened.stdout)["games"] == 40
    assert len((tmp_path / "games.csv").read_text().splitlines()) == 41
    (elsewhere,) = tmp_path.glob("future-energy-*")
    assert f"Report: {elsewhere / 'report.html'}" in opened.stderr
    assert fe.load_record(elsewhere / "game-3.json").replay().is_terminal
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_out_says_where_the_files_of_an_opened_run_go(whole, tmp_path, capsys):
    run_command(capsys, "tournament", "--open", whole, "--record", 3, "--out", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"game-3.json", "report.html"}

"""A killed process leaves nothing that blocks the next one, or that stays for good."""

import errno
import signal
import subprocess
import sys

import pytest

from future_energy_env import DataError
from future_energy_env.io import files, locks
from future_energy_env.io.signals import cleanup_on_signal

fcntl = pytest.importorskip("fcntl")

WRITER = """
import sys
from pathlib import Path
from future_energy_env.io.files import replacing, scratch_folder
with replacing(sys.argv[1]) as temporary:
    temporary.write_text("half")
    print(flush=True)
    input()
"""


def writing(path, code=WRITER):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen([sys.executable, "-c", code, path], **pipes)
    process.stdout.readline()
    return process


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_writer_that_is_asked_to_end_leaves_the_old_file_and_no_other(tmp_path, name):
    (tmp_path / "games.parquet").write_text("old")
    previous = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # nohup would pass on its own
    with writing(tmp_path / "games.parquet") as process:
        signal.signal(signal.SIGHUP, previous)
        process.send_signal(signal.Signals[name])
        assert process.wait() == -signal.Signals[name]
    assert contents(tmp_path) == {"games.parquet": "old"}


def test_the_next_writer_removes_a_killed_ones_file_but_not_a_live_ones(tmp_path):
    (tmp_path / ".0123abcd.notes").write_text("the user's")
    with writing(tmp_path / "live") as live:
        with writing(tmp_path / "killed") as killed:
            killed.kill()
        assert list(contents(tmp_path).values()).count("half") == 2
        files.write_text(tmp_path / "next", "whole")
        live.communicate(b"\n")
    assert contents(tmp_path) == {"live": "half", "next": "whole", ".0123abcd.notes": "the user's"}


def test_a_scratch_folder_goes_with_its_block_or_with_the_next_writer(tmp_path):
    code = WRITER.replace("replacing(sys.argv[1])", "scratch_folder(Path(sys.argv[1]))")
    with writing(tmp_path, code.replace("temporary.w", "(temporary / 'a').w")) as killed:
        killed.kill()
    assert len(list(tmp_path.glob(".*/a"))) == 1
    with files.scratch_folder(tmp_path) as folder:
        (folder / "b").write_text("half")
    assert not list(tmp_path.iterdir())


def test_a_private_file_stays_private_when_it_is_written_again(tmp_path):
    (file := tmp_path / "game.json").touch(0o600)
    files.write_text(file, "new")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_programs_own_signal_handler_is_left_alone():
    heard = []
    previous = signal.signal(signal.SIGTERM, lambda *_: heard.append(True))
    try:
        with cleanup_on_signal():
            signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, previous)
    with cleanup_on_signal():
        pass
    assert heard
    assert signal.getsignal(signal.SIGTERM) == previous


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK], ids=errno.errorcode.get)
def no_locks(request, monkeypatch):
    def flock(*arguments):
        raise OSError(request.param, "no locks here")

    monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 0.6)


def exclusive(folder):
    return locks.exclusive_use(folder, folder / ".lock", "in use")


def test_a_second_writer_is_refused_until_the_first_is_done(tmp_path):
    with exclusive(tmp_path) as check_held:
        with pytest.raises(locks.InUseError, match="in use"), exclusive(tmp_path):
            pass
        check_held()
    with exclusive(tmp_path) as check_held:
        check_held()


@pytest.mark.parametrize("waits", [False, True])
def test_without_locks_a_live_holder_blocks_and_a_dead_ones_lease_lapses(tmp_path, no_locks, waits):
    lock, lease = tmp_path / ".lock", tmp_path / ".lock.lease"
    lock.write_text("4242\nanother-node\n")  # as filelock's own fallback leaves it
    with exclusive(tmp_path):
        # This process lives on, so only time can show that nobody renews this marker.
        marker = lease.read_bytes()
        with pytest.raises(DataError, match="in use"), exclusive(tmp_path):
            pass
    lease.write_bytes(marker)
    with locks.waiting_lock(lock) if waits else exclusive(tmp_path):
        assert lease.read_bytes() != marker


def test_without_locks_a_writer_learns_that_its_lease_was_taken_over(tmp_path, no_locks):
    with exclusive(tmp_path) as check_first:
        check_first()
        (tmp_path / ".lock.lease").unlink()  # as the next writer does once it has lapsed
        with exclusive(tmp_path) as check_second:
            check_second()
            with pytest.raises(locks.InUseError):
                check_first()


def test_without_locks_a_file_is_still_written(tmp_path, no_locks):
    files.write_text(tmp_path / "a", "whole")
    assert contents(tmp_path) == {"a": "whole"}

"""The compile cache: stale, damaged, contested and absent."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import loky
import pytest

import future_energy_env as fe
from tests.namespaces import NAMESPACES, require_namespaces
from tests.support import ROOT, run_python

pytestmark = pytest.mark.slow
TEMPLATE = """
from future_energy_env.compiled import kernel
from helper import factor

@kernel
def scaled(value: int) -> int:
    return value * factor()
"""
HELPER = """
from future_energy_env.compiled import rule
from constants import FACTOR

@rule
def factor():
    return FACTOR
"""
USE = """
from future_energy_env.compiled.jit.unit import Unit
print(Unit("toy", "template", {}).scaled(7))
"""
WITHOUT_FLOCK = """
import errno, fcntl, os, socket
from future_energy_env.io import locks

def flock(*_):
    raise OSError(errno.ENOSYS, "not implemented")

fcntl.flock, socket.gethostname, locks.LEASE_SECONDS = flock, lambda: "{}", 2.0
"""
DIES_COMPILING = """
from future_energy_env.compiled.jit import cache
cache._compile = lambda *_: os._exit(9)
"""
INDEXING = """
from future_energy_env.compiled import kernel
from future_energy_env.compiled.signatures import Numbers

@kernel
def read(numbers: Numbers, index: int) -> int:
    return numbers[index]
"""
USE_INDEXING = """
import numba, numpy
from future_energy_env.compiled.jit.unit import Unit
try:
    print(Unit("toy", "template", {}).read(numpy.arange(3), -1))
except IndexError:
    print("refused")
print(numba.njit(lambda numbers, index: numbers[index])(numpy.arange(3), -1))
"""
HELPED = """
import psutil
from future_energy_env.compiled.jit.unit import Unit
with Unit("toy", "template", {}).helped_by("import time; time.sleep(600)"):
    print(len(psutil.Process().children()))
print(len(psutil.Process().children()))
"""
PLAY = """
import future_energy_env as fe
from future_energy_env.arena.evaluation.match import evaluate
for name in {}:
    game = fe.load_game(name)
    print(game.playouts(20, seed=0).scores.sum(), evaluate(game, "greedy", "random", 2).score.mean)
"""


@pytest.fixture
def toy(tmp_path):
    """Runs a tiny kernel in a new process; returns its result, and whether it was compiled."""
    (tmp_path / "template.py").write_text(TEMPLATE)
    (tmp_path / "helper.py").write_text(HELPER)
    (tmp_path / "constants.py").write_text("FACTOR = 2")

    def run(prelude="", **environment):
        settings = {"FUTURE_ENERGY_CACHE": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        process = run_python(prelude + USE, tmp_path, **settings | environment)
        return int(process.stdout), "Compiling toy" in process.stderr

    return run


def test_an_entry_is_reused_until_another_file_or_the_bounds_check_changes(toy, tmp_path):
    assert [toy(), toy()] == [(14, True), (14, False)]
    (tmp_path / "constants.py").write_text("FACTOR = 3")
    assert toy() == (21, True)
    assert toy(NUMBA_BOUNDSCHECK="1") == (21, True)


def test_a_damaged_entry_is_rebuilt(toy, tmp_path):
    toy()
    (entry,) = (tmp_path / "cache").rglob("*.kernel")
    content = entry.read_bytes()
    entry.write_bytes(content[: len(content) // 2] + bytes(len(content) // 2))
    assert [toy(), toy()] == [(14, True), (14, False)]


def test_it_compiles_uncached_where_it_cannot_store(toy, tmp_path):
    assert toy(FUTURE_ENERGY_CACHE=str(tmp_path / "helper.py" / "cache")) == (14, True)
    assert not list(tmp_path.rglob("*.kernel"))


def test_each_kind_of_processor_has_an_entry_of_its_own(toy):
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    assert [toy(), toy(**plain), toy()] == [(14, True), (14, True), (14, False)]


def test_without_flock_a_job_killed_while_compiling_blocks_no_other_node(toy, tmp_path):
    killed = subprocess.run(
        [sys.executable, "-c", WITHOUT_FLOCK.format("node1") + DIES_COMPILING + USE],
        cwd=tmp_path,
        env=os.environ | {"FUTURE_ENERGY_CACHE": str(tmp_path / "cache")},
        check=False,
    )
    assert killed.returncode == 9 and list(tmp_path.rglob("*.lease"))
    other_node = WITHOUT_FLOCK.format("node2")
    assert [toy(other_node), toy(other_node)] == [(14, True), (14, False)]


def test_no_index_counts_from_the_end_but_in_other_peoples_code(tmp_path):
    (tmp_path / "template.py").write_text(INDEXING)
    cache = {"FUTURE_ENERGY_CACHE": str(tmp_path / "cache")}
    for mode in "NUMBA_BOUNDSCHECK", "NUMBA_DISABLE_JIT":
        assert run_python(USE_INDEXING, tmp_path, **cache, **{mode: "1"}).stdout == "refused\n2\n"


@pytest.mark.only_if(loky.cpu_count() > 1, reason="it needs a second core")
def test_only_the_first_to_come_starts_a_helper_and_nothing_is_left_running(tmp_path):
    (tmp_path / "template.py").write_text(INDEXING)
    cache = {"FUTURE_ENERGY_CACHE": str(tmp_path / "cache")}
    assert [run_python(HELPED, tmp_path, **cache).stdout for _ in range(2)] == ["1\n0\n", "0\n0\n"]


def test_games_compiled_apart_and_by_eight_processes_at_once_load_together(tmp_path):
    def play(names):
        return run_python(PLAY.format(names), FUTURE_ENERGY_CACHE=str(tmp_path))

    first, *others = fe.game_ids()
    with ThreadPoolExecutor(8) as pool:
        (crowd,) = {process.stdout for process in pool.map(play, [[first]] * 8)}
    apart = crowd + "".join(play([name]).stdout for name in others)
    together = play(fe.game_ids())
    assert together.stdout == apart
    assert "Compiling" not in together.stderr


def test_a_read_only_install_with_no_home_folder_works(tmp_path):
    require_namespaces()
    shutil.copytree(ROOT / "future_energy_env", tmp_path / "future_energy_env")
    code = "import future_energy_env as fe; print(fe.load_game('powerline').new_state(0).round, fe)"
    script = 'mount --bind -o ro "$1" "$1" && cd "$1" && ! touch probe && exec "$2" -c "$3"'
    process = subprocess.run(
        [*NAMESPACES, "sh", "-c", script, "-", tmp_path, sys.executable, code],
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path / "nobody")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 0, process.stderr
    assert process.stdout.startswith("1 ")
    assert str(Path(tmp_path, "future_energy_env")) in process.stdout

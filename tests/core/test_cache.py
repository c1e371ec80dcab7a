"""The compile cache: stale, damaged, contested and absent."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import future_energy_env as fe
from tests.namespaces import NAMESPACES, require_namespaces
from tests.support import ROOT, run_python

TEMPLATE = """
from future_energy_env.core.kit import kernel
from helper import factor

@kernel
def scaled(value: int) -> int:
    return value * factor()
"""
HELPER = """
from future_energy_env.core.kit import rule

@rule
def factor():
    return {}
"""
USE = """
from pathlib import Path
from future_energy_env.core.jit.unit import Unit
print(Unit("toy", "template", {}, [Path("helper.py")], {}).scaled(7))
"""
PLAY = """
import future_energy_env as fe
from future_energy_env.arena.evaluation import evaluate
for name in {}:
    game = fe.load_game(name)
    print(game.playouts(20, seed=0).scores.sum(), evaluate(game, "greedy", "random", 2).score.mean)
"""


@pytest.fixture
def toy(tmp_path):
    """Runs a tiny kernel in a new process; returns its result, and whether it was compiled."""
    (tmp_path / "template.py").write_text(TEMPLATE)
    (tmp_path / "helper.py").write_text(HELPER.format(2))

    def run(**environment):
        settings = {"FUTURE_ENERGY_CACHE": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        process = run_python(USE, tmp_path, **settings | environment)
        return int(process.stdout), "Compiling toy" in process.stderr

    return run


def test_an_entry_is_reused_until_another_file_or_the_bounds_check_changes(toy, tmp_path):
    assert [toy(), toy()] == [(14, True), (14, False)]
    (tmp_path / "helper.py").write_text(HELPER.format(3))
    assert toy() == (21, True)
    assert toy(NUMBA_BOUNDSCHECK="1") == (21, True)


@pytest.mark.parametrize("suffix", ["nbc", "nbi"])
def test_a_damaged_entry_is_rebuilt(toy, tmp_path, suffix):
    toy()
    (entry,) = (tmp_path / "cache").rglob(f"*.{suffix}")
    content = entry.read_bytes()
    entry.write_bytes(content[: len(content) // 2] + bytes(len(content) // 2))
    assert [toy(), toy()] == [(14, True), (14, False)]


def test_it_compiles_uncached_where_it_cannot_or_may_not_store(toy, tmp_path):
    assert toy(FUTURE_ENERGY_CACHE=str(tmp_path / "helper.py" / "cache")) == (14, True)
    assert toy(NUMBA_CACHE_LOCATOR_CLASSES="InTreeCacheLocator") == (14, True)
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.slow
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


@pytest.mark.slow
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

"""Whoever wants only the environment pays for nothing else."""

import subprocess
import sys

import pytest

import future_energy_env as fe
from future_energy_env.arena import run_balance, write_dataset
from tests.support import run_command

FIRST_STEP = """
import sys
from future_energy_env import future_energy_v0
env = future_energy_v0.env()
env.reset(seed=0)
env.step(env.last()[0]["action_mask"].argmax())
print(*sys.modules)
"""
NOT_NEEDED = (
    "jinja2 loky matplotlib odfdo onnx onnxruntime openpyxl optuna PIL pyarrow rich torch typer"
)


def test_a_first_step_imports_no_library_of_the_other_tools():
    loaded = set(subprocess.check_output([sys.executable, "-c", FIRST_STEP], text=True).split())
    assert "numba" in loaded
    assert loaded & set(NOT_NEEDED.split()) == set()


def test_a_missing_extra_is_named_before_any_game_or_file(monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(fe.MissingExtraError, match=r"pip install .*\[parquet\]"):
        write_dataset(fe.load_game("powerline"), ["random"], "games.parquet")
    with pytest.raises(fe.MissingExtraError, match=r"pip install .*\[tune\]"):
        run_balance(tune={"supply.lines": [14, 15]}, targets="seats", out="tuned")
    code, _, errors = run_command(capsys, "tournament", "random", "greedy", "--export", "t.parquet")
    assert code == 2 and "[parquet]" in errors
    assert list(tmp_path.iterdir()) == []

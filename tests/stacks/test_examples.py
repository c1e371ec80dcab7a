"""The examples, with the real libraries. `make test-stacks` installs them."""

import importlib.metadata
import re
import subprocess
import sys
import tomllib

import pytest

from tests.namespaces import OFFLINE, require_namespaces
from tests.support import ROOT


@pytest.mark.parametrize("stack", ["sb3", "rllib", "torchrl", "tianshou", "open_spiel"])
def test_an_example_learns_and_plays_only_legal_moves(stack):
    """In each an illegal move raises, and each asserts that its weights changed."""
    command = [sys.executable, ROOT / "examples" / f"with_{stack}.py"]
    if stack == "rllib":
        require_namespaces()
        command = [*OFFLINE, *command]
    process = subprocess.run(command, capture_output=True, text=True, timeout=900, check=False)
    assert process.returncode == 0, process.stderr[-3000:]
    assert int(re.search(r"Learnt from (\d+) steps", process.stdout)[1]) > 300


@pytest.mark.parametrize("library", ["gymnasium", "pettingzoo"])
def test_these_run_with_the_oldest_version_that_is_declared(library):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    oldest = re.search(rf"{library}>=([\d.]+)", " ".join(declared))[1]
    assert importlib.metadata.version(library) == oldest

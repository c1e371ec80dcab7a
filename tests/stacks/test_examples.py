"""The examples, with the real libraries. `make test-stacks` installs them."""

import importlib.metadata
import re
import runpy
import subprocess
import sys
import tomllib

import numpy as np
import pytest
import torch

import future_energy_env as fe
from future_energy_env.arena import write_dataset
from tests.namespaces import OFFLINE, require_namespaces
from tests.support import ROOT


@pytest.mark.parametrize("stack", ["sb3", "rllib", "torchrl", "tianshou", "open_spiel", "jax"])
def test_an_example_learns_and_plays_only_legal_moves(stack):
    """In each an illegal move raises, and each asserts that its weights changed."""
    command = [sys.executable, ROOT / "examples" / f"with_{stack}.py"]
    if stack == "rllib":
        require_namespaces()
        command = [*OFFLINE, *command]
    process = subprocess.run(command, capture_output=True, text=True, timeout=900, check=False)
    assert process.returncode == 0, process.stderr[-3000:]
    assert int(re.search(r"Learnt from (\d+) steps", process.stdout)[1]) > 300


def test_a_cloned_policy_beats_random(tmp_path):
    write_dataset(fe.load_game("future_energy"), ["greedy"], tmp_path / "games.parquet", 96, seed=1)
    command = [sys.executable, ROOT / "examples" / "clone_policy.py", tmp_path / "games.parquet"]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(printed)
    assert float(re.search(r"wins ([\d.]+)%", printed)[1]) >= 80


def test_alphazero_learns_its_searchs_choices_and_the_outcomes():
    example = runpy.run_path(ROOT / "examples" / "alphazero.py")
    game = fe.load_game("future_energy", num_players=2, max_rounds=6, reward="margin")
    torch.manual_seed(0)
    network, rng = example["Network"](game), np.random.default_rng(0)
    observations, masks, shares, margins = lessons = example["self_play"](game, network, 16, rng)
    assert np.allclose(shares.sum(1), 1) and not shares[masks == 0].any() and margins.any()

    @torch.no_grad()
    def errors():
        logits, values = network(observations, masks)
        gaps = logits.softmax(1).numpy() - shares, values.numpy() - margins
        return np.array([np.square(gap).sum() for gap in gaps])

    before, optimiser = errors(), torch.optim.Adam(network.parameters(), 1e-3)
    for _ in range(20):
        example["learn"](network, optimiser, [lessons], rng)
    assert (errors() < [0.95, 0.2] * before).all()  # most of the shares' spread is noise


def test_the_chat_bot_finishes_games_with_a_small_real_model():
    from tests.stacks.small_model import play  # slow to import

    options = '{"num_players": 2, "max_rounds": 1}'
    printed = play("--options", options, "--tries", "2", "--max-tokens", "16")
    print(printed)
    counts = re.findall(r": (\d+) of (\d+)", printed)
    (legal, answers), (fallen_back, decisions) = np.array(counts, int)
    assert "Games finished: 2," in printed and "Failed requests: 0." in printed
    assert legal + fallen_back == decisions <= answers and decisions >= 4


@pytest.mark.parametrize("library", ["gymnasium", "pettingzoo"])
def test_these_run_with_the_oldest_version_that_is_declared(library):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    oldest = re.search(rf"{library}>=([\d.]+)", " ".join(declared))[1]
    assert importlib.metadata.version(library) == oldest

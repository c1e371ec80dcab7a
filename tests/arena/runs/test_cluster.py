"""What a Ray cluster sees of a tournament that comes through its client server, and a dataset."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pyarrow.parquet as pq
import pytest

import future_energy_env as fe
from future_energy_env.arena import run_benchmark, run_tournament, write_dataset
from future_energy_env.arena.runs.pool import WorkerPool
from tests.arena.helpers import stored_games
from tests.namespaces import NAMESPACES, require_namespaces
from tests.support import ROOT

BOT = """
import future_energy_env as fe

class Bot(fe.Agent):
    def act(self, view):
        return self.rng.choice(view.legal_actions)

    def rate(self, view):
        return {self.act(view): 1.0}
"""

# The cluster has two CPUs. This asks its head what an autoscaler would ask.
PROGRAM = """
import json, os, sys, time
from ray._raylet import GcsClient
from ray.autoscaler.v2.sdk import get_cluster_resource_state
import future_energy_env as fe
from future_energy_env.arena import run_benchmark, run_tournament, write_dataset
from future_energy_env.arena.runs.pool import WorkerPool
from tests.arena.runs.test_pool import check_a_pool

def unmet_demand(expected):
    deadline = time.monotonic() + 30
    while True:
        requests = get_cluster_resource_state(GcsClient("10.77.0.1:6379")).pending_resource_requests
        cpus = sum(each.count * each.request.resources_bundle.get("CPU", 0) for each in requests)
        if cpus == expected or time.monotonic() > deadline:
            return cpus
        time.sleep(0.2)

def watch(done, planned):
    if done and not seen:
        seen.append(unmet_demand(2))

seen, game = [], fe.load_game("powerline", num_players=2)
run_tournament(
    ["greedy", "random"], game, deals=40, seed=1, out=sys.argv[1], ray="ray://10.77.0.1:10001",
    progress=watch,
)
seen.append(unmet_demand(0))
with WorkerPool(ray="10.77.0.1:6379") as pool:
    assert os.getpid() not in check_a_pool(pool)
write_dataset(game, ["greedy", sys.argv[2]], sys.argv[1] + ".parquet", 3, 1, ray="10.77.0.1:6379")
own = os.path.join(os.path.dirname(sys.argv[2]), "kites.py")  # which the other node cannot see
run_tournament(
    ["greedy", "random"], own, deals=4, seed=1, out=sys.argv[1] + "-own", ray="10.77.0.1:6379"
)
scored = run_benchmark(sys.argv[2], "powerline", deals=1, ray="10.77.0.1:6379")
print(json.dumps([seen, [each.per_deal for each in scored.scenarios]]))
"""


@pytest.mark.slow
def test_through_the_client_it_asks_for_more_cpus_while_it_has_work(tmp_path, monkeypatch):
    require_namespaces()
    game, hidden = fe.load_game("powerline", num_players=2), tmp_path / "hidden"
    local = run_tournament(["greedy", "random"], game, deals=40, seed=1, out=tmp_path / "local")
    hidden.mkdir()
    (bot := hidden / "bot.py").write_text(BOT)
    write_dataset(game, ["greedy", bot], tmp_path / "local.parquet", 3, 1)
    own = shutil.copy(ROOT / "examples" / "kites.py", hidden)
    kites = run_tournament(["greedy", "random"], own, deals=4, seed=1, out=tmp_path / "own")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]), prepend=os.pathsep)
    script, out = Path(__file__).with_name("two_nodes.sh"), tmp_path / "remote.sqlite"
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        command = [*NAMESPACES, "bash", script, scratch, hidden, sys.executable, "-c", PROGRAM]
        command += [out, bot]
        finished = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert finished.returncode == 0, finished.stderr
    deals = [each.per_deal for each in run_benchmark(bot, "powerline", deals=1).scenarios]
    assert json.loads(finished.stdout.splitlines()[-1]) == [[2, 0], deals] and all(deals)
    assert stored_games(out) == stored_games(local.path)
    assert stored_games(f"{out}-own/results.sqlite") == stored_games(kites.path)
    assert pq.read_table(f"{out}.parquet").equals(pq.read_table(tmp_path / "local.parquet"))


def test_the_client_names_the_extra_that_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "grpc", None)
    with pytest.raises(fe.MissingExtraError, match=r"needs .*grpc.*\[cluster\]"):
        WorkerPool(ray="ray://localhost:10001")


@pytest.mark.parametrize(("cause", "tries"), [("Starting Ray client server failed", 5), ("no", 1)])
def test_only_a_server_that_died_in_its_fork_is_asked_again(monkeypatch, cause, tries):
    ray = mock.Mock(**{"is_initialized.return_value": False})
    ray.init.side_effect = ConnectionAbortedError(cause)
    monkeypatch.setattr("future_energy_env.arena.runs.pool.require_extra", mock.Mock())
    monkeypatch.setitem(sys.modules, "ray", ray)
    with pytest.raises(fe.InputError, match=f"no Ray cluster at .*{cause}"):
        WorkerPool(ray="ray://localhost:10001").connect()
    assert ray.init.call_count == tries

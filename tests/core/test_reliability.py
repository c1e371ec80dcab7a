"""Threads, forks, interrupts, memory and damaged input."""

import json
import multiprocessing
import sys

import numpy as np
import pytest

import future_energy_env as fe
from tests.contract.variants import every_game, load
from tests.support import run_python

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, signals and /proc")


def play_in_threads(game, threads):
    batch = game.batch(1024, seed=3, threads=threads)
    batch.reset()
    for _ in range(30):
        step = batch.step(batch.sample_actions())
    return step.observation, step.reward, game.playouts(600, seed=3, threads=threads).scores


@every_game
def test_threads_change_no_result(variant):
    for alone, together in zip(*(play_in_threads(load(variant), n) for n in (1, 3)), strict=True):
        np.testing.assert_array_equal(alone, together)


@pytest.mark.parametrize("observe_rules", [False, True])
@pytest.mark.parametrize("name", fe.game_ids())
def test_a_batch_that_is_streamed_past_the_cache_observes_as_a_small_one(name, observe_rules):
    game = fe.load_game(name, observe_rules=observe_rules)
    small, large = game.batch(40, seed=0), game.batch(2048, seed=0, threads=2)
    few, many = small.reset(), large.reset()
    for _ in range(20):
        many.observation[:] = -1
        small.step(small.sample_actions()), large.step(large.sample_actions())
        np.testing.assert_array_equal(many.observation[:40], few.observation)
    np.testing.assert_array_equal(many.observation, large._states.observation())


@every_game
def test_a_playout_depends_only_on_the_seed_and_its_number(variant):
    few, many = (load(variant).playouts(games, seed=5).decisions for games in (20, 700))
    np.testing.assert_array_equal(few, many[:20])
    assert len(set(many)) > 10


@linux_only
def test_threads_work_in_a_child_forked_after_they_were_used():
    game = fe.load_game("future_energy")
    expected = play_in_threads(game, 2)[2]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(play_in_threads, (game, 2)).get(timeout=120)[2]
    np.testing.assert_array_equal(found, expected)


@linux_only
@pytest.mark.parametrize(
    "hours_of_work",
    [
        "game.playouts(50_000_000)",
        "evaluate(game, 'mcts:simulations=4000', 'mcts:simulations=4000', 100_000)",
        "fe.make_agent('mcts:seconds=3600,rollout=500').act(game.new_state(0).view(0))",
    ],
)
def test_ctrl_c_is_heard_in_compiled_work(hours_of_work):
    code = f"""
import faulthandler, signal
import future_energy_env as fe
from future_energy_env.arena.evaluation.match import evaluate
game = fe.load_game("future_energy")
game.playouts(1), evaluate(game, "mcts:simulations=2", "random", 1)
faulthandler.dump_traceback_later(60, exit=True)
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.5)
try:
    {hours_of_work}
except KeyboardInterrupt:
    print("heard")
"""
    assert run_python(code).stdout == "heard\n"


@linux_only
@pytest.mark.slow
def test_ten_million_steps_leave_memory_flat():
    code = """
import random, resource
import future_energy_env as fe
batch, env = fe.load_game("future_energy").batch(250, seed=0), fe.future_energy_v0.env()
batch.reset()
for part in range(10):
    for _ in range(4000):
        batch.step(batch.sample_actions())
    for game in range(100):
        env.reset()
        for _ in env.agent_iter():
            env.step(None if env.last()[2] else random.choice(env.game_state.legal_actions()))
    print(int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize())
"""
    sizes = list(map(int, run_python(code).stdout.split()))
    assert sizes[-1] - sizes[0] < 2 << 20


@linux_only
@pytest.mark.slow
def test_damaged_input_gets_only_our_own_errors():
    process = run_python("from tests.core.fuzz import main; main(2400)", NUMBA_BOUNDSCHECK="1")
    for reader, (accepted, tried) in json.loads(process.stdout).items():
        assert 0 < accepted < tried, reader


@linux_only
@pytest.mark.slow
def test_damaged_workbooks_bots_settings_and_policies_get_only_our_own_errors():
    process = run_python("from tests.fuzz_parsers import main; main(60)")
    for parser, (accepted, tried) in json.loads(process.stdout).items():
        assert 0 < accepted < tried, parser


@pytest.mark.slow
def test_no_agent_indexes_out_of_bounds_or_from_the_end():
    code = """
import future_energy_env as fe
from tests.contract.variants import TYPICAL, load
for variant in TYPICAL:
    for agent in "greedy", "mcts:simulations=4", "ppo:temperature=1":
        (states := load(variant).states(3, seed=0)).play_out(agent)
        print(states.done.all())
"""
    assert set(run_python(code, NUMBA_BOUNDSCHECK="1").stdout.split()) == {"True"}

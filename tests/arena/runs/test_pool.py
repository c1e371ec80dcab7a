"""`WorkerPool`: any function over any tasks, wherever they are done."""

import functools
import os
import signal
import time

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.arena.runs.pool import Worker, WorkerPool


def slow_if_first(number):
    time.sleep(0.2 * (number == 0))
    return number, os.getpid()


def doubled_in_place(array):
    array *= 2
    return array


def refuse_three(number):
    if number == 3:
        raise fe.OptionError("not three")
    return number


def die_once(marker):
    if marker is not None and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return marker


def mapped(pool, function, inputs):
    calls = (functools.partial(function, each) for each in inputs)
    return (result for _, result in pool.results(calls, in_order=True))


def check_a_pool(pool):
    """Returns the processes that it used. Also run on a cluster."""
    numbers, processes = zip(*mapped(pool, slow_if_first, range(12)), strict=True)
    assert numbers == tuple(range(12))
    before = mapped(pool, refuse_three, range(9))
    assert [next(before) for _ in range(3)] == [0, 1, 2]
    with pytest.raises(fe.OptionError, match=r"^not three$"):
        next(before)
    # Neither what an error left under way nor another map at the same time gets mixed in.
    both = zip(mapped(pool, abs, range(-9, 0)), mapped(pool, str, range(9)), strict=True)
    assert list(both) == [(9 - number, str(number)) for number in range(9)]
    [array] = mapped(pool, doubled_in_place, [np.ones(50_000)])
    assert doubled_in_place(array).sum() == 200_000
    assert list(mapped(pool, abs, [])) == []
    assert list(pool.start(abs, [-1, -2])) == [1, 2]
    assert pool.ask(Worker.do, functools.partial(abs, -3)) == 3
    return {*processes, *(process for _, process in mapped(pool, slow_if_first, range(1, 9)))}


def test_one_worker_is_this_process():
    with WorkerPool(workers=1, ray=None) as pool:
        assert check_a_pool(pool) == {os.getpid()}


@pytest.mark.slow
def test_local_workers_stay_warm_have_one_thread_and_redo_a_lost_task(tmp_path, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with WorkerPool(workers=2) as pool:
        processes = check_a_pool(pool)
        assert len(processes) <= 2
        assert os.getpid() not in processes
        assert list(mapped(pool, os.getenv, ["OMP_NUM_THREADS"])) == ["1"]
        tasks = [None, tmp_path / "died", None, None]
        assert list(mapped(pool, die_once, tasks)) == tasks


@pytest.mark.parametrize(
    "bad", [{"workers": 0}, {"workers": 1.5}, {"workers": True}, {"ray": ""}, {"ray": True}]
)
def test_bad_settings_are_refused_at_once(bad):
    with pytest.raises(fe.OptionError, match=f"{next(iter(bad))} must be"):
        WorkerPool(**bad)

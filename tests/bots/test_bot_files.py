"""A bot from a file keeps its own modules and working directory, and leaves nothing behind."""

import copy
import importlib
import os
import pickle
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import future_energy_env as fe
from future_energy_env.arena import evaluate, run_tournament, write_dataset
from future_energy_env.table import Table
from tests.arena.helpers import write_bot
from tests.support import run_python

GAME = fe.load_game("power_grid", num_players=3, max_rounds=2)
VIEW = (state := GAME.new_state(0)).view(state.current_player)
BOT = """
    import importlib, pathlib, pickle, sys
    {top}

    class Bot(fe.Agent):
        def act(self, view):
            {inside}
            return view.legal_actions[brain.CHOICE]
"""
# How the bot gets at its helper, and where that lies.
WAYS = {
    "at the top": ("import brain", "pass", "brain.py"),
    "when called": ("", "import brain", "brain.py"),
    "by importlib": ("", "brain = importlib.import_module('brain')", "brain.py"),
    "by a pickle": ("", "brain = pickle.loads(b'cbrain\\nBrain\\n.')", "brain.py"),
    "from a folder": ("", "from brain import deep as brain", "brain/deep.py"),
    "by its own path": (
        "sys.path.insert(0, str(pathlib.Path(__file__).with_name('lib')))",
        "import brain",
        "lib/brain.py",
    ),
}


def bot_in(folder, choice, way="at the top"):
    top, inside, helper = WAYS[way]
    (folder / helper).parent.mkdir(parents=True, exist_ok=True)
    (folder / helper).write_text(f"CHOICE = {choice:2}\nclass Brain: CHOICE = CHOICE\n")
    return write_bot(folder, BOT.format(top=top, inside=inside))


def choice_of(agent):
    return {VIEW.legal_actions[0]: 0, VIEW.legal_actions[-1]: -1}[agent.act(VIEW)]


@pytest.mark.parametrize("way", WAYS)
def test_two_bots_never_see_each_others_modules(tmp_path, way):
    path = list(sys.path)
    first, last = (fe.make_agent(bot_in(tmp_path / str(choice), choice, way)) for choice in (0, -1))
    assert [choice_of(agent) for agent in (first, last, first, last)] == [0, -1, 0, -1]
    assert sys.path == path and not {"bot", "brain", "brain.deep"} & set(sys.modules)
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_bot_and_its_caller_each_keep_their_module(tmp_path, monkeypatch):
    bot_in(tmp_path / "caller", 0)
    monkeypatch.syspath_prepend(tmp_path / "caller")
    own = importlib.import_module("brain")
    try:
        assert choice_of(fe.make_agent(bot_in(tmp_path / "bot", -1, "when called"))) == -1
        assert sys.modules["brain"] is own
    finally:
        del sys.modules["brain"]


def test_a_bot_may_call_another(tmp_path):
    inner = bot_in(tmp_path / "inner", -1, "when called")
    bot_in(tmp_path, 0)
    source = f"""
        class Bot(fe.Agent):
            def act(self, view):
                import brain as before
                assert fe.make_agent({inner!r}).act(view) == view.legal_actions[-1]
                import brain
                assert brain is before
                return view.legal_actions[brain.CHOICE]
    """
    assert choice_of(fe.make_agent(write_bot(tmp_path, source))) == 0


def test_an_edited_helper_is_loaded_again(tmp_path):
    assert [choice_of(fe.make_agent(bot_in(tmp_path, choice))) for choice in (0, -1)] == [0, -1]
    assert type(fe.make_agent(tmp_path / "bot.py")) is type(fe.make_agent(tmp_path / "bot.py"))


def test_a_file_named_like_a_library_does_not_hide_it(tmp_path):
    source = """
        import random
        class Bot(fe.Agent):
            def act(self, view):
                return random.choice(view.legal_actions[:1])
    """
    assert choice_of(fe.make_agent(write_bot(tmp_path, source, "random.py"))) == 0


def test_a_bot_is_copied_and_pickled_with_its_modules(tmp_path):
    bot_in(tmp_path, -1)
    source = """
        import brain
        class Bot(fe.Agent):
            def __init__(self):
                self.brain = brain.Brain()
            def act(self, view):
                return view.legal_actions[self.brain.CHOICE]
    """
    agent = fe.make_agent(write_bot(tmp_path, source))
    for twin in (copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))):
        assert type(twin) is type(agent) and twin.brain is not agent.brain
        assert choice_of(twin) == -1
    assert not run_tournament([agent], GAME, deals=1, out=tmp_path / "run").standings.forfeits


def test_running_a_bot_does_not_spoil_its_numba_cache(tmp_path):
    source = """
        import numba, numpy as np

        @numba.njit(cache=True)
        def pick(count):
            return np.zeros(count, np.int64)[0]

        class Bot(fe.Agent):
            def act(self, view):
                return view.legal_actions[pick(2)]
    """
    assert choice_of(fe.make_agent(write_bot(tmp_path, source))) == 0
    used = run_python("import bot; print(bot.pick(2), len(bot.pick.stats.cache_hits))", tmp_path)
    assert used.stdout == "0 1\n"


WANDERER = """
    import os

    class Bot(fe.Agent):
        def start(self, game, player, seed):
            os.chdir(HOME)

        def act(self, view):
            assert open("data.parquet").read() == "the bot's own"
            return view.legal_actions[0]

    os.chdir(HOME := os.path.dirname(__file__))
"""


@pytest.fixture
def wanderer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("home").mkdir()
    Path("home/data.parquet").write_text("the bot's own")
    yield write_bot(Path("home"), WANDERER)
    assert sorted(os.listdir(tmp_path / "home")) == ["bot.py", "data.parquet"]  # noqa: PTH208
    assert (tmp_path / "home/data.parquet").read_text() == "the bot's own"


def test_a_bot_keeps_its_working_directory_and_we_keep_ours(wanderer, tmp_path):
    assert evaluate(GAME, wanderer, wanderer, deals=1, seed=1).games == 3
    assert write_dataset(GAME, [wanderer], "data.parquet", 1, 2) == len(
        pq.read_table("data.parquet")
    )
    assert Path.cwd() == tmp_path


def test_an_object_that_changes_the_directory_moves_none_of_our_files(wanderer, tmp_path):
    class Mover(fe.Agent):
        def act(self, view):
            os.chdir(tmp_path / "home")
            return view.legal_actions[0]

    write_dataset(GAME, [Mover()], "data.parquet", 1, 2)
    os.chdir(tmp_path)
    table = Table.new(
        GAME, Mover(), seat=(VIEW.player + 1) % 3, seed=0, hint="random", file="t.json"
    )
    table.advance()
    assert table.save_copy().parent == tmp_path
    assert len(fe.load_record(tmp_path / "t.json").actions) == 1


@pytest.mark.slow
def test_training_against_such_a_bot_writes_where_it_was_told(wanderer, tmp_path):
    from future_energy_training import make_settings, train

    small = {"steps": 16, "num_envs": 2, "rollout_steps": 4, "evaluation_deals": 2}
    rivals = {"opponents": {wanderer: 1}, "evaluate_against": [wanderer]}
    train(
        make_settings(game="power_grid", game_options={"max_rounds": 2}, **small, **rivals), "run"
    )
    assert (tmp_path / "run/policy.onnx").exists()

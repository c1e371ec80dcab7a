import dataclasses
import json
import os
import runpy
import sys

import pytest

import future_energy_env as fe
from future_energy_env.arena import check_entrant, run_tournament
from future_energy_env.bots.entrants import enter, enter_all
from future_energy_env.bots.transfer import pack, unpack
from future_energy_env.core.specs import parse_agent
from tests.arena.helpers import EXAMPLE_BOT, logs_of, query, short_game, write_bot

pytestmark = pytest.mark.slow
# One misdeed for each game, at the bot's second move: what it does, its kind, and what is reported.
MISDEEDS = [
    ("1 / 0", "crash", "ZeroDivisionError"),
    ("sys.exit(3)", "exit", "called exit(3)"),
    ("print('bye', flush=True) or os._exit(0)", "exit", "code 0; it last printed: bye"),
    ("os.kill(os.getpid(), 9)", "exit", "signal 9"),
    ("int(view.action_mask.argmin())", "illegal", "is illegal for player_"),
    ("'left'", "illegal", "returned 'left'"),
    ("input()", "crash", "EOFError"),
    ("[print('x' * 999) for _ in iter(int, 1)]", "timeout", "more than 2 s for a move"),
    ("time.sleep(600)", "timeout", "more than 2 s for a move"),
]
UNRULY = """
    import os, pathlib, sys, time

    class Unruly(fe.Agent):
        def start(self, game, player, seed):
            diary = pathlib.Path(__file__).with_name("games")
            with diary.open("a") as file:
                file.write(".")
            self.deeds = [None, *{deeds}[diary.stat().st_size - 1 :][:1]]

        def act(self, view):
            print("A little output does no harm.")
            deed = self.deeds.pop(0) if self.deeds else None
            return eval(deed) if deed else view.legal_actions[0]
"""


@pytest.fixture(scope="module")
def unruly(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unruly")
    bot = write_bot(folder, UNRULY.format(deeds=[deed for deed, _, _ in MISDEEDS]))
    entrants = {"unruly": bot, "random": "random"}
    return run_tournament(
        entrants, short_game(num_players=2), deals=5, seed=0, move_time=2, out=folder
    )


@pytest.mark.skipif(sys.platform == "win32", reason="the bot sends itself a signal")
def test_each_misdeed_forfeits_its_own_game_and_is_explained(unruly):
    faults = list(unruly.stored.faults())
    assert [fault.game for fault in faults] == list(range(len(MISDEEDS)))
    for fault, (_, kind, text) in zip(faults, MISDEEDS, strict=True):
        assert fault.kind == kind
        assert text in fault.text
    logs = logs_of(unruly)
    assert all(log.startswith("A little output does no harm.\n") for log in logs)
    assert "Traceback" in logs[0] and "bytes are cut here" in logs[7] and "xx" not in logs[8]
    assert "unruly forfeited 9 times" in unruly.answer
    assert "ran out of time" in unruly.write_report().read_text()


def test_a_forfeiter_comes_last_with_nothing_and_the_game_is_played_to_its_end(unruly):
    for fault in unruly.stored.faults():
        seat, rival = fault.seat, 1 - fault.seat
        columns = f"score_{seat}, place_{seat}, win_{seat}, win_{rival}, moves_{seat} > 0"
        stored = query(unruly.path, f"SELECT {columns} FROM games WHERE game = ?", fault.game)
        assert stored == [(0, 2, 0, 1, True)]
        record = unruly.record(fault.game)
        assert record.players[seat] == f"unruly (forfeited at move {fault.move})"
        assert record.replay().end_cause == "round_limit"


SPY = """
    import gc, json, os, pathlib, sys, time
    time.sleep(1.1)
    games_seen = []

    class Spy(fe.Agent):
        def start(self, game, player, seed):
            games_seen.append(seed)
            self.told = False

        def act(self, view):
            if not self.told:
                self.told = True
                gc.unfreeze()
                states = [o for o in gc.get_objects() if type(o) is fe.State]
                seen = [sys.argv, dict(os.environ), games_seen, [s.seed for s in states]]
                entry = [os.getpid(), len(games_seen), view.redrawn["streams"].tolist(), repr(seen)]
                with pathlib.Path(__file__).with_name("diary").open("a") as file:
                    print(json.dumps(entry), file=file)
            return view.legal_actions[0]
"""


def test_a_bot_loads_off_the_clock_meets_no_seed_and_forgets_each_game(tmp_path):
    entrants = [write_bot(tmp_path, SPY), "random"]
    game = short_game(num_players=2)
    results = run_tournament(entrants, game, deals=2, move_time=1, out=tmp_path / "run")
    diary = [json.loads(line) for line in (tmp_path / "diary").read_text().splitlines()]
    pids, games_seen, streams, seen = zip(*diary, strict=True)
    seeds = [seed for (seed,) in query(results.path, "SELECT seed FROM games")]
    assert not results.standings.forfeits
    assert len(diary) == 4
    assert os.getpid() not in pids
    assert not any(str(seed) in str(seen) for seed in [results.stored.settings["seed"], *seeds])
    true_streams = {
        s for seed in seeds for s in game.new_state(seed).position["streams"][0].tolist()
    }
    assert not any(str(stream) in str(streams) for stream in true_streams)
    if sys.platform == "linux":
        assert set(games_seen) == {1}


def test_a_network_inside_a_bot_is_loaded_before_its_first_game(tmp_path):
    pytest.importorskip("onnxruntime")
    (bot := tmp_path / "wrapper.py").write_text(
        """
import sys
import future_energy_env as fe

class Wrapper(fe.Agent):
    def __init__(self):
        self.inner = fe.make_agent("guided:simulations=2")

    def start(self, game, player, seed):
        assert "onnx" in sys.modules
        self.inner.start(game, player, seed)

    def act(self, view):
        return self.inner.act(view)
"""
    )
    results = run_tournament(
        [bot, "random"], short_game(num_players=2), deals=1, out=tmp_path / "run"
    )
    assert results.standings.games == 2 and not results.standings.forfeits


def test_a_bot_that_cannot_load_stops_the_run_and_leaves_its_folder_usable(tmp_path):
    bot = write_bot(tmp_path, "import no_such_module")
    with pytest.raises(fe.AgentError, match=r"cannot be loaded: .*line 2: .*no_such_module"):
        run_tournament([bot, "random"], short_game(), deals=1, out=tmp_path)
    assert run_tournament("random", short_game(), deals=1, out=tmp_path).standings.games == 1


class Stubborn(fe.Agent):
    def __init__(self, choice):
        self.choice = choice

    def act(self, view):
        return view.legal_actions[self.choice]


@pytest.mark.parametrize("as_object", [False, True])
def test_an_error_inside_a_library_is_traced_to_the_bots_own_line(tmp_path, as_object):
    source = """
        import random
        class Bot(fe.Agent):
            def act(self, view):
                return random.choice([])
    """
    bot = write_bot(tmp_path, source)
    entrant = runpy.run_path(bot)["Bot"]() if as_object else bot
    check = check_entrant(entrant, short_game(num_players=2), deals=1)
    assert len(check.problems) == 2
    assert all(": bot.py, line 6: IndexError" in problem for problem in check.problems)
    assert "random.py" in check.log


def test_the_example_and_an_agent_object_play_as_they_would_in_this_process(tmp_path):
    game = short_game(num_players=2)
    results = run_tournament([Stubborn(-1), EXAMPLE_BOT], game, deals=1, seed=0, out=tmp_path)
    assert not results.standings.forfeits
    assert len(EXAMPLE_BOT.read_text().splitlines()) <= 20
    record = results.record(0)
    own = [
        action == game.action_name(state.legal_actions()[-1])
        for state, action in zip(record.states(), record.actions, strict=False)
        if state.current_player == record.players.index("Stubborn")
    ]
    assert own and all(own)
    with pytest.warns(UserWarning, match="Stubborn is replaced"):
        results = run_tournament([Stubborn(0), EXAMPLE_BOT], game, deals=1, seed=0, out=tmp_path)
    assert (results.stored.field, results.standings.games) == ([1, 2], 2)


def test_a_bot_is_sent_with_its_modules_and_options_and_a_confined_one_without_modules(tmp_path):
    home = tmp_path / "home"
    (home / "brain").mkdir(parents=True)
    bot = write_bot(home, "from brain import plan\nNAMED = 'diary.txt'")
    modules = {"brain/__init__.py", "brain/plan.py", "other.py"}
    for name in (*modules, "diary.txt"):
        (home / name).touch()
    (tmp_path / "book.txt").write_text("openings")
    entrants = enter([f"{bot}:Bot:depth=2,book={tmp_path / 'book.txt'}", "greedy"])
    packed = [pack(entrant) for entrant in entrants]
    declared = {"bot.py", ".options/0/book.txt"}
    assert set(packed[0].files) == declared | modules
    assert set(pack(dataclasses.replace(entrants[0], confined=True)).files) == declared

    there = [unpack(entrants[n], packed[n], tmp_path / "node" / str(n)) for n in range(2)]
    assert (spec := there[0].spec) == parse_agent(there[0].agent)
    assert (spec.path, spec.name) == (tmp_path / "node/0/bot.py", "Bot")
    assert spec.options == {"depth": 2, "book": str(tmp_path / "node/0/.options/0/book.txt")}
    assert there[1] == entrants[1]


def test_the_name_of_a_submitted_file_is_not_read_as_options(tmp_path):
    write_bot(tmp_path, "", "a.py:Bot:book=marks.txt,z=.py")
    (entrant,), _ = enter_all([tmp_path])
    assert entrant.spec.options == {} and entrant.source.is_file()

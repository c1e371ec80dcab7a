"""An entrant that has changed never inherits the old one's games."""

import hashlib
import importlib
import inspect
import pickle
import shutil
import sys
import time
from pathlib import Path

import pytest

import future_energy_env as fe
from future_energy_agents.policy.shipped import WEIGHTS
from future_energy_env.arena import run_tournament
from future_energy_env.bots import fingerprints
from future_energy_env.bots.entrants import enter
from future_energy_env.migrations.entrants import prepared
from tests.arena.helpers import stored_games, write_bot, write_folder
from tests.bots.test_bots import Stubborn
from tests.support import ROOT, run_python

pytestmark = pytest.mark.slow
GAME = fe.load_game("power_grid", num_players=2, max_rounds=2)
SCRIPT = """
import future_energy_env as fe
from future_energy_env.bots.entrants import enter
DEALS = 4
LIMITS = {"first", "second", "third"}

def helper():
    return [0 for _ in LIMITS]

class Base(fe.Agent):
    def act(self, view):
        return helper()[0]

class Mine(Base):
    def __init__(self):
        self.brain, self.book = Brain(), "book.txt"

    def act(self, view):
        return super().act(view)

class Brain:
    @staticmethod
    def think():
        return 1.5

print(enter([Mine()])[0].fingerprint)
"""


def test_an_objects_fingerprint_follows_its_pickle_and_nothing_else(tmp_path):
    files = {"main.py": SCRIPT, "book.txt": "0"}

    def fingerprint(file="main.py", old="", new="", hash_seed="1"):
        for name, text in files.items():
            (tmp_path / name).write_text(text.replace(old, new) if name == file else text)
        code = "import runpy; runpy.run_path('main.py', run_name='__main__')"
        return run_python(code, tmp_path, PYTHONHASHSEED=hash_seed).stdout

    first = fingerprint()
    assert fingerprint("main.py", "DEALS = 4", "\nDEALS = 8", hash_seed="2") == first
    edits = [("main.py", "[0 for", "[1 for"), ("main.py", "third", "last"), ("main.py", "1.5", "2")]
    edits += [("book.txt", "0", "1")]
    assert len({first, *(fingerprint(*edit) for edit in edits)}) == 1 + len(edits)


def test_an_object_that_holds_a_model_is_the_same_until_its_weights_change():
    torch = pytest.importorskip("torch")

    class Holder(fe.Agent):
        def __init__(self, seed):
            torch.manual_seed(seed)
            self.model = torch.nn.Linear(2, 2)

        def act(self, view):
            return view.legal_actions[0]

    played = Holder(0)
    played.start(GAME, 1, 5)
    first, same, other = (each.fingerprint for each in enter([Holder(0), played, Holder(1)]))
    assert first == same != other


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["file", "object"])
def test_whatever_a_bot_was_seen_to_read_counts_and_its_neighbours_do_not(
    tmp_path, monkeypatch, kind
):
    source = """
        import early
        class Bot(fe.Agent):
            def act(self, view):
                import late
                assert early
                return view.legal_actions[len(open(__file__[:-8] + "weights" + str(1)).read()) * 0]
    """
    bot = write_bot(tmp_path, source, "mover.py")
    write_folder(tmp_path, early_py="", late_py="", weights1="", rival_py="")
    if kind == "object":
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.chdir(tmp_path)
        bot = importlib.import_module("mover").Bot()

    def play():
        return run_tournament({"Ada": bot}, GAME, deals=1, out=tmp_path / "run").stored

    play()
    (tmp_path / "rival.py").write_text("# edited")
    assert play().field == [0]
    (version,) = play().settings["entrants"].values()
    (entrant,) = enter([bot])
    for name in ("early.py", "late.py", "weights1"):
        (tmp_path / name).write_text("# edited")
        assert entrant.change_from(version) == f"{name} changed"
        (tmp_path / name).write_text("")
    for module in ("mover", "early"):
        sys.modules.pop(module, None)


def old_digest(*paths):
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def test_a_file_of_an_earlier_release_is_recognised_with_its_modules_and_weights(tmp_path):
    write_folder(
        tmp_path, bot_py="import z", z_py="import a", a_py="A = 1", w_txt="1", b_py="B = 1"
    )
    bot, z, a, weights = (tmp_path / name for name in ("bot.py", "z.py", "a.py", "w.txt"))
    old = {
        "agent": str(bot),
        "code": old_digest(bot, z, a),
        "parts": {"w.txt": old_digest(weights)},
    }
    (entrant,) = enter([bot])
    assert entrant.change_from(old) == ""
    new = entrant.stored(old)
    assert set(new["read"]) == {"z.py", "a.py", "w.txt"}
    weights.write_text("2")
    assert entrant.change_from(old) == entrant.change_from(new) == "w.txt changed"
    a.write_text("A = 2")
    assert entrant.change_from(old) == "its files have changed"
    assert "a.py" in entrant.change_from(new)


def test_an_object_of_release_0_2_is_recognised_unless_its_code_was_edited_since():
    (entrant,) = enter([Stubborn(0)])
    attributes = pickle.dumps(["choice"]) + pickle.dumps(0)
    code = hashlib.sha256(inspect.getsource(Stubborn).encode() + attributes).hexdigest()[:16]
    old = {"agent": "Stubborn", "code": code, "parts": {"what it holds and calls": "0" * 16}}
    assert entrant.change_from(prepared(old, True, written=time.time())) == ""
    assert entrant.change_from(prepared(old, True, written=0)) == "its files have changed"
    assert enter([Stubborn(1)])[0].change_from(prepared(old, True, written=time.time()))


@pytest.mark.parametrize(("agent", "today"), [("greedy", "greedy"), ("ppo", "ppo_v1")])
def test_a_built_in_agent_of_release_0_2_goes_on_with_the_weights_it_had(agent, today):
    old = {"agent": agent, "code": old_digest(), "parts": {"the package future_energy_agents": "0"}}
    assert enter([today])[0].change_from(prepared(old, False, written=0)) == ""


@pytest.mark.parametrize("agent", ["guided", "guided:policy=ppo_v0"])
def test_guided_of_release_0_2_counts_as_replaced(agent):
    (entrant,) = enter([agent])
    parts = {"the package future_energy_agents": "0"}
    old = {"agent": agent, "code": entrant.code, "parts": parts}
    assert entrant.change_from(prepared(old, False, written=0)) == "its files have changed"


def test_a_built_in_agents_fingerprint_follows_its_package(tmp_path, monkeypatch):
    (ppo,) = enter(["ppo"])
    assert ppo.parts == fingerprints.of_package("future_energy_agents")
    shutil.copytree(WEIGHTS.parents[1], tmp_path / "twin")
    monkeypatch.syspath_prepend(tmp_path)
    assert list(fingerprints.of_package("twin.ppo").values()) == list(ppo.parts.values())
    next((tmp_path / "twin").rglob("*.onnx")).write_bytes(b"retrained")
    assert list(fingerprints.of_package("twin.ppo").values()) != list(ppo.parts.values())


def test_an_installed_agent_is_fingerprinted_without_being_run(tmp_path, monkeypatch):
    (about := tmp_path / "theirs-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: theirs\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[future_energy_env.agents]\nclever = theirs:Bot\n")
    monkeypatch.syspath_prepend(tmp_path)
    found = []
    for source in ("1 / 0", "2 / 0 + 1"):
        (tmp_path / "theirs.py").write_text(source)
        found += enter(["clever"])
    assert found[0].hosted and found[0].fingerprint != found[1].fingerprint


READER = """
    import pathlib
    HERE = pathlib.Path(__file__).parent

    class Bot(fe.Agent):
        def act(self, view):
            (HERE / "log.txt").write_text(str(view))
            return view.legal_actions[int((HERE / {name}).read_text())]
"""


def test_changed_weights_replace_an_entrant_and_the_bots_own_output_does_not(tmp_path):
    bot, weights = (
        write_bot(tmp_path, READER.format(name="'weights.txt'")),
        tmp_path / "weights.txt",
    )
    weights.write_text("0")

    def play(deals, **flags):
        return run_tournament([f"Ada={bot}"], GAME, deals=deals, out=tmp_path / "run", **flags)

    play(1)
    assert play(2).standings.games == 2
    weights.write_text("00")
    assert play(3, trust_unchanged=True).stored.played == [3]
    weights.write_text("000")
    with pytest.warns(UserWarning, match=r"Ada is replaced \(weights.txt changed\)"):
        results = play(3)
    assert (results.stored.played, results.standings.games) == ([3, 3], 3)


def test_a_balance_run_refuses_a_changed_agent(tmp_path):
    bot, settings = write_bot(tmp_path, READER.format(name="'w.txt'")), {"deals": 1, "strong": None}
    settings |= {"vary": {"max_rounds": [1]}, "agent": bot, "out": tmp_path / "run"}
    (tmp_path / "w.txt").write_text("0")
    fe.arena.run_balance(GAME, **settings)
    (tmp_path / "w.txt").write_text("00")
    with pytest.raises(fe.OptionError, match=r"\(w.txt changed\).*--trust-unchanged"):
        fe.arena.run_balance(GAME, **settings)


def test_a_bot_is_never_resumed_unasked_and_built_in_agents_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bot = write_bot(tmp_path, READER.format(name="('weights' + str(1))"))
    Path("log.txt").touch()

    def play(choice):
        Path("weights1").write_text(choice)
        Path("log.txt").write_text("")
        return run_tournament([bot], GAME, deals=1, seed=0).path

    first = play("0")
    with pytest.warns(UserWarning, match=f"add --out {first.parent}"):
        assert stored_games(play("-1")) != stored_games(first)
    assert len({run_tournament(["greedy"], GAME, deals=1).path for _ in range(2)}) == 1


def test_a_run_of_the_first_release_goes_on_with_its_entrants():
    stored = fe.arena.open_results(ROOT / "tests/samples/format_1/tournament.sqlite").stored
    before = stored.settings["entrants"]
    assert [e.change_from(before[e.name]) for e in enter(list(before))] == [""] * len(before)


SAMPLER = """
    import pathlib, random, numpy, {library}
    {on_loading}
    games = []

    class Bot(fe.Agent):
        def start(self, game, player, seed):
            games.append(seed)
            with pathlib.Path(__file__).with_name("draws").open("a") as log:
                print(len(games), random.random(), numpy.random.rand(), {draw}, file=log)

        def act(self, view):
            return view.legal_actions[-1]
"""


def draws_of(folder, library, draw, on_loading=""):
    folder.mkdir()
    bot = write_bot(folder, SAMPLER.format(library=library, draw=draw, on_loading=on_loading))
    results = run_tournament([bot, "random"], GAME, deals=1, seed=7, out=folder)
    assert not results.standings.forfeits
    return list(zip(*map(str.split, (folder / "draws").read_text().splitlines()), strict=True))


def test_the_usual_generators_are_seeded_for_each_game_and_seat(tmp_path):
    first, again = (draws_of(tmp_path / run, "torch", "torch.rand(1).item()") for run in "ab")
    assert first == again
    assert [len(set(column)) for column in first] == [1, 2, 2, 2]


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("error")
def test_a_bot_that_imports_pyarrow_is_still_forked(tmp_path):
    assert draws_of(tmp_path / "bot", "pyarrow", "pyarrow.array([1]).nbytes")[0] == ("1", "1")


def test_a_bot_that_cannot_be_forked_forgets_too_and_the_organiser_is_told(tmp_path):
    thread = "threading.Thread(target=threading.Event().wait, daemon=True).start()"
    with pytest.warns(UserWarning, match="loaded again for every game"):
        assert draws_of(tmp_path / "bot", "threading", 0, thread)[0] == ("1", "1")

"""Folders and zips as agents and entrants, as people make them."""

import copy
import pickle
import shutil
import stat
import struct
import zipfile
from pathlib import Path

import gymnasium
import pytest

import future_energy_env as fe
from future_energy_env.arena import evaluate, run_tournament
from future_energy_env.bots import unpacking
from future_energy_env.bots.entrants import enter, enter_all
from future_energy_env.bots.folders import BotFolder
from future_energy_env.bots.sandbox import Sandbox
from future_energy_env.core.specs import parse_agent
from tests.arena.helpers import (
    STARTERS,
    logs_of,
    need,
    short_game,
    stored_games,
    write_bot,
    write_folder,
    write_program,
    zipped,
)

pytestmark = pytest.mark.slow
GAME = short_game(num_players=2)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("prefix", ["", "my bot/", "handed in\\mein Böt\\", "./"])
def test_a_zip_is_the_same_bot_as_its_folder_however_it_was_packed(tmp_path, prefix):
    archive = zipped(STARTERS / "python_class", tmp_path / "ada.ZIP", prefix)
    with zipfile.ZipFile(archive, "a") as file:
        for litter in (
            f"__MACOSX/{prefix}._bot.toml",
            f"{prefix}.DS_Store",
            f"{prefix}__pycache__/x",
        ):
            file.writestr(litter, "\0")
    (tmp_path / "download").mkdir()
    shutil.copy(archive, tmp_path / "download")
    entrants = enter([archive, STARTERS / "python_class", tmp_path / "download"])
    assert [entrant.name for entrant in entrants] == ["ada", "python_class", "download"]
    assert len({entrant.fingerprint for entrant in entrants}) == 1


def test_a_python_folder_opens_its_files_and_imports_its_neighbours_wherever_it_plays(tmp_path):
    twin = Path(shutil.copytree(STARTERS / "python_class", tmp_path / "twin"))
    (twin / "brain.py").write_text("def value(state, action, *_):\n    return action")
    agents = [fe.make_agent(folder) for folder in (STARTERS / "python_class", twin)]
    view = GAME.new_state(0).view(GAME.new_state(0).current_player)
    for agent in (agents[1], copy.deepcopy(agents[1]), pickle.loads(pickle.dumps(agents[1]))):
        agent.start(GAME, view.player, 0)
        assert agent.act(view) == max(view.legal_actions)
    scores = [evaluate(GAME, agent, deals=2).score.mean for agent in agents]
    assert scores[0] != scores[1]
    assert Path.cwd() != twin
    assert names_in(twin) == names_in(STARTERS / "python_class")


def test_a_program_plays_wherever_an_agent_goes(tmp_path, capfd):
    ending = 'import atexit; atexit.register(lambda: print(message["type"], file=sys.stderr))'
    program = write_program(tmp_path / "first", ending)

    class First(fe.Agent):
        def act(self, view):
            return view.legal_actions[0]

    scores = [evaluate(GAME, each, each, deals=2).score for each in (str(program), First())]
    assert scores[0] == scores[1]
    assert capfd.readouterr().err.split().count("end") == 8
    states = [GAME.states(2, seed=0) for _ in range(2)]
    states[0].play_out(fe.make_agent(program))
    states[1].play_out(First())
    assert (states[0].scores() == states[1].scores()).all()
    env = gymnasium.make("FutureEnergy-v0", num_players=2, max_rounds=2, opponents=program)
    mask = env.reset(seed=0)[1]["action_mask"]
    twin = copy.deepcopy(env)
    for each in (env, twin):
        legal, is_over = mask, False
        while not is_over:
            _, _, *ends, info = each.step(legal.argmax())
            legal, is_over = info["action_mask"], any(ends)
    assert env.unwrapped.game_state.moves() == twin.unwrapped.game_state.moves()
    with pytest.raises(fe.AgentError, match="crashing: its process ended with code 1"):
        evaluate(GAME, write_program(tmp_path / "crashing", moving="1 / 0"), deals=1)


def test_every_starter_plays_a_default_tournament_confined_and_forfeits_nothing(
    tmp_path, monkeypatch
):
    need("node", "g++", "javac", "/usr/bin/rustc", "bwrap")
    folders, around = set(), Sandbox.around

    def noting(self, command, folder, *builds):
        folders.add(folder)
        return around(self, command, folder, *builds)

    monkeypatch.setattr(Sandbox, "around", noting)
    game = fe.load_game("power_grid", num_players=2, max_rounds=3)  # its names are not all ASCII
    results = run_tournament(STARTERS, game, deals=1, seed=0, move_time=60, out=tmp_path)
    assert len(folders - {None}) == 6
    assert results.stored.settings["submission_memory"] == 2048
    names = [entrant.name for entrant in results.stored.entrants]
    assert names == ["cpp", "java", "javascript", "python", "python_class", "rust"]
    assert not results.standings.forfeits
    for entrant in (0, 1, 2, 3, 5):
        logs = list(results.stored.logs(entrant))
        assert len(logs) == 2
        for log in logs:
            score = results.record(log.game).result["scores"][log.seat]
            assert log.output.decode() == f"I scored {score}\n"
    assert not (STARTERS / "cpp" / "bot").exists()


def test_submissions_are_named_by_their_place_and_strays_are_pointed_out(tmp_path):
    for student in ("ada", "bob"):
        write_program(tmp_path / student, manifest='name = "Starter"')
    write_program(tmp_path / "cy" / "inner", manifest='name = "Team: Cy"')
    zipped(STARTERS / "python", tmp_path / "di.zip")
    write_bot(tmp_path, "", "eve.py")
    (tmp_path / "fred.rar").touch()
    (tmp_path / "gus").mkdir()
    with pytest.warns(UserWarning, match=r"do not enter: fred\.rar"):
        entrants, (failure,) = enter_all([tmp_path, "greedy"])
    names = ["Starter (ada)", "Starter (bob)", "Team: Cy", "di", "eve", "greedy"]
    assert [entrant.name for entrant in entrants] == names
    assert failure.name == "gus" and "holds no bot.toml" in failure.cause


def test_a_name_may_hold_a_colon_but_a_mistyped_agent_is_no_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_program(tmp_path / "a=b")
    (tmp_path / "greedy").mkdir()
    bot = write_bot(tmp_path, "")
    for label, text in [
        ("Team: A", "greedy"),
        ("Team:A", "mcts:simulations=5"),
        ("Greedy: the sequel", f"{bot}:Bot:rival=greedy"),
        ("12:30", "a=b"),
        ("Team: A", "missing.zip"),
    ]:
        spec = parse_agent(f"{label}={text}")
        assert (spec.label, spec.text, spec.is_folder) == (label, text, text[-1] in "bp")
    for slip in ("gredy:rival=random", "lost.py:Bot:rival=random"):
        with pytest.raises(fe.AgentError):
            fe.make_agent(slip)


def zip_with(target, *names, content="", **options):
    with zipfile.ZipFile(target, "w", options.get("compression", zipfile.ZIP_DEFLATED)) as file:
        file.writestr("bot.toml", 'run = ["true"]')
        for name in names:
            file.writestr(name, content)


def test_all_that_cannot_load_are_named_with_the_cause_and_cost_the_others_nothing(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(unpacking, "MAX_SIZE", 2**20)
    monkeypatch.setattr(unpacking, "MAX_FILES", 50)
    handed_in = tmp_path / "handed in"
    good = write_program(handed_in / "good")
    zip_with(handed_in / "climber.zip", "../escaped")
    zip_with(handed_in / "windows climber.zip", "bot\\..\\..\\escaped")
    zip_with(handed_in / "rooted.zip", str(tmp_path / "escaped"))
    zip_with(handed_in / "bomb.zip", "zeros", content="0" * 2**21)
    zip_with(handed_in / "swarm.zip", *map(str, range(50)))
    zip_with(handed_in / "odd.zip", compression=zipfile.ZIP_BZIP2)
    (handed_in / "cut.zip").write_bytes((handed_in / "swarm.zip").read_bytes()[:100])
    (write_program(handed_in / "linker") / "rival.py").symlink_to(good / "bot.py")
    write_program(handed_in / "typo", manifest="observaton = true")
    write_program(
        handed_in / "unbuilt", manifest='build = ["sh", "-c", "echo a.c: error: no; exit 1"]'
    )
    write_program(handed_in / "chatty", "print('Hello!', flush=True)")
    write_folder(handed_in / "shell", bot_toml='run = "node bot.js"')
    write_folder(handed_in / "garbled", bot_toml="run = [")
    write_folder(handed_in / "wayless", bot_toml='name = "wayless"')
    write_folder(handed_in / "absent", bot_toml='run = ["no-such-program"]')
    write_folder(handed_in / "outsider", bot_toml=f'python = "{good}/bot.py"')
    write_bot(handed_in, "from .brain import think", "importer.py")
    causes = {
        "climber": "'../escaped' would be unpacked outside its folder",
        "windows climber": "would be unpacked outside its folder",
        "rooted": "would be unpacked outside its folder",
        "bomb": "more than the limit of 1 MB",
        "swarm": "more than the limit of 50 files",
        "odd": "unusual compression",
        "cut": "is damaged, or no zip file",
        "linker": "'rival.py' is a link",
        "typo": "unknown key 'observaton' (did you mean 'observation'?)",
        "unbuilt": "failed: its process ended with code 1; it last printed: a.c: error: no",
        "chatty": "not a JSON object: 'Hello!'",
        "shell": "should be a list of words",
        "garbled": "bot.toml: ",
        "wayless": "needs one of run",
        "absent": "cannot start 'no-such-program'",
        "outsider": "is no Python file of this bot",
        "importer": "no known parent package; a bot with files of its own should be a folder",
        "gredy": "did you mean 'greedy'",
    }
    entrants, settings = [handed_in, "gredy", "random"], {"deals": 1, "seed": 0}
    with pytest.raises(fe.AgentError, match=r"(?s)18 entrants cannot play.*--skip-broken") as error:
        run_tournament(entrants, GAME, out=tmp_path / "run", **settings)
    told = dict(
        line[2:].split(" cannot be loaded: ") for line in str(error.value).split("\n")[1:-1]
    )
    assert told.keys() == causes.keys()
    assert {name: told[name] for name in told if causes[name] not in told[name]} == {}
    assert names_in(tmp_path) == ["handed in"]

    with pytest.warns(UserWarning, match="Left out") as warned:
        rest = run_tournament(entrants, GAME, out=tmp_path / "run", skip_broken=True, **settings)
    assert len(warned) == len(causes)
    alone = run_tournament([good, "random"], GAME, out=tmp_path / "alone", **settings)
    assert stored_games(rest.path) == stored_games(alone.path)


def test_a_zip_of_countless_files_is_refused_unread(tmp_path, monkeypatch):
    zip_with(tmp_path / "bot.zip", *map(str, range(100)))
    monkeypatch.setattr(unpacking, "_LONGEST_LIST", 4000)
    monkeypatch.setattr(zipfile, "ZipFile", None)
    with pytest.raises(fe.AgentError, match="more than the limit of 20,000 files"):
        fe.make_agent(tmp_path / "bot.zip")


def as_zip64(path):
    """With nothing but markers in the ordinary end record."""
    raw = path.read_bytes()
    body, (count, size, offset) = raw[:-22], struct.unpack("<HII", raw[-12:-2])
    record = struct.pack("<4sQHHIIQQQQ", b"PK\6\6", 44, 45, 45, 0, 0, count, count, size, offset)
    locator = struct.pack("<4sIQI", b"PK\6\7", 0, len(body), 1)
    path.write_bytes(body + record + locator + b"PK\5\6\0\0\0\0" + b"\xff" * 12 + b"\0\0")
    return path


def test_a_zip64_or_a_zip_in_a_zip_is_the_same_bot(tmp_path, monkeypatch):
    inner = as_zip64(zipped(STARTERS / "python", write_folder(tmp_path / "a") / "ada.zip"))
    forms = STARTERS / "python", inner, zipped(tmp_path / "a", tmp_path / "outer.zip")
    assert len({BotFolder(form).digest for form in forms}) == 1
    monkeypatch.setattr(unpacking, "_LONGEST_LIST", 50)
    with pytest.raises(fe.AgentError, match="more than the limit of 20,000 files"):
        BotFolder(inner)


@pytest.mark.parametrize("target", ["../v2.py", "../../outside", "/outside", "link", "..", "none"])
def test_a_link_in_a_zip_counts_as_it_does_in_the_folder(tmp_path, target):
    folder = write_folder(tmp_path / "bot", bot_toml='run = ["true"]', v2_py="print(2)")
    archive = zipped(folder, tmp_path / "bot.zip")
    (tmp_path / "outside").touch()
    (write_folder(folder / "lib") / "link").symlink_to(target)
    link = zipfile.ZipInfo("lib/link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(archive, "a") as file:
        file.writestr(link, target)
    for form in (folder, archive):
        if target == "../v2.py":
            assert ((copied := BotFolder(form)).path / "lib/link").read_text() == "print(2)"
            assert copied.digest == BotFolder(folder).digest
        else:
            with pytest.raises(fe.AgentError, match="'lib/link' is a link, and not to a file"):
                BotFolder(form)


def test_a_bot_is_built_once_and_writes_only_to_its_copy(tmp_path):
    build = 'build = ["sh", "-c", "echo built >> made"]'
    reading = "print(open('made').read(), end='', file=sys.stderr)"
    bot = write_program(tmp_path / "bot", reading, manifest=build)
    results = run_tournament([bot, "random"], GAME, deals=2, out=tmp_path / "run")
    assert logs_of(results) == ["built\n"] * 4
    assert names_in(bot) == ["bot.py", "bot.toml"]

"""`check --out`: what it keeps, and that this leads a bot's author back to the fault."""

import json
import runpy
import subprocess
import sys
import traceback

import pytest

import future_energy_env as fe
from future_energy_env.arena import check_entrant
from future_energy_env.bots.diagnosis import last_words
from tests.arena.helpers import short_game, write_folder, write_program
from tests.bots.test_simulate import ASKING
from tests.support import ROOT, run_command

GAME = short_game(num_players=2, max_rounds=1)
SHORT = ["--players", 2, "--set", "max_rounds=1", "--deals", 1, "--move-time", 60]


@pytest.mark.slow
def test_a_kept_transcript_leads_a_program_to_the_same_answers_and_fault(tmp_path, capsys):
    moving = """found = ask({"simulate": [{"moves": [], "world": moves, "then": "random"}]})
        print(found["results"][0]["scores"], file=sys.stderr)
        [0, 0][moves]"""
    bot, kept = write_program(tmp_path / "bot", ASKING, moving), tmp_path / "kept"
    write_folder(kept, notes_txt="mine")
    code, out, _ = run_command(capsys, "check", bot, *SHORT, "--out", kept)
    assert code == 1 and "IndexError: list index out of range (bot.py, line" in out
    assert str(kept / "game-0.in.jsonl") in out and str(kept / "game-0.html") in out
    transcripts = list(kept.glob("*.in.jsonl"))
    assert len(transcripts) == 2
    for transcript in transcripts:
        stem = transcript.with_suffix("").with_suffix("")
        fed = transcript.read_bytes()
        again = subprocess.run([sys.executable, "bot.py"], cwd=bot, input=fed, capture_output=True)
        assert again.stdout == stem.with_suffix(".out.jsonl").read_bytes()
        assert (
            again.stderr.replace(b"%b/" % bytes(bot), b"") == stem.with_suffix(".log").read_bytes()
        )
        (forfeit,) = fe.load_record(stem.with_suffix(".json")).forfeits
        assert json.loads(fed.splitlines()[0])["player"] == forfeit.seat

    (bot / "bot.py").write_text("input(); 1 / 0")
    assert (
        str(kept / "start.in.jsonl") in run_command(capsys, "check", bot, *SHORT, "--out", kept)[1]
    )
    files = {path.name for path in kept.glob("[a-z]*")}
    assert files == {"notes.txt", "start.log", "start.in.jsonl", "start.out.jsonl"}


@pytest.mark.slow
@pytest.mark.parametrize("entrant", ["", "bot.py:Bot:patience=2"])
def test_a_kept_script_raises_a_classs_error_in_its_authors_own_file(
    tmp_path, monkeypatch, entrant
):
    source = """
        import random
        import future_energy_env as fe

        class Bot(fe.Agent):
            def __init__(self, patience=2):
                self.patience = patience

            def act(self, view):
                self.patience -= 1
                if not self.patience:
                    raise KeyError(f"{random.random()} {self.rng.random()} {view.legal_actions}")
                return self.rng.choice(view.legal_actions)
    """
    bot = write_folder(tmp_path / "bot", bot_py=source, bot_toml='python = "bot.py"')
    monkeypatch.chdir(bot)
    found = check_entrant(entrant or ".", GAME, deals=1, move_time=60, out=tmp_path / "kept")
    monkeypatch.chdir(tmp_path)
    assert len(found.forfeited) == 2
    for game, problem in zip(found.forfeited, found.problems, strict=True):
        with pytest.raises(KeyError) as error:
            runpy.run_path(f"kept/game-{game}.py")
        assert problem.endswith(str(error.value))
        assert traceback.extract_tb(error.tb)[-1].filename == str(bot / "bot.py")


@pytest.mark.parametrize(
    ("printed", "told"),
    [
        (
            'Traceback (most recent call last):\n  File "bot.py", line 12, in <module>\n    f()\n'
            '  File "/usr/lib/random.py", line 9, in choice\nIndexError: empty',
            "IndexError: empty (bot.py, line 12)",
        ),
        (
            "bot.js:7\n  x.y;\n    ^\n\nTypeError: x is null\n    at choose (bot.js:7:5)\n"
            "    at main (bot.js:20:1)\n    at node:internal/main:3:1\n\nNode.js v20",
            "TypeError: x is null (bot.js, line 7)",
        ),
        (
            'Exception in thread "main" java.lang.IndexOutOfBoundsException: Index 3\n'
            "\tat java.base/java.util.ArrayList.get(ArrayList.java:427)\n"
            "\tat Bot.choose(Bot.java:21)\n\tat Bot.main(Bot.java:44)",
            "java.lang.IndexOutOfBoundsException: Index 3 (Bot.java, line 21)",
        ),
        (
            "thread 'main' panicked at bot.rs:19:9:\nno key rund\nnote: run with a backtrace",
            "panicked at bot.rs:19:9: no key rund",
        ),
        (
            "error[E0308]: mismatched types\n --> bot.rs:4:18\n  |\n\nerror: aborting due to "
            "previous error\n\nFor more information about this error, try `rustc --explain E0308`.",
            "error[E0308]: mismatched types (bot.rs, line 4)",
        ),
    ],
    ids=["Python", "Node", "Java", "Rust", "rustc"],
)
def test_a_programs_error_is_picked_from_its_log_with_the_place(printed, told):
    assert last_words(printed.encode()) == f"; it last printed: {told}"


@pytest.mark.slow
def test_a_game_of_ones_own_is_checked_with_queries_and_kept(tmp_path):
    game = f"{ROOT / 'examples' / 'kites.py'}:Kites"
    moving = 'assert ask({"simulate": [{"moves": [], "world": 0, "then": "random"}]})["results"]'
    settings = {"deals": 1, "move_time": 60, "out": tmp_path / "kept"}
    assert check_entrant(write_program(tmp_path / "bot", ASKING, moving), game, **settings).passed
    assert b'"done":true' in (tmp_path / "kept/game-0.in.jsonl").read_bytes()
    assert check_entrant("random", game, **settings).passed
    runpy.run_path(str(tmp_path / "kept/game-0.py"))

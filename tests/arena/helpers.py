import contextlib
import shutil
import sqlite3
import textwrap
import zipfile
from pathlib import Path

import pytest

import future_energy_env as fe

EXAMPLE_BOT = Path(__file__).parents[2] / "examples" / "my_bot.py"
STARTERS = EXAMPLE_BOT.with_name("bots")
# What may differ between two runs of the same games.
_CIRCUMSTANCES = ("seconds", "slowest", "worker")


def query(path, sql, *values):
    with contextlib.closing(sqlite3.connect(path)) as db:
        return db.execute(sql, values).fetchall()


def stored_games(path):
    names = [row[1] for row in query(path, "PRAGMA table_info(games)")]
    kept = ", ".join(name for name in names if not name.startswith(_CIRCUMSTANCES))
    return query(path, f"SELECT {kept} FROM games ORDER BY condition, game")


def write_bot(folder, source, name="bot.py"):
    path = folder / name
    path.write_text("import future_energy_env as fe\n" + textwrap.dedent(source))
    return str(path)


def short_game(**options):
    return fe.load_game("future_energy", **{"max_rounds": 2, **options})


def reordered_contracts(game):
    """The same cards under each other's names: other games from each seed, but identical rules."""
    cards = game.components["contracts"]
    return dict(zip(cards, reversed(cards.values()), strict=True))


# A program that plays its first legal action, but for what a test puts in.
PROGRAM = """
import json, os, pathlib, signal, socket, subprocess, sys, time
{loading}
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        moves = 0
        print("{{}}", flush=True)
    elif message["type"] == "act":
        moves += 1
        {moving}
        print(json.dumps({{"action": message["legal"][0]}}), flush=True)
"""


def write_folder(folder, **files):
    """A file's name has "_" for its dot."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / ".".join(name.rsplit("_", 1))).write_text(textwrap.dedent(text))
    return folder


def write_program(folder, loading="", moving="", manifest=""):
    source = PROGRAM.format(loading=textwrap.dedent(loading), moving=moving)
    return write_folder(
        folder, bot_py=source, bot_toml=f'run = ["python", "-S", "bot.py"]\n{manifest}'
    )


def zipped(folder, target, prefix=""):
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.iterdir()):
            archive.writestr(prefix + path.name, path.read_bytes())
    return target


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)} on PATH")


def logs_of(results, entrant=0):
    return [log.output.decode() for log in results.stored.logs(entrant)]

import contextlib
import sqlite3
import textwrap
from pathlib import Path

import future_energy_env as fe

EXAMPLE_BOT = Path(__file__).parents[2] / "examples" / "my_bot.py"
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

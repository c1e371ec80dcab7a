"""Reads what earlier releases wrote into results files.

`run` is the file's table of that name, as a dict.
"""

import json
import sqlite3
from collections.abc import Callable, Mapping
from typing import Any

from future_energy_env.migrations.descriptions import options_from_0_1

# Takes a game's description of format 1, and gives the same game's as this release writes it.
Redescribe = Callable[[Mapping[str, Any]], dict[str, Any]]

# This release plays the same games from the same seeds as these did, so it may add to their runs.
_RELEASES_WITH_THE_SAME_GAMES = ("0.2.0",)
# Earlier releases did not note whether a seed was given. One that they drew has 63 random bits.
_LEAST_DRAWN = 2**32


def completed_run(run: Mapping[str, Any]) -> dict[str, Any]:
    """The run, with the keys that its release did not write yet."""
    entrants = run["settings"]["entrants"]
    defaults = {
        "source": "",
        "left_out": [],
        "field": list(range(len(entrants))),
        "versions": list(entrants.items()),
        "seed_is_secret": run["kind"] == "tournament" and run["settings"]["seed"] >= _LEAST_DRAWN,
    }
    return {**defaults, **run}


def can_be_continued(release: str, file_format: int) -> bool:
    """Whether this release may add games to a run of that earlier one.

    A run of format 1 can, once its rules have the options that give the reading of 0.1.
    """
    return file_format == 1 or release in _RELEASES_WITH_THE_SAME_GAMES


def rules_as_played(settings: Mapping[str, Any], file_format: int) -> Mapping[str, Any]:
    """A run's settings, with the options under which this release plays the same rules."""
    if file_format > 1:
        return settings
    return {**settings, "options": options_from_0_1(settings["game"], settings["options"])}


def settings_from_format_1(
    db: sqlite3.Connection,
    settings: Mapping[str, Any],
    redescribe: Redescribe,
    digest_of: Callable[[Mapping[str, Any]], str],
) -> dict[str, Any]:
    """The settings as this release writes them, with new digests of a balance run's variants."""
    upgraded = {**settings, **redescribe(settings)}
    if "variants" in settings:
        digests = {
            label: digest_of(redescribe(rules))
            for _, role, label, rules in _conditions(db)
            if role == "variant" and label in settings["variants"]
        }
        upgraded["variants"] = settings["variants"] | digests
    return upgraded


def upgrade_format_1(db: sqlite3.Connection, redescribe: Redescribe) -> None:
    """Make the file format 2, which 0.1 refuses: it would take a first round for all of it."""
    update = "UPDATE conditions SET options = ?, components = ? WHERE condition = ?"
    for number, _, _, old in _conditions(db):
        rules = redescribe(old)
        parts = [json.dumps(rules[part], ensure_ascii=False) for part in ("options", "components")]
        db.execute(update, (*parts, number))
    db.execute("PRAGMA user_version = 2")


def _conditions(db: sqlite3.Connection) -> list[tuple[int, str, str, dict[str, Any]]]:
    """Each one's number, role, label and rules."""
    query = "SELECT condition, role, label, game, options, components FROM conditions"
    found = []
    for number, role, label, game, options, components in db.execute(query):
        rules = {"game": game, "options": json.loads(options), "components": json.loads(components)}
        found.append((number, role, label, rules))
    return found


def is_timed_out_move(fault: Mapping[str, Any]) -> bool:
    """Up to 0.2, a move that ran out of time was left out of its seat's `slowest`."""
    return bool(fault["kind"] == "timeout" and "for a move" in fault["text"])

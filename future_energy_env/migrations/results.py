"""Reads what earlier releases wrote into results files.

`run` is the file's table of that name, as a dict.
"""

from collections.abc import Mapping
from typing import Any

# This release plays the same games from the same seeds as these did, so it may add to their runs.
_RELEASES_WITH_THE_SAME_GAMES = ("0.2.0",)


def completed_run(run: Mapping[str, Any]) -> dict[str, Any]:
    """The run, with the keys that its release did not write yet."""
    entrants = run["settings"]["entrants"]
    defaults = {
        "source": "",
        "left_out": [],
        "field": list(range(len(entrants))),
        "versions": list(entrants.items()),
        "seed_is_secret": run["kind"] == "tournament",  # it may be, so it is kept so
    }
    return {**defaults, **run}


def can_be_continued(release: str, file_format: int) -> bool:
    """Whether this release may add games to a run of that earlier one.

    A run of format 1 can, once its rules have the options that give the reading of 0.1.
    """
    return file_format == 1 or release in _RELEASES_WITH_THE_SAME_GAMES


def is_timed_out_move(fault: Mapping[str, Any]) -> bool:
    """Up to 0.2, a move that ran out of time was left out of its seat's `slowest`."""
    return bool(fault["kind"] == "timeout" and "for a move" in fault["text"])

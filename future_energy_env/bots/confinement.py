"""Which entrants of a run get the sandbox and a memory limit.

A submission (a folder, a zip, or anything in a folder of submissions) is somebody else's code, and
gets both by default. A file or an object that the user names is their own, and gets neither.
"""

import dataclasses
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from future_energy_env.bots.entrants import Entrant
from future_energy_env.bots.limits import Limits
from future_energy_env.bots.sandbox import Sandbox
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import InputError, OptionError

SUBMISSION_MEMORY = 2048  # megabytes
_MOST_MEMORY = 2**30
_SUBMISSIONS_ONLY = "submissions"  # the default of the setting `sandbox`; True is for all bots


def settings_for(
    sandbox: bool | None, memory: int | None, stored: Mapping[str, Any] | None
) -> dict[str, Any]:
    """A tournament's settings for these options, where None stands for the default.

    A tournament that is resumed has its `stored` settings as the defaults.
    """
    if sandbox is not None and not isinstance(sandbox, bool):
        raise OptionError(f"sandbox must be True, False or None, not {sandbox!r:.60}")
    settings: dict[str, Any] = {"sandbox": _SUBMISSIONS_ONLY}
    settings["submission_memory"] = SUBMISSION_MEMORY
    if stored is not None:
        settings = {key: stored.get(key) for key in (*settings, "memory")}
    if sandbox is not None:
        settings["sandbox"] = sandbox
    if memory is not None:
        settings["memory"] = check_whole("memory", memory, 1, _MOST_MEMORY)
    return {key: value for key, value in settings.items() if value}


def where_possible(sandbox: bool | None) -> bool | None:
    """The option for `check`, which an entrant must be able to run on any laptop."""
    if sandbox is None:
        try:
            Sandbox().check()
        except InputError:
            return False
    return sandbox


def confine(
    entrants: Sequence[Entrant], settings: Mapping[str, Any], results: Path, check: bool = True
) -> tuple[list[Entrant], Limits]:
    """The entrants with their confinement, and the limits that the run's settings ask for.

    With `check`, this raises an `InputError` if a sandbox is needed and does not work here.
    """
    marked = [_marked(entrant, settings) for entrant in entrants]
    sandbox = None
    if any(entrant.confined for entrant in marked):
        sources = [results, *(entrant.source for entrant in marked if entrant.source)]
        private = [path for source in sources for path in (source, source.parent)]
        sandbox = Sandbox.hiding([*private, Path.home(), Path(tempfile.gettempdir())])
        if check:
            sandbox.check()
    times = settings["move_time"], settings["start_time"]
    return marked, Limits(*times, settings.get("memory"), sandbox)


def _marked(entrant: Entrant, settings: Mapping[str, Any]) -> Entrant:
    # A policy file counts as a bot too: its graph is a program, though it runs on our code.
    is_bot = entrant.hosted or entrant.source is not None
    mode = settings.get("sandbox")
    confined = entrant.is_submission if mode == _SUBMISSIONS_ONLY else bool(mode) and is_bot
    default = settings.get("submission_memory") if entrant.is_submission else None
    return dataclasses.replace(
        entrant,
        hosted=entrant.hosted or confined,
        confined=confined,
        memory=settings.get("memory", default),
    )

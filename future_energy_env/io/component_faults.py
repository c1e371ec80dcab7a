"""Finding all the faults of a component file in one run.

Validation stops at a list's first bad entry, and never checks a table that has a bad value. So
each bad value is noted and replaced by a sound one from the shipped file, and the result is
validated again, much as a compiler recovers from a syntax error.
"""

import copy
import difflib
import re
from collections.abc import Collection, Mapping
from typing import Any

from pydantic import BaseModel

from future_energy_env.io.schema import Problem, fold, problems_in

MOST_FAULTS = 50
_QUOTED = re.compile(r"'(.*?)'")
_BAD_KEY = "[key]"  # ends the place of a problem with a dict's key


def all_faults(
    schema: type[BaseModel],
    data: Mapping[str, Any],
    shipped: Mapping[str, Any],
    unread: Collection[str] = (),
) -> list[str]:
    """A message for each fault. Those about `unread` names only follow from an earlier fault."""
    data, ignored = copy.deepcopy(dict(data)), set(unread)
    found: dict[str, None] = {}
    for _ in range(MOST_FAULTS):
        problems = problems_in(schema, data)
        for problem in problems:
            if not ((name := _QUOTED.search(problem.text)) and name[1] in ignored):
                found[str(problem)] = None
        before = copy.deepcopy(data)
        for problem in {problem.place: problem for problem in problems}.values():
            if isinstance(stand_in := _mend(data, shipped, problem), str):
                ignored.add(stand_in)
        if data == before or len(found) > MOST_FAULTS:
            break
    return list(found)


def _mend(data: Any, sound: Any, problem: Problem) -> Any:
    """Replace the value at the problem's place by its counterpart in `sound`, and return that."""
    parent = key = None
    for part in problem.place:
        if part == _BAD_KEY and isinstance(parent, dict):
            del parent[key]
            return None
        if not isinstance(data, dict | list) or not isinstance(sound, dict | list) or not sound:
            break
        parent, key = data, _key_like(data, part, part)
        data = data.get(key) if isinstance(data, dict) else [*data[key : key + 1], None][0]
        first = next(iter(sound)) if isinstance(sound, dict) else 0
        sound = sound[_key_like(sound, part, first)]
    if problem.text.startswith("unknown key") and isinstance(data, dict):
        for own in [own for own in data if fold(own) not in sound]:
            value = data.pop(own)
            for meant in difflib.get_close_matches(fold(own), sound, 1):
                data.setdefault(meant, value)
    elif isinstance(parent, list):
        parent[key : key + 1] = [copy.deepcopy(sound)]  # type: ignore[operator]
    elif parent is not None:
        parent[key] = copy.deepcopy(sound)
    return sound


def _key_like(table: dict[Any, Any] | list[Any], wanted: Any, default: Any) -> Any:
    keys = table if isinstance(table, dict) else range(len(table))
    return next((key for key in keys if fold(key) == fold(wanted)), default)

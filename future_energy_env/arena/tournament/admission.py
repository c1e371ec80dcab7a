"""Fits the entrants of a resumed tournament to those that it has had.

A name, and with it a feedback folder, stays with the entry that had it first. An entrant leaves
only if the organiser says so.
"""

import dataclasses
import itertools
import os
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from future_energy_env.arena.runs.storage.roster import Roster
from future_energy_env.bots.entrants import Entrant, Failure, Version
from future_energy_env.io.errors import OptionError, listing, printable, unknown
from future_energy_env.io.names import numbered, unused_name, without_number

_MOST_EXPLAINED = 5


def admit(
    entrants: Sequence[Entrant],
    failures: Sequence[Failure],
    withdraw: Collection[str],
    roster: Roster,
) -> tuple[list[Entrant], list[Failure]]:
    """The entrants and those that cannot be loaded, under their final names, less the withdrawn."""
    present = [roster.versions[number] for number in roster.field]
    # Each name's present version or else its latest, with the present names first.
    known = dict(present) | dict(roster.versions) | dict(present)
    names = _names(entrants, known)
    failures = _named_failures(failures, known, set(names))
    named = [*names, *(failure.name for failure in failures)]
    for name in withdraw:
        if name not in known and name not in named:
            raise OptionError(f"--withdraw: {unknown('entrant', name, [*known, *named])}")
    if missing := [name for name, _ in present if name not in named and name not in withdraw]:
        new = [each for each, name in zip(entrants, names, strict=True) if name not in known]
        raise OptionError(_ways_to_go_on({name: known[name]["agent"] for name in missing}, new))
    staying = [
        dataclasses.replace(entrant, name=name)
        for entrant, name in zip(entrants, names, strict=True)
        if name not in withdraw
    ]
    if entrants and not staying:
        raise OptionError("--withdraw leaves no entrant")
    return staying, [failure for failure in failures if failure.name not in withdraw]


def _ways_to_go_on(missing: Mapping[str, str], newcomers: Sequence[Entrant]) -> str:
    """What to type for each entrant that is missing, given the agent that it had."""
    lines = [f"Nothing was played, because this command lacks {listing(missing)}."]
    for name, agent in itertools.islice(missing.items(), _MOST_EXPLAINED):
        alike = (
            each.agent
            for each in newcomers
            if each.is_self_named
            and (each.name == name or _place(each.agent).name.startswith(_place(agent).name))
        )
        lines.append(f"{name} entered as {agent}." if agent != name else f"{name}:")
        if successor := next(alike, None):
            entry = shlex.quote(f"{name}={successor}")
            lines.append(f"- If {successor} is its new version, add the entrant: {entry}")
        else:
            entry = shlex.quote(f"{name}=PATH")
            lines.append(f"- To keep it, enter it as before; to replace it, add: {entry}")
        lines.append(f"- To take it out, add: --withdraw {shlex.quote(name)}")
    return "\n".join(lines)


def _names(entrants: Sequence[Entrant], known: dict[str, Version]) -> list[str]:
    """Each entrant's name. Earlier entries get theirs back before any newcomer is named."""
    names: dict[int, str] = {}  # by the entrant's index
    free = dict(known)
    places = {name: _place(version["agent"]) for name, version in known.items()}

    def waiting() -> list[tuple[int, Entrant]]:
        return [(index, entrant) for index, entrant in enumerate(entrants) if index not in names]

    def give_back(index: int, candidates: Iterator[str]) -> None:
        if (name := next(candidates, None)) is not None:
            names[index] = name
            del free[name]

    for index, entrant in waiting():  # named by the organiser, and the same agent as before
        if not entrant.is_self_named:
            same = [name for name in free if free[name]["agent"] == entrant.agent]
            give_back(
                index,
                (name for name in same if without_number(name) == without_number(entrant.name)),
            )
    for index, entrant in waiting():  # handed in at the same place
        if entrant.is_self_named:
            place = _place(entrant.agent)
            give_back(index, (name for name in free if places[name] == place))
    for index, entrant in waiting():
        if entrant.is_self_named:  # moved, with the same content
            same = [name for name in free if free[name]["code"] == entrant.code]
            give_back(
                index, (name for name in same if name.startswith(without_number(entrant.name)))
            )
        else:  # put in another's place by the organiser
            give_back(
                index,
                (name for name in (entrant.name, without_number(entrant.name)) if name in free),
            )

    # Names that differ only in case would share a folder on some file systems.
    taken = {name.casefold() for name in known}
    given = set(known)
    for index, entrant in sorted(waiting(), key=lambda pair: pair[1].is_self_named):
        names[index] = next(
            name
            for name in _possible_names(entrant)
            if name not in given and not (entrant.is_self_named and name.casefold() in taken)
        )
        given.add(names[index])
    return [names[index] for index in range(len(entrants))]


def _possible_names(entrant: Entrant) -> Iterator[str]:
    """Its own name, then that with the place where it was handed in, and then with numbers."""
    yield entrant.name
    name = without_number(entrant.name)
    if entrant.is_self_named and (place := _place(entrant.agent).name) not in name:
        yield (name := printable(f"{name} ({place})", 100))
    yield from itertools.islice(numbered(name), 1, None)


def _named_failures(
    failures: Sequence[Failure], known: dict[str, Version], playing: set[str]
) -> list[Failure]:
    """An entry that is too broken to give its name comes under that of its file or folder."""
    named, absent = [], [name for name in known if name not in playing]
    taken = {*known, *playing}
    for failure in failures:
        same_place = (n for n in absent if _place(known[n]["agent"]).name == failure.name)
        same_name = (n for n in absent if n == failure.name)
        name = next(itertools.chain(same_place, same_name), None) or unused_name(
            failure.name, taken
        )
        absent = [each for each in absent if each != name]
        taken.add(name)
        named.append(failure._replace(name=name))
    return named


def _place(agent: str) -> Path:
    """Where an entry was handed in. `team7/`, `team7.zip` and `team7.py` are the same place."""
    path = Path(os.path.abspath(os.path.expanduser(agent)))  # noqa: PTH100, PTH111 (never raise)
    return path.with_suffix("") if path.suffix.lower() in (".zip", ".py", ".onnx") else path

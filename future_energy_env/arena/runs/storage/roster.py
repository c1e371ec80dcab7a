"""Matches a run's entrants to those stored in its results file."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from future_energy_env.bots.entrants import Entrant, Version, enter


def as_entered_before(entrants: Sequence[Entrant], known: Mapping[str, Version]) -> list[Entrant]:
    """A name such as "ppo" may now mean a newer agent. The run goes on with the one it had."""
    kept = list(entrants)
    for place, entrant in enumerate(entrants):
        if (version := known.get(entrant.name, {})).get("was") == entrant.agent:
            (kept[place],) = enter({entrant.name: version["agent"]})
            news = f"{entrant.name} goes on as {version['agent']}, with which this run began."
            warnings.warn(news, stacklevel=5)
    return kept


class Roster(NamedTuple):
    """All who have ever entered a run. Each version of an entrant has a number of its own."""

    field: list[int]  # the numbers of the present entrants
    versions: list[tuple[str, Version]]  # by number, each with its entrant's name
    changes: list[str]  # from the roster before, in words

    @classmethod
    def from_run(cls, run: Mapping[str, Any]) -> "Roster":
        """From a results file's table `run`, which is empty before the first game."""
        versions = [(name, version) for name, version in run.get("versions", ())]
        return cls(list(run.get("field", ())), versions, [])


def match(entrants: Sequence[Entrant], before: Roster, trust_unchanged: bool) -> Roster:
    """The roster with these entrants as its field.

    A changed entrant gets a new number, and so none of the old games. One that returns as it once
    was gets that number back.
    """
    versions, field, changes = list(before.versions), [], []
    present = {versions[number][0]: number for number in before.field}
    numbers_of: dict[str, list[int]] = {}
    for number, (name, _) in enumerate(versions):
        numbers_of.setdefault(name, []).append(number)
    for entrant in entrants:
        last = present.pop(entrant.name, None)
        same = [
            n for n in numbers_of.get(entrant.name, ()) if not entrant.change_from(versions[n][1])
        ]
        change = "" if last is None else entrant.change_from(versions[last][1])
        is_trusted = trust_unchanged and not change.startswith("it was")
        if last is not None and (not change or is_trusted):
            number = last
        else:
            number = same[-1] if same else len(versions)
            arrival = "returns" if same else "is new"
            changes.append(f"{entrant.name} {f'is replaced ({change})' if change else arrival}")
        if number == len(versions):
            versions.append((entrant.name, entrant.stored()))
        else:
            versions[number] = entrant.name, entrant.stored(versions[number][1])
        field.append(number)
    changes += [f"{name} is withdrawn" for name in present]
    return Roster(field, versions, changes if before.versions else [])

"""Who sits where: the labels that a record keeps, and the names that people are shown."""

import re
from collections.abc import Sequence

from future_energy_env.core.input.errors import OptionError
from future_energy_env.core.kit.ruleset import seat_name

DEFAULT_NAME = "Human"
_PERSON = "human:"
_LONGEST_NAME = 40
_FOLDERS = re.compile(r"^[^=]*[/\\]")


def person_label(name: str) -> str:
    tidy = " ".join(name.split())
    if not tidy or len(tidy) > _LONGEST_NAME or not tidy.isprintable():
        raise OptionError(f"name: needs 1 to {_LONGEST_NAME} printable characters")
    return _PERSON + tidy


def person_in(labels: Sequence[str]) -> tuple[int, str] | None:
    """The seat and name of the person in a record, if one played."""
    for seat, label in enumerate(labels):
        if label.startswith(_PERSON):
            return seat, label.removeprefix(_PERSON)
    return None


def display_names(labels: Sequence[str], num_players: int) -> list[str]:
    """Short names. Those that are alike are numbered."""
    names = [_shortened(label) or seat_name(seat) for seat, label in enumerate(labels)]
    if not names:
        return [seat_name(seat) for seat in range(num_players)]
    return [
        f"{name} {names[: seat + 1].count(name)}" if names.count(name) > 1 else name
        for seat, name in enumerate(names)
    ]


def _shortened(label: str) -> str:
    name = label.removeprefix(_PERSON) if label.startswith(_PERSON) else _FOLDERS.sub("", label)
    name = "".join(letter if letter.isprintable() else " " for letter in name).strip()
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"

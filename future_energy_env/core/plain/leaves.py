"""Taking a user's position apart, so that `check_game` can compare two and name what differs."""

import enum
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from future_energy_env.core.plain.backend import PlainPosition
from future_energy_env.core.user_rules.digest import ADDRESS
from future_energy_env.core.user_rules.values import clone, fields_of, to_bytes


class _Attribute(NamedTuple):
    name: str


Path = tuple[Any, ...]  # keys, indices and attributes
Leaves = dict[Path, str]

_ATOMS = int | float | str | range | enum.Enum | np.generic


def leaves_of(position: PlainPosition) -> Leaves:
    """Each part that has no parts of its own, as text."""
    classes = position.code.classes
    # What leads to a cycle is walked only once. A map whose cities refer to their neighbours would
    # otherwise be walked along every route.
    cyclic: dict[int, Path] = {}

    def walk(value: Any, path: Path, above: dict[int, Path]) -> Iterator[tuple[Path, str]]:
        if value is None or isinstance(value, _ATOMS):
            yield path, repr(value.item() if isinstance(value, np.generic) else value)
        elif id(value) in above or id(value) in cyclic:
            cyclic.update(above)
            yield path, spelt(cyclic[id(value)])
        elif isinstance(value, set | frozenset):
            yield path, ADDRESS.sub("", repr(sorted(map(repr, value))))
        elif (parts := _parts(value, type(value) in classes.values())) is None:
            yield path, to_bytes(value, classes).hex()
        else:
            inner = above | {id(value): path}
            for key, part in parts:
                yield from walk(part, (*path, key), inner)

    return dict(walk(position.value, (), {}))


def _parts(value: Any, is_own: bool) -> list[tuple[Any, Any]] | None:
    fields = fields_of(value) if is_own or hasattr(value, "__dict__") else {}
    parts: list[tuple[Any, Any]] = [(_Attribute(name), part) for name, part in fields.items()]
    if isinstance(value, dict):
        return [*value.items(), *parts]
    if hasattr(value, "__len__") and hasattr(value, "__iter__") and getattr(value, "ndim", True):
        return [*enumerate(value), *parts]
    return parts if (is_own or parts) and not callable(value) else None


def differing(first: Leaves, second: Leaves) -> list[Path]:
    return [path for path in first | second if first.get(path) != second.get(path)]


def spelt(path: Path) -> str:
    """As in Python, such as `position['hands'][1]`."""
    steps = (f".{key.name}" if isinstance(key, _Attribute) else f"[{key!r}]" for key in path)
    return "position" + ADDRESS.sub("", "".join(steps))


def grafted(position: PlainPosition, donor: PlainPosition, paths: list[Path]) -> PlainPosition:
    """A copy with those parts taken from the donor. It need not be a position that can arise."""
    twin = position.copy()
    for path in paths:
        twin.value = _replaced(twin.value, donor.value, path)
    return twin


def _replaced(value: Any, donor: Any, path: Path) -> Any:
    if not path:
        return clone(donor)
    key, rest = path[0], path[1:]
    if isinstance(key, _Attribute):
        part = _replaced(getattr(value, key.name), getattr(donor, key.name), rest)
        object.__setattr__(value, key.name, part)
        return value
    try:
        part = _replaced(value[key], donor[key], rest)
    except LookupError:  # only one of them has it
        return clone(donor)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), (*value[:key], part, *value[key + 1 :]))
    value[key] = part
    return value

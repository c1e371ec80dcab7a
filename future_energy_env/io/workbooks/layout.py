"""Which sheets a schema has, and what their columns are called."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from future_energy_env.io.schema import fold
from future_energy_env.io.shapes import Shape, shape_of

NUMBERS, KEY, NAME, VALUE = "numbers", "key", "name", "value"
_LONGEST_LIST = 256

# The way to a value in nested tables and lists.
Route = tuple[Any, ...]


@dataclass(frozen=True)
class Sheet:
    """A row holds one entry, at the `route`, in which None stands for each of the `keys` in turn.

    The entries of a list, such as a board's sites, have no key of their own.
    """

    name: str
    route: Route
    keys: tuple[str, ...]
    entry: Shape
    is_list: bool = False

    @property
    def row(self) -> Shape:
        """An entry whose parts have no names goes under the heading "value"."""
        if self.entry.kind is BaseModel:
            own = {key: part for key, part in self.entry.fields.items() if not _has_rows(part)}
            return Shape(BaseModel, fields=own)
        return self.entry if self.entry.columns else Shape(BaseModel, fields={VALUE: self.entry})


def _has_rows(shape: Shape) -> bool:
    return shape.kind is dict or (shape.kind is list and shape.parts[0].kind in (BaseModel, tuple))


def sheets_of(schema: type[BaseModel]) -> list[Sheet]:
    """Those of the tables with named entries. All else is in `numbers_of`."""
    sheets = []
    for name, shape in shape_of(schema).fields.items():
        if shape.kind is not dict:
            continue
        entry, owner = shape.parts[1], name.removesuffix("s")
        if entry.kind is dict:
            sheets.append(Sheet(name, (name, None, None), (owner, NAME), entry.parts[1]))
            continue
        sheets.append(Sheet(name, (name, None), (NAME,), entry))
        for key, part in entry.fields.items():
            if _has_rows(part):
                sheets.append(Sheet(key, (name, None, key), (owner,), part.parts[0], is_list=True))
    return sorted(sheets, key=lambda sheet: sheet.name == "numbering")


def numbers_of(shape: Shape, route: Route = ()) -> Iterator[tuple[Route, Shape]]:
    """The numbers and lists that have fixed keys."""
    for key, part in shape.fields.items():
        if part.kind is BaseModel:
            yield from numbers_of(part, (*route, key))
        elif part.kind is not dict:
            yield (*route, key), part


def words(text: object) -> tuple[str, ...]:
    """The form in which headings and sheets' names are compared."""
    return tuple(re.findall(r"[^\W\d_]+|[0-9]+", fold(text)))


def named_parts(shape: Shape) -> list[tuple[Any, str, Shape]]:
    """Each part's key or index, its name in a heading, and its shape."""
    if shape.kind is tuple:
        names = shape.columns or [str(number + 1) for number in range(len(shape.parts))]
        return list(zip(range(len(names)), names, shape.parts, strict=True))
    return [(key, key, part) for key, part in shape.fields.items()]


def columns_of(shape: Shape, values: list[Any]) -> Iterator[tuple[str, Route, Shape]]:
    """The heading, route and shape of each column that these values need, and of a few spare."""
    parts = named_parts(shape)
    if shape.kind is list:
        longest = max([1, *(len(value) for value in values if value)])
        size = max(longest, min(shape.slots, longest + 1))
        parts = [(index, str(index + 1), shape.parts[0]) for index in range(size)]
    if not parts:
        yield "", (), shape
    for key, name, part in parts:
        inner = [part_of(value, (key,)) for value in values]
        for heading, route, leaf in columns_of(part, inner):
            separator = "." if shape.kind is part.kind is list else " "
            yield f"{name}{separator}{heading}".strip(), (key, *route), leaf


def route_of(shape: Shape, heading: tuple[str, ...]) -> Route | None:
    """Where a column's values belong, if it is one of ours."""
    parts = named_parts(shape)
    if shape.kind is list:
        heading = heading or ("1",)
        number = int(heading[0]) if re.fullmatch("[0-9]{1,3}", heading[0]) else 0
        parts = [(number - 1, heading[0], shape.parts[0])] if 0 < number <= _LONGEST_LIST else []
    elif not parts:
        return None if heading else ()
    for key, name, part in parts:
        own = words(name)
        if heading[: len(own)] == own and (rest := route_of(part, heading[len(own) :])) is not None:
            return (key, *rest)
    return None


def part_of(value: Any, route: Route) -> Any:
    """None where there is nothing."""
    for key in route:
        if isinstance(value, list):
            value = value[key] if key < len(value) else None
        elif value is not None:
            value = value.get(key)
    return value

"""Which sheets a schema gets in a workbook, and what their columns are called."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from future_energy_env.io.schema import fold
from future_energy_env.io.shapes import Shape, shape_of

NUMBERS, KEY, NAME, VALUE = "numbers", "key", "name", "value"
_LONGEST_LIST = 256

# The keys and indices that lead to a value in nested dicts and lists.
KeyPath = tuple[Any, ...]


@dataclass(frozen=True)
class SheetLayout:
    """A sheet with one entry in each row, such as a card or a link.

    Attributes:
        path: Where an entry is in the components. Each None stands for one of the `keys`, as in
            ("contracts", None) or ("boards", None, "sites").
        keys: The headings of the columns that say where a row belongs.
        is_list: Whether rows are appended to a list, as a board's sites are, rather than named.
    """

    name: str
    path: KeyPath
    keys: tuple[str, ...]
    entry: Shape
    is_list: bool = False

    @property
    def row(self) -> Shape:
        """The shape of the other columns. An entry with no named parts is headed "value"."""
        if self.entry.kind is BaseModel:
            own = {key: part for key, part in self.entry.fields.items() if not _needs_sheet(part)}
            return Shape(BaseModel, fields=own)
        return self.entry if self.entry.columns else Shape(BaseModel, fields={VALUE: self.entry})


def _needs_sheet(shape: Shape) -> bool:
    return shape.kind is dict or (shape.kind is list and shape.parts[0].kind in (BaseModel, tuple))


def sheets_of(schema: type[BaseModel]) -> list[SheetLayout]:
    """All sheets but "numbers": one for each table of named entries, and for each list in one."""
    sheets = []
    for name, shape in shape_of(schema).fields.items():
        if shape.kind is not dict:
            continue
        entry, owner = shape.parts[1], name.removesuffix("s")
        if entry.kind is dict:
            sheets.append(SheetLayout(name, (name, None, None), (owner, NAME), entry.parts[1]))
            continue
        sheets.append(SheetLayout(name, (name, None), (NAME,), entry))
        for key, part in entry.fields.items():
            if _needs_sheet(part):
                path = (name, None, key)
                sheets.append(SheetLayout(key, path, (owner,), part.parts[0], is_list=True))
    return sorted(sheets, key=lambda sheet: sheet.name == "numbering")


def numbers_of(shape: Shape, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Shape]]:
    """The rows of the sheet "numbers": each value or list that has a fixed key."""
    for key, part in shape.fields.items():
        if part.kind is BaseModel:
            yield from numbers_of(part, (*path, key))
        elif part.kind is not dict:
            yield (*path, key), part


def words(text: object) -> tuple[str, ...]:
    """The form in which headings and sheets' names are compared: "Icons_2" is ("icons", "2")."""
    return tuple(re.findall(r"[^\W\d_]+|[0-9]+", fold(text)))


def named_parts(shape: Shape) -> list[tuple[Any, str, Shape]]:
    """For each field or tuple member: its key or index, its name in a heading, and its shape."""
    if shape.kind is tuple:
        names = shape.columns or [str(number + 1) for number in range(len(shape.parts))]
        return list(zip(range(len(names)), names, shape.parts, strict=True))
    return [(key, key, part) for key, part in shape.fields.items()]


def columns_of(shape: Shape, values: list[Any]) -> Iterator[tuple[str, KeyPath, Shape]]:
    """Each column's heading, path and shape. A list gets a spare column if it may be longer."""
    parts = named_parts(shape)
    if shape.kind is list:
        longest = max([1, *(len(value) for value in values if value)])
        size = max(longest, min(shape.slots, longest + 1))
        parts = [(index, str(index + 1), shape.parts[0]) for index in range(size)]
    if not parts:
        yield "", (), shape
    for key, name, part in parts:
        inner = [value_at(value, (key,)) for value in values]
        for heading, path, leaf in columns_of(part, inner):
            separator = "." if shape.kind is part.kind is list else " "
            yield f"{name}{separator}{heading}".strip(), (key, *path), leaf


def path_of(shape: Shape, heading: tuple[str, ...]) -> KeyPath | None:
    """Where the values under a heading belong. None for a column of the designer's own."""
    parts = named_parts(shape)
    if shape.kind is list:
        heading = heading or ("1",)
        number = int(heading[0]) if re.fullmatch("[0-9]{1,3}", heading[0]) else 0
        parts = [(number - 1, heading[0], shape.parts[0])] if 0 < number <= _LONGEST_LIST else []
    elif not parts:
        return None if heading else ()
    for key, name, part in parts:
        own = words(name)
        if heading[: len(own)] == own and (rest := path_of(part, heading[len(own) :])) is not None:
            return (key, *rest)
    return None


def shape_at(shape: Shape, path: KeyPath) -> Shape:
    for key in path:
        shape = shape.fields[key] if shape.fields else shape.parts[0 if shape.kind is list else key]
    return shape


def value_at(value: Any, path: KeyPath) -> Any:
    """The value at the end of the path, or None if there is none."""
    for key in path:
        if isinstance(value, list):
            value = value[key] if key < len(value) else None
        elif value is not None:
            value = value.get(key)
    return value

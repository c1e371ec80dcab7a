"""Turning a workbook's rows into the data of a component file, and remembering their cells."""

import difflib
import re
from collections.abc import Collection, Iterator
from typing import Any

from pydantic import BaseModel

from future_energy_env.io.errors import DataError, listing, unknown
from future_energy_env.io.files import PathLike
from future_energy_env.io.schema import fold
from future_energy_env.io.shapes import Shape, shape_of
from future_energy_env.io.workbooks import layout
from future_energy_env.io.workbooks.cells import SheetCell, open_sheets
from future_energy_env.io.workbooks.layout import KEY, NAME, NUMBERS, VALUE, KeyPath, SheetLayout
from future_energy_env.io.workbooks.rows import TEXT, Row, cells_under, read_cell, read_rows

_NUMBERS_ROW = Shape(BaseModel, fields={VALUE: Shape(list, parts=(TEXT,))})
_HEADER = ("format", "game")
_MISSPELT = 0.85  # the similarity from which a title is taken for a misspelt sheet's name


class Workbook:
    """A component file in a spreadsheet. Its methods' errors name the cell, but not the file."""

    def __init__(self, path: PathLike) -> None:
        self._sheets = open_sheets(path)
        self._cells: dict[str, SheetCell] = {}  # where each value came from, by its dotted key

    def header(self) -> dict[str, Any]:
        """The format and the game, which decide the schema of the rest."""
        rows = self._rows(NUMBERS, (KEY,), _NUMBERS_ROW, _HEADER)
        firsts = {fold(keys[0].value): row[VALUE, 0] for keys, row in rows}
        for key in _HEADER:
            if key not in firsts:
                raise _missing_key(key)
        return {key: self._value(TEXT, {(): firsts[key]}, (key,)) for key in _HEADER}

    def data(self, schema: type[BaseModel]) -> dict[str, Any]:
        """The components as plain data, not yet validated."""
        data = self._numbers(schema)
        for sheet in layout.sheets_of(schema):
            table = data.setdefault(sheet.path[0], {})
            if not sheet.is_list:
                self._cells[sheet.name] = SheetCell(f"sheet {sheet.name!r}")
            for owner in table.values() if sheet.is_list else ():
                owner[sheet.name] = []
            if shape_of(schema).fields[sheet.path[0]].is_optional and self._lacks(sheet.name):
                continue
            # A list's rows start with their owner's name, and those of "numbering" with a table's.
            known = table if sheet.is_list else data if sheet.name == "numbering" else ()
            for keys, row in self._rows(sheet.name, sheet.keys, sheet.row, known):
                self._add_entry(table, sheet, keys, row)
        return data

    def locate(self, problem: str) -> str:
        """Put the sheet and cell in front of a validation message that starts with a dotted key."""
        key = fold(re.sub(r": (?=[^:;]*(: |$))", ".", problem.partition("; ")[0]))
        known = [dotted for dotted in self._cells if key.startswith(f"{dotted}.")]
        if not known:
            return problem
        nearest = max(known, key=len)
        # A message about a whole entry may quote the text of one of its cells.
        quoted = (
            cell
            for dotted, cell in self._cells.items()
            if dotted.startswith(f"{nearest}.") and repr(cell.value) in problem and cell.value
            if isinstance(cell.value, str) and dotted.count(".") == nearest.count(".") + 1
        )
        return f"{next(quoted, self._cells[nearest]).place}: {problem}"

    def _numbers(self, schema: type[BaseModel]) -> dict[str, Any]:
        known = {layout.words(path): (path, s) for path, s in layout.numbers_of(shape_of(schema))}
        names = [".".join(path) for path, _ in known.values()]
        data: dict[str, Any] = {}
        for (key,), row in self._rows(NUMBERS, (KEY,), _NUMBERS_ROW, names):
            if (words := layout.words(read_cell(TEXT, key))) not in known:
                raise key.error(unknown("key", key.value, names))
            path, shape = known[words]
            table = data
            for name in path[:-1]:
                table = table.setdefault(name, {})
            if path[-1] in table:
                raise key.error(f"the key {key.value!r} occurs twice")
            cells = cells_under(row, VALUE)
            if shape.kind is not list:
                # A single value may be merged across several columns.
                more = [c for c in cells.values() if c != cells[0,] and c.value is not None]
                if more and not shape.for_each_seat:
                    raise more[0].error(f"{key.value} takes one value")
                shape, cells = (Shape(list, (shape,)), cells) if more else (shape, {(): cells[0,]})
            table[path[-1]] = self._value(shape, cells, path)
        for path, _ in known.values():
            if layout.value_at(data, path) is None:
                raise _missing_key(".".join(path))
        return data

    def _add_entry(self, table: Any, sheet: SheetLayout, keys: list[SheetCell], row: Row) -> None:
        path: KeyPath = sheet.path[:1]
        for cell in keys if sheet.is_list else keys[:-1]:
            name = read_cell(TEXT, cell)
            owner = next((known for known in table if fold(known) == fold(name)), name)
            if sheet.is_list and owner not in table:
                raise cell.error(unknown(sheet.keys[0], name, table))
            table, path = table.setdefault(owner, {}), (*path, owner)
            self._cells.setdefault(_dotted(path), cell)

        if sheet.is_list:
            table, path, name_cell = table[sheet.name], (*path, sheet.name), row.get((NAME,))
            self._cells[_dotted(path)] = SheetCell(f"sheet {sheet.name!r}")
            key, others = len(table), [entry[NAME] for entry in table if name_cell]
            table.append(None)
        else:
            name_cell, key, others = keys[-1], read_cell(TEXT, keys[-1]), list(table)
        if name_cell and fold(name := read_cell(TEXT, name_cell)) in map(fold, others):
            raise name_cell.error(f"{name!r} occurs twice")

        is_wrapped = VALUE in sheet.row.fields
        shape, cells = (sheet.entry, cells_under(row, VALUE)) if is_wrapped else (sheet.row, row)
        table[key] = self._value(shape, cells, (*path, key))
        self._cells[_dotted((*path, key))] = keys[-1]
        if name_cell and sheet.is_list:  # some messages give a site's name instead of its index
            self._cells[_dotted((*path, name))] = name_cell
            for (field, *_), cell in row.items():
                self._cells[_dotted((*path, name, field))] = cell

    def _value(self, shape: Shape, cells: Row, path: KeyPath) -> Any:
        self._cells[_dotted(path)] = first = next(iter(cells.values()))
        if () in cells:
            return read_cell(shape, first)
        filled = {at[0] for at, cell in cells.items() if cell.value is not None}
        parts = layout.named_parts(shape)
        if shape.kind is list:
            parts = [(index, "", shape.parts[0]) for index in range(max(filled, default=-1) + 1)]
            if gaps := [index for index, _, _ in parts if index not in filled]:
                cell = next(iter(cells_under(cells, gaps[0]).values()), first)
                raise cell.error("is empty, though the list goes on")
        values = {
            key: self._value(part, cells_under(cells, key), (*path, key))
            for key, _, part in parts
            if key in filled or not part.is_optional
        }
        return values if shape.kind is BaseModel else list(values.values())

    def _titles(self, name: str) -> list[str]:
        return [title for title in self._sheets if layout.words(title) == layout.words(name)]

    def _lacks(self, name: str) -> bool:
        """Whether an optional sheet is really left out, and not just misspelt."""
        alike = difflib.get_close_matches(name, map(fold, self._sheets), 1, _MISSPELT)
        return not (alike or self._titles(name))

    def _rows(
        self, name: str, keys: tuple[str, ...], entry: Shape, known_keys: Collection[str]
    ) -> Iterator[tuple[list[SheetCell], Row]]:
        if len(titles := self._titles(name)) != 1:
            found = "several" if titles else "none"
            raise DataError(f"needs one sheet {name!r}, but has {found}: {listing(self._sheets)}")
        return read_rows(titles[0], self._sheets[titles[0]](), keys, entry, known_keys)


def _missing_key(key: str) -> DataError:
    return DataError(f"sheet {NUMBERS!r}: no row has the key {key}")


def _dotted(path: KeyPath) -> str:
    return fold(".".join(map(str, path)))

"""Turning a workbook's rows into the data of a component file, and remembering their cells."""

import contextlib
import difflib
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from pydantic import BaseModel

from future_energy_env.io.component_faults import MOST_FAULTS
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
    """A component file in a spreadsheet. Its errors name the cell, but not the file.

    Attributes:
        faults: What `data` could not read. It goes on past each, to find the rest.
        unread: The texts in the rows that it had to leave out.
    """

    def __init__(self, path: PathLike) -> None:
        self._sheets = open_sheets(path)
        self._cells: dict[str, SheetCell] = {}  # where each value came from, by its dotted key
        self.faults: list[str] = []
        self.unread: set[str] = set()

    def header(self) -> dict[str, Any]:
        """The format and the game, which decide the schema of the rest."""
        rows = self._rows(NUMBERS, (KEY,), _NUMBERS_ROW, _HEADER)
        firsts = {fold(keys[0].value): row[VALUE, 0] for keys, row in rows}
        for key in _HEADER:
            if key not in firsts:
                raise _missing_key(key)
        return {key: read_cell(TEXT, firsts[key]) for key in _HEADER}

    def data(self, schema: type[BaseModel]) -> dict[str, Any]:
        """The components as plain data, not yet validated; nothing if a whole sheet is faulty."""
        data: dict[str, Any] = {}
        sheets, read = layout.sheets_of(schema), 0
        with self._noting_fault():
            self._read_numbers(data, schema)
            read += 1
        for sheet in sheets:
            is_optional = shape_of(schema).fields[sheet.path[0]].is_optional
            with self._noting_fault():
                self._read_sheet(data, sheet, is_optional)
                read += 1
        return data if read > len(sheets) else {}

    def located(self, problems: Iterable[str]) -> list[str]:
        """Our own faults, then these problems of validation with their cells, once for a cell."""
        noted = tuple(fault.partition(": ")[0] + ": " for fault in self.faults)
        found = (self._locate(problem) for problem in problems)
        return self.faults + [fault for fault in found if not fault.startswith(noted)]

    @contextlib.contextmanager
    def _noting_fault(self, left_out: Iterable[SheetCell] = ()) -> Iterator[None]:
        try:
            yield
        except DataError as error:
            self.faults.append(str(error))
            self.unread.update(cell.value for cell in left_out if isinstance(cell.value, str))

    def _read_sheet(self, data: dict[str, Any], sheet: SheetLayout, is_optional: bool) -> None:
        table = data.setdefault(sheet.path[0], {})
        if not sheet.is_list:
            self._cells[sheet.name] = SheetCell(f"sheet {sheet.name!r}")
        for owner in table.values() if sheet.is_list else ():
            owner[sheet.name] = []
        if is_optional and self._lacks(sheet.name):
            return
        # A list's rows start with their owner's name, and those of "numbering" with a table's.
        known = table if sheet.is_list else data if sheet.name == "numbering" else ()
        for keys, row in self._rows(sheet.name, sheet.keys, sheet.row, known):
            if len(self.faults) > MOST_FAULTS:
                return
            with self._noting_fault(cell for path, cell in row.items() if path == (NAME,)):
                self._add_entry(table, sheet, keys, row)

    def _locate(self, problem: str) -> str:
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

    def _read_numbers(self, data: dict[str, Any], schema: type[BaseModel]) -> None:
        known = {layout.words(path): (path, s) for path, s in layout.numbers_of(shape_of(schema))}
        names, seen = [".".join(path) for path, _ in known.values()], set()
        for (key,), row in self._rows(NUMBERS, (KEY,), _NUMBERS_ROW, names):
            with self._noting_fault():
                if (words := layout.words(read_cell(TEXT, key))) not in known:
                    raise key.error(unknown("key", key.value, names))
                if words in seen:
                    raise key.error(f"the key {key.value!r} occurs twice")
                seen.add(words)
                self._add_number(data, *known[words], cells_under(row, VALUE))
        for path, _ in (each for words, each in known.items() if words not in seen):
            self.faults.append(str(_missing_key(".".join(path))))
            self._cells[_dotted(path)] = SheetCell(f"sheet {NUMBERS!r}")
            _table_of(data, path)[path[-1]] = None

    def _add_number(self, data: dict[str, Any], path: KeyPath, shape: Shape, cells: Row) -> None:
        if shape.kind is not list:
            # A single value may be merged across several columns.
            more = [c for c in cells.values() if c != cells[0,] and c.value is not None]
            if more and not shape.for_each_seat:
                self.faults.append(str(more[0].error(f"{'.'.join(path)} takes one value")))
            is_list = more and shape.for_each_seat
            shape, cells = (Shape(list, (shape,)), cells) if is_list else (shape, {(): cells[0,]})
        _table_of(data, path)[path[-1]] = self._value(shape, cells, path)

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
        else:
            name_cell, key, others = keys[-1], read_cell(TEXT, keys[-1]), list(table)
        if name_cell and fold(name := read_cell(TEXT, name_cell)) in map(fold, others):
            raise name_cell.error(f"{name!r} occurs twice")

        is_wrapped = VALUE in sheet.row.fields
        shape, cells = (sheet.entry, cells_under(row, VALUE)) if is_wrapped else (sheet.row, row)
        if sheet.is_list:
            table.append(None)
        table[key] = self._value(shape, cells, (*path, key))
        self._cells[_dotted((*path, key))] = keys[-1]
        if name_cell and sheet.is_list:  # some messages give a site's name instead of its index
            self._cells[_dotted((*path, name))] = name_cell
            for (field, *_), cell in row.items():
                self._cells[_dotted((*path, name, field))] = cell

    def _value(self, shape: Shape, cells: Row, path: KeyPath) -> Any:
        self._cells[_dotted(path)] = first = next(iter(cells.values()))
        if () in cells:
            with self._noting_fault():
                return read_cell(shape, first)
            return None
        filled = {at[0] for at, cell in cells.items() if cell.value is not None}
        parts = layout.named_parts(shape)
        if shape.kind is list:
            for gap in sorted(set(range(max(filled, default=0))) - filled)[:1]:
                cell = next(iter(cells_under(cells, gap).values()), first)
                self.faults.append(str(cell.error("is empty, though the list goes on")))
            entries = [cells_under(cells, index) for index in sorted(filled)]
            return [self._value(shape.parts[0], own, (*path, n)) for n, own in enumerate(entries)]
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


def _table_of(data: dict[str, Any], path: KeyPath) -> dict[str, Any]:
    for name in path[:-1]:
        data = data.setdefault(name, {})
    return data


def _missing_key(key: str) -> DataError:
    return DataError(f"sheet {NUMBERS!r}: no row has the key {key}")


def _dotted(path: KeyPath) -> str:
    return fold(".".join(map(str, path)))

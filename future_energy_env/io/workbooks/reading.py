"""From a workbook's cells to the data of a component file, keeping each value's place."""

import difflib
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from future_energy_env.io.errors import DataError, listing, unknown
from future_energy_env.io.files import PathLike
from future_energy_env.io.schema import fold
from future_energy_env.io.shapes import Shape, shape_of
from future_energy_env.io.workbooks import layout
from future_energy_env.io.workbooks.cells import Grid, Unusable, open_sheets
from future_energy_env.io.workbooks.layout import KEY, NAME, NUMBERS, VALUE, Route, Sheet

_SWITCHES = {
    **dict.fromkeys(("yes", "true", "y", "x", "1"), True),
    **dict.fromkeys(("no", "false", "n", "0"), False),
}
_TEXT = Shape(str)
_NUMBERS_ROW = Shape(BaseModel, fields={VALUE: Shape(list, parts=(_TEXT,))})
_LIKE_A_HEADING = 0.8
_HEADER = ("format", "game")
_TOTALS = (["total"], ["total:"], ["totals"], ["sum"])
_UNIT = re.compile(r"[-–—]|[(\[].*[)\]]")


class _Cell(NamedTuple):
    place: str
    value: Any  # None if it is empty

    def fault(self, text: str) -> DataError:
        return DataError(f"{self.place}: {text}")


Row = dict[Route, _Cell]


class Workbook:
    """Its errors do not name the file."""

    def __init__(self, path: PathLike) -> None:
        self._sheets = open_sheets(path)
        self._cells: dict[str, _Cell] = {}  # by dotted key

    def header(self) -> dict[str, Any]:
        """The format and the game, which tell what the rest should be."""
        rows = self._rows(NUMBERS, (KEY,), _NUMBERS_ROW)
        firsts = {fold(keys[0].value): row[VALUE, 0] for keys, row in rows}
        for key in _HEADER:
            if key not in firsts:
                raise _lacking(key)
        return {key: self._value(_TEXT, {(): firsts[key]}, (key,)) for key in _HEADER}

    def data(self, schema: type[BaseModel]) -> dict[str, Any]:
        data = self._numbers(schema)
        for sheet in layout.sheets_of(schema):
            table = data.setdefault(sheet.route[0], {})
            if not sheet.is_list:
                self._cells[sheet.name] = _Cell(f"sheet {sheet.name!r}", None)
            for owner in table.values() if sheet.is_list else ():
                owner[sheet.name] = []
            is_optional = shape_of(schema).fields[sheet.route[0]].is_optional
            if not is_optional or self._titles(sheet.name):
                for keys, row in self._rows(sheet.name, sheet.keys, sheet.row):
                    self._add_entry(table, sheet, keys, row)
        return data

    def locate(self, problem: str) -> str:
        """The schema's complaint, after the cell that its dotted key stands for."""
        key = fold(re.sub(r": (?=[^:;]*(: |$))", ".", problem.partition("; ")[0]))
        known = [place for place in self._cells if key.startswith(f"{place}.")]
        if not known:
            return problem
        nearest = max(known, key=len)
        quoted = (
            cell
            for place, cell in self._cells.items()
            if place.startswith(f"{nearest}.") and repr(cell.value) in problem and cell.value
            if isinstance(cell.value, str) and place.count(".") == nearest.count(".") + 1
        )
        return f"{next(quoted, self._cells[nearest]).place}: {problem}"

    def _numbers(self, schema: type[BaseModel]) -> dict[str, Any]:
        known = {
            layout.words(route): (route, s) for route, s in layout.numbers_of(shape_of(schema))
        }
        names = [".".join(route) for route, _ in known.values()]
        data: dict[str, Any] = {}
        for (key,), row in self._rows(NUMBERS, (KEY,), _NUMBERS_ROW):
            if (spelt := layout.words(_read(_TEXT, key))) not in known:
                raise key.fault(unknown("key", key.value, names))
            route, shape = known[spelt]
            table = data
            for name in route[:-1]:
                table = table.setdefault(name, {})
            if route[-1] in table:
                raise key.fault(f"the key {key.value!r} occurs twice")
            cells = _under(row, VALUE)
            further = [cell for at, cell in cells.items() if at != (0,) and cell.value is not None]
            if shape.kind is not list and further and not shape.for_each_seat:
                raise further[0].fault(f"{key.value} takes one value")
            if shape.kind is not list:
                shape, cells = (
                    (Shape(list, (shape,)), cells) if further else (shape, {(): cells[0,]})
                )
            table[route[-1]] = self._value(shape, cells, route)
        for route, _ in known.values():
            if layout.part_of(data, route) is None:
                raise _lacking(".".join(route))
        return data

    def _add_entry(self, table: Any, sheet: Sheet, keys: list[_Cell], row: Row) -> None:
        route: Route = sheet.route[:1]
        for cell in keys if sheet.is_list else keys[:-1]:
            name = _read(_TEXT, cell)
            same = next((own for own in table if fold(own) == fold(name)), name)
            if sheet.is_list and same not in table:
                raise cell.fault(unknown(sheet.keys[0], name, table))
            table, route = table.setdefault(same, {}), (*route, same)
            self._cells.setdefault(_dotted(route), cell)

        if sheet.is_list:
            table, route, named = table[sheet.name], (*route, sheet.name), row.get((NAME,))
            self._cells[_dotted(route)] = _Cell(f"sheet {sheet.name!r}", None)
            key, others = len(table), [entry[NAME] for entry in table if named]
            table.append(None)
        else:
            named, key, others = keys[-1], _read(_TEXT, keys[-1]), list(table)
        if named and fold(name := _read(_TEXT, named)) in map(fold, others):
            raise named.fault(f"{name!r} occurs twice")

        is_wrapped = VALUE in sheet.row.fields
        shape, cells = (sheet.entry, _under(row, VALUE)) if is_wrapped else (sheet.row, row)
        table[key] = self._value(shape, cells, (*route, key))
        self._cells[_dotted((*route, key))] = keys[-1]
        if named and sheet.is_list:  # some checks know a site by its name
            self._cells[_dotted((*route, name))] = named
            for (field, *_), cell in row.items():
                self._cells[_dotted((*route, name, field))] = cell

    def _value(self, shape: Shape, cells: Row, route: Route) -> Any:
        self._cells[_dotted(route)] = first = next(iter(cells.values()))
        if () in cells:
            return _read(shape, first)
        filled = {at[0] for at, cell in cells.items() if cell.value is not None}
        parts = layout.named_parts(shape)
        if shape.kind is list:
            parts = [(index, "", shape.parts[0]) for index in range(max(filled, default=-1) + 1)]
            if gaps := [index for index, _, _ in parts if index not in filled]:
                cell = next(iter(_under(cells, gaps[0]).values()), first)
                raise cell.fault("is empty, though the list goes on")
        values = {
            key: self._value(part, _under(cells, key), (*route, key))
            for key, _, part in parts
            if key in filled or not part.is_optional
        }
        return values if shape.kind is BaseModel else list(values.values())

    def _titles(self, name: str) -> list[str]:
        return [title for title in self._sheets if layout.words(title) == layout.words(name)]

    def _rows(
        self, name: str, keys: tuple[str, ...], shape: Shape
    ) -> Iterator[tuple[list[_Cell], Row]]:
        """Each row's keys and other cells. Repeated headings, units and totals are passed over."""
        if len(titles := self._titles(name)) != 1:
            found = "several" if titles else "none"
            raise DataError(f"needs one sheet {name!r}, but has {found}: {listing(self._sheets)}")
        tidied = (
            (row, {column: _tidy(value) for column, value in sorted(cells.items())})
            for row, cells in sorted(self._sheets[titles[0]]().items())
        )
        grid = {row: {c: v for c, v in cells.items() if v is not None} for row, cells in tidied}
        shape = _with_keys(shape, keys)
        top, columns = _find_columns(titles[0], grid, shape)
        for number, values in grid.items():
            row = {
                route: _Cell(_place(titles[0], number, column), values.get(column))
                for route, column in columns.items()
            }
            is_heading = all(values.get(c) == grid[top][c] for c in columns.values())
            if number <= top or is_heading or _is_no_entry(row):
                continue
            for route, column in columns.items():
                is_unheaded = column + 1 in values and column + 1 not in grid[top]
                if is_unheaded and isinstance(route[-1], int) and column in values:
                    place = _place(titles[0], number, column + 1)
                    raise DataError(f"{place}: follows a list, but its column has no heading")
            yield [row[key,] for key in keys], _under(row, "")


def _lacking(key: str) -> DataError:
    return DataError(f"sheet {NUMBERS!r}: no row has the key {key}")


def _is_no_entry(row: Row) -> bool:
    """It has nothing but dashes and units in brackets, or its only word is "Total"."""
    filled = [cell.value for cell in row.values() if cell.value is not None]
    is_total = [fold(value) for value in filled if isinstance(value, str)] in _TOTALS
    return is_total or all(_UNIT.fullmatch(str(value)) for value in filled)


def _with_keys(shape: Shape, keys: tuple[str, ...]) -> Shape:
    """The keys, and then the entry under a name that adds nothing to its headings."""
    return Shape(BaseModel, fields=dict.fromkeys(keys, _TEXT) | {"": shape})


def _find_columns(sheet: str, grid: Grid, shape: Shape) -> tuple[int, dict[Route, int]]:
    """The first of the rows that have the most of our headings, and each heading's column."""

    def routes(row: int) -> dict[int, Route]:
        texts = {c: layout.words(text) for c, text in grid[row].items() if isinstance(text, str)}
        return {c: route for c, text in texts.items() if (route := layout.route_of(shape, text))}

    if not grid:
        raise DataError(f"sheet {sheet!r} is empty")
    top = max(grid, key=lambda row: len(set(routes(row).values())))
    columns: dict[Route, int] = {}
    for column, route in routes(top).items():
        if columns.setdefault(route, column) != column:
            raise DataError(f"{_place(sheet, top, column)}: {grid[top][column]!r} occurs twice")

    # A misspelt heading would otherwise pass for a column of the designer's own.
    others = {fold(text): c for c, text in grid[top].items() if c not in columns.values()}
    for heading, route, _ in layout.columns_of(shape, [_spanning(shape, list(columns))]):
        if route in columns:
            continue
        digits = re.findall(r"\d+", heading)
        alike = [text for text in others if re.findall(r"\d+", text) == digits]
        if like := difflib.get_close_matches(heading, alike, 1, _LIKE_A_HEADING):
            place = _place(sheet, top, others[like[0]])
            raise DataError(f"{place}: the heading {like[0]!r:.60} should be {heading!r}")
        if not _is_spare(shape, route, columns):
            raise DataError(f"sheet {sheet!r}, row {top + 1}: no column is headed {heading!r}")
    return top, dict(sorted(columns.items(), key=lambda pair: [f"{k:>4}" for k in pair[0]]))


def _spanning(shape: Shape, routes: list[Route]) -> Any:
    """A value whose lists are one longer than those of these routes."""
    if shape.kind is list:
        size = max((route[0] for route in routes), default=-1) + 2
        return [_spanning(shape.parts[0], [route[1:] for route in routes])] * size
    return {
        key: _spanning(part, [route[1:] for route in routes if route[0] == key])
        for key, _, part in layout.named_parts(shape)
    }


def _is_spare(shape: Shape, route: Route, columns: dict[Route, int]) -> bool:
    """Whether it lies past the last column of a list."""
    for depth, key in enumerate(route):
        if shape.kind is list:
            indices = [other[depth] for other in columns if other[:depth] == route[:depth]]
            if key > max(indices, default=key):
                return True
        shape = shape.fields[key] if shape.fields else shape.parts[0]
    return False


def _under(cells: Row, key: Any) -> Row:
    return {route[1:]: cell for route, cell in cells.items() if route[0] == key}


def _dotted(route: Route) -> str:
    return fold(".".join(map(str, route)))


def _place(sheet: str, row: int, column: int) -> str:
    from openpyxl.utils import get_column_letter  # slow to import

    return f"sheet {sheet!r}, cell {get_column_letter(column + 1)}{row + 1}"


def _tidy(value: Any) -> Any:
    if isinstance(value, float):
        value = round(value, 9)  # what a formula's arithmetic leaves
        return int(value) if value.is_integer() else value
    if isinstance(value, str):
        visible = "".join(sign for sign in value if unicodedata.category(sign) != "Cf")
        return " ".join(visible.split()) or None
    return value


def _read(shape: Shape, cell: _Cell) -> Any:
    value = cell.value
    if value is None or isinstance(value, Unusable):
        raise cell.fault(value.reason if value else "is empty")
    if shape.kind is str:
        return str(value)
    if shape.kind is bool:
        if fold(value) not in _SWITCHES:
            raise cell.fault(f"should be yes or no, not {value!r:.60}")
        return _SWITCHES[fold(value)]
    if not isinstance(value, str):
        return value
    text = fold(value).replace("−", "-").replace("–", "-")
    if not re.fullmatch(r"[-+]?[0-9]{1,15}([.,][0-9]{1,15})?", text):
        raise cell.fault(f"should be a number, not {value!r:.60}")
    if re.fullmatch(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}", text):
        raise cell.fault(f"{value!r} could be thousands or decimals; store it as a number")
    return _tidy(float(text.replace(",", ".")))

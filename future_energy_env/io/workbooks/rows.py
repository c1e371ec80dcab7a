"""Finding the table on a sheet among titles, totals and remarks, and reading its cells.

A filled cell of the table is either read or refused by name. It is never passed over.
"""

import difflib
import re
from collections.abc import Collection, Iterator
from typing import Any

from pydantic import BaseModel

from future_energy_env.io.errors import DataError
from future_energy_env.io.schema import fold
from future_energy_env.io.shapes import Shape
from future_energy_env.io.workbooks import layout
from future_energy_env.io.workbooks.cells import Grid, SheetCell, Unusable, place_of, tidy
from future_energy_env.io.workbooks.layout import KeyPath

TEXT = Shape(str)
_SWITCHES = {
    **dict.fromkeys(("yes", "true", "y", "x", "1"), True),
    **dict.fromkeys(("no", "false", "n", "0"), False),
}
_MISSPELT = 0.8  # the similarity from which a text is taken for a misspelt heading
_TOTALS = ({"total"}, {"total:"}, {"totals"}, {"sum"})
_UNIT = re.compile(r"[-–—$€£%]|[(\[].*[)\]]")
_ENTRY = ""  # a row's key for its entry; having no words, it adds nothing to the headings

# A row's cells, each under the path of its value within the entry.
Row = dict[KeyPath, SheetCell]


def cells_under(row: Row, key: Any) -> Row:
    return {path[1:]: cell for path, cell in row.items() if path[0] == key}


def read_cell(shape: Shape, cell: SheetCell) -> Any:
    """The cell's value as text, a switch or a number, whichever the shape asks for."""
    value = cell.value
    if value is None or isinstance(value, Unusable):
        raise cell.error(value.reason if value else "is empty")
    if shape.kind is str:
        return str(value)
    if shape.kind is bool:
        if fold(value) not in _SWITCHES:
            raise cell.error(f"should be yes or no, not {value!r:.60}")
        return _SWITCHES[fold(value)]
    if not isinstance(value, str):
        return value
    text = fold(value).replace("−", "-").replace("–", "-")
    if not re.fullmatch(r"[-+]?[0-9]{1,15}([.,][0-9]{1,15})?", text):
        raise cell.error(f"should be a number, not {value!r:.60}")
    if re.fullmatch(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}", text):
        raise cell.error(f"{value!r} could be thousands or decimals; store it as a number")
    return tidy(float(text.replace(",", ".")))


def read_rows(
    sheet: str, grid: Grid, keys: tuple[str, ...], entry: Shape, known_keys: Collection[str]
) -> Iterator[tuple[list[SheetCell], Row]]:
    """For each row of the table, the cells of its key columns and those of its entry.

    Sorting a sheet can move its headings down, so rows above them count too, unless they are
    titles. `known_keys` are values of the first key column that no title would have.
    """
    shape = Shape(BaseModel, fields=dict.fromkeys(keys, TEXT) | {_ENTRY: entry})
    top, columns = _find_headings(sheet, grid, shape)
    headings, known = grid[top], {layout.words(key) for key in known_keys}
    for number, cells in grid.items():
        ours = {path: cells[column] for path, column in columns.items() if column in cells}
        is_heading = all(
            cell.value == headings[columns[path]].value for path, cell in ours.items()
        ) and len(ours) == len(columns)
        # Where all cells of a row are merged with those above, the two rows show as one.
        above = grid.get(number - 1, {})
        is_continued = all(cells.get(column) == above.get(column) for column in columns.values())
        if is_heading or is_continued or _is_units_or_total(ours):
            continue
        row = {
            path: ours.get(path) or SheetCell(place_of(sheet, number, column))
            for path, column in columns.items()
        }
        if number < top:
            own = {path: cell for path, cell in ours.items() if cell not in headings.values()}
            if _is_title(own, shape, columns, layout.words(row[keys[0],].value) in known):
                continue
            note = f" (above the headings in row {top + 1}, so read as part of the table)"
            row = {path: cell._replace(place=cell.place + note) for path, cell in row.items()}
        _check_list_ends(cells, headings, shape, columns)
        yield [row[key,] for key in keys], cells_under(row, _ENTRY)


def _is_units_or_total(filled: Row) -> bool:
    """Whether it has nothing but dashes and units, or its only word is "Total"."""
    values = [cell.value for cell in filled.values()]
    is_total = {fold(value) for value in values if isinstance(value, str)} in _TOTALS
    return is_total or all(_UNIT.fullmatch(str(value)) for value in values)


def _is_title(filled: Row, shape: Shape, paths: Collection[KeyPath], has_known_key: bool) -> bool:
    """A title has one cell, or only free text that falls short of a whole row."""
    count = len(set(filled.values()))  # a merged cell counts once
    if count < 2:
        return True
    # A row of the table may leave the end of a list empty.
    needed = [path for path in paths if not (isinstance(path[-1], int) and path[-1] > 1)]
    is_complete = count > 2 and all(path in filled for path in needed)
    is_typed = any(_suits(layout.shape_at(shape, path), cell) for path, cell in filled.items())
    return not (has_known_key or is_complete or is_typed)


def _suits(shape: Shape, cell: SheetCell) -> bool:
    """Whether it holds a number, switch or choice, as the shape asks. Free text never does."""
    try:
        value = read_cell(shape, cell)
    except DataError:
        return False
    return shape.kind is not str or fold(value) in map(fold, shape.choices)


def _check_list_ends(
    cells: dict[int, SheetCell],
    headings: dict[int, SheetCell],
    shape: Shape,
    columns: dict[KeyPath, int],
) -> None:
    """Refuse a list that runs on into a column that would pass for the designer's own."""
    for path, column in columns.items():
        after = cells.get(column + 1)
        if not (after and column in cells and isinstance(path[-1], int)):
            continue
        if column + 1 not in headings:
            raise after.error("follows a list, but its column has no heading")
        item, parent = layout.shape_at(shape, path), layout.shape_at(shape, path[:-1])
        has_room = parent.kind is list and path[-1] + 1 != parent.slots
        is_own = column + 1 not in columns.values() and (*path[:-1], path[-1] + 1) not in columns
        if has_room and is_own and item.choices and _suits(item, after):
            raise after.error(
                f"looks like the next entry of the list before it, but is headed "
                f"{headings[column + 1].value!r:.60}; number that heading, or move the column"
            )


def _find_headings(sheet: str, grid: Grid, shape: Shape) -> tuple[int, dict[KeyPath, int]]:
    """The first of the rows that have the most of our headings, and each heading's column."""

    def paths_in(row: int) -> dict[int, KeyPath]:
        texts = {column: c.value for column, c in grid[row].items() if isinstance(c.value, str)}
        paths = {column: layout.path_of(shape, layout.words(t)) for column, t in texts.items()}
        return {column: path for column, path in paths.items() if path}

    if not grid:
        raise DataError(f"sheet {sheet!r} is empty")
    top = max(grid, key=lambda row: len(set(paths_in(row).values())))
    columns: dict[KeyPath, int] = {}
    for column, path in paths_in(top).items():
        heading = grid[top][column]
        if (first := columns.setdefault(path, column)) == column:
            continue
        if heading != grid[top][first]:
            raise heading.error(f"{heading.value!r} occurs twice")
        # A heading that is merged across columns may stand over values that are merged likewise.
        for cells in (cells for row, cells in grid.items() if row > top):
            if column in cells and cells[column] != cells.get(first):
                raise heading.error(f"{heading.value!r} is merged; give each column its heading")

    others = {fold(c.value): c for column, c in grid[top].items() if column not in paths_in(top)}
    for name, path, leaf in layout.columns_of(shape, [_one_longer(shape, list(columns))]):
        if path in columns:
            continue
        # A misspelt heading would otherwise pass for a column of the designer's own.
        if like := _misspelling(name, others):
            raise others[like].error(f"the heading {like!r:.60} should be {name!r}")
        is_coordinate = leaf.is_optional and leaf.kind is float
        if not (is_coordinate or _is_past_list_end(shape, path, columns)):
            raise DataError(f"sheet {sheet!r}, row {top + 1}: no column is headed {name!r}")
    return top, dict(sorted(columns.items(), key=lambda pair: [f"{key:>4}" for key in pair[0]]))


def _misspelling(heading: str, texts: Collection[str]) -> str | None:
    """A text that is probably meant for the heading: "icon 5" or "icons 5 (rare)" for "icons 5"."""
    digits, wanted = re.findall(r"\d+", heading), layout.words(heading)
    alike = [text for text in texts if re.findall(r"\d+", text) == digits]
    extended = [text for text in texts if layout.words(text)[: len(wanted)] == wanted]
    return next(iter(difflib.get_close_matches(heading, alike, 1, _MISSPELT) + extended), None)


def _one_longer(shape: Shape, paths: list[KeyPath]) -> Any:
    """A dummy value of that shape, whose lists have one more entry than these paths reach."""
    if shape.kind is list:
        size = max((path[0] for path in paths), default=-1) + 2
        return [_one_longer(shape.parts[0], [path[1:] for path in paths])] * size
    return {
        key: _one_longer(part, [path[1:] for path in paths if path[0] == key])
        for key, _, part in layout.named_parts(shape)
    }


def _is_past_list_end(shape: Shape, path: KeyPath, columns: dict[KeyPath, int]) -> bool:
    for depth, key in enumerate(path):
        if layout.shape_at(shape, path[:depth]).kind is list:
            indices = [other[depth] for other in columns if other[:depth] == path[:depth]]
            if key > max(indices, default=key):
                return True
    return False

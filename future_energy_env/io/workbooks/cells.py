"""The cells of an .xlsx or .ods file, with the values that a spreadsheet program shows."""

import contextlib
import io
import itertools
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from future_energy_env.io.errors import DataError
from future_energy_env.io.files import MEGABYTE, PathLike, errors_from, read_bytes

SUFFIXES = (".xlsx", ".ods")
MAX_FILE = MAX_UNPACKED = 16 * MEGABYTE
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 5000, 300, 20_000  # of a sheet that is read
_MAX_VISITED = 2_000_000  # cells, counting empty ones that only have a style or are merged

_NO_VALUE = "its formula has no saved value; open the file in a spreadsheet program and save it"
_DATE = "holds a date or time; format the cell as text and type it again"

# Excel's "Strict Open XML" has the same elements as the usual form, in other namespaces.
_STRICT, _USUAL = b"http://purl.oclc.org/ooxml/", b"http://schemas.openxmlformats.org/"
_USUAL_NAMESPACES = {
    _STRICT + b"spreadsheetml/": _USUAL + b"spreadsheetml/2006/",
    _STRICT + b"drawingml/": _USUAL + b"drawingml/2006/",
    _STRICT + b"officeDocument/": _USUAL + b"officeDocument/2006/",
}


@dataclass(frozen=True)
class Unusable:
    """Stands for a value that cannot be read. That is an error only if the cell is needed."""

    reason: str


class SheetCell(NamedTuple):
    place: str  # for messages, such as "sheet 'links', cell B7"
    value: Any = None  # None if the cell is empty

    def error(self, text: str) -> DataError:
        return DataError(f"{self.place}: {text}")


class _Merge(NamedTuple):
    """The size of a merged range."""

    height: int
    width: int


# The filled cells by row and column, counted from 0. A merged cell is in every place it covers.
Grid = dict[int, dict[int, SheetCell]]
# A row, a column, and that cell's value or the `_Merge` that starts there.
_Contents = Iterator[tuple[int, int, Any]]


def is_workbook(path: PathLike) -> bool:
    return Path(path).suffix.lower() in SUFFIXES


def place_of(sheet: str, row: int, column: int) -> str:
    from openpyxl.utils import get_column_letter  # slow to import

    return f"sheet {sheet!r}, cell {get_column_letter(column + 1)}{row + 1}"


def tidy(value: Any) -> Any:
    """Without stray spaces, invisible characters and the rounding errors of formulas."""
    if isinstance(value, float):
        value = round(value, 9)
        return int(value) if value.is_integer() else value
    if isinstance(value, str):
        visible = "".join(sign for sign in value if unicodedata.category(sign) != "Cf")
        return " ".join(unicodedata.normalize("NFC", visible).split()) or None
    return value


def open_sheets(path: PathLike) -> dict[str, Callable[[], Grid]]:
    """A reader for each sheet. A designer's own sheets are never read, so may hold anything."""
    raw = read_bytes(path, MAX_FILE)
    with errors_from(path), _reporting_damage():
        if not raw.startswith(b"PK"):
            raise DataError(
                "not a workbook, or one with a password; save it as .xlsx or .ods, without one"
            )
        archive = zipfile.ZipFile(io.BytesIO(raw))
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
            raise DataError(f"unpacks to more than the limit of {MAX_UNPACKED // MEGABYTE} MB")
        sheets = _ods_sheets(raw) if "content.xml" in archive.namelist() else _xlsx_sheets(archive)
        return {name: partial(_read_grid, name, contents) for name, contents in sheets.items()}


@contextlib.contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they are about features that saving would lose
            yield
    except DataError:
        raise
    except Exception as error:  # the libraries let through their parsers' errors, of any type
        raise DataError(f"a damaged workbook, or cut off: {error!s:.100}") from None


def _read_grid(sheet: str, contents: Callable[[], _Contents]) -> Grid:
    too_large = DataError(
        f"sheet {sheet!r} is over the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS} columns "
        f"or {MAX_CELLS:,} cells"
    )
    cells: dict[tuple[int, int], SheetCell] = {}
    merges, visits = [], itertools.count()

    def check_size() -> None:
        if len(cells) > MAX_CELLS or next(visits) > _MAX_VISITED:
            raise too_large

    with _reporting_damage():
        for row, column, value in contents():
            if isinstance(value, _Merge):
                merges.append((row, column, value))
            elif (value := tidy(value)) is not None:
                if row >= MAX_ROWS or column >= MAX_COLUMNS:
                    raise too_large
                cells[row, column] = SheetCell(place_of(sheet, row, column), value)
            check_size()

    # A title may be merged across all 16,384 columns, so ranges end where the filled cells do.
    bottom, right = (max((at[axis] for at in cells), default=-1) + 1 for axis in (0, 1))
    for row, column, (height, width) in merges:
        shown = cells.get((row, column))
        rows, columns = range(bottom)[row : row + height], range(right)[column : column + width]
        for at in itertools.product(rows, columns):
            hidden = cells.get(at)
            if hidden and (shown is None or hidden.value != shown.value):
                reason = f"holds {hidden.value!r:.60}, which a merged cell hides; unmerge them"
                cells[at] = SheetCell(hidden.place, Unusable(reason))
            elif shown:
                cells[at] = shown
            check_size()

    grid: Grid = {}
    for row, column in sorted(cells):
        grid.setdefault(row, {})[column] = cells[row, column]
    return grid


def _xlsx_sheets(archive: zipfile.ZipFile) -> dict[str, Callable[[], _Contents]]:
    # Slow to import. openpyxl's public readers fill every gap between cells and every merged
    # range, however large, and the read-only one drops merged ranges. So we use their parser.
    import openpyxl
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    main_part = archive.read("xl/workbook.xml")
    with zipfile.ZipFile(usual := io.BytesIO(), "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            part = archive.read(name)
            for old, new in _USUAL_NAMESPACES.items() if _STRICT in main_part else ():
                part = part.replace(old, new)
            copy.writestr(name, part)
    book = openpyxl.load_workbook(usual, read_only=True, keep_links=False)

    # A script cannot calculate formulas. Some store 0 for each, and ask the next program to.
    unsaved = (None, 0) if b'fullCalcOnLoad="1"' in main_part else (None,)

    class Parser(WorkSheetParser):  # type: ignore[misc]
        def parse_cell(self, element: Any) -> tuple[int, int, Any]:
            cell = super().parse_cell(element)
            value, kind = cell["value"], cell["data_type"]
            if element.find(FORMULA_TAG) is not None and value in unsaved and kind != "str":
                value = Unusable(_NO_VALUE)
            elif kind in ("e", "d") and value is not None:
                value = Unusable(_DATE if kind == "d" else f"holds the error {value}")
            return cell["row"] - 1, cell["column"] - 1, value

    def contents(sheet: Any) -> _Contents:
        with sheet._get_source() as xml:
            parser = Parser(
                xml, sheet._shared_strings, data_only=True, date_formats=book._date_formats
            )
            for _, row in parser.parse():
                yield from row
        for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
            size = _Merge(merged.size["rows"], merged.size["columns"])
            yield merged.min_row - 1, merged.min_col - 1, size

    return {sheet.title: partial(contents, sheet) for sheet in book.worksheets}


def _ods_sheets(raw: bytes) -> dict[str, Callable[[], _Contents]]:
    import odfdo  # slow to import

    def contents(table: Any) -> _Contents:
        top = 0
        for row in table.get_elements("descendant::table:table-row"):
            left, height = 0, row.repeated or 1
            for cell in row.get_elements("table:table-cell | table:covered-table-cell"):
                value, width = _ods_value(cell), cell.repeated or 1
                spans = (f"table:number-{axis}-spanned" for axis in ("rows", "columns"))
                merge = _Merge(*(int(cell.get_attribute_string(span) or 1) for span in spans))
                # Equal cells are stored as repeats. Empty ones run to a million, so are skipped.
                for step in range(1 if value is None else height * width):
                    at = top + step // width, left + step % width
                    yield *at, value
                    if merge != (1, 1):
                        yield *at, merge
                left += width
            top += height

    tables = odfdo.Document(io.BytesIO(raw)).body.tables
    return {str(table.name): partial(contents, table) for table in tables}


def _ods_value(cell: Any) -> Any:
    kind = cell.get_attribute_string("office:value-type")
    text = "\n".join(part.inner_text for part in cell.get_elements("text:p"))
    if cell.get_attribute_string("calcext:value-type") == "error":
        return Unusable(f"holds the error {text}")
    if kind is None and cell.formula and not cell.get_elements("text:p"):
        return Unusable(_NO_VALUE)
    if kind in ("date", "time"):
        return Unusable(_DATE)
    if kind in (None, "string"):
        return cell.get_attribute_string("office:string-value") or text or None
    return cell.value if kind == "boolean" else float(cell.value)

"""The cells of an .xlsx or .ods file, as their last editor saved them."""

import contextlib
import io
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from future_energy_env.io.errors import DataError
from future_energy_env.io.files import MEGABYTE, PathLike, errors_from, read_bytes

SUFFIXES = (".xlsx", ".ods")
MAX_FILE = MAX_UNPACKED = 16 * MEGABYTE
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 5000, 300, 20_000  # of a sheet that is read
_MOST_VISITED = 2_000_000  # cells, the empty ones that only have a style included

_NO_VALUE = "its formula has no saved value; open the file in a spreadsheet program and save it"
_DATE = "holds a date or time; format the cell as text and type it again"


@dataclass(frozen=True)
class Unusable:
    """It is a fault only in a cell that is needed."""

    reason: str


# What is not empty, by row and column, from 0.
Grid = dict[int, dict[int, Any]]
_Cells = Iterator[tuple[int, int, Any]]


def is_workbook(path: PathLike) -> bool:
    return Path(path).suffix.lower() in SUFFIXES


def open_sheets(path: PathLike) -> dict[str, Callable[[], Grid]]:
    """A sheet is read when it is asked for, so the designer's own ones may hold anything."""
    raw = read_bytes(path, MAX_FILE)
    with errors_from(path), _damage_named():
        if not raw.startswith(b"PK"):
            raise DataError(
                "not a workbook, or one with a password; save it as .xlsx or .ods, without one"
            )
        parts = zipfile.ZipFile(io.BytesIO(raw)).infolist()
        is_ods = any(part.filename == "content.xml" for part in parts)
        if sum(part.file_size for part in parts) > MAX_UNPACKED:
            raise DataError(f"unpacks to more than the limit of {MAX_UNPACKED // MEGABYTE} MB")
        sheets = _ods_sheets(raw) if is_ods else _xlsx_sheets(raw)
        return {name: partial(_grid, name, cells) for name, cells in sheets.items()}


@contextlib.contextmanager
def _damage_named() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of features that would be lost in saving
            yield
    except DataError:
        raise
    except Exception as error:  # the libraries let their parsers' errors through, of any kind
        raise DataError(f"a damaged workbook, or cut off: {error!s:.100}") from None


def _grid(name: str, cells: Callable[[], _Cells]) -> Grid:
    grid: Grid = {}
    filled = 0
    with _damage_named():
        for visited, (row, column, value) in enumerate(cells()):
            if value is not None:
                grid.setdefault(row, {})[column] = value
                filled += 1
            is_outside = value is not None and (row >= MAX_ROWS or column >= MAX_COLUMNS)
            if is_outside or filled > MAX_CELLS or visited > _MOST_VISITED:
                raise DataError(
                    f"sheet {name!r} is over the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS} columns "
                    f"or {MAX_CELLS:,} cells"
                )
    return grid


def _xlsx_sheets(raw: bytes) -> dict[str, Callable[[], _Cells]]:
    import openpyxl  # slow to import

    # It gives either the formulas or their values.
    typed, saved = (
        openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=only, keep_links=False)
        for only in (False, True)
    )

    # A script cannot work formulas out. Some store 0 for each, and ask the next program to do it.
    is_unworked = b'fullCalcOnLoad="1"' in zipfile.ZipFile(io.BytesIO(raw)).read("xl/workbook.xml")
    unsaved = (None, 0) if is_unworked else (None,)

    def cells(*both: Any) -> _Cells:
        for sheet in both:
            sheet.reset_dimensions()  # some programs store wrong ones
        for row, pair in enumerate(zip(*(sheet.iter_rows() for sheet in both), strict=True)):
            for column, (source, cell) in enumerate(zip(*pair, strict=True)):
                value = cell.value
                if source.data_type == "f" and value in unsaved and cell.data_type != "str":
                    value = Unusable(_NO_VALUE)
                elif cell.data_type in ("e", "d") and value is not None:
                    value = Unusable(_DATE if cell.data_type == "d" else f"holds the error {value}")
                yield row, column, value

    return {sheet.title: partial(cells, sheet, saved[sheet.title]) for sheet in typed.worksheets}


def _ods_sheets(raw: bytes) -> dict[str, Callable[[], _Cells]]:
    import odfdo  # slow to import

    def cells(table: Any) -> _Cells:
        # Empty rows and cells are stored as repeats, up to a million, so they are not spelt out.
        top = 0
        for row in table.get_elements("descendant::table:table-row"):
            left, height = 0, row.repeated or 1
            for cell in row.get_elements("table:table-cell | table:covered-table-cell"):
                value, width = _ods_value(cell), cell.repeated or 1
                for step in range(1 if value is None else height * width):
                    yield top + step // width, left + step % width, value
                left += width
            top += height

    return {str(t.name): partial(cells, t) for t in odfdo.Document(io.BytesIO(raw)).body.tables}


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

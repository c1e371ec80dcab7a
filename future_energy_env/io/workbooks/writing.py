"""Writing components as a workbook, with notes and drop-down lists."""

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from future_energy_env.io.files import PathLike, replacing
from future_energy_env.io.shapes import Shape, shape_of
from future_energy_env.io.workbooks import layout
from future_energy_env.io.workbooks.cells import MAX_ROWS
from future_energy_env.io.workbooks.layout import KEY, NUMBERS, VALUE, KeyPath, SheetLayout

_SPARE_ROWS = 100  # empty rows below a table that get its drop-down lists too
_LISTS = "lists"
_WIDEST, _WIDEST_PROSE = 55, 100  # a column's greatest width, in characters
_HOW_TO = (
    "A list runs across numbered columns, and may be given more. Rows, columns and sheets of your "
    "own, such as a title or remarks, may be added. Save the file as .xlsx or .ods."
)


_Places = tuple[tuple[str, str], ...]  # as `Shape.refers_to`


class _Copy(NamedTuple):
    """A cell that shows another sheet's, even after rows there are sorted, added or deleted."""

    sheet: str
    column: str
    row: int
    value: str  # for now


@dataclass
class _SheetContent:
    name: str
    rows: list[list[Any]]  # the first row has the headings
    note: str = ""
    choices: dict[int, tuple[str, ...]] = field(default_factory=dict)  # drop-downs, by column
    # Drop-downs of names from other sheets, by column: first their places, then their cells.
    references: dict[int, _Places] = field(default_factory=dict)
    ranges: dict[int, tuple[str, int]] = field(default_factory=dict)  # a column of "lists", rows

    def widths(self) -> list[int]:
        widest = _WIDEST_PROSE if len(self.rows[0]) == 2 else _WIDEST
        return [
            3 + min(widest, max(len(f"{getattr(value, 'value', value)}") for value in values))
            for values in zip(*self.rows, strict=True)
        ]


def write_workbook(
    file: PathLike, schema: type[BaseModel], data: Mapping[str, Any], toml_text: str
) -> None:
    """Write `data` as .xlsx or .ods. Its notes are the comments in the game's `toml_text`."""
    notes = _comments(toml_text)
    sheets = layout.sheets_of(schema)
    contents = [
        _numbers_sheet(schema, data, notes),
        *(_table_sheet(sheet, data, notes) for sheet in sheets),
    ]
    all_notes = [
        ("", notes[""]),
        ("", _HOW_TO),
        *((content.name, content.note) for content in contents),
    ]
    lines = [
        [None if number else name or None, line]
        for name, note in dict.fromkeys(all_notes)
        for number, line in enumerate(note.splitlines())
    ]
    contents += _lists_sheet(contents)
    contents.append(_SheetContent("notes", [["sheet", "note"], *lines]))
    with replacing(file) as temporary:
        (_save_ods if temporary.suffix.lower() == ".ods" else _save_xlsx)(temporary, contents)


def _comments(text: str) -> dict[str, str]:
    """The comments above and beside each dotted key. The file's opening one is under ""."""
    opening, _, rest = text.partition("\n\n")
    notes, table, above = {"": re.sub("(?m)^# ?", "", opening)}, "", list[str]()
    for line in rest.splitlines():
        code, _, comment = line.partition("#")
        if comment or line == "#":
            above.append(comment.removeprefix(" "))
        if found := re.match(r"\[([\w.]+)\]|(\w+) =", code):
            table = found[1] or table
            key = found[1] or f"{table}.{found[2]}".lstrip(".")
            notes[key], above = "\n".join(above), []
    return notes


def _numbers_sheet(
    schema: type[BaseModel], data: Mapping[str, Any], notes: Mapping[str, str]
) -> _SheetContent:
    rows, noted = [], set()
    for path, _ in layout.numbers_of(shape_of(schema)):
        value, keys = layout.value_at(data, path), [".".join(path[: n + 1]) for n in range(3)]
        new_notes = [
            notes[key] for key in dict.fromkeys(keys) if notes.get(key) and key not in noted
        ]
        noted.update(keys)
        note = " ".join(" ".join(new_notes).split()) or None
        rows.append([keys[-1], note, *(value if isinstance(value, list) else [value])])
    width = max(map(len, rows)) + 2
    headings = [KEY, "note", *(f"{VALUE} {number}" for number in range(1, width - 1))]
    return _SheetContent(NUMBERS, [headings, *(row + [None] * (width - len(row)) for row in rows)])


def _entries(value: Any, path: KeyPath, is_list: bool) -> Iterator[tuple[list[str], Any]]:
    """Each entry at a sheet's path, with the values of its key columns."""
    if not path:
        yield from (([], entry) for entry in (value if is_list else [value]))
        return
    for key in value if path[0] is None else path[:1]:
        for keys, entry in _entries(value[key], path[1:], is_list):
            yield [key] * (path[0] is None) + keys, entry


def _table_sheet(
    sheet: SheetLayout, data: Mapping[str, Any], notes: Mapping[str, str]
) -> _SheetContent:
    entries = [
        (keys, {VALUE: entry} if VALUE in sheet.row.fields else entry)
        for keys, entry in _entries(data, sheet.path, sheet.is_list)
    ]
    columns = list(layout.columns_of(sheet.row, [entry for _, entry in entries]))
    rows = [
        [*keys, *(_cell_value(layout.value_at(entry, path)) for _, path, _ in columns)]
        for keys, entry in entries
    ]
    own = [
        f"{key.partition('.')[2]}: {note}" if "." in key and "\n" not in note else note
        for key, note in notes.items()
        if note and key.partition(".")[0] == sheet.name
    ]
    choices = {
        number: options
        for number, (_, _, shape) in enumerate(columns, len(sheet.keys))
        if (options := _choices(shape))
    }
    headings = [*sheet.keys, *(heading for heading, _, _ in columns)]
    references = {
        number: shape.refers_to
        for number, (_, _, shape) in enumerate(columns, len(sheet.keys))
        if shape.refers_to
    }
    return _SheetContent(sheet.name, [headings, *rows], "\n".join(own), choices, references)


def _lists_sheet(contents: list[_SheetContent]) -> list[_SheetContent]:
    """A drop-down takes one range, so this sheet gathers the names for each in a column."""
    from openpyxl.utils import get_column_letter  # slow to import

    by_name = {content.name: content.rows for content in contents}
    columns: dict[_Places, list[Any]] = {}
    for content in contents:
        for number, places in content.references.items():
            copies = [
                _Copy(sheet, get_column_letter(column + 1), row + 1, str(value or ""))
                for sheet, name in places
                for column, heading in enumerate(by_name[sheet][0])
                if re.fullmatch(rf"{name}( \d+)?", heading)
                for row, value in enumerate(_with_room([r[column] for r in by_name[sheet]]))
                if row
            ]
            columns[places] = [places[-1][0], *sorted(copies, key=lambda copy: not copy.value)]
            letter = get_column_letter(list(columns).index(places) + 1)
            content.ranges[number] = letter, len(columns[places])
    rows = [list(row) for row in itertools.zip_longest(*columns.values())]
    note = "This sheet only feeds the drop-down lists. It follows the other sheets by itself."
    return [_SheetContent(_LISTS, rows, note)] if rows else []


def _with_room(values: list[Any]) -> list[Any]:
    return values + [None] * min(len(values), _SPARE_ROWS)


def _cell_value(value: Any) -> Any:
    return ("yes" if value else "no") if isinstance(value, bool) else value


def _choices(shape: Shape) -> tuple[str, ...]:
    return ("yes", "no") if shape.kind is bool else shape.choices


def _save_xlsx(file: Path, contents: list[_SheetContent]) -> None:
    import openpyxl  # slow to import
    from openpyxl.comments import Comment
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = openpyxl.Workbook()
    book.remove(book.worksheets[0])
    for content in contents:
        sheet = book.create_sheet(content.name)
        for row, values in enumerate(content.rows, 1):
            for column, value in enumerate(values, 1):
                if isinstance(value, _Copy):
                    source = f"'{value.sheet}'!{value.column}:{value.column}"
                    sheet.cell(row, column, f'=INDEX({source},{value.row})&""')
                elif value is not None:
                    cell = sheet.cell(row, column, value)
                    cell.alignment = Alignment("left", "top", wrap_text=True)
                if isinstance(value, str):  # or "=x" would be a formula, and "1-2" become a date
                    cell.data_type, cell.number_format = "s", "@"
        for column, width in enumerate(content.widths(), 1):
            heading, letter = sheet.cell(1, column), get_column_letter(column)
            heading.font, heading.fill = Font(bold=True), PatternFill("solid", fgColor="DDE5EC")
            sheet.column_dimensions[letter].width = width
            listed = None
            if options := content.choices.get(column - 1):
                listed = f'"{",".join(options)}"'
            elif cells := content.ranges.get(column - 1):
                listed = "{0}!${1}$2:${1}${2}".format(_LISTS, *cells)
            if listed:
                drop_down = DataValidation("list", listed, allow_blank=True)
                drop_down.add(f"{letter}2:{letter}{len(content.rows) + _SPARE_ROWS}")
                sheet.add_data_validation(drop_down)
        if content.note:
            sheet["A1"].comment = Comment(content.note, "", 40 + 20 * content.note.count("\n"), 720)
        sheet.freeze_panes = "B2"
    book.save(file)


def _save_ods(file: Path, contents: list[_SheetContent]) -> None:
    import odfdo  # slow to import

    document = odfdo.Document("spreadsheet")
    document.body.clear()
    document.body.append(lists := odfdo.Element.from_tag("table:content-validations"))
    for content in contents:
        table = odfdo.Table(content.name)
        conditions = {
            column: ";".join(f'"{option}"' for option in options)
            for column, options in content.choices.items()
        } | {
            column: f"[${_LISTS}.${letter}$2:.${letter}${rows}]"
            for column, (letter, rows) in content.ranges.items()
        }
        for column, condition in conditions.items():
            lists.append(drop_down := odfdo.Element.from_tag("table:content-validation"))
            drop_down.set_attribute("table:name", f"{content.name}{column}")
            drop_down.set_attribute("table:condition", f"of:cell-content-is-in-list({condition})")
        for number, values in enumerate(content.rows):
            row = odfdo.Row()
            for column, value in enumerate(values):
                if isinstance(value, _Copy):
                    source = f"[$'{value.sheet}'.{value.column}1:.{value.column}{MAX_ROWS}]"
                    cell = odfdo.Cell(value.value, formula=f'of:=INDEX({source};{value.row})&""')
                else:
                    cell = odfdo.Cell(value)
                if number and column in conditions:
                    cell.set_attribute("table:content-validation-name", f"{content.name}{column}")
                row.append_cell(cell, clone=False)
            table.append_row(row, clone=False)
        for column, width in enumerate(content.widths()):
            style = odfdo.Style("table-column", width=f"{2 * width}mm")
            table.set_column(
                column, odfdo.Column(style=document.insert_style(style, automatic=True))
            )
        document.body.append(table)
    document.save(file)

"""Components as a workbook, with notes and drop-down lists."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from future_energy_env.io.files import PathLike, replacing
from future_energy_env.io.shapes import Shape, shape_of
from future_energy_env.io.workbooks import layout
from future_energy_env.io.workbooks.layout import KEY, NUMBERS, VALUE, Route, Sheet

_SPARE_ROWS = 100  # that have drop-down lists too
_WIDEST, _WIDEST_PROSE = 55, 100  # letters in a column
_HOW_TO = (
    "A list runs across numbered columns, and may be given more. Rows, columns and sheets of your "
    "own, such as a title or remarks, may be added. Save the file as .xlsx or .ods."
)


@dataclass
class _Page:
    name: str
    rows: list[list[Any]]  # the first has the headings
    note: str = ""
    choices: dict[int, tuple[str, ...]] = field(default_factory=dict)  # by column

    def widths(self) -> list[int]:
        widest = _WIDEST_PROSE if len(self.rows[0]) == 2 else _WIDEST
        return [
            3 + min(widest, max(len(f"{value}") for value in values))
            for values in zip(*self.rows, strict=True)
        ]


def write_workbook(
    path: PathLike, schema: type[BaseModel], data: Mapping[str, Any], commented: str
) -> None:
    """The notes are the comments of the game's TOML file."""
    notes = _comments(commented)
    sheets = layout.sheets_of(schema)
    pages = [_numbers(schema, data, notes), *(_table(sheet, data, notes) for sheet in sheets)]
    told = [("", notes[""]), ("", _HOW_TO), *((page.name, page.note) for page in pages)]
    lines = [
        [None if number else name or None, line]
        for name, note in dict.fromkeys(told)
        for number, line in enumerate(note.splitlines())
    ]
    pages.append(_Page("notes", [["sheet", "note"], *lines]))
    with replacing(path) as file:
        (_save_ods if file.suffix.lower() == ".ods" else _save_xlsx)(file, pages)


def _comments(text: str) -> dict[str, str]:
    """By dotted key, those above and beside it. The file's opening one has the key ""."""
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


def _numbers(schema: type[BaseModel], data: Mapping[str, Any], notes: Mapping[str, str]) -> _Page:
    rows, told = [], set()
    for route, _ in layout.numbers_of(shape_of(schema)):
        value, keys = layout.part_of(data, route), [".".join(route[: n + 1]) for n in range(3)]
        fresh = [notes[key] for key in dict.fromkeys(keys) if notes.get(key) and key not in told]
        told.update(keys)
        note = " ".join(" ".join(fresh).split()) or None
        rows.append([keys[-1], note, *(value if isinstance(value, list) else [value])])
    width = max(map(len, rows)) + 2
    headings = [KEY, "note", *(f"{VALUE} {number}" for number in range(1, width - 1))]
    return _Page(NUMBERS, [headings, *(row + [None] * (width - len(row)) for row in rows)])


def _entries(value: Any, route: Route, is_list: bool) -> Iterator[tuple[list[str], Any]]:
    if not route:
        yield from (([], entry) for entry in (value if is_list else [value]))
        return
    for key in value if route[0] is None else route[:1]:
        for keys, entry in _entries(value[key], route[1:], is_list):
            yield [key] * (route[0] is None) + keys, entry


def _table(sheet: Sheet, data: Mapping[str, Any], notes: Mapping[str, str]) -> _Page:
    entries = [
        (keys, {VALUE: entry} if VALUE in sheet.row.fields else entry)
        for keys, entry in _entries(data, sheet.route, sheet.is_list)
    ]
    columns = list(layout.columns_of(sheet.row, [entry for _, entry in entries]))
    rows = [
        [*keys, *(_shown(layout.part_of(entry, route)) for _, route, _ in columns)]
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
    return _Page(sheet.name, [headings, *rows], "\n".join(own), choices)


def _shown(value: Any) -> Any:
    return ("yes" if value else "no") if isinstance(value, bool) else value


def _choices(shape: Shape) -> tuple[str, ...]:
    return ("yes", "no") if shape.kind is bool else shape.choices


def _save_xlsx(file: Path, pages: list[_Page]) -> None:
    import openpyxl  # slow to import
    from openpyxl.comments import Comment
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = openpyxl.Workbook()
    book.remove(book.worksheets[0])
    for page in pages:
        sheet = book.create_sheet(page.name)
        for row, values in enumerate(page.rows, 1):
            for column, value in enumerate(values, 1):
                if value is not None:
                    cell = sheet.cell(row, column, value)
                    cell.alignment = Alignment("left", "top", wrap_text=True)
                if isinstance(value, str):  # or "=x" would be a formula, and "1-2" become a date
                    cell.data_type, cell.number_format = "s", "@"
        for column, width in enumerate(page.widths(), 1):
            heading, letter = sheet.cell(1, column), get_column_letter(column)
            heading.font, heading.fill = Font(bold=True), PatternFill("solid", fgColor="DDE5EC")
            sheet.column_dimensions[letter].width = width
            if options := page.choices.get(column - 1):
                listed = DataValidation("list", f'"{",".join(options)}"', allow_blank=True)
                listed.add(f"{letter}2:{letter}{len(page.rows) + _SPARE_ROWS}")
                sheet.add_data_validation(listed)
        if page.note:
            sheet["A1"].comment = Comment(page.note, "", 40 + 20 * page.note.count("\n"), 720)
        sheet.freeze_panes = "B2"
    book.save(file)


def _save_ods(file: Path, pages: list[_Page]) -> None:
    import odfdo  # slow to import

    document = odfdo.Document("spreadsheet")
    document.body.clear()
    document.body.append(lists := odfdo.Element.from_tag("table:content-validations"))
    for page in pages:
        table = odfdo.Table(page.name)
        for column, options in page.choices.items():
            lists.append(listed := odfdo.Element.from_tag("table:content-validation"))
            condition = ";".join(f'"{option}"' for option in options)
            listed.set_attribute("table:name", f"{page.name}{column}")
            listed.set_attribute("table:condition", f"of:cell-content-is-in-list({condition})")
        for number, values in enumerate(page.rows):
            row = odfdo.Row()
            for column, value in enumerate(values):
                cell = odfdo.Cell(value)
                if number and column in page.choices:
                    cell.set_attribute("table:content-validation-name", f"{page.name}{column}")
                row.append_cell(cell, clone=False)
            table.append_row(row, clone=False)
        for column, width in enumerate(page.widths()):
            style = odfdo.Style("table-column", width=f"{2 * width}mm")
            table.set_column(
                column, odfdo.Column(style=document.insert_style(style, automatic=True))
            )
        document.body.append(table)
    document.save(file)

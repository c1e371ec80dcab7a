"""Components in a spreadsheet, as people keep it and as they get it wrong."""

import datetime
import functools
import io
import json
import re
import tempfile
import zipfile
from pathlib import Path

import odfdo
import openpyxl
import pytest

import future_energy_env as fe
from future_energy_env.core.component_files import check_components, write_components

GAME = fe.load_game("future_energy")
# An export that LibreOffice 7.4 saved, after formulas took the place of the contracts' points.
SAVED = Path(__file__).parent / "libreoffice"


@functools.cache
def exported(name):
    with tempfile.TemporaryDirectory() as folder:
        write_components(Path(folder, "box.xlsx"), name)
        return Path(folder, "box.xlsx").read_bytes()


def edited(tmp_path, edit, name="future_energy"):
    book = openpyxl.load_workbook(io.BytesIO(exported(name)))
    edit(book)
    book.save(tmp_path / "box.xlsx")
    return fe.load_game(name, components=tmp_path / "box.xlsx")


@pytest.mark.parametrize("suffix", ["xlsx", "ODS"])
@pytest.mark.parametrize("name", fe.game_ids())
def test_an_exported_workbook_gives_the_same_game(tmp_path, name, suffix):
    write_components(path := tmp_path / f"my box é.{suffix}", name)
    found, shipped = fe.load_game(name, components=path), fe.load_game(name)
    assert json.dumps(found.describe()) == json.dumps(shipped.describe())
    assert check_components(path)[:2] == (name, list(shipped.ruleset.player_counts))


@pytest.mark.parametrize("file", ["formulas.xlsx", "formulas.ods"])
def test_formulas_count_as_the_values_that_libreoffice_saved(file):
    assert fe.load_game("future_energy", components=SAVED / file).describe() == GAME.describe()


def keep_untidily(book):
    for sheet in list(book):
        rows = [list(row) for row in sheet.iter_rows(values_only=True)]
        book.remove(sheet)
        untidy = book.create_sheet(f" {sheet.title.replace('_', ' ').title()}", 0)
        headings = [f" {text.replace('_', ' ').upper()}\u00a0" for text in rows[0]]
        untidy.append(["My box", None, "name"])
        untidy.append([])
        for number, row in enumerate([headings, *rows[1:]]):
            texts = [None if value is None else f" {value}\u200b " for value in row]
            untidy.append([None, "checked" if number else "Remarks", *texts[::-1]])
            untidy.append([" "] if number % 3 else [None, None, *headings[::-1]])
        untidy.append([None, None, *["=SUM(C4:C99)"] * (len(headings) - 1), "Total"])
        untidy.append([None, None, "(points)", "€"])
    book.create_sheet("Sums", 0)["A1"] = "=SUM(B1:B9)"


@pytest.mark.parametrize("name", fe.game_ids())
def test_a_workbook_as_people_keep_it_reads_the_same(tmp_path, name):
    assert edited(tmp_path, keep_untidily, name).describe() == fe.load_game(name).describe()


def test_edits_take_effect_and_sorting_the_cards_renumbers_nothing(tmp_path):
    def edit(book):
        contracts, numbers = book["contracts"], book["numbers"]
        contracts["D2"], contracts["G2"] = "Gas", "9,0"
        contracts.move_range("A2:G2", rows=30)
        money = next(row for row in numbers.iter_rows() if row[0].value == "supply.money")
        for cell, amount in zip(money[2:], [2, 2, 3, 4], strict=False):
            cell.value = amount

    changes = {"contracts.C01": {"icons": ["oil", "coal", "gas"], "points": 9}}
    expected = fe.load_game("future_energy", overrides=changes | {"supply.money": [2, 2, 3, 4]})
    assert json.dumps(edited(tmp_path, edit).describe()) == json.dumps(expected.describe())


def move_the_headings_down(book):
    """As a sort does that takes them along."""
    for sheet in book.worksheets[:-1]:
        headings, *rows = sheet.iter_rows(values_only=True)
        place = len(rows) // 2 if sheet.title != "numbering" else len(rows)
        title = ["Version", "draft"] + [None] * (len(headings) - 2)
        for number, row in enumerate([title, *rows[:place], headings, *rows[place:]], 1):
            for column, value in enumerate(row, 1):
                sheet.cell(number, column).value = value


@pytest.mark.parametrize("name", fe.game_ids())
def test_rows_above_the_headings_count_and_a_title_does_not(tmp_path, name):
    found = edited(tmp_path, move_the_headings_down, name)
    assert json.dumps(found.describe()) == json.dumps(fe.load_game(name).describe())


@pytest.mark.parametrize(
    ("sheet", "row", "message"),
    [
        ("contracts", ["C99", "oil", "coal"], "G1 .above the headings in row 2.*is empty"),
        ("links", ["large", "Hamburg"], "C1 .above the headings.*is empty"),
        ("links", ["lage", "Hamburg", "Rome"], "A1 .above the headings.*did you mean 'large'"),
    ],
)
def test_a_faulty_row_above_the_headings_is_not_taken_for_a_title(tmp_path, sheet, row, message):
    def edit(book):
        book[sheet].insert_rows(1)
        for column, value in enumerate(row, 1):
            book[sheet].cell(1, column, value)

    with pytest.raises(fe.DataError, match=message):
        edited(tmp_path, edit)


def test_a_merged_cell_counts_for_every_cell_that_it_covers(tmp_path):
    def edit(book):
        contracts, numbers, links = book["contracts"], book["numbers"], book["links"]
        contracts["D2"] = "gas"
        contracts.merge_cells("D2:E3")
        numbers.merge_cells("C5:E5")  # all seats' money, which stays one number
        links.insert_rows(3)
        links.insert_rows(1)
        links["A1"] = "large"
        for cells in ("A1:XFD1", "A3:A4", "B3:B4", "C3:C4"):  # a title, and a row of double height
            links.merged_cells.add(cells)

    cards = GAME.components["contracts"]
    changes = {f"contracts.{c}.icons": [*cards[c]["icons"], "gas", "gas"] for c in ("C01", "C02")}
    expected = fe.load_game("future_energy", overrides=changes)
    assert edited(tmp_path, edit).describe() == expected.describe()


def test_merged_cells_count_in_an_ods_file_too(tmp_path):
    document = odfdo.Document(SAVED / "formulas.ods")
    contracts = document.body.get_table(name="contracts")
    contracts.set_value("D2", "gas")
    contracts.set_span("D2:D3")
    document.save(file := tmp_path / "box.ods")
    cards = fe.load_game("future_energy", components=file).components["contracts"]
    assert [cards[name]["icons"][2:] for name in ("C01", "C02", "C03")] == [["gas"], ["gas"], []]
    contracts.set_span("A4:A5")
    document.save(file)
    with pytest.raises(fe.DataError, match="cell A5: holds 'C04', which a merged cell hides"):
        check_components(file)


def with_parts_changed(path, change):
    with zipfile.ZipFile(SAVED / "formulas.xlsx") as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(name, change(source.read(name)))
    return path


def test_a_strict_open_xml_workbook_reads_the_same(tmp_path):
    def strict(part):
        usual = rb"http://schemas.openxmlformats.org/(spreadsheetml|drawingml|officeDocument)/2006/"
        part = re.sub(usual, rb"http://purl.oclc.org/ooxml/\1/", part)
        return part.replace(b"<workbook ", b'<workbook conformance="strict" ')

    file = with_parts_changed(tmp_path / "box.xlsx", strict)
    assert fe.load_game("future_energy", components=file).describe() == GAME.describe()


def test_rows_count_by_their_numbers_however_they_are_stored(tmp_path):
    def last_row_first(part):
        return re.sub(rb"(<sheetData>)(.*)(<row .*</row>)", rb"\1\3\2", part, flags=re.DOTALL)

    file = with_parts_changed(tmp_path / "box.xlsx", last_row_first)
    assert fe.load_game("future_energy", components=file).describe() == GAME.describe()
    far = b'<row r="9999999999"><c r="A9999999999"><v>1</v></c></row></sheetData>'
    with_parts_changed(file, lambda part: part.replace(b"</sheetData>", far))
    with pytest.raises(fe.DataError, match="over the limit of 5,000 rows"):
        check_components(file)


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_names_stay_text(tmp_path, suffix):
    names = ["=1+1", "#N/A", "007", "1-2", "+A1", "TRUE", "<b>&é"]
    overrides = {"new_grounds": {name: {"effect": "money", "amount": 3} for name in names}}
    write_components(path := tmp_path / f"box.{suffix}", "future_energy", overrides)
    assert list(fe.load_game("future_energy", components=path).components["new_grounds"]) == names
    if suffix == "xlsx":
        assert {cell.data_type for cell in openpyxl.load_workbook(path)["new_grounds"]["A"]} == {
            "s"
        }


def test_the_export_has_notes_and_drop_down_lists():
    book = openpyxl.load_workbook(io.BytesIO(exported("future_energy")))
    lists = {str(d.sqref)[0]: d.formula1 for d in book["contracts"].data_validations.dataValidation}
    assert lists == dict.fromkeys("BCDEF", '"coal,gas,nuclear,oil,investor,engineer"')
    assert "stand-in  the icons" in book["contracts"]["A1"].comment.text
    assert ("prices.one_line", "printed: a single line", 1) in [
        row[:3] for row in book["numbers"].iter_rows(values_only=True)
    ]


@pytest.mark.parametrize(
    ("sheet", "cell", "value", "message"),
    [
        ("contracts", "C5", "wind", "unknown icon 'wind'"),
        ("contracts", "G5", "=2+2", "its formula has no saved value"),
        ("contracts", "D5", "=B2", "its formula has no saved value"),
        ("contracts", "G5", "#REF!", "holds the error #REF!"),
        ("contracts", "G5", datetime.date(2026, 4, 1), "holds a date"),
        ("contracts", "G5", "4 VP", "should be a number"),
        ("contracts", "G5", "1.000", "thousands or decimals"),
        ("contracts", "G5", 4.5, "valid integer"),
        ("contracts", "G5", 2000, "must be from 0 to 1,000"),
        ("contracts", "G5", None, "is empty"),
        ("contracts", "B5", None, "is empty, though the list goes on"),
        ("contracts", "A5", "c01", "'c01' occurs twice"),
        ("contracts", "H1", "Points", "occurs twice"),
        ("contracts", "F1", "icon 5", "should be 'icons 5'"),
        ("contracts", "F1", "icons 5 (if there is one)", "should be 'icons 5'"),
        ("sites", "F1", "closd", "should be 'closed'"),
        ("sites", "F3", "maybe", "should be yes or no"),
        ("sites", "E3", "Atlantis", "unknown region 'Atlantis'"),
        ("sites", "B3", "Hamburg", "occurs twice"),
        ("sites", "A3", "lage", "did you mean 'large'"),
        ("links", "C9", "Atlantis", "unknown site 'Atlantis'"),
        ("links", "C9", "Zu\u0308ri", "unknown site 'Züri'"),
        ("numbers", "A6", "supply.plant", "did you mean 'supply.plants'"),
        ("numbers", "A6", "supply.money", "occurs twice"),
        ("numbers", "C6", 1, "must be from 2 to 100"),
        ("numbers", "D9", 1, "takes one value"),
    ],
)
def test_a_fault_names_its_sheet_and_cell(tmp_path, sheet, cell, value, message):
    with pytest.raises(fe.DataError, match=f"box.xlsx: sheet '{sheet}', cell {cell}: .*{message}"):
        edited(tmp_path, lambda book: book[sheet].__setitem__(cell, value))


def test_the_zero_that_a_script_stores_for_a_formula_is_no_value(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(exported("future_energy")))
    book["contracts"]["G5"] = "=2+2"
    book.save(raw := io.BytesIO())
    with zipfile.ZipFile(raw) as source, zipfile.ZipFile(tmp_path / "box.xlsx", "w") as target:
        parts = {
            name: re.sub(b"<v ?/>", b"<v></v>", source.read(name)) for name in source.namelist()
        }
        assert any(b"<v></v>" in part for part in parts.values())
        for name, part in parts.items():
            target.writestr(name, part.replace(b"<v></v>", b"<v>0</v>"))
    with pytest.raises(fe.DataError, match="cell G5: its formula has no saved value"):
        check_components(tmp_path / "box.xlsx")


def overrun_a_list(book):
    book["starting_contracts"].insert_cols(7)
    book["starting_contracts"]["G2"] = "oil"


def rename_the_end_of_a_list(book):
    book["starting_contracts"]["F1"] = "last one"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda book: book.remove(book["links"]), "needs one sheet 'links', but has none"),
        (lambda book: book["sites"].delete_cols(6), "'sites', row 1: no column is headed 'closed'"),
        (lambda book: book["contracts"].delete_cols(3), "no column is headed 'icons 2'"),
        (lambda book: book["numbers"].delete_rows(6), "no row has the key supply.plants"),
        (lambda book: book["numbers"].cell(3, 3, "powerline_v0"), "expected 'future_energy_v0'"),
        (lambda book: book["links"].cell(10**6, 1, "x"), "over the limit of 5,000 rows"),
        (lambda book: setattr(book["numbering"], "title", "numbring"), "one sheet 'numbering'"),
        (lambda book: book["contracts"].merge_cells("B1:F1"), "B1: 'icons 1' is merged"),
        (rename_the_end_of_a_list, "cell F2: looks like the next entry of the list"),
        (overrun_a_list, "cell G2: follows a list, but its column has no heading"),
    ],
)
def test_a_missing_or_outsize_part_is_named(tmp_path, edit, message):
    with pytest.raises(fe.DataError, match=f"box.xlsx: .*{message}"):
        edited(tmp_path, edit)


def test_an_ods_file_is_held_to_the_same(tmp_path):
    with pytest.raises(fe.DataError, match="sheet 'contracts', cell G3: holds the error #DIV/0!"):
        check_components(SAVED / "error.ods")
    document = odfdo.Document(SAVED / "formulas.ods")
    contracts = document.body.get_table(name="contracts")
    contracts.set_cell("D4", odfdo.Cell(formula="of:=[.B2]"))
    document.save(tmp_path / "box.ods")
    with pytest.raises(fe.DataError, match="cell D4: its formula has no saved value"):
        check_components(tmp_path / "box.ods")
    contracts.get_elements("table:table-row")[1].set_attribute(
        "table:number-rows-repeated", "1000000"
    )
    document.save(tmp_path / "box.ods")
    with pytest.raises(fe.DataError, match="'contracts' is over the limit"):
        check_components(tmp_path / "box.ods")


def zipped(content):
    with zipfile.ZipFile(raw := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("notes.txt", content)
    return raw.getvalue()


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("box.csv", lambda: b"name,points\nC01,4\n", "a CSV file holds one table"),
        ("box.xls", lambda: b"\xd0\xcf", r"use \.xlsx or \.ods"),
        ("box.xlsx", lambda: b"name,points\nC01,4\n", "not a workbook"),
        ("box.xlsx", lambda: exported("powerline")[:9000], "damaged workbook, or cut off"),
        ("box.xlsx", lambda: zipped(b"hello"), "damaged workbook"),
        ("box.ods", lambda: zipped(bytes(17 << 20)), "unpacks to more than the limit of 16 MB"),
        ("box.xlsx", lambda: bytes(17 << 20), "larger than the limit of 16 MB"),
    ],
)
def test_what_is_no_workbook_is_refused(tmp_path, file, content, message):
    (tmp_path / file).write_bytes(content())
    with pytest.raises(fe.DataError, match=f"^[^:]*{file}: [^:]*{message}"):
        check_components(tmp_path / file)


def test_components_are_not_written_under_the_name_of_a_csv_file(tmp_path):
    with pytest.raises(fe.DataError, match="a CSV file holds one table"):
        write_components(tmp_path / "box.csv", "future_energy")
    assert not list(tmp_path.iterdir())

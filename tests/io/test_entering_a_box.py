"""Entering a real box: all faults at once, slips, the picture, and a board without coordinates."""

import json
import math
import re
from itertools import combinations
from xml.etree import ElementTree

import openpyxl
import pytest
import tomlkit

import future_energy_env as fe
from future_energy_env.core.component_files import check_components, write_components
from tests.support import run_command


def saved(tmp_path, spoil, name="future_energy"):
    data = fe.load_game(name).ruleset.components.model_dump(mode="json", exclude_none=True)
    spoil(data)
    (tmp_path / "box.toml").write_text(tomlkit.dumps(data), "utf-8")
    return tmp_path / "box.toml"


def faults_of(path):
    with pytest.raises(fe.DataError) as raised:
        check_components(path)
    return str(raised.value).splitlines()


def test_every_fault_of_a_workbook_is_named_once_with_its_cell(tmp_path):
    edits = {
        ("contracts", "C5"): "wind",
        ("contracts", "G5"): "4 VP",
        ("contracts", "B9"): "cole",
        ("sites", "C4"): "left",
        ("sites", "E3"): "Atlantis",
        ("links", "C9"): "Goteborg",
        ("links", "B12"): "Lisbon",
        ("links", "C120"): "Nowhere",
        ("numbers", "C6"): 1,
        ("numbers", "C7"): "many",
    }
    write_components(path := tmp_path / "box.xlsx", "future_energy")
    book = openpyxl.load_workbook(path)
    for (sheet, cell), value in edits.items():
        book[sheet][cell] = value
    book.save(path)
    *faults, total = faults_of(path)
    assert sorted(re.search(r"sheet '(\w+)', cell (\w+)", f).groups() for f in faults) == sorted(
        edits
    )
    assert total == "That makes 10 faults."


def test_every_fault_of_a_toml_file_is_named_and_none_that_only_follows_from_one(tmp_path):
    def spoil(data):
        board = data["boards"]["large"]
        board["sites"][0]["regoin"] = board["sites"][0].pop("region")
        del board["sites"][1]["region"]
        board["links"] += [board["links"][0], ["Frankfurt", "Hamburk"]]
        data["prices"]["one_line"] = -1
        data["players"]["3"]["board"] = "smal"
        data["tiles"].update(coal=0, gas=0)

    wanted = ["one_line", "'regoin'", "region: is missing", "duplicate", "'Hamburk'"]
    wanted += ["too few for 2", "'smal'", "too few for 4"]
    faults = faults_of(saved(tmp_path, spoil))[:-1]
    assert [[word for word in wanted if word in fault] for fault in faults] == [[w] for w in wanted]


@pytest.mark.parametrize("name", fe.game_ids())
def test_the_shipped_components_get_counts_and_no_remark(tmp_path, name):
    inventory = check_components(saved(tmp_path, lambda data: None, name)).inventory
    assert inventory.counts
    assert inventory.remarks == []


def large(data):
    return data["boards"]["large"]


def misfile_a_site(data):
    by_height = sorted(large(data)["sites"], key=lambda site: site["y"])
    by_height[-1]["region"] = by_height[0]["region"]


@pytest.mark.parametrize(
    ("name", "spoil", "remark"),
    [
        ("future_energy", lambda d: d["contracts"].pop("C01"), "contracts is 23, but the rulebook"),
        ("future_energy", misfile_a_site, "is cut off from the rest of"),
        ("future_energy", misfile_a_site, "the regions differ in size"),
        ("future_energy", lambda d: large(d)["links"].pop(0), "start of the large board is 7"),
        ("future_energy", lambda d: d["contracts"]["C05"].update(points=40), "C05 scores 40"),
        ("future_energy", lambda d: d["tolls"].update(bank=2), "tolls.bank is 2, but the pub"),
        ("power_grid", lambda d: d["plants"]["13"].update(cities=4), "plants.13.cities is 4"),
        (
            "power_grid",
            lambda d: d["maps"]["germany"]["connections"].append(["Flensburg", "Passau", 3]),
            "Flensburg has a link across the board, to Passau",
        ),
        ("powerline", lambda d: d["boards"].popitem(), "boards is 5, but the rulebook has 6"),
    ],
)
def test_a_slip_gets_a_remark(tmp_path, capsys, name, spoil, remark):
    code, printed, _ = run_command(capsys, "components", "check", str(saved(tmp_path, spoil, name)))
    assert code == 0
    assert remark in printed


def unplace(sites):
    for site in sites:
        del site["x"], site["y"]


def test_a_board_without_coordinates_is_laid_out_and_plays_the_same(tmp_path):
    path = saved(tmp_path, lambda data: unplace([large(data)["start"], *large(data)["sites"]]))
    game, shipped = fe.load_game("future_energy", components=path), fe.load_game("future_energy")
    assert (game.playouts(20, seed=0).scores == shipped.playouts(20, seed=0).scores).all()
    points = [(site["x"], site["y"]) for site in large(game.components)["sites"]]
    assert min(math.dist(*pair) for pair in combinations(points, 2)) > 30
    assert check_components(path).inventory.remarks == []


def test_a_site_without_coordinates_goes_among_its_neighbours_which_stay(tmp_path):
    path = saved(tmp_path, lambda data: unplace(large(data)["sites"][:1]))
    own, usual = (
        large(fe.load_game("future_energy", components=c).components) for c in (path, None)
    )
    assert own["sites"][1:] == usual["sites"][1:]
    assert math.dist(*((b["sites"][0]["x"], b["sites"][0]["y"]) for b in (own, usual))) < 80
    (fault,) = faults_of(saved(tmp_path, lambda data: large(data)["sites"][0].pop("x")))
    assert fault.endswith("give both x and y, or neither")


@pytest.mark.parametrize(("name", "sheet"), [("power_grid", "cities"), ("powerline", "stations")])
def test_a_workbook_needs_no_columns_for_coordinates(tmp_path, name, sheet):
    write_components(path := tmp_path / "box.xlsx", name)
    book = openpyxl.load_workbook(path)
    book[sheet].delete_cols([cell.value for cell in book[sheet][1]].index("x") + 1, 2)
    book.save(path)
    json.dumps(fe.load_game(name, components=path).components, allow_nan=False)


def test_link_ends_and_regions_have_drop_down_lists_that_follow_the_names(tmp_path):
    write_components(path := tmp_path / "box.xlsx", "future_energy")
    book, board = openpyxl.load_workbook(path), large(fe.load_game("future_energy").components)

    def offered(sheet, column):
        lists = book[sheet].data_validations.dataValidation
        (formula,) = (each.formula1 for each in lists if str(each.sqref).startswith(column))
        for (cell,) in book["lists"][formula.removeprefix("lists!")]:
            source, letter, row = re.match(r"=INDEX\('(\w+)'!(\w):\w,(\d+)", cell.value).groups()
            yield book[source][f"{letter}{row}"].value

    book["sites"].append(["large", "Évora"])
    names = {"Évora", *(name for link in board["links"] for name in link)}
    assert names <= set(offered("links", "B")) == set(offered("links", "C"))
    assert set(board["regions"]) <= set(offered("sites", "E"))


@pytest.mark.parametrize(
    ("name", "shown"),
    [("future_energy", "C24"), ("power_grid", "Seattle"), ("powerline", "West Wind")],
)
def test_the_picture_shows_the_box_and_replaces_only_its_like(tmp_path, capsys, name, shown):
    out = tmp_path / "board.svg"
    command = ["components", "draw", str(saved(tmp_path, len, name)), "--out", str(out)]
    assert run_command(capsys, *command)[0] == 0
    assert shown in (texts := list(ElementTree.parse(out).getroot().itertext()))
    if name == "future_energy":
        key = "S is the start. × is closed in games with fewer players."
        assert {"The large board", "S is the start.", "The small board", key} <= set(texts)
    if name == "powerline":
        assert run_command(capsys, *command)[0] == 0
        out.write_text("<svg>my own</svg>")
        assert run_command(capsys, *command)[0] == 2

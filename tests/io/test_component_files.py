"""Component files as people save them, and as they get them wrong."""

import codecs
import re
import unicodedata

import pytest
import tomlkit

import future_energy_env as fe
from future_energy_env.core.component_files import check_components, export_components

GAME = fe.load_game("future_energy")
SAVED_AS = {
    "byte-order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16, big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "UTF-32, big-endian": lambda text: codecs.BOM_UTF32_BE + text.encode("utf-32-be"),
    "no-break spaces": lambda text: text.replace(" = ", "\u00a0=\u202f").encode(),
    "zero-width spaces": lambda text: text.replace("\n", "\u200b\n\ufeff").encode(),
    "numbers as text": lambda text: re.sub(r"(?m)^(\w+ = )(\d+)\b", r'\1"\2"', text).encode(),
    "curly quotes": lambda text: re.sub('"(.*?)"', r"“\1”", text).encode(),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("name", fe.game_ids())
@pytest.mark.parametrize("form", SAVED_AS)
def test_an_exported_file_gives_the_same_game_however_it_is_saved(tmp_path, name, form):
    path = tmp_path / "my box é.toml"
    path.write_bytes(SAVED_AS[form]("# Ma boîte\n" + export_components(name)))
    assert fe.load_game(name, components=path).describe() == fe.load_game(name).describe()
    assert check_components(path)[:2] == (name, list(fe.load_game(name).ruleset.player_counts))


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_name_may_have_accents_and_be_written_in_any_case(tmp_path, form):
    site = GAME.components["boards"]["large"]["sites"][0]["name"]
    text = export_components("future_energy").replace(f'name = "{site}"', 'name = "Évora"')
    text = text.replace(f'"{site}"', '"éVORA"').replace('"coal"', '"Coal"')
    text = text.replace("[prices]", "[PRICES]").replace("one_line =", "One_Line =")
    path = tmp_path / "box.toml"
    path.write_bytes(SAVED_AS[form](text))
    game = fe.load_game("future_energy", components=path)
    assert game.parse_action("move ÉVORA") == GAME.parse_action(f"move {site}")
    assert (game.playouts(50, seed=0).scores == GAME.playouts(50, seed=0).scores).all()


def isolate_a_site(data):
    board = data["boards"]["large"]
    board["links"] = [link for link in board["links"] if board["sites"][-1]["name"] not in link]


def add_sites(data):
    sites = data["boards"]["large"]["sites"]
    sites += [{**sites[0], "name": f"new {number}"} for number in range(5)]


def links(data):
    return data["boards"]["large"]["links"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (isolate_a_site, r"boards\.large.*disconnected: no way from the start to"),
        (lambda d: links(d).append(links(d)[0][::-1]), r"boards\.large.*links\.\d+.*duplicate"),
        (lambda d: links(d).append([links(d)[0][0], "Atlantis"]), r"links\.\d+.*Atlantis"),
        (lambda d: d["contracts"]["C01"]["icons"].append("wind"), r"contracts\.C01\.icons.*wind"),
        (lambda d: d["tiles"].update(coal=0, gas=0), "tiles: too few"),
        (lambda d: d["supply"].update(money=2**31), r"supply\.money.*0 to 1,?000"),
        (lambda d: d["prices"].update(one_lane=1), "prices.*one_lane.*one_line"),
        (lambda d: d.pop("tolls"), "tolls"),
        (lambda d: d.update(format=3), "format: version 3 is newer"),
        (lambda d: d.update(game="powerline_v0"), "game: expected 'future_energy_v0'"),
        (add_sites, r"boards\.large\.sites.*49"),
    ],
)
def test_a_fault_is_named_with_its_file_and_place(tmp_path, spoil, message):
    data, path = GAME.components, tmp_path / "box.toml"
    spoil(data)
    path.write_text(tomlkit.dumps(data))
    with pytest.raises(fe.DataError, match=rf"box\.toml: .*{message}"):
        fe.load_game("future_energy", components=path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"# nothing yet", "format"),
        (b"format = 1\n[supply\n", "not valid TOML.*line 2"),
        (b"\x81\x8d\xff", "not a text file"),
        (b"#" * (2**20 + 1), "limit of 1 MB"),
        (None, "cannot be read"),
    ],
    ids=["empty", "only a comment", "cut off", "binary", "too large", "missing"],
)
def test_what_is_no_component_file_is_refused(tmp_path, content, message):
    if content is not None:
        (tmp_path / "box.toml").write_bytes(content)
    with pytest.raises(fe.DataError, match=rf"box\.toml: .*{message}"):
        fe.load_game("future_energy", components=tmp_path / "box.toml")


def test_an_override_changes_the_rule_and_needs_no_other_engine():
    dear = fe.load_game("future_energy", overrides={"prices.one_line": 2})
    money = []
    for game in (GAME, dear):
        state = game.new_state(0)
        state.apply(next(a for a in state.legal_actions() if game.action_layout[a].kind == "line"))
        money += [event.amount for event in state.history() if event.kind == "purchase"]
    assert money == [1, 2]
    assert dear.backend.engine is GAME.backend.engine
    assert fe.load_game("future_energy").components["prices"]["one_line"] == 1


def test_an_export_with_overrides_keeps_the_comments(tmp_path):
    text = export_components("future_energy", {"prices.one_line": 2})
    assert "# printed: a single line" in text
    assert tomlkit.parse(text)["prices"]["one_line"] == 2

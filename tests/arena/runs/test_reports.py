import base64
import csv
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import future_energy_env as fe
from future_energy_env.arena import run_balance, run_tournament
from future_energy_env.core.registry import find_ruleset
from tests.arena.helpers import short_game
from tests.support import run_command

SCRIPT, FORMULA = "<script>alert(1)</script>", "=1+1"
NAMES = [SCRIPT, FORMULA, r"$\bad{$ [/bold]", "_风电 @me"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.plotted, self.sources = set(), [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]
        if tag == "img":
            svg = ElementTree.fromstring(base64.b64decode(self.sources[-1].partition(",")[2]))
            self.plotted += svg.itertext()

    def handle_data(self, data):
        self.texts.append(data.strip())


def csv_rows(results, path):
    results.export(path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_entrants_names_stay_text_in_the_page_its_plots_and_the_csv(tmp_path):
    entrants = dict.fromkeys(NAMES, "random")
    results = run_tournament(entrants, short_game(), deals=3, seed=0, out=tmp_path)
    page = Page(results.write_report())
    assert "script" not in page.tags
    assert all(source.startswith("data:") for source in page.sources)
    for name in NAMES:
        assert any(text.endswith((f". {name}", f"= {name}")) for text in page.texts)
        assert name in page.plotted
    cells = {cell for row in csv_rows(results, tmp_path / "games.csv") for cell in row}
    assert {SCRIPT, f"'{FORMULA}"} <= cells
    assert not any(cell.startswith(("=", "+", "@")) for cell in cells)


def test_sites_names_stay_text_in_the_health_report_and_the_csv(tmp_path):
    text = json.dumps(short_game().components)
    renamed = text.replace('"Frankfurt"', json.dumps(FORMULA)).replace('"Lyon"', json.dumps(SCRIPT))
    game = fe.load_game("future_energy", components=json.loads(renamed))
    results = run_balance(game, deals=30, strong=None, out=tmp_path)
    page = Page(results.write_report())
    assert "script" not in page.tags
    assert SCRIPT in page.texts
    assert any(FORMULA in text for text in page.texts)
    assert page.texts.index(results.report.answer[0]) < page.texts.index("Seats")
    rows = csv_rows(results, tmp_path / "games.csv")
    assert f"use: Sites built on: {FORMULA}" in rows[0]
    assert not any(cell.startswith("=") for row in rows for cell in row)


@pytest.mark.parametrize("name", fe.game_ids())
@pytest.mark.parametrize("end", [0, -1], ids=["fewest", "most"])
def test_every_game_gets_both_reports_at_its_extreme_player_counts(tmp_path, name, end):
    game = fe.load_game(name, num_players=find_ruleset(name).player_counts[end])
    ranking = run_tournament(["random", "greedy"], game, deals=8, seed=0, out=tmp_path / "t")
    assert ranking.answer.startswith("greedy is the strongest entrant.")
    assert (ranking.standings.entrants[0].win_share is None) == (game.num_players == 1)
    assert ranking.record(5).replay().is_terminal
    health = run_balance(game, deals=4, strong=None, out=tmp_path / "b")
    (found,) = health.findings.health
    total = sum(source.mean.mean for source in found.sources.values())
    assert total == pytest.approx(found.means["score"].mean)
    assert "greedy (simple) beats a random player" in health.answer


def test_the_commands_play_report_and_reopen(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    entry = ["tournament", "[/bold]=greedy", "random", "--deals", "8", "--players", "2"]
    code, out, _ = run_command(capsys, *entry)
    assert (code, out.splitlines()[0]) == (0, "[/bold] is the strongest entrant.")
    (folder,) = (tmp_path / "runs").iterdir()
    assert (folder / "report.html").is_file()

    reopen = ["tournament", "--open", str(folder), "--json", "--record", "3", "--export", "g.csv"]
    assert json.loads(run_command(capsys, *reopen)[1])["games"] == 16
    assert fe.load_record(folder / "game-3.json").replay().is_terminal
    assert len((tmp_path / "g.csv").read_text().splitlines()) == 17

    vary = ["--vary", "max_rounds=1,2", "--set", "max_rounds=3", "--deals", "9", "--strong", "none"]
    summary = json.loads(run_command(capsys, "balance", *vary, "--json")[1])
    rounds = [e["effect"]["mean"] for e in summary["effects"] if e["measure"]["key"] == "rounds"]
    assert rounds == [-2, -1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tournament"], "name the entrants"),
        (["tournament", "random", "--export", "games.txt"], "must end in .csv or .parquet"),
        (["tournament", "random", "--record", "last"], "expected a game's number"),
        (["tournament", "--open", "nowhere"], "there is no such file"),
        (["balance", "--vary", "supply.money"], "expected KEY=VALUE"),
    ],
)
def test_a_slip_on_the_command_line_is_explained_before_any_play(
    tmp_path, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    code, _, errors = run_command(capsys, *arguments)
    assert code == 2
    assert message in errors
    assert not list(tmp_path.iterdir())

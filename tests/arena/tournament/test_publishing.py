"""The site, the feedback, and how both tell of forfeits."""

import contextlib
import csv
import html
import re
import shlex
import sqlite3
from pathlib import Path

import pytest

import future_energy_env as fe
from future_energy_env.arena import open_results, run_tournament
from future_energy_env.arena.tournament import checking
from future_energy_env.arena.tournament.generated_folder import file_names
from future_energy_env.arena.tournament.publishing import without_paths
from future_energy_env.core.records import transcript
from tests.arena.helpers import query, short_game, write_bot, write_folder, write_program, zipped
from tests.support import run_command
from tests.table.browser import LAPTOP, chromium

pytestmark = pytest.mark.slow
GAME = short_game(num_players=3, max_rounds=1)
SEED = 7_340_912_665_018_274_153  # long enough not to occur in a page by chance
SCRIPT = "</script><script>alert(1)</script><img>"
PHONE = {"width": 360, "height": 740}
QUITTER = """
    class Bot(fe.Agent):
        def act(self, view):
            print("quitter's diary")
            raise RuntimeError("quitter's password")
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("organiser")
    chatty = write_program(folder / "chatty", 'print("chatty\'s diary", file=sys.stderr)')
    flaky = write_program(folder / "flaky", moving="assert moves < 2")
    broken = write_folder(folder / "broken", bot_toml='run = ["sh", "-c", "echo my typo >&2"]')
    entrants = [write_bot(folder, QUITTER), chatty, flaky, broken, "greedy"]
    entrants.append(f"{SCRIPT}=random")
    with pytest.warns(UserWarning, match="Left out: broken"):
        return run_tournament(
            entrants, GAME, deals=2, seed=SEED, out=folder / "run", skip_broken=True
        )


@pytest.fixture(scope="module")
def site(results, tmp_path_factory):
    return results.write_site(tmp_path_factory.mktemp("site"), replays=6).parent


def text_in(folder):
    return "".join(path.read_text("utf-8") for path in Path(folder).rglob("*") if path.is_file())


def test_every_record_agrees_with_its_row(results, tmp_path):
    seats = ", ".join(f"{column}_{seat}" for column in ("score", "win") for seat in range(3))
    forfeiters = set()
    for game, *row in query(results.path, f"SELECT game, {seats} FROM games"):
        results.record(game).save(tmp_path / "game.json")
        record = fe.load_record(tmp_path / "game.json")
        state, faults = record.replay(), [f for f in results.stored.faults() if f.game == game]
        winners = [seat for seat in range(3) if row[3 + seat]]
        assert state.scores() == record.result["scores"] == row[:3]
        assert state.winners() == record.result["winners"] == winners
        assert [sum(items.values()) for items in state.score_items()] == row[:3]
        assert record.forfeits == tuple((f.seat, f.move, f.kind) for f in faults)
        assert state.forfeiter == (faults[0].seat if faults else None)
        assert "\n".join(transcript(record)).count("and forfeits") == len(faults)
        forfeiters.add(len(faults))
    assert forfeiters >= {1}


def test_a_game_that_all_forfeit_has_no_winner(tmp_path):
    bot = write_program(tmp_path / "bot", moving="1 / 0")
    state = run_tournament([bot], GAME, deals=1, out=tmp_path).record(0).replay()
    assert (state.winners(), state.scores()) == ([], [0, 0, 0])
    assert "Every player forfeited" in state.clone().draw()


def test_nobody_is_credited_with_a_substitutes_dealings(tmp_path):
    entrants = [write_program(tmp_path / "quitter", moving="1 / 0"), "a=greedy", "b=greedy"]
    results = run_tournament(
        entrants, short_game(num_players=3, max_rounds=6), deals=2, seed=0, out=tmp_path
    )
    builds = [
        e for g in range(6) for e in results.record(g).replay().history() if e.kind == "joint_build"
    ]
    assert {seat for event in builds for seat in (event.player, event.other)} == {0, 1, 2}
    for table in results.standings.pairs:
        assert {name: set(row) for name, row in table.rates.items()} == {
            "quitter": set(),
            "a": {"b"},
            "b": {"a"},
        }


def test_the_site_has_no_seed_path_or_log(results, site):
    seeds = [
        results.stored.settings["seed"],
        *(s for (s,) in query(results.path, "SELECT seed FROM games")),
    ]
    secrets = [*map(str, seeds), "organiser", "diary", "password", "typo", "AssertionError"]
    text = text_in(site)
    assert [secret for secret in secrets if secret in text] == []
    report = results.write_report().read_text("utf-8")
    assert all(secret in report for secret in (str(seeds[0]), "organiser", "AssertionError"))
    assert 1 < len(list(site.glob("games/*"))) <= 6
    assert len(list(site.glob("entrants/*"))) == 5


def test_an_entrants_page_links_each_of_its_games_on_the_site(results, site):
    stored = results.stored
    games = {int(re.search(r"\d+", path.name)[0]): path.name for path in site.glob("games/*")}
    for name in ("chatty", "flaky", "greedy"):
        page = (site / "entrants" / f"{name}.html").read_text("utf-8")
        seated = {g: [stored.entrants[n].name for n in stored.table(g, 0)] for g in games}
        own = {file for game, file in games.items() if name in seated[game]}
        assert own and set(re.findall(r'href="../games/(.*?)["#]', page)) == own


def test_equal_win_shares_share_a_place_and_an_entrant_is_told_its_gaps(results, site):
    *winners, first, second = results.standings.entrants  # the two that always forfeit never win
    assert first.win_share.mean == second.win_share.mean == 0
    assert first.place == second.place == 1 + sum(e.win_share.mean > 0 for e in winners)
    assert f"{first.place}= flaky" in (site / "index.html").read_text("utf-8")
    page = (site / "entrants/flaky.html").read_text("utf-8")
    above = [entrant for entrant in winners if entrant.win_share.mean][-1]
    assert re.search(rf"Place {first.place} of 5, by win share, tied with .*bot\.py", page)
    assert f"It is {100 * above.win_share.mean:.1f} percentage points behind" in page


def test_the_standings_have_a_row_for_each_entrant_and_replace_no_marks(results, tmp_path):
    for _ in range(2):
        path = results.write_standings(tmp_path / "marks.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        *ranked, broken = csv.DictReader(file)
    for row, entrant in zip(ranked, results.standings.entrants, strict=True):
        assert (row["entrant"], int(row["place"])) == (entrant.name, entrant.place)
        assert (int(row["games"]), int(row["forfeits"])) == (6, entrant.forfeits)
        figures = [float(row[f"win_share{end}"]) for end in ("", "_low", "_high")]
        share = entrant.win_share
        assert figures == pytest.approx([share.mean, share.low, share.high], abs=1e-4)
    assert {row["handed_in"] for row in ranked} == {"bot.py", "chatty", "flaky", "greedy", "random"}
    assert (broken["entrant"], broken["status"], broken["place"]) == ("broken", "does not load", "")
    assert {row["handed_in"] for row in ranked if row["built_in"] == "yes"} == {"greedy", "random"}
    homes = {home.parent.name for home in results.write_feedback(tmp_path, 0).glob("*/index.html")}
    assert {row["feedback_folder"] for row in (*ranked, broken)} == homes
    path.write_bytes(marked := path.read_bytes().replace(b"\r\n", b",mark\r\n"))
    with pytest.raises(fe.OptionError, match="holds more than standings"):
        results.write_standings(path)
    assert path.read_bytes() == marked
    solo = run_tournament(
        {"=1+1": "random"}, fe.load_game("powerline", num_players=1), deals=1, out=tmp_path
    )
    assert "\n1,'=1+1,random,ranked,1,0,,,," in solo.write_standings(tmp_path / "s.csv").read_text()


def test_feedback_has_an_entrants_own_faults_logs_and_games_and_nobody_elses(results):
    folder = results.write_feedback(replays=1)
    assert folder == results.path.with_name("feedback")
    (quitter,) = map(text_in, folder.glob("bot-py.*"))
    chatty, seed = text_in(folder / "chatty"), str(results.stored.settings["seed"])
    assert quitter.count("quitter's diary") == 6 and "RuntimeError: quitter's password" in quitter
    assert chatty.count("chatty's diary") == 6 and "Place " in chatty
    assert "<h1>Your bot crashed in 6 of 6 games.</h1>" in quitter
    assert re.search(r"The cause: </b>bot\.py, line \d+: RuntimeError", quitter)
    assert "<h1>Your bot played 6 games, and forfeited none.</h1>" in chatty
    assert '<a href="log.txt">' in chatty
    assert "chatty's" not in quitter and not re.search("quitter|organiser|Assertion", chatty)
    assert seed not in text_in(folder)
    (replay,) = folder.glob("flaky/game-*.html")
    assert '"kind":"exit"' in replay.read_text("utf-8")
    assert [path.name for path in (folder / "greedy").iterdir()] == ["index.html"]
    assert (folder / "broken" / "log.txt").read_text() == "my typo\n"


@pytest.mark.filterwarnings("ignore:The entrants have changed")
def test_writing_again_removes_only_our_own_stale_pages(tmp_path):
    site = write_folder(tmp_path / "site", notes_txt="mine")
    field = ["a=random", "b=random", "c=random"]
    for entrants, leaving in ((field, []), ([*field, "d=greedy"], ["a"])):
        results = run_tournament(entrants, GAME, deals=1, out=tmp_path / "run", withdraw=leaving)
        results.write_site(site, replays=1)
    assert sorted(path.stem for path in site.glob("entrants/*")) == ["b", "c", "d"]
    assert len(list(site.glob("games/*"))) == 1 and (site / "notes.txt").read_text() == "mine"
    with pytest.raises(fe.OptionError, match="not ours to replace"):
        results.write_site(write_folder(tmp_path / "home page", index_html="mine"))
    with pytest.raises(fe.OptionError, match="holds results or feedback"):
        results.write_site(tmp_path)
    with pytest.raises(fe.OptionError, match="feedback is private"):
        results.write_feedback(site / "feedback")


@pytest.mark.filterwarnings("ignore:The entrants have changed")
def test_after_a_withdrawal_feedback_lists_as_many_faults_as_it_counts(tmp_path):
    field = [write_program(tmp_path / "flaky", moving="1 / 0"), "a=random", "b=random"]
    settings = {"deals": 2, "out": tmp_path, "sandbox": False}
    run_tournament(field, game := short_game(num_players=2, max_rounds=1), **settings)
    results = run_tournament(field, game, withdraw=["b"], **settings)
    page = (results.write_feedback(replays=0) / "flaky/index.html").read_text("utf-8")
    counted, _, uncounted = page.partition("no longer count")
    counted = counted.partition("<main>")[2]
    assert counted.count("ZeroDivisionError") == results.standings.entrants[-1].forfeits
    assert uncounted.count("ZeroDivisionError") == 2


def test_a_bot_that_does_not_load_is_traced_to_its_file(tmp_path):
    bot = write_program(tmp_path / "bot", "print('hello')", manifest='name = "Ada L"')
    entrants = [zipped(bot, tmp_path / "team7.zip"), write_program(tmp_path / "quiet")]
    settings = {"deals": 1, "out": tmp_path, "skip_broken": True, "sandbox": False}
    with pytest.warns(UserWarning, match=r"Ada L \(team7.zip\) cannot be loaded"):
        results = run_tournament(entrants, short_game(num_players=2, max_rounds=1), **settings)
    with results.write_standings(tmp_path / "s.csv").open(encoding="utf-8-sig") as file:
        _, row = csv.DictReader(file)
    assert (row["entrant"], row["handed_in"]) == ("Ada L", "team7.zip")
    feedback = results.write_feedback(replays=0)
    assert "future-energy check team7.zip " in text_in(feedback / row["feedback_folder"])
    assert "log.txt" not in text_in(feedback / "quiet")


def test_feedback_has_a_check_command_with_the_tournaments_game_and_limits(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    changes = {"modules": ["largest_grid", "new_grounds"], "overrides": {"prices.one_line": 3}}
    game = short_game(num_players=2, max_rounds=1, **changes)
    limits = {"move_time": 2.5, "start_time": 90, "memory": 999, "sandbox": False}
    bot = write_program(tmp_path / "my bot", moving="1 / 0")
    page = text_in(
        run_tournament([bot], game, deals=1, out="run", **limits).write_feedback(None, 0)
    )
    command = html.unescape(re.search("future-energy (check .*?)<", page)[1])
    checked = []

    def check_entrant(entrant, game, **settings):
        checked.append((entrant, game.describe(), {key: settings[key] for key in limits}))
        return checking.Check(entrant, 1, (), None, None, "")

    monkeypatch.setattr(checking, "check_entrant", check_entrant)
    assert run_command(capsys, *shlex.split(command))[0] == 0
    assert checked == [("my bot", game.describe(), limits)]


@pytest.mark.parametrize("is_from_0_2", [False, True])
def test_a_move_that_ran_out_of_time_is_the_slowest(tmp_path, is_from_0_2):
    bot = write_program(tmp_path / "slow", moving="moves == 2 and time.sleep(60)")
    game = short_game(num_players=2, max_rounds=1)
    path = run_tournament([bot], game, deals=1, move_time=0.5, out=tmp_path, sandbox=False).path
    if is_from_0_2:
        with contextlib.closing(sqlite3.connect(path)) as db, db:
            db.execute("UPDATE games SET slowest_0 = 0.036, slowest_1 = 0.036")
    results = open_results(path)
    assert results.standings.entrants[0].slowest_move >= 0.5
    note = results.report.sections[0].blocks[0].rows[0][-1].note
    assert re.fullmatch(r"cut off at .*s", note)
    (cause,) = {fault.text for fault in results.stored.faults()}
    assert "flush" not in cause  # it had answered a move


def test_the_command_writes_both_and_warns_of_a_seed_that_can_be_guessed(tmp_path, capsys):
    name = "The Society for Exceedingly Long Names: second attempt, with feeling"
    bot = write_program(tmp_path / "ada")
    flags = ["--set", "max_rounds=1", "--players", 2, "--deals", 1, "--seed", 7, "--replays", 0]
    places = ["--out", tmp_path / "run", "--site", tmp_path / "site"]
    code, out, errors = run_command(capsys, "tournament", f"{name}=greedy", bot, *flags, *places)
    assert code == 0 and f". {name} " in out and "Ordered by win share." in out
    assert "Anyone can guess the seed 7" in errors
    assert (tmp_path / "site/index.html").is_file() and (
        tmp_path / "run/feedback/ada/log.txt"
    ).is_file()
    code, _, errors = run_command(
        capsys, "tournament", "random", "--out", tmp_path / "x", "--site", tmp_path / "x"
    )
    assert code == 2 and "give the site its own folder" in errors and not (tmp_path / "x").exists()


@pytest.mark.parametrize(
    ("agent", "public"),
    [
        ("/home/lr=3/ada/bot.py:Bot:book=/srv/open.txt,n=2", "bot.py:Bot:book=open.txt,n=2"),
        ("C:\\runs\\policy.onnx", "policy.onnx"),
        ("theirs:book=../private/open.txt", "theirs:book=open.txt"),
    ],
)
def test_an_unnamed_entrant_is_shown_without_its_paths(agent, public):
    assert without_paths(agent, agent)[0] == public
    assert without_paths("AC/DC", agent)[0] == "AC/DC"


def test_names_that_look_alike_get_files_of_their_own():
    files = file_names(["Ada", "ada", "../ada", "ada?", "风", "电", "Bob", "Aux"])
    assert len({name.lower() for name in files.values()}) == 8 and files["Bob"] == "Bob"
    assert files["Aux"].startswith("_Aux")  # Windows keeps that name for a device
    assert all(re.fullmatch(r"\w[\w.-]*", name, re.ASCII) for name in files.values())


def test_the_site_works_from_disk_in_a_browser_on_a_laptop_and_a_phone(results, site):
    name, problems = SCRIPT, []
    with chromium() as browser:
        for size in (LAPTOP, PHONE):
            page = browser.new_page(viewport=size)
            page.on("pageerror", problems.append)
            page.on("dialog", problems.append)
            page.on("console", lambda note: note.type == "error" and problems.append(note.text))
            page.on("request", lambda r: r.url.startswith(("file:", "data:")) or problems.append(r))

            def visit(link, page=page):
                link.first.click()
                page.wait_for_load_state()
                assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

            page.goto((site / "index.html").as_uri())
            board = page.locator("table").first
            assert board.locator("tbody tr").count() == 5
            assert re.search(r"1\. greedy\s+[\d.]+%\s+[\d.]+–[\d.]+%", board.inner_text())
            assert board.get_by_text("Forfeits").is_visible()
            assert board.evaluate("table => table.offsetWidth <= table.parentNode.clientWidth")
            visit(page.get_by_role("link", name=name))
            assert page.locator("h1").inner_text() == name and not page.locator("img").count()
            visit(page.get_by_role("link", name="Head to head"))
            visit(page.get_by_role("link", name="flaky"))
            visit(page.get_by_role("link", name="Game "))
            assert "flaky crashed or quit here" in page.locator("#notice").inner_text()
            assert not page.locator("#place").inner_text().startswith("Move 0/")
            assert "flaky forfeited at move" in page.locator("#forfeits").inner_text()
            page.click("#last")
            assert "flaky" not in page.locator("#result h2").inner_text()
            assert "Substitute for" in page.locator("#board").text_content()
            assert "the substitute for flaky" in page.locator("#log").inner_text()
            visit(page.get_by_role("link", name="flaky’s page"))
            assert page.url.endswith("entrants/flaky.html")
    assert problems == []
    for page in site.rglob("*.html"):
        for link in re.findall(r'<a href="(.*?)["#]', page.read_text("utf-8")):
            assert (page.parent / link).is_file()

"""A balance report answers what was asked, about what was played."""

import json
import re
import shutil

import pytest

import future_energy_env as fe
from future_energy_env.arena import open_results, run_balance
from future_energy_env.arena.balance import measures
from future_energy_env.core.component_files import write_components
from future_energy_env.io.files import write_text
from tests.arena.balance.helpers import effect_of
from tests.arena.helpers import short_game, stored_games
from tests.support import ROOT


@pytest.mark.parametrize(
    ("vary", "headline"),
    [
        (
            {"supply.money": [[0, 0, 0, 30]]},
            r"€30 by seat .now €2 each. makes the seats less fair: the 4th",
        ),
        (
            {"given_tiles.3": ["gas"]},
            r"Setting given_tiles\.3 to gas .* seats.*: the 4th seat wins",
        ),
        (
            {"tolls.bank": [0]},
            r"^Lowering the toll to the bank from €1 to €0: players pay €\S+ less",
        ),
        ({"points.empty_space": [5]}, r"1 to 5: a player gets \d+ more points from empty spaces"),
        (
            {"max_rounds": [1, 3]},
            r"on rounds from 2 to .: games are 1.0 rounds \w+ \(..0 instead of",
        ),
        (
            {"prices.one_line": [3]},
            r"^Raising a line's price from €1 to €3: players lay \S+ fewer lines a game \(\S+ inst",
        ),
    ],
)
def test_the_headline_is_about_the_thing_varied(tmp_path, vary, headline):
    results = run_balance(short_game(), vary=vary, deals=150, strong=None, out=tmp_path)
    assert re.search(headline, results.report.answer[0])


def test_the_headline_goes_on_to_what_follows_from_the_direct_effect(tmp_path):
    asked = {"vary": {"prices.one_line": [3]}, "deals": 150, "strong": None}
    report = run_balance(short_game(), out=tmp_path, **asked).report
    headline, *rest = report.answer
    assert re.search(r"fewer lines a game \(.*\), and a player ends with \S+ fewer po", headline)
    assert report.chart.panels[0].axis == "A player's final points"
    assert "a player ends with" not in " ".join(rest)


@pytest.mark.parametrize("asked", [{}, {"vary": {"given_tiles.1": ["gas"]}}])
def test_a_game_whose_first_seat_has_a_gift_already_gets_its_report(tmp_path, asked):
    game = short_game(given_tiles={0: "investor"})
    headline, *_ = run_balance(game, deals=4, strong=None, out=tmp_path, **asked).report.answer
    assert "the seats" in headline


def test_a_game_is_told_in_its_own_units(tmp_path):
    game = fe.load_game("power_grid", max_rounds=3)
    results = run_balance(game, vary={"supply.money": [20]}, deals=40, strong=None, out=tmp_path)
    assert results.answer.startswith("Lowering starting money from 50 Elektro to 20 Elektro: ")
    assert "fewer cities" in results.answer
    assert "points" not in results.answer


def test_ones_own_components_are_named_with_their_differences_and_without_the_caveat(tmp_path):
    write_components(box := tmp_path / "my box.toml", "future_energy", {"contracts.C05.points": 9})
    run_balance(short_game(components=box), deals=2, strong=None, out=tmp_path / "own")
    box.unlink()
    own = open_results(tmp_path / "own").report
    assert own.answer[0].endswith("(components: my box.toml).")
    assert [own.answer[2], own.answer[-1]] == [
        "The components are my box.toml, and differ from the shipped ones in "
        "contracts.C05.points (4 → 9).",
        "The options differ from the defaults in max_rounds=2.",
    ]
    assert "stand-ins" not in own.scope
    assert "stand-ins" in run_balance(short_game(), deals=2, strong=None, out=tmp_path).report.scope


def test_a_report_says_what_a_file_changes_and_a_rerun_notices_an_edit(tmp_path):
    game, file = short_game(), tmp_path / "dear.toml"
    text = game.ruleset.component_file.read_text()

    def run(price):
        write_text(file, text.replace("one_line = 1", f"one_line = {price}"))
        return run_balance(game, vary={"components": file}, deals=4, strong=None, out=tmp_path)

    results = run(3)
    (table,) = next(s for s in results.report.sections if "files change" in s.title).blocks
    assert [row[1:] for row in table.rows] == [["prices.one_line", "1", "3"]]
    assert re.search(r"How sure: not yet\. .* About [\d,]+ deals would settle it", results.answer)
    with pytest.raises(fe.OptionError, match=r"the variant components=.*dear\.toml has changed"):
        run(2)


def test_a_report_names_the_board_that_was_played_and_the_changes_that_were_not(tmp_path):
    game = fe.load_game("future_energy")
    board = game.components["boards"]["large"]
    write_components(
        box := tmp_path / "mine.toml", "future_energy", {"boards.large.links": board["links"][:-1]}
    )
    three, four = (
        run_balance(
            short_game(components=box, num_players=n), deals=2, strong=None, out=tmp_path / str(n)
        ).report
        for n in (3, 4)
    )
    assert three.answer[0].endswith("(components: mine.toml, whose changes were not in play).")
    assert "Changed but not in play: boards.large needs num_players=4." in three.answer
    assert "The game has the small board." in three.scope
    assert "stand-ins" in three.scope
    assert "The game has the large board." in four.scope
    assert "not in play" not in " ".join(four.answer)


def test_the_json_is_enough_to_repeat_a_run_whose_file_is_gone(tmp_path):
    write_components(box := tmp_path / "dear.toml", "future_energy", {"prices.one_line": 3})
    game, asked = short_game(overrides={"tolls.bank": 2}), {"deals": 3, "strong": None}
    first = run_balance(game, vary={"components": box}, seed=None, out=tmp_path / "a", **asked)
    box.unlink()
    told = json.loads(json.dumps(first.to_dict()))
    assert (told["release"], told["overrides"]) == (first.stored.release, {"tolls.bank": 2})
    (variant,) = told["variants"].values()
    game = fe.load_game(told["game"], overrides=told["overrides"], **told["options"])
    changed = fe.load_game(told["game"], overrides=variant["overrides"]).components
    (agent,) = told["settings"]["entrants"].values()
    asked = {
        "agent": agent,
        "deals": told["settings"]["deals"],
        "seed": told["seed"],
        "strong": None,
    }
    again = run_balance(game, vary={"components": changed}, out=tmp_path / "b", **asked)
    assert stored_games(again.path) == stored_games(first.path)


def test_a_new_measure_needs_only_its_line_in_the_table(tmp_path, monkeypatch):
    best = measures.Measure("best_score", "best score")
    monkeypatch.setitem(measures.FOR_ALL_GAMES, best, lambda games: games.score.max(axis=1))
    asked = {"deals": 4, "strong": None}
    tune = {"tune": {"max_rounds": [3]}, "targets": "best_score=20", "trial_deals": 2}
    for name, more in ("health", {}), ("tune", tune):
        results = run_balance(short_game(), out=tmp_path / name, **asked, **more)
        tables = [b for s in results.report.sections for b in s.blocks if hasattr(b, "rows")]
        assert "Best score" in [row[0] for table in tables for row in table.rows]
    assert effect_of(results.findings.effects, "max_rounds=3", "best_score").effect.mean > 0


def test_a_run_of_the_first_release_goes_on(tmp_path):
    path = shutil.copy(ROOT / "tests" / "samples" / "format_1" / "balance.sqlite", tmp_path)
    before, settings = stored_games(path), open_results(path).stored.settings
    game = fe.load_game(settings["game"], **settings["options"])
    deals = settings["deals"] + 1
    results = run_balance(game, vary={"prices.one_line": [2]}, deals=deals, strong=None, out=path)
    assert results.stored.played == [deals, deals]
    assert set(before) < set(stored_games(path))

"""A balance report answers what was asked, about the components that were played."""

import re
import shutil

import pytest

import future_energy_env as fe
from future_energy_env.arena import open_results, run_balance
from future_energy_env.arena.balance.analysis.levels import Reading, gaps
from future_energy_env.arena.balance.analysis.measures import COMEBACKS, MARGIN
from future_energy_env.arena.balance.strong import POLICY, SEARCH, best_for
from future_energy_env.arena.runs.statistics import Estimate
from future_energy_env.core.component_files import write_components
from tests.arena.helpers import short_game, stored_games
from tests.support import ROOT


@pytest.mark.parametrize(
    ("vary", "headline"),
    [
        ({"supply.money": [[0, 0, 0, 30]]}, r"=\[0, 0, 0, 30\] .* seats.*: the 4th wins \d"),
        ({"given_tiles.3": ["gas"]}, r"given_tiles\.3=gas .* seats.*: the 4th wins \d"),
        ({"tolls.bank": [0]}, r"tolls\.bank=0 lowers tolls paid from \d"),
        ({"points.empty_space": [5]}, r"=5 raises points from empty spaces from \d"),
        ({"max_rounds": [1, 3]}, r"^Varying max_rounds, 2 of 2 .*\. max_rounds=. \w+ rounds from"),
    ],
)
def test_the_headline_is_about_the_thing_varied(tmp_path, vary, headline):
    results = run_balance(short_game(), vary=vary, deals=150, strong=None, out=tmp_path)
    assert re.search(headline, results.report.answer[0])


def test_ones_own_components_are_named_with_their_differences_and_without_the_caveat(tmp_path):
    write_components(box := tmp_path / "my box.toml", "future_energy", {"contracts.C05.points": 9})
    run_balance(short_game(components=box), deals=2, strong=None, out=tmp_path / "own")
    box.unlink()
    own = open_results(tmp_path / "own").report
    assert own.answer[0].endswith("(components: my box.toml).")
    assert own.answer[-2:] == [
        "The components are my box.toml, and differ from the shipped ones in "
        "contracts.C05.points (4 → 9).",
        "The options differ from the defaults in max_rounds=2.",
    ]
    assert "stand-ins" not in own.scope
    assert "stand-ins" in run_balance(short_game(), deals=2, strong=None, out=tmp_path).report.scope


def test_agents_that_agree_on_an_effect_but_not_on_the_game_are_not_said_to_agree(tmp_path):
    asked = {"vary": {"points.largest_grid": [9]}, "strong": "random", "deals": 60}
    results = run_balance(short_game(), out=tmp_path, **asked)
    assert results.findings.disagreements == []
    assert "In the unchanged game, random differs from greedy in " in results.answer
    assert "score" in {gap.weak.measure.key for gap in results.findings.gaps if gap.is_clear}
    assert "clearly differs" not in results.answer


def test_a_headline_on_the_seats_names_its_player_if_another_finds_otherwise(tmp_path):
    class SecondSeatDawdles(fe.Agent):
        def act(self, view):
            return int(view.sample_states(1, 0).act("random" if view.player else "greedy")[0])

    game = fe.load_game("powerline", num_players=2)
    both = {"deals": 20, "strong": SecondSeatDawdles(), "strong_deals": 12}
    assert run_balance(game, out=tmp_path, **both).report.answer[0] == (
        "With greedy, no seat has a clear advantage; "
        "with SecondSeatDawdles, the 1st seat has an advantage."
    )


def test_intervals_far_apart_are_a_gap_and_a_few_games_without_a_case_are_not():
    def gap(what, weak, strong):
        both = [
            Reading("", what, str(n), Estimate.student(*e)) for n, e in enumerate([weak, strong])
        ]
        return [each.is_clear for each in gaps(both, [])]

    assert gap(MARGIN, (6.03, 0.158, 1000), (3.13, 0.6, 16)) == [True]
    assert gap(COMEBACKS, (0.1, 0.003, 10_000), (0.0, 0.0, 12)) == []


def test_auto_takes_the_policy_only_where_it_is_strong_and_sees_the_change():
    usual = fe.load_game("future_energy")
    unseen = fe.load_game("future_energy", overrides={"limits.alike_at_start": 3})
    assert best_for([usual]) == POLICY
    assert best_for([usual, unseen]) == SEARCH
    assert best_for([fe.load_game("power_grid")]) == POLICY
    assert best_for([fe.load_game("power_grid", overrides={"supply.money": 60})]) == SEARCH


def test_a_run_keeps_its_strong_player_under_auto(tmp_path):
    game = short_game(overrides={"limits.alike_at_start": 3})
    run_balance(game, worth="gas", deals=1, strong=POLICY, out=tmp_path)
    assert best_for([game]) == SEARCH
    again = run_balance(game, worth="gas", deals=2, strong="auto", strong_deals=None, out=tmp_path)
    assert again.findings.agents == ["greedy", POLICY]


def test_a_run_of_the_first_release_goes_on(tmp_path):
    path = shutil.copy(ROOT / "tests" / "samples" / "format_1" / "balance.sqlite", tmp_path)
    before, settings = stored_games(path), open_results(path).stored.settings
    game = fe.load_game(settings["game"], **settings["options"])
    deals = settings["deals"] + 1
    results = run_balance(game, vary={"prices.one_line": [2]}, deals=deals, strong=None, out=path)
    assert results.stored.played == [deals, deals]
    assert set(before) < set(stored_games(path))

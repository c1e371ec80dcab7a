"""What `balance` and `check-game` say about a house rule."""

import re

import pytest

import future_energy_env as fe
from future_energy_env.arena import open_results, run_balance
from future_energy_env.arena.balance.variants import check_choices, make_variants
from tests.arena.balance.helpers import effect_of
from tests.house_rules import rules
from tests.support import ROOT, finished, run_command

QUICK = {"deals": 6, "strong": None, "workers": 1}


class Silent(fe.HouseRule):
    actions = ("yes", "no")


class Annotated(rules.Loan):
    lookahead: int = 2


def short(**options):
    return fe.load_game("future_energy", max_rounds=2, **options)


def test_a_report_tells_a_rule_that_is_taken_from_one_that_is_refused_or_never_asks(tmp_path):
    vary = {"house_rule": [None, Annotated, Silent], "interest": [-3, 9], "lookahead": ["none"]}
    found = run_balance(short(), vary=vary, out=tmp_path, **QUICK).findings
    taken, refused, silent = found.rule_uses
    assert (taken.asked.mean, taken.answers) == (4, {"borrow": 1, "abstain": 0})
    assert (refused.asked.mean, refused.answers) == (4, {"borrow": 0, "abstain": 1})
    assert (silent.asked.mean, silent.share_of_games, silent.answers) == (0, 0, {})
    points = effect_of(found.effects, taken.change, "points.adjustments")
    assert (points.before, points.after) == (0, 3)
    results = open_results(tmp_path)
    assert "house rule Annotated (interest=-3, lookahead=none)" in results.report.answer[0]
    assert results.report.answer[2] == (
        "The house rule asked 4.0 times a game. The answers were “borrow” 100%. Never given: "
        "“abstain”. To choose one, built-in players look to the end of the game (lookahead=None)."
    )
    assert "Points from the house rule" in results.write_report().read_text("utf-8")


@pytest.mark.parametrize(
    ("rule", "told"),
    [
        (Silent, "The house rule never asked anything, in 6 games."),
        (rules.Dice, "of 100% of games"),
    ],
)
def test_a_rule_without_answers_is_told_too(tmp_path, rule, told):
    report = run_balance(short(), vary={"house_rule": [rule]}, out=tmp_path, **QUICK).report
    assert told in report.answer[2]


def test_a_rule_in_force_is_named_with_its_options_and_its_answers_can_be_restricted(tmp_path):
    game = short(house_rule=Annotated)
    results = run_balance(game, always="borrow", without="borrow", out=tmp_path, **QUICK)
    assert {cost.had_the_choice for cost in results.findings.restrictions} == {1}
    assert results.report.answer[-2:] == [
        "The house rule Annotated is in force, with lookahead=2, interest=2.",
        "The options differ from the defaults in max_rounds=2.",
    ]


@pytest.mark.parametrize("rule", [rules.Loan, Annotated])
def test_lookahead_is_an_option_that_the_players_rules_do_not_mention(rule):
    game = short(house_rule=rule)
    variants = make_variants(game, check_choices({"lookahead": [3, 40]}), False)
    assert [each.game.ruleset.rule.lookahead for each in variants] == [3, 40]
    assert "lookahead" not in game.rules_text()
    with pytest.raises(fe.RuleError, match="lookahead must be None or at least 1"):
        short(house_rule=rule, lookahead=0)


def test_a_lookahead_that_would_override_the_option_is_refused():
    class Overriding(rules.Loan):
        def __init__(self):
            self.lookahead = 4

    with pytest.raises(fe.RuleError, match="set it in the class"):
        short(house_rule=Overriding)


@pytest.mark.parametrize("name", ["future_energy", "power_grid", "powerline"])
def test_a_rule_reads_the_standings_which_count_its_points_and_end_as_the_scores(name):
    class Reading(fe.HouseRule):
        def start(self, state, memory):
            before = state.standings()[1]
            state.adjust(1, points=5)
            memory["gain"] = state.standings()[1] - before

        def after(self, state, memory, seat, action):
            memory["standings"] = state.standings() if state.is_terminal else None

    state = finished(fe.load_game(name, house_rule=Reading, **rules.SHORT[name]))
    assert state.position.memory == {"gain": 5, "standings": state.scores()}


@pytest.mark.slow
def test_check_game_names_the_manuals_rule_and_counts_its_questions(tmp_path, capsys):
    page = (ROOT / "docs" / "house_rules.md").read_text("utf-8")
    (source,) = re.findall(r"`trade\.py`:\s+```python\n(.*?)```", page, re.S)
    (file := tmp_path / "trade.py").write_text(source, "utf-8")
    flags = "--players", "2", "--games", "1", "--set", f"house_rule={file}", "--set"
    for rounds, questions in (2, r"0\. .* not checked"), (5, "[1-3]"):
        _, out, _ = run_command(
            capsys, "check-game", "future_energy", *flags, f"max_rounds={rounds}"
        )
        assert out.startswith("future_energy with the house rule trade.py:Trade kept its promises")
        assert re.search(rf"Questions that the rule asked: {questions}.*\nChecked: ", out)

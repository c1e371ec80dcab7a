"""`balance --tune`: targets and the search."""

import re
import shlex

import pytest

import future_energy_env as fe
from future_energy_env.arena import open_results, run_balance
from future_energy_env.arena.balance import tuning
from future_energy_env.arena.balance.tuning import target_verdict
from future_energy_env.io.schema import parse_settings
from tests.arena.balance.helpers import summed
from tests.arena.helpers import query, short_game, stored_games


def test_tuning_finds_the_target_confirms_it_on_fresh_deals_and_resumes(tmp_path):
    # The range holds values that the game refuses, and more values than there are trials.
    search = {"tune": {"max_rounds": range(-1, 8)}, "targets": "rounds=5", "trials": 6}
    settings = {"trial_deals": 5, "deals": 20, "strong": None, "out": tmp_path, **search}
    results = run_balance(**settings)
    tuning, games = results.findings.tuning, stored_games(results.path)
    assert results.answer.startswith(
        "Lowering the limit on rounds from 40 to 5 meets the target: games"
    )
    assert len({trial.label for trial in tuning.trials}) == 6
    seeds = "SELECT seed FROM games JOIN conditions USING (condition) WHERE role = ?"
    assert not set(query(results.path, seeds, "trial")) & set(query(results.path, seeds, "variant"))
    assert stored_games(run_balance(**settings).path) == games


def test_tuning_says_so_when_the_present_rules_come_nearest(tmp_path):
    search = {"tune": {"max_rounds": [2, 3]}, "targets": "rounds=2", "trial_deals": 2}
    results = run_balance(short_game(), deals=20, strong=None, out=tmp_path, **search)
    assert results.answer.startswith("Keeping the rules as they are meets the target: rounds in a")
    assert "--set" not in results.answer


def test_the_advised_flag_can_be_pasted_into_a_shell(tmp_path):
    best = {"max_rounds": 3, "supply.money": [2, 3, 4, 5], "given_tiles": {"1": "gas"}}
    search = {"tune": {key: [value] for key, value in best.items()}, "targets": "rounds=3"}
    results = run_balance(short_game(), deals=2, trial_deals=2, strong=None, out=tmp_path, **search)
    flag, text = shlex.split(re.search("To use it: add (.*) to any command", results.answer)[1])
    assert (flag, parse_settings([text])) == ("--set", best)


def test_tuning_admits_a_target_out_of_reach(tmp_path):
    search = {"tune": {"max_rounds": [2, 3]}, "targets": ["rounds=9", "seats"], "trial_deals": 20}
    results = run_balance(deals=20, strong=None, out=tmp_path, **search)
    assert "from 40 to 3 comes nearest, but misses the target" in results.report.answer[0]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("seats=25%", "takes no number"),
        ("comebacks=40", "is a share"),
        ("seat_3=0", "unknown"),
        ("rounds=12%", "is no share"),
        ("points.regions=5%", "is no share"),
        (["rounds=9", "rounds=12"], "given twice"),
    ],
)
def test_a_target_that_cannot_be_meant_is_refused(tmp_path, target, message):
    with pytest.raises(fe.OptionError, match=message):
        run_balance(short_game(), out=tmp_path, tune={"tolls.bank": [2]}, targets=target)


@pytest.mark.parametrize(
    ("values", "target", "is_share", "expected"),
    [
        ([12] * 2, 12, False, "inconclusive"),
        ([12] * 2, 14, False, "inconclusive"),
        ([12] * 20, 12, False, "met"),
        ([0] * 10, 0.25, True, "inconclusive"),
        ([0] * 30, 0.25, True, "missed"),
        ([0] * 30, 0, True, "inconclusive"),
        ([0] * 300, 0, True, "met"),
    ],
)
def test_a_few_like_games_neither_meet_a_target_nor_miss_it(values, target, is_share, expected):
    assert target_verdict(summed(values).one(), target, 0.02, is_share, num_targets=1) == expected


@pytest.mark.parametrize("target", [{"seats": 0.25}, {"comebacks": 40.0}, {"seat_3": 0.3}])
def test_a_stored_run_opens_with_a_target_that_is_now_refused(tmp_path, monkeypatch, target):
    settings = {"tune": {"tolls.bank": [2]}, "deals": 8, "trial_deals": 8, "strong": None}
    with monkeypatch.context() as first_release:
        first_release.setattr(tuning, "parse_targets", lambda *given: target)
        run_balance(short_game(), out=tmp_path, targets="rounds=2", **settings)
    results = open_results(tmp_path)
    assert results.to_dict()["settings"]["targets"] == target
    if "comebacks" not in target:
        wins = "SELECT avg(win_0), avg(win_1), avg(win_2), avg(win_3) FROM games JOIN conditions"
        (shares,) = query(results.path, f"{wins} USING (condition) WHERE role = 'variant'")
        assert f"seats in order win {', '.join(f'{s:.0%}' for s in shares)} of" in results.answer

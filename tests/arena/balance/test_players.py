"""Choosing the strong player, and comparing what the players find."""

import pytest

import future_energy_env as fe
from future_energy_env.arena import open_results, run_balance
from future_energy_env.arena.balance import players
from future_energy_env.arena.balance.agents import AgentEstimate, compare_agents
from future_energy_env.arena.balance.measures import COMEBACKS, MARGIN
from future_energy_env.arena.balance.players import POLICY, policy_sees_changes
from future_energy_env.arena.runs.statistics import Estimate
from tests.arena.balance.helpers import page_text
from tests.arena.helpers import short_game, stored_games


def test_agents_that_agree_on_an_effect_but_not_on_the_game_are_not_said_to_agree(tmp_path):
    asked = {"vary": {"limits.oil_extras": [3]}, "strong": "random", "deals": 60}
    results = run_balance(short_game(), out=tmp_path, **asked)
    assert results.findings.disagreements == []
    assert "In the unchanged game, random differs from greedy in " in page_text(results)
    assert "score" in {gap.weak.measure.key for gap in results.findings.gaps if gap.is_clear}
    assert "agree on" not in page_text(results)


def test_intervals_far_apart_are_a_gap_and_a_few_games_without_a_case_are_not():
    def gap(what, weak, strong):
        both = [
            AgentEstimate("", what, str(n), Estimate.student(*e))
            for n, e in enumerate([weak, strong])
        ]
        return [each.is_clear for each in compare_agents(both, [])[0]]

    assert gap(MARGIN, (6.03, 0.158, 1000), (3.13, 0.6, 16)) == [True]
    assert gap(COMEBACKS, (0.1, 0.003, 10_000), (0.0, 0.0, 12)) == []


def test_agents_are_said_to_agree_only_if_the_games_show_it(tmp_path):
    asked = {"strong": "twin=greedy", "deals": 12, "strong_deals": 6}
    results = run_balance(short_game(), out=tmp_path, **asked)
    assert "Too few games to tell whether twin finds what greedy does" in page_text(results)
    close = [AgentEstimate("", MARGIN, name, Estimate.student(6, 0.01, 10**5)) for name in "ab"]
    assert compare_agents(close, []) == ([], [])


def test_the_policy_is_a_candidate_only_where_it_sees_the_change():
    usual = fe.load_game("future_energy")
    unseen = fe.load_game("future_energy", overrides={"limits.alike_at_start": 3})
    assert policy_sees_changes([usual])
    assert not policy_sees_changes([usual, unseen])
    assert policy_sees_changes([fe.load_game("power_grid")])
    assert not policy_sees_changes([fe.load_game("power_grid", overrides={"supply.money": 60})])


AUTO = {"deals": 2, "strong": "auto", "strong_deals": None}


def test_auto_takes_the_policy_where_it_wins_the_matches_and_a_rerun_plays_none(
    tmp_path, monkeypatch
):
    results = run_balance(vary={"tolls.bank": [2]}, out=tmp_path, **AUTO)
    assert results.findings.agents == ["greedy", POLICY]
    assert results.findings.strongest == POLICY
    (match,) = results.to_dict()["settings"]["strong_matches"]
    assert (match["player"], match["is_stronger"], match["rule_sets"]) == (POLICY, True, 2)
    assert "because it clearly beat greedy" in results.write_report().read_text("utf-8")
    monkeypatch.delattr(players, "_qualify")
    for strong in "auto", POLICY:
        asked = AUTO | {"deals": 3, "strong": strong}
        assert run_balance(vary={"tolls.bank": [2]}, out=tmp_path, **asked).stored.played == [3] * 4


def test_auto_takes_no_player_that_loses_under_one_of_the_variants(tmp_path, monkeypatch):
    monkeypatch.setattr(players, "SEARCH", "random")
    asked = AUTO | {"strong_deals": 16}
    results = run_balance(vary={"points.empty_space": [6]}, out=tmp_path, **asked)
    assert results.findings.agents == ["greedy"]
    assert (
        "Left out: ppo (trained) was not shown to beat greedy here; in points.empty_space=6 it won "
    ) in results.answer
    assert "Left out: a random player was not" in results.answer


def test_a_run_keeps_its_strong_player_under_auto(tmp_path):
    game = short_game(overrides={"limits.alike_at_start": 3})
    run_balance(game, worth="gas", deals=1, strong=POLICY, out=tmp_path)
    assert not policy_sees_changes([game])
    again = run_balance(game, worth="gas", out=tmp_path, **AUTO)
    assert again.findings.agents == ["greedy", POLICY]


def test_a_player_that_is_only_labelled_ppo_is_not_resumed_as_the_shipped_one(tmp_path):
    asked = {"worth": "gas", "out": tmp_path}
    games = stored_games(run_balance(short_game(), deals=1, strong="ppo=random", **asked).path)
    with pytest.raises(fe.OptionError, match="begun with the strong player ppo=random"):
        run_balance(short_game(), trust_unchanged=True, **asked, **AUTO)
    assert stored_games(open_results(tmp_path).path) == games

"""`balance --boards`: experiments over generated stand-ins."""

import json

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.arena import run_balance
from future_energy_env.arena.balance.boards import pool_boards, robustness
from future_energy_env.arena.balance.measures import SCORE
from future_energy_env.arena.runs.statistics import Sums
from tests.arena.balance.trials import coverage
from tests.arena.helpers import query, short_game


@pytest.mark.parametrize(("boards", "spread", "is_share"), [(5, 0.2, False), (12, 0.1, True)])
def test_intervals_cover_effects_of_known_size(boards, spread, is_share):
    of_mean, of_another_board = coverage(1500, boards, 100, spread, is_share)
    assert 0.93 <= of_mean <= 0.97
    assert of_another_board >= 0.93


def over(truths, noise):
    random, each = np.random.default_rng(0), [Sums() for _ in truths]
    for sums, truth in zip(each, truths, strict=True):
        sums.add(truth + noise * random.normal(size=400))
    return robustness("change", "agent", SCORE, pool_boards(each, is_generated=True).one(), True)


def test_the_uncertainty_is_split_and_a_finding_holds_only_as_far_as_it_does():
    uneven = over(np.resize([-0.5, 2.5], 100), noise=10)
    assert uneven.deal_error == pytest.approx(10 / 200, rel=0.02)
    assert uneven.board_error == pytest.approx(1.5 / 10, rel=0.1)
    assert uneven.value.low > 0
    assert uneven.holds == "on average"
    assert over([1.0] * 20, noise=1).holds == "every board"
    assert over([0.9] * 400, noise=10).holds == "any board"


def test_each_deal_is_played_on_one_board_under_all_rules_and_a_run_can_grow(tmp_path):
    asked = {"vary": {"prices.one_line": [6], "max_rounds": [3]}, "boards": 4, "strong": None}
    run_balance(short_game(), deals=8, out=tmp_path, **asked)
    results = run_balance(short_game(), deals=40, out=tmp_path, **asked)
    stored = results.stored
    assert stored.played == [10] * 8
    for number, condition in enumerate(stored.conditions):
        assert condition.deals == range(number % 4, 40, 4)
    first, varied = (stored.conditions[number] for number in (1, 5))
    generated = fe.generate_components("future_energy", seed=first.details["board"])
    assert first.rules["components"] == generated
    assert varied.rules["components"] == generated | {
        "prices": generated["prices"] | {"one_line": 6}
    }

    scores = "SELECT avg(score_0 + score_1 + score_2 + score_3) / 4 FROM games GROUP BY condition"
    before, after = np.reshape(query(results.path, scores), (2, 4))
    found = {each.measure.key: each for each in results.findings.boards if each.subject}
    assert found["score"].each_board == pytest.approx(after - before)
    half = 3.182 * np.std(after - before, ddof=1) / 2  # Student's, for four boards
    assert found["score"].value.high == pytest.approx(np.mean(after - before) + half, abs=0.01)
    assert found["rounds"].holds == "every board"
    assert results.report.answer[0].endswith(" This holds on all 4 made-up boards tried.")
    (strip,) = results.report.chart.panels
    assert list(strip.series.values()) == [[1, 1, 1, 1]]
    json.dumps(results.to_dict(), allow_nan=False)


def test_tuning_is_confirmed_on_fresh_boards(tmp_path):
    search = {"tune": {"supply.points": [0, 20]}, "targets": "score=100", "trial_deals": 4}
    stored = run_balance("powerline", boards=2, deals=4, strong=None, out=tmp_path, **search).stored
    tried, fresh = (
        {stored.conditions[number].details["board"] for number in stored.find(role)}
        for role in ("trial", "variant")
    )
    assert (len(tried), len(fresh), len(tried | fresh)) == (2, 2, 4)


@pytest.mark.parametrize(
    ("game", "settings", "message"),
    [
        ("power_grid", {}, "has its real components"),
        ("future_energy", {"boards": 1}, "boards"),
        ("future_energy", {"deals": 2}, "so 3 are too many"),
        ("future_energy", {"cards": True}, "takes no --boards"),
        ("future_energy", {"vary": {"contracts.C01.icons": [["oil"]]}}, "undo the change to con"),
    ],
)
def test_what_boards_cannot_serve_is_refused(tmp_path, game, settings, message):
    with pytest.raises(fe.OptionError, match=message):
        run_balance(game, out=tmp_path, **{"boards": 3, "strong": None} | settings)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("boards", [4, 8, 12])
def test_a_gift_goes_to_each_seat_equally_often_on_many_boards(tmp_path, boards):
    settings = {"worth": ["investor"], "boards": boards, "deals": 12 + 4 * (boards == 8)}
    results = run_balance(short_game(), out=tmp_path, strong=None, **settings)
    deals = [0] * 4
    for condition in results.stored.conditions:
        if "seat" in condition.details:
            deals[condition.details["seat"]] += len(condition.deals)
    assert deals == [settings["deals"] // 4] * 4

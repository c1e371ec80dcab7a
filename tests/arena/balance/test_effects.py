"""The effects of variants and gifts, and their verdicts."""

import re

import pytest

import future_energy_env as fe
from future_energy_env.arena import run_balance
from tests.arena.balance.helpers import effect_of, page_text
from tests.arena.helpers import query, short_game


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    vary = {"given_tiles": [{"3": "investor"}], "max_rounds": [4, 5], "limits.oil_extras": [3]}
    return run_balance(
        short_game(max_rounds=4),
        vary=vary | {"prices.one_line": [4]},
        separately=True,
        deals=1200,
        strong="random",
        strong_deals=150,
        out=tmp_path_factory.mktemp("varied"),
    )


def test_variants_play_the_baselines_deals_and_one_equal_to_it_is_dropped(varied):
    assert "max_rounds=4" not in {condition.label for condition in varied.stored.conditions}
    seeds = query(varied.path, "SELECT count(DISTINCT seed), count(DISTINCT deal) FROM games")
    assert seeds == [(1200, 1200)]


def test_a_planted_advantage_and_a_longer_game_are_found(varied):
    effects = varied.findings.effects
    planted = effect_of(effects, 'given_tiles={"3": "investor"}', "seat_3")
    assert planted.verdict == "clear"
    assert planted.effect.low > 0
    longer = effect_of(effects, "max_rounds=5", "rounds")
    assert (longer.before, longer.after, longer.verdict) == (4, 5, "clear")


def test_a_change_that_does_little_is_negligible_and_an_open_question_says_what_it_needs(
    varied, tmp_path
):
    effects = varied.findings.effects
    asked = {"vary": {"supply.points": [11]}, "deals": 200, "strong": None, "out": tmp_path}
    little = run_balance("powerline", **asked).findings.effects
    assert effect_of(little, "supply.points=11", "seat_0").verdict == "negligible"
    unsettled = [e for e in effects if e.verdict == "inconclusive"]
    assert unsettled
    assert all(e.deals_needed > e.effect.deals for e in unsettled)
    assert all(e.p_value >= e.effect.p_value() for e in effects)


def test_the_report_says_where_the_two_agents_disagree(varied):
    differing = {(d.weak.change, d.weak.measure.key) for d in varied.findings.disagreements}
    assert ("max_rounds=5", "score") in differing
    assert ("max_rounds=5", "rounds") not in differing
    assert "random and greedy disagree about" in page_text(varied)


def test_worth_is_measured_by_dealing_a_thing_to_each_seat_in_turn(tmp_path):
    rich = short_game(overrides={"starting_contracts.S2.points": 40}, max_rounds=8)
    results = run_balance(rich, worth=["s1", "S2"], deals=120, strong=None, out=tmp_path)
    worth = results.findings.worth
    assert effect_of(worth, "starting contract S2", "win_share").effect.low > 0.3
    assert effect_of(worth, "starting contract S1", "score").effect.high < 0
    assert re.match(r"The starting contract S2 is worth \d+ points: a player who", results.answer)
    for number in results.stored.find("given"):
        condition = results.stored.conditions[number]
        deal = next(results.record(condition.deals[1], number).states()).to_dict()["position"]
        assert condition.label[-2:] in deal["players"][condition.details["seat"]]["contracts"]


def test_variants_and_things_dealt_are_corrected_together_as_the_report_says(tmp_path):
    asked = {"vary": {"max_rounds": [3]}, "worth": "engineer", "deals": 12, "strong": None}
    found = run_balance(short_game(), out=tmp_path, **asked).findings
    main = [effect for effect in found.effects + found.worth if effect.measure.is_main]
    (longer,) = (effect for effect in main if effect.measure.key == "rounds")
    assert len(found.worth) == 2
    assert longer.p_value == pytest.approx(len(main) * 2**-11)


def test_a_gift_that_never_acts_is_not_measured(tmp_path):
    results = run_balance(short_game(), worth="oil", deals=160, strong=None, out=tmp_path)
    assert {(e.verdict, e.acted_in) for e in results.findings.worth} == {("not measured", 0)}
    assert results.report.answer[0] == (
        "The oil tile was not measured, so its worth is unknown: it was used in 0 of 160 games."
    )
    assert results.to_dict()["worth"][0]["effect"]["mean"] is None
    assert "too small to notice<" not in results.write_report().read_text("utf-8")


def test_a_plant_that_is_hardly_bought_is_not_measured_and_one_that_is_bought_is(tmp_path):
    game = fe.load_game("power_grid", max_rounds=2)
    results = run_balance(game, worth=["plant 4", "plant 50"], deals=160, strong=None, out=tmp_path)
    bought, never = (effect_of(results.findings.worth, f"plant {n}", "score") for n in (4, 50))
    assert (never.verdict, never.acted_in) == ("not measured", 0)
    assert bought.verdict != "not measured"
    assert "The plant 50 was not measured" in results.answer


def test_a_rule_that_hardly_ever_comes_up_is_not_called_harmless(varied):
    (sentence,) = (each for each in varied.report.answer if "an oil tile allows" in each)
    assert re.search(r"(never|hardly ever) came up.* 1,200 games", sentence)


def test_a_rule_that_never_comes_into_play_is_not_measured(tmp_path):
    results = run_balance(vary={"max_rounds": [41]}, deals=160, strong=None, out=tmp_path)
    assert {e.verdict for e in results.findings.effects} == {"not measured"}
    assert results.answer.startswith(
        "Raising the limit on rounds from 40 to 41 was not measured: the rule never came up"
    )


@pytest.mark.parametrize(
    ("asked", "headline"),
    [
        ({"vary": {"tolls.rival": [2]}}, r"Too few games to tell what raising the toll to a rival"),
        ({"vary": {"supply.money": [[2, 2, 2, 5]]}}, r"Too few .* does to the seats\."),
        ({"vary": {"tolls.bank": [2, 3]}}, r"Too few games to tell what raising the toll to the b"),
        ({"worth": "gas"}, r"Too few games to tell what the gas tile is worth; so far"),
    ],
)
def test_too_few_games_is_a_verdict_of_its_own(tmp_path, asked, headline):
    results = run_balance(short_game(max_rounds=4), deals=5, strong=None, out=tmp_path, **asked)
    assert re.match(headline, results.report.answer[0])

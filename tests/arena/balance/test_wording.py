"""Sentences that a designer could misread, made from figures of known size."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from future_energy_env.arena import run_balance
from future_energy_env.arena.balance import measures
from future_energy_env.arena.balance.reports import strategies
from future_energy_env.arena.balance.reports.stories import Story
from future_energy_env.arena.balance.reports.wording import Wording
from future_energy_env.arena.balance.strategies import RestrictionCost, judge_moves
from future_energy_env.arena.runs.statistics import Estimate
from tests.arena.balance.helpers import effect_of, page_text
from tests.arena.helpers import short_game


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    asked = {"vary": {"max_rounds": [3]}, "deals": 8, "strong": None}
    return run_balance(short_game(), out=tmp_path_factory.mktemp("varied"), **asked)


@pytest.fixture(scope="module")
def wording(varied):
    return Wording(varied.stored, varied.stored.game())


@pytest.mark.parametrize(
    ("at_most", "headline", "sure"),
    [
        (0.0221, "changes almost nothing. Only a small effect on the chances of the 3rd", "very"),
        (0.09, "Too few games to tell", "not yet"),
    ],
)
def test_one_open_seat_hides_the_rest_only_if_its_effect_could_be_large(
    varied, wording, at_most, headline, sure
):
    main = [e for e in varied.findings.effects if e.measure.is_main]
    effects = [replace(e, verdict="negligible", size=0.1) for e in main]
    third = [e.measure.key for e in main].index("seat_2")
    effects[third] = replace(effects[third], verdict="inconclusive", at_most=at_most)
    story = Story(effects, (), wording)
    assert headline in story.headline()
    assert story.how_sure().startswith(f"How sure: {sure}")
    assert f"reach {np.ceil(1000 * at_most) / 10} games in 100, and over 2.0" in story.how_sure()
    assert "wins from behind at halfway, joint builds and tolls paid." in next(story.details())


def test_the_gap_from_first_to_last_is_measured_where_it_is_not_the_margin(varied, tmp_path):
    (games,) = varied.stored.chunks(0)
    gap = np.mean([max(scores) - min(scores) for scores in games.score])
    assert effect_of(varied.findings.effects, "max_rounds=3", "spread").before == gap
    two = run_balance(short_game(num_players=2), deals=2, strong=None, out=tmp_path)
    assert "spread" not in two.findings.health[0].means
    # Nobody can build on the start, so that is no finding.
    start = two.stored.game().components["boards"]["small"]["start"]["name"]
    assert "Sites built on, never" in page_text(two)
    assert start not in page_text(two)


def test_money_is_told_with_its_cents(wording):
    assert wording.effect(measures.Measure("tolls_paid", "tolls paid"), 13.8, 14.63).startswith(
        "players pay €0.83 more in tolls a game (€14.63 instead of €13.80"
    )


def test_a_habit_that_altered_no_game_or_few_is_not_said_to_have_been_tested(wording):
    def cost(how, move, bound, change, verdict):
        effect = Estimate.student(change, 0.001, 100)
        figures = 1.0, bound, 400, 0.25, effect, effect, 0.0, verdict, None
        return RestrictionCost(how, move, "greedy", *figures)

    costs = [
        cost("without", "joint_build", 1.0, -0.25, "clear"),
        cost("always", "joint_build", 0.0, 0.0, "not measured"),
        cost("without", "decline", 0.01, 0.0, "negligible"),
        cost("without", "end_planning", 0.6, 0.0, "negligible"),
    ]
    found = SimpleNamespace(
        restrictions=costs, moves=judge_moves(costs), strongest_first=["greedy"]
    )
    headline, sentences, *_ = strategies.strategies_answer(found, wording)
    assert "no real decision: the players do it whenever they can" in headline
    assert sentences[2:4] == [
        "Can be given up at little cost: leaving an engineer idle (wins 25% without it).",
        "Hardly ever chosen, so the games say little of its worth: "
        "skipping a tile's action (in 1% of games).",
    ]

import dataclasses

import numpy as np
import pytest

from future_energy_env.arena.evaluation.match import mean_interval, share_interval
from future_energy_env.arena.runs.statistics import Covariance, Estimate, Sums, holm
from future_energy_env.arena.tournament import leaderboard
from future_energy_env.arena.tournament.dealings import PairSums
from future_energy_env.arena.tournament.ratings import Ratings
from future_energy_env.arena.tournament.standings import standings
from tests.arena import simulation


def summed(totals, counts=1.0):
    sums = Sums()
    sums.add(totals, counts)
    return sums


def test_sums_added_in_parts_give_the_intervals_of_the_whole():
    values, sums = np.random.default_rng(0).random(101), Sums()
    for part in np.array_split(values, 7):
        sums.add(part)
    assert sums.one()[:3] == pytest.approx(mean_interval(values))
    assert sums.one().as_share()[:3] == pytest.approx(share_interval(values))


def test_a_ratio_covers_the_truth_when_games_on_a_deal_go_together():
    random = np.random.default_rng(1)
    counts = random.poisson(6, (60, 2000))
    wins = random.binomial(counts, random.beta(0.6, 1.4, counts.shape))
    covered = [e.low <= 0.3 <= e.high for e in map(Estimate.as_share, summed(wins, counts).all())]
    assert 0.935 < np.mean(covered) < 0.965


def test_winning_nothing_leaves_doubt_and_one_deal_proves_nothing():
    assert 0.1 < summed(np.zeros(20)).one().as_share().high < 0.25
    assert summed([5.0]).one()[1:3] == (-np.inf, np.inf)
    assert summed([1.0, 1.0, 1.0]).one().p_value() == 0.25


def test_a_few_deals_that_agree_do_not_pass_for_many_games():
    # Thirteen games, in deals that were won at nearly the same rate.
    share = summed([3.0, 4.0, 4.0], [3.6, 4.7, 4.7]).share(())
    assert share.error < 0.01 and share.low < 0.5


def test_holm_steps_down_and_never_reverses_the_order():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_the_deals_said_to_be_needed_find_the_effect_four_times_in_five():
    needed = Estimate.student(0.2, 0.2, 25).deals_needed(0.2, comparisons=10)
    repeats = summed(np.random.default_rng(2).normal(0.2, 1, (needed, 1000))).all()
    assert 0.75 < np.mean([estimate.p_value() < 0.05 / 10 for estimate in repeats]) < 0.87


@pytest.mark.parametrize("truth", [0, 0.04, 0.05, 0.06, 0.1])
def test_the_deals_said_to_settle_it_do_so_and_do_not_grow_with_the_run(truth):
    told = [Estimate.student(truth, n**-0.5, n).deals_to_settle(0.1, 10, 0) for n in (200, 1500)]
    assert told[1] <= told[0] < 1.1 * told[1]
    repeats = summed(np.random.default_rng(2).normal(truth, 1, (told[1], 300))).all()
    settled = [e.p_value() < 0.05 / 10 or abs(e.mean) + e.reach(10) <= 0.1 for e in repeats]
    assert np.mean(settled) > 0.95


def test_ratings_recover_known_strengths():
    elo = np.array([1200, 1000, 800])
    finishes = elo * np.log(10) / 400 + np.random.default_rng(3).gumbel(size=(3000, 3))
    ahead = (finishes[:, :, None] > finishes[:, None, :]).astype(float)
    fit, spread = Ratings(ahead.sum(axis=0)), Covariance(3)
    spread.add(fit.influences(ahead, ahead + ahead.swapaxes(1, 2)))
    spread.close_stratum()
    ratings = spread.estimates(fit.values, np.full(3, 3000), fit.prior_variances)
    for truth, rating in zip(elo, ratings, strict=True):
        assert rating.low < truth < rating.high < rating.low + 25


@pytest.mark.parametrize(("favour", "expected"), [(1, []), (3, [("a", "c")])])
def test_a_favour_stands_out_but_a_big_payer_and_a_big_earner_do_not(favour, expected):
    rates = np.outer([5, 1, 1, 2], [1, 1, 6, 0.5]) * (1 - np.eye(4))
    rates[0, 2] *= favour
    pairs = PairSums(4)
    paid = np.random.default_rng(4).poisson(rates, (200, 4, 4)).astype(float)
    pairs.add(np.arange(200), paid, np.ones_like(paid) - np.eye(4))
    assert [(f.giver, f.receiver) for f in pairs.favours(list("abcd"), tables=1)] == expected


def test_the_intervals_have_known_values():
    shares = [0, 0.25, 0.5, 0.5, 1, 0.75]
    assert mean_interval(shares) == pytest.approx((0.5, 0.128968, 0.871032), abs=1e-6)
    assert share_interval(shares) == pytest.approx((0.5, 0.202044, 0.797956), abs=1e-6)
    assert share_interval([1] * 20) == pytest.approx((1.0, 0.820319, 1.0), abs=1e-6)


@pytest.mark.parametrize(
    ("entrants", "deals", "runs"),
    [(4, 12, 40), (20, 7, 20), (20, 20, 20), (50, 20, 6), (100, 20, 2)],
)
def test_honest_entrants_are_not_accused_however_seldom_they_meet(entrants, deals, runs):
    accusing, _ = simulation.false_claims(runs, entrants, deals)
    assert accusing <= 0.05


@pytest.mark.parametrize(("entrants", "deals"), [(5, 100), (8, 100), (20, 400)])
def test_a_colluding_pair_is_found_in_a_field_of_any_size(entrants, deals):
    accused, _ = simulation.claims(0, entrants, deals, favour=3)
    assert accused == {(0, 1), (1, 0)}


def by_fixed_scores(*scores):
    def play(random, seated, deal):
        # An entrant with two scores has each on every other deal.
        table = np.array([np.resize(each, 2) for each in scores])
        return table[seated, deal[:, None] % 2], np.empty((len(seated), 0))

    return standings(simulation.MadeUpRun(0, [range(len(scores))], 60, len(scores), play))


def test_one_that_always_finishes_ahead_is_clearly_ahead_though_neither_wins():
    found = by_fixed_scores(1, 2, 3)
    best, second, third = found.entrants
    verdicts = [row[1].note for row in leaderboard.neighbours(found).rows]
    assert verdicts == ["it wins more and finishes ahead", "it finishes ahead"]
    assert (second.name, second.win_share.mean, third.win_share.mean) == (1, 0, 0)
    assert second.lead.low < 0 < second.lead.high
    assert second.clearly_ahead_of == second.clearly_finishes_ahead_of == [0]
    assert (second.clearly_above, best.clearly_above) == ([], [1, 0])


def test_the_order_is_named_and_a_rating_that_disagrees_is_explained():
    found = by_fixed_scores((9, 0), (0, 9), 5, 1)
    assert [entrant.name for entrant in found.entrants][2:] == [2, 3]
    found.entrants[:] = [dataclasses.replace(e, name=f"e{e.name}") for e in found.entrants]
    assert found.ordered_by == "win_share"
    assert leaderboard.ranking_table(found)[0].caption == (
        "Ordered by win share. Those marked = share a place, and are listed by rating. "
        "The rating counts every order of finish instead, and would put e2 higher."
    )


def test_the_usual_rate_is_right_though_most_pairs_never_met():
    random, size = np.random.default_rng(5), 30
    met = (random.random((size, size)) < 0.3) * (1 - np.eye(size))
    met[0, 1] = 1
    rates = np.outer(*random.uniform(1, 2, (2, size))) * met
    usual, rates[0, 1] = rates[0, 1], 5 * rates[0, 1]
    pairs = PairSums(size)
    pairs.add(np.arange(50), np.tile(rates, (50, 1, 1)), np.tile(met, (50, 1, 1)))
    (favour,) = pairs.favours(list(range(size)), tables=1)
    assert (favour.giver, favour.receiver, favour.usual) == (0, 1, pytest.approx(usual))


def test_deals_without_a_difference_are_no_evidence_of_one():
    assert summed([1.0] * 4 + [0.0] * 2).p_value(()) == 0.125

"""What the learner is given: whose decisions and returns, against whom, under which rules."""

from collections import Counter

import numpy as np
import pytest
import torch

import future_energy_env as fe
from future_energy_training import make_settings
from future_energy_training.frozen import Frozen
from future_energy_training.league import League, cross_table
from future_energy_training.network import LayoutNetwork
from future_energy_training.samples import Samples
from future_energy_training.tables import Method, Table, play
from future_energy_training.variants import Variants


def untrained(game, rules=()):
    torch.manual_seed(0)
    layouts = game.ruleset.observation_layout, game.action_layout
    return Frozen(LayoutNetwork(*layouts, 8, 64, rules), rules)


def played(game, is_learner, rival=None, gamma=1.0, gae_lambda=1.0, simulations=0):
    """The samples, the tally, and the seeds of the games."""
    is_learner = np.array(is_learner, bool)
    table = Table(game, rival, 10 + np.arange(len(is_learner)), is_learner)
    method = Method(game.reward, 0.05, gamma, gae_lambda, simulations)
    (tally,) = play([table], untrained(game), method, samples := Samples(), {})
    return samples.first(), tally, table.seeds


def test_every_seats_decisions_are_learnt_from_with_its_own_result():
    game = fe.load_game("future_energy", num_players=3, reward="margin", max_rounds=4)
    columns, _, seeds = played(game, np.ones((2, 3)))
    for number, seed in enumerate(seeds):
        state = game.new_state(int(seed))
        own = np.flatnonzero(columns["seat"] // 3 == number)
        for place in own:
            assert columns["seat"][place] % 3 == state.current_player
            assert (columns["inputs"][place] == state.observation(state.current_player)).all()
            state.apply(int(columns["actions"][place]))
        assert state.is_terminal
        seats, wins = columns["seat"][own] % 3, np.isin(range(3), state.winners())
        payoffs = np.array(state.payoffs())
        assert columns["returns"][own] == pytest.approx(0.05 * payoffs[seats], abs=1e-5)
        from_the_mover = wins[(seats[:, None] + np.arange(3)) % 3] / wins.sum()
        assert columns["wins"][own, :3] == pytest.approx(from_the_mover)


def test_a_transition_runs_to_the_same_seats_next_decision():
    game = fe.load_game("future_energy", reward="margin", max_rounds=4)
    columns, tally, _ = played(game, [[1, 0, 1, 0]], "greedy", gamma=0.9, gae_lambda=0.0)
    assert set(columns["seat"]) == {0, 2} and not columns["is_self_play"].any()
    for seat, payoff in zip((0, 2), tally.payoffs, strict=True):
        values, returns = (columns[name][columns["seat"] == seat] for name in ("values", "returns"))
        assert returns == pytest.approx([*0.9 * values[1:], 0.05 * payoff], abs=1e-6)
    assert tally.rival_ahead == 1


def test_under_the_reward_score_a_return_is_what_is_still_to_come():
    game = fe.load_game("powerline", num_players=1)
    columns, tally, _ = played(game, [[1]])
    assert len(set(columns["paid"])) > 1
    assert columns["returns"] == pytest.approx(0.05 * (tally.payoffs - columns["paid"]), abs=1e-4)


def test_a_search_gives_its_shares_and_plays_the_best():
    game = fe.load_game("future_energy", num_players=2, reward="margin", max_rounds=2)
    columns, _, _ = played(game, [[1, 1]], simulations=8)
    assert columns["shares"].sum(1) == pytest.approx(1, abs=1e-5)
    assert not columns["shares"][~columns["masks"]].any()
    best = columns["shares"][np.arange(len(columns["actions"])), columns["actions"]]
    assert best == pytest.approx(columns["shares"].max(1))


def test_rivals_that_are_hard_to_beat_are_met_more_often():
    past = dict.fromkeys(["easy", "hard"], "a network")
    league = League({"self": 4, "greedy": 1}, past, {"easy": {"games": 990, "ahead": 95}})
    league.record("hard", 990, 795)
    rng = np.random.default_rng(0)
    met = Counter(league.draw(rng) for _ in range(6000))
    shares = np.array([met[name] for name in ("self", "easy", "hard", "greedy")]) / 6000
    assert shares == pytest.approx(np.array([1, 0.1, 0.8, 0.5]) / 2.4, abs=0.02)
    (row,) = cross_table([{"steps": 5, "results": league.results}])
    assert row["rivals"] == {"hard": {"games": 990, "learner_ahead": pytest.approx(195 / 990)}}


def test_games_are_drawn_from_the_whole_of_each_range_and_no_further():
    ranges = {"prices": {"one_line": [0, 3]}, "tolls.bank": [1, 2]}
    variants, rng = Variants(make_settings(ranges=ranges, varied_share=1)), np.random.default_rng(0)
    assert variants.rules_to_read() == {"prices.one_line", "tolls.bank"}
    drawn = [variants.draw(rng).components for _ in range(40)]
    assert {each["prices"]["one_line"] for each in drawn} == {0, 1, 2, 3}
    assert {each["tolls"]["bank"] for each in drawn} == {1, 2}


def test_some_boards_are_never_trained_on():
    variants = Variants(make_settings(game="powerline", boards=3, varied_share=1))
    rng = np.random.default_rng(0)
    trained = {variants.draw(rng).rules.tobytes() for _ in range(20)}
    unseen = {game.rules.tobytes() for game in variants.unseen}
    assert (len(trained), len(unseen), len(trained | unseen)) == (3, 4, 7)

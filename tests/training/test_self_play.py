"""What the learner is given: whose decisions and returns, against whom, under which rules."""

import copy
from collections import Counter

import numpy as np
import pytest
import torch

import future_energy_env as fe
from future_energy_training import make_settings
from future_energy_training.network.layout import LayoutNetwork
from future_energy_training.self_play import collector
from future_energy_training.self_play.games import Job, Matchup, Room, Targets, play
from future_energy_training.self_play.league import League, cross_table
from future_energy_training.self_play.snapshot import Snapshot
from future_energy_training.self_play.variants import Variants
from future_energy_training.self_play.workers import Workers


def untrained(game, rules=()):
    torch.manual_seed(0)
    layouts = game.ruleset.observation_layout, game.action_layout
    return Snapshot(LayoutNetwork(*layouts, 8, 64, rules), rules)


def played(game, is_learner, rival=None, gamma=1.0, gae_lambda=1.0, simulations=0):
    """The steps, the job's whole result, and the seeds of the games."""
    is_learner = np.array(is_learner, bool)
    matchup = Matchup(game, rival, 10 + np.arange(len(is_learner)), is_learner)
    targets = Targets(game.reward, 0.05, gamma, gae_lambda, simulations)
    room = Room(None, 0, 5, game.observation_size, game.num_actions)  # which it outgrows
    result = play(Job([matchup], untrained(game), targets, room, ""))
    return result.columns | {"seat": result.seats}, result, matchup.seeds


@pytest.mark.parametrize("overlap", [False, True])
def test_rollouts_are_the_same_however_the_games_are_shared_out(monkeypatch, overlap):
    monkeypatch.setattr(collector, "_LEAST_STEPS_PER_JOB", 16)
    monkeypatch.setattr(collector, "_STEPS_PER_MATCHUP", 128)
    options = {"num_players": 3, "max_rounds": 4}
    settings = make_settings(game_options=options, num_envs=32, overlap=overlap)
    variants, found = Variants(settings), []
    snapshot = untrained(variants.base)
    for cores in 1, 5:
        league = League(settings.opponents, {"earlier": snapshot}, {})
        workers, cpu = Workers(cores=cores), torch.device("cpu")
        each = collector.Collector(settings, variants, league, 0, workers, cpu)
        rollouts = [copy.deepcopy(each.collect(snapshot, last)) for last in (False, False, True)]
        found.append((rollouts, league.results))
    torch.testing.assert_close(found[0][0], found[1][0], rtol=0, atol=0)
    assert found[0][1] == found[1][1] and found[0][1].keys() == {"greedy", "earlier"}
    assert [len(rollout["inputs"]) for rollout in rollouts] == [512] * 3
    assert not rollouts[0]["inputs"].equal(rollouts[1]["inputs"])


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
    columns, result, _ = played(game, [[1, 0, 1, 0]], "greedy", gamma=0.9, gae_lambda=0.0)
    assert set(columns["seat"]) == {0, 2} and not columns["is_self_play"].any()
    for seat, payoff in zip((0, 2), result.payoffs, strict=True):
        values, returns = (columns[name][columns["seat"] == seat] for name in ("values", "returns"))
        assert returns == pytest.approx([*0.9 * values[1:], 0.05 * payoff], abs=1e-6)
    assert result.rival_ahead.tolist() == [1]


def test_under_the_reward_score_a_return_is_what_is_still_to_come():
    game = fe.load_game("powerline", num_players=1)
    columns, result, _ = played(game, [[1]])
    state, earned = game.new_state(10), []
    for action in columns["actions"].tolist():
        earned.append(state.scores()[0])
        state.apply(action)
    assert len(set(earned)) > 1
    assert columns["returns"] == pytest.approx(0.05 * (result.payoffs - earned), abs=1e-4)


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


def test_rules_that_differ_only_among_the_variants_are_read():
    def read(**options):
        return Variants(make_settings(variants=[{"options": options}])).rules_to_read()

    assert read(overrides={"prices.one_line": 4}) == {"prices.one_line"}
    assert read(joint_building=False) == {"joint_building"}
    assert read(num_players=2) == set()


def test_some_boards_are_never_trained_on():
    variants = Variants(make_settings(game="powerline", boards=3, varied_share=1))
    rng = np.random.default_rng(0)
    trained = {variants.draw(rng).backend.rules.tobytes() for _ in range(20)}
    unseen = {game.backend.rules.tobytes() for game in variants.unseen}
    assert (len(trained), len(unseen), len(trained | unseen)) == (3, 4, 7)

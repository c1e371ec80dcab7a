"""The health check, and its verdict on the seats."""

import json
import re
from collections import Counter

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.arena import run_balance
from future_energy_env.arena.balance import measures
from future_energy_env.arena.balance.health import judge_fairness, unfair_seats
from tests.arena.balance.helpers import summed
from tests.arena.helpers import query


@pytest.fixture(scope="module")
def health(tmp_path_factory):
    game = fe.load_game("future_energy", modules="all")
    return run_balance(game, deals=40, strong=None, out=tmp_path_factory.mktemp("health"))


def test_the_health_figures_are_those_of_the_replayed_records(health):
    (found,) = health.findings.health
    states = [health.record(game).replay() for game in range(40)]
    events = [event for state in states for event in state.full_history()]
    kinds = Counter(event.kind for event in events)
    cards = Counter(event.subject for event in events if event.kind == "public_used")
    lines = sum(e.kind == "decision" and " lays a line " in e.text for e in events)
    scores = np.sort([state.scores() for state in states])
    regions = [items["regions"] for state in states for items in state.score_items()]
    first = [(0 in state.winners()) / len(state.winners()) for state in states]
    used = [usage.per_game.mean for usage in found.uses["Public contracts used"].values()]

    assert found.counts["rounds"] == Counter(state.round for state in states)
    assert found.counts["margin"] == Counter(scores[:, -1] - scores[:, -2])
    causes = Counter(state.end_cause for state in states)
    assert {cause: round(40 * share.mean) for cause, share in found.end_causes.items()} == causes
    assert found.seats[0].win_share.mean == pytest.approx(np.mean(first))
    assert found.sources["regions"].mean.mean == pytest.approx(np.mean(regions))
    assert sum(source.mean.mean for source in found.sources.values()) == pytest.approx(
        scores.mean()
    )
    assert used == pytest.approx([cards[card] / 40 for card in range(16)])
    assert found.uses["Moves by kind"]["line"].per_game.mean == pytest.approx(lines / 40)
    offers = found.offers["Joint builds"]
    assert offers.acceptance.mean == pytest.approx(kinds["joint_build"] / kinds["offer"])
    json.dumps(health.to_dict(), allow_nan=False)


def scores_if_it_ended(state):
    final = state.game.backend.engine.queries.final_points
    return [
        points + sum(final(state.game.backend.rules, state.position, seat))
        for seat, points in enumerate(state.scores())
    ]


def test_lead_changes_and_comebacks_follow_the_standings_between_rounds(tmp_path):
    results = run_balance(deals=25, strong=None, out=tmp_path)
    expected = []
    for game in range(25):
        standings = {}
        for state in results.record(game).states():
            if state.round > 1 and state.round not in standings:
                standings[state.round] = scores_if_it_ended(state)
        leaders = [s.index(max(s)) for s in standings.values() if s.count(max(s)) == 1]
        changes = np.count_nonzero(np.diff(leaders)) + (leaders[-1] not in state.winners())
        half = standings[state.round // 2 + 1]
        place = min(1 + sum(other > half[seat] for other in half) for seat in state.winners())
        expected.append((changes, place))
    stored = "SELECT lead_changes, halfway_place FROM games WHERE condition = 0 ORDER BY game"
    assert query(results.path, stored) == expected
    assert len(set(expected)) > 5


def test_a_refused_game_parts_from_the_played_one_at_an_accepted_offer(health):
    (refusals,) = health.stored.find("refusal")
    noted = next(health.stored.chunks(refusals)).tallied("refusal")["Joint builds"]
    for game, (taker, maker, accepted) in enumerate(noted[:10]):
        played, refused = health.record(game), health.record(game, refusals)
        joins = [e for e in played.replay().full_history() if e.kind == "joint_build"]
        assert accepted == len(joins) > 0
        for state, move, instead in zip(
            refused.states(), played.actions, refused.actions, strict=False
        ):
            if move != instead:
                position = state.to_dict()["position"]
                assert (instead, position["to_move"], position["turn"]) == ("decline", taker, maker)
                break
        else:
            pytest.fail("no offer was refused")
        assert refused.replay().is_terminal


def test_skill_shows_against_random_play(health):
    (skill,) = health.findings.skill
    assert (skill.stronger, skill.weaker) == ("greedy", "random")
    assert skill.win_share.low > 0.8
    assert skill.skill_share > 0.8


@pytest.mark.parametrize("seats", [2, 4, 6])
@pytest.mark.parametrize("deals", [8, 12, 30, 200])
def test_a_fair_game_is_seldom_called_unfair(seats, deals):
    winners = np.random.default_rng(6).integers(seats, size=(500, deals))
    called = [any(unfair_seats(summed(np.eye(seats)[run]).all(), num_agents=1)) for run in winners]
    assert np.mean(called) <= 0.055


def test_an_unfair_seat_is_found_with_the_binomial_chance():
    wins = summed(np.eye(4)[[0] * 20 + [1, 2, 3] * 5]).all()
    assert unfair_seats(wins, num_agents=2) == [True, False, False, False]
    assert summed(np.zeros(10)).one().share_p_value(0.25) == pytest.approx(2 * 0.75**10)


@pytest.mark.slow
def test_a_weaker_players_verdict_on_the_seats_follows_the_headline(tmp_path):
    class SecondSeatDawdles(fe.Agent):
        def act(self, view):
            return int(view.sample_states(1, 0).act("random" if view.player else "greedy")[0])

    game = fe.load_game("powerline", num_players=2)
    both = {"deals": 20, "strong": SecondSeatDawdles(), "strong_deals": 12}
    headline, *rest = run_balance(game, out=tmp_path, **both).report.answer
    assert headline.startswith("Too few games to tell whether the seats are even")
    assert (
        "Among copies of SecondSeatDawdles, the 1st seat wins too often: 100% of games, where 50% "
        "would be fair."
    ) in rest


@pytest.mark.parametrize(
    ("wins", "verdict", "suspects"),
    [
        ([32, 24, 23, 21], "too few games", [0, 3, 2, 1]),
        ([25, 25, 25, 25], "too few games", [0, 1, 2, 3]),
        ([2520, 2500, 2490, 2490], "even", []),
        ([3200, 2400, 2300, 2100], "uneven", []),
    ],
)
def test_seats_are_even_only_if_the_games_show_it(wins, verdict, suspects):
    found = judge_fairness(summed(np.eye(4).repeat(wins, axis=0)).all(), num_agents=1)
    assert (found.verdict, found.suspects) == (verdict, suspects)
    assert (found.deals_needed is not None) == (verdict == "too few games")


def test_a_small_run_is_headed_too_few_games_and_names_the_seat_furthest_off(health):
    shares = [seat.win_share.mean for seat in health.findings.health[0].seats]
    worst = measures.ordinal(int(np.argmax(abs(np.array(shares) - 0.25))))
    headline, how_sure, *_ = health.report.answer
    assert headline.startswith(
        f"Too few games to tell whether the seats are even; so far the {worst}"
    )
    assert re.match(r"How sure: not yet\. About [\d,]+ deals would settle it\.", how_sure)

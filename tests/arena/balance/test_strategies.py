"""Restricted play, places, leaders, kingmakers and mixed tables."""

import itertools
import json

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.arena import open_results, run_balance
from future_energy_env.arena.balance.play.restricted import RestrictedDecider
from future_energy_env.core.deciders import decider_for
from future_energy_env.core.restrictions import RestrictionTable, find_restriction
from future_energy_env.core.runner import Runner
from tests.arena.balance.planted import Harvest
from tests.arena.balance.trials import named_in_harvest
from tests.arena.helpers import EXAMPLE_BOT, query, short_game, stored_games
from tests.support import ROOT

OFFERS = f"{ROOT / 'examples' / 'house_rules' / 'offers.py'}:PricedOffers"


def harvest(out, asked, **options):
    return run_balance(fe.load_game(Harvest, **options), out=out, strong=None, **asked)


def test_a_sound_game_has_nothing_named(tmp_path):
    results = harvest(tmp_path, {"strategies": True, "deals": 80})
    assert named_in_harvest(results.findings) == set()
    assert results.answer.startswith("No simple habit wins. What players need most is playing “")
    assert "Every kind of move earns its place." in results.answer
    assert "Not measured, since it was never a choice: playing “pray” and" in results.answer
    assert "Kingmakers are rare: in 0% of 200 games" in results.answer
    json.dumps(results.to_dict(), allow_nan=False)
    # Without the game's code, the stored run still gives the same report.
    assert open_results(tmp_path).report.answer[0] == results.report.answer[0]


@pytest.mark.parametrize(
    ("knows_gold", "headline"),
    [
        (True, "Playing “mine” is no real decision"),
        (False, "One simple habit wins: always playing"),
    ],
)
def test_a_dominant_move_is_named_whether_or_not_the_player_has_found_it(
    tmp_path, knows_gold, headline
):
    results = harvest(
        tmp_path, {"strategies": True, "deals": 50}, gold=5, knows_gold=knows_gold, rounds=3
    )
    assert "dominant mine" in named_in_harvest(results.findings)
    assert results.answer.startswith(headline)


def test_a_kingmaker_and_a_runaway_leader_are_named_and_the_example_shows_one(tmp_path):
    results = harvest(tmp_path, {"strategies": True, "deals": 50}, favour=12, interest=2)
    found = results.findings.kingmakers
    assert found.verdict == "common"
    condition, game, move = found.example
    state = next(itertools.islice(results.record(game, condition).states(), move - 1, None))
    winners = set()
    for action in state.legal_actions():
        (ended := state.clone()).apply(action)
        winners.update(ended.winners())
    assert winners == {0, 1, 2} - {state.current_player}
    assert "Leaders run away: whoever leads" in results.answer


def test_a_move_that_was_only_forced_is_not_called_an_open_question(tmp_path):
    game, asked = fe.load_game(Harvest, num_players=1), {"strategies": True, "deals": 40}
    results = run_balance(game, always="favour left", out=tmp_path, strong=None, **asked)
    assert "May or may not be needed" not in results.answer
    assert "Every kind of move earns its place." in results.answer


def test_a_restriction_that_never_bound_is_not_measured(tmp_path):
    results = harvest(tmp_path, {"without": "FARM", "deals": 20}, gold=9)
    (cost,) = results.findings.restrictions
    assert (cost.verdict, cost.bound, cost.had_the_choice) == ("not measured", 0, 1)
    assert results.report.answer[0] == (
        "Never playing “farm” was not measured: the players never chose it anyway."
    )
    assert results.to_dict()["restrictions"][0]["effect"]["mean"] is None


def test_a_solo_players_loss_is_what_arithmetic_gives(tmp_path):
    """In one round of four, the weather favours farming, which then pays 4 more."""
    results = harvest(tmp_path, {"without": "farm", "deals": 600}, num_players=1)
    (cost,) = results.findings.restrictions
    assert cost.effect.low < -4 < cost.effect.high < -3.5
    assert "such a player scores" in results.report.answer[0]


@pytest.mark.parametrize("agent", ["greedy", "ppo", "mcts:simulations=4"])
@pytest.mark.parametrize(("how", "move"), [("without", "joint_build"), ("always", "two lines")])
def test_only_the_restricted_seat_keeps_to_it_and_whenever_it_has_the_choice(agent, how, move):
    game = short_game(max_rounds=3, overrides={"supply.money": 9})
    restriction, seats = find_restriction(game, how, move), np.arange(4)
    table = RestrictionTable(game, [restriction])
    decider = RestrictedDecider(decider_for(agent, game), table, seats, 0 * seats)
    runner = Runner(game.states(4), [decider])
    runner.play(seats, 0, runner.deal(seats, seats))
    kept = {True: [], False: []}
    for seat in seats:
        state = game.new_state(int(seat))
        for action in runner.moves[seat, : runner.num_moves[seat]].tolist():
            options = {each in restriction.actions for each in state.legal_actions()}
            if len(options) == 2 and restriction.phase in ("", state.phase):
                keeps = (action in restriction.actions) == (how == "always")
                kept[bool(state.current_player == seat)].append(keeps)
            state.apply(action)
        assert state.is_terminal
    assert set(kept[True]) == {True}
    assert False in kept[False]


def test_results_do_not_depend_on_growing_the_run_or_on_what_else_is_asked(tmp_path):
    def cost(name, deals, **asked):
        results = run_balance(short_game(), out=tmp_path / name, deals=deals, strong=None, **asked)
        return next(
            c for c in results.findings.restrictions if c.move == "line" and c.how == "without"
        )

    cost("grown", 3, without="line")
    grown, alone = cost("grown", 8, without="line"), cost("alone", 8, without="line")
    assert stored_games(tmp_path / "grown/results.sqlite") == stored_games(
        tmp_path / "alone/results.sqlite"
    )
    assert (
        grown.lead
        == alone.lead
        == cost("more", 8, always="step", without=["contract", "line"]).lead
    )
    assert alone.lead.mean


@pytest.mark.parametrize(
    ("game", "asked"),
    [
        (lambda: fe.load_game("powerline", num_players=1), {"boards": 2}),
        (lambda: fe.load_game("power_grid", num_players=2, max_rounds=2), {}),
        (lambda: short_game(num_players=3, max_rounds=1, house_rule=OFFERS), {"deals": 1}),
    ],
    ids=["solo on generated boards", "two players", "house rule"],
)
def test_every_kind_of_game_gets_its_strategies(tmp_path, game, asked):
    results = run_balance(
        game(), strategies=True, strong=None, out=tmp_path, **{"deals": 2} | asked
    )
    assert any(cost.bound for cost in results.findings.restrictions)
    assert "How they end it: after " in results.answer


def test_a_users_own_bot_can_be_restricted(tmp_path):
    asked = {"without": "line", "agent": str(EXAMPLE_BOT), "deals": 1, "strong": None}
    results = run_balance(short_game(num_players=2, max_rounds=1), out=tmp_path, **asked)
    (cost,) = results.findings.restrictions
    assert cost.had_the_choice == 1
    assert not results.findings.forfeits


def test_the_style_is_that_of_the_replayed_records(tmp_path):
    results = run_balance(
        short_game(max_rounds=4), strategies=True, deals=2, strong=None, out=tmp_path
    )
    offers = joins = openers = 0
    for number in range(8):
        record, first = results.record(number), set()
        for state, move in zip(record.states(), record.actions, strict=False):
            offers += state.phase == "offer"
            joins += (has_joined := state.phase == "offer" and move != "decline")
            first |= {state.current_player} if has_joined and state.round == 1 else set()
        openers += len(first)
    habit = results.findings.styles[0].moves["joint_build"]
    assert habit.taken.mean == pytest.approx(joins / offers)
    assert habit.openers.mean == pytest.approx(openers / 32)
    assert sum(quarter.mean for quarter in habit.by_quarter) == pytest.approx(joins / 8)
    for words in "How they open: simple", " contracts", "Winners: ", "after 4.0 rounds; 100% of":
        assert words in results.answer
    assert len(results.findings.places) == 45


def test_the_leader_at_halfway_is_the_one_that_comebacks_are_counted_from(tmp_path):
    results = run_balance(deals=60, strong=None, out=tmp_path)
    games = next(results.stored.chunks(0))
    standing = games.tallied("standing")["at halfway"]
    winner_led = ((standing == standing.max(axis=1, keepdims=True)) & (games.win > 0)).any(axis=1)
    assert (winner_led == (games.halfway_place == 1)).all()
    assert 0 < winner_led.mean() < 1


def test_a_place_that_pays_more_is_worth_more_and_is_drawn(tmp_path):
    first, *_ = fe.load_game("powerline").components["lines"]
    game = fe.load_game("powerline", overrides={f"lines.{first}.points": 60})
    results = run_balance(game, worth="lines", deals=40, strong=None, out=tmp_path)
    best = max(results.findings.places, key=lambda place: place.worth.mean if place.wanted else 0)
    assert (best.place, best.standing) == (first, 1)
    assert best.worth.low > 50
    assert results.answer.startswith(f"{first} is worth ")
    assert results.report.chart.panels[0].marks[first] == "A"


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"without": "lines"}, r"unknown move 'lines' \(did you mean 'line', 'two lines'"),
        ({"always": "move Berln"}, "did you mean 'move Berlin', "),
        ({"worth": "Berln"}, r"unknown card, tile or place 'Berln' \(did you mean 'Berlin'"),
        ({"without": "move Berlin", "boards": 2}, "differs from board to board"),
        ({"worth": "Berlin", "boards": 2}, "has other places"),
        ({"strategies": True, "cards": True}, "a run of its own"),
    ],
)
def test_what_cannot_be_restricted_is_refused(tmp_path, asked, message):
    with pytest.raises(fe.OptionError, match=message):
        run_balance(out=tmp_path, strong=None, **asked)
    assert not list(tmp_path.iterdir())


def test_a_mixed_table_has_the_guest_in_every_seat_and_the_headline_follows_the_stronger(tmp_path):
    asked = {"agent": ["random", "greedy"], "deals": 48, "strong": "auto"}
    results = run_balance(short_game(), out=tmp_path, **asked)
    assert results.findings.strongest == "greedy"
    assert "played by greedy, a weak computer player" in results.report.answer[1]
    table = next(each for each in results.findings.mixed_tables if each.guest == "random")
    mixed = "FROM games JOIN conditions USING (condition) WHERE label = 'random among greedy'"
    for seat in range(4):
        after = f"SELECT count(*), avg(win_{seat}) {mixed} AND entrant_{(seat - 1) % 4} = 0"
        assert query(results.path, after) == [
            (12, pytest.approx(table.next_host_by_seat[seat].mean))
        ]
    assert sum(share.mean for share in table.by_distance) == pytest.approx(1)
    assert "(greedy), the one seated directly after one random player wins" in results.answer


@pytest.mark.parametrize(("agent", "strong"), [("random", "greedy"), ("greedy", "random")])
def test_a_strong_player_gets_the_headline_only_if_it_is_stronger(tmp_path, agent, strong):
    asked = {"vary": {"max_rounds": [3]}, "agent": agent, "strong": strong, "deals": 30}
    results = run_balance(short_game(), out=tmp_path, **asked)
    assert results.findings.strongest == "greedy"
    assert "played by greedy" in results.report.answer[1]

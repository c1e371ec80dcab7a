"""The review: what it finds, what it may know, and what it does with odd records."""

import dataclasses
import json
import re
import signal

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_agents import load_policy, review_record
from future_energy_agents.review import costs, outlook, reasons
from future_energy_agents.review.judges import HeuristicJudge, PolicyJudge
from future_energy_env.core.forfeits import Adjudged, Forfeit
from future_energy_env.table import replay_page
from future_energy_env.table.replay import judged_moves
from tests.agents.test_policies import edited, with_win_chances
from tests.support import ROOT, run_command
from tests.table.helpers import MARKUP, SHORT, quick_review, short_review
from tests.table.test_replay import data_in

MONEY = "supply.money"


def played(state, moves=None, agent="greedy"):
    """The record, once the agent has made that many more moves, or all."""
    while not state.is_terminal and moves != 0:
        state.apply(int(fe.States.of([state]).act(agent)[0]))
        moves = moves and moves - 1
    return fe.Record.from_state(state)


def judge_with(policy, game):
    return PolicyJudge(load_policy(policy, game), fe.make_agent(f"guided:policy={policy}"))


def assert_graph_shows_costs(review):
    for each in review.costliest():
        before, after = (review.outlook[move][each.seat] for move in (each.move - 1, each.move))
        assert before - after == pytest.approx(each.cost, abs=each.error)


def test_every_decision_is_judged_and_the_chances_end_at_the_result():
    review = short_review()
    record, verdicts = review.record, review.verdicts
    movers = [state.current_player for state in record.states()]
    assert [(v.move, v.seat, v.played) for v in verdicts] == [
        (move, movers[move - 1], name) for move, name in enumerate(record.actions, 1)
    ]
    assert (review.is_complete, review.unit, review.source) == (True, "win_chance", "playouts")
    assert all(sum(chances) == pytest.approx(1) for chances in review.outlook.values())
    assert review.outlook[len(verdicts)][record.result["winners"][0]] == 1
    assert all(v.cost == v.worlds == 0 for v in verdicts if v.played == v.best)
    mistakes = [v for v in verdicts if v.is_mistake]
    assert mistakes and all(v.cost >= max(0.05, 3 * v.error) for v in mistakes)
    assert review.costliest()[: len(mistakes)] == sorted(mistakes, key=lambda v: -v.cost)
    assert [v for v in verdicts if v.reason] == mistakes
    assert_graph_shows_costs(review)


def test_the_seed_decides_the_review_and_threads_and_seats_do_not():
    review = short_review()
    assert quick_review(review.record, threads=3) == review
    own = tuple(verdict for verdict in review.verdicts if verdict.seat == 1)
    assert quick_review(review.record, seats=[1]).verdicts == own
    assert quick_review(review.record, seats=[1], seed=1).verdicts != own


def test_a_policys_review_is_the_same_on_any_number_of_threads():
    record = played(fe.load_game("future_energy").new_state(0), 2, "random")
    review = quick_review(record, policy="ppo_v1")
    assert (review.judge, review.note, review.settings["policy"]) == ("guided", "", "ppo_v1")
    assert quick_review(record, policy="ppo_v1", threads=3) == review


@pytest.mark.parametrize(("money", "judge"), [(50, "guided"), (51, "mcts")])
def test_a_planted_blunder_is_the_costliest_move(money, judge):
    game = fe.load_game("power_grid", num_players=2, order=[0, 1], overrides={MONEY: money})
    state = game.new_state(0)
    for name in ["offer 3 and raise", *["raise 10 and more"] * 4, "raise 7"]:
        state.apply(game.parse_action(name))
    review = quick_review(played(state, 6), seats=[0], policy="ppo_v1")
    worst = review.costliest()[0]
    assert review.judge == judge
    assert worst.is_mistake and worst.move == 1 and worst.cost > 0.1
    assert worst.played_then == (*["raise 10 and more"] * 4, "raise 7")
    assert not any(1 < verdict.move <= 6 for verdict in review.verdicts)
    assert "Elektro" in worst.reason or "cit" in worst.reason
    assert next(judged_moves(review))[2].text == "Open plant 3 at 50"
    assert_graph_shows_costs(review)


def test_a_high_bid_is_one_move_that_names_its_plant_and_half_of_one_is_not_judged():
    state = fe.load_game("power_grid", num_players=2, order=[0, 1]).new_state(0)
    for name in ["offer 4", "raise 10 and more", "raise 7", "raise 10 and more"]:
        state.apply(state.game.parse_action(name))
    review = quick_review(fe.Record.from_state(state), policy="ppo_v1")
    said = [played.text for _, _, played, _ in judged_moves(review)]
    assert said == ["Open plant 4 at 4", "Bid 21 for plant 4"] and review.is_complete


def test_a_reason_tells_what_the_better_move_really_gains():
    """Nobody plays on here, so the one difference is the price of two lines."""
    game = fe.load_game("future_energy", num_players=2, max_rounds=1, overrides={MONEY: 30})
    state = game.new_state(0)
    line, *_, two_lines, stop = state.legal_actions()
    assert list(map(game.action_name, (two_lines, stop))) == ["two lines", "end planning"]

    class Idle(HeuristicJudge):
        def rollout_actions(self, leaves, rows, uniform):
            return np.full(len(leaves), -1)

    position = fe.States.of([state])
    reason = reasons.reason_for(Idle(1), position, (two_lines,), (stop,), 0)
    assert reason == "leaves €5 more in hand"
    assert "€" not in reasons.reason_for(Idle(1), position, (stop,), (line,), 0)
    assert "no single gain" in reasons.reason_for(Idle(1), position, (stop,), (stop,), 0)


@pytest.mark.parametrize("level", [0.5, 0.98], ids=["in the middle", "at the top"])
def test_costs_in_a_row_each_fall_in_the_graph(level):
    cost = costs.Cost(0.2, 0.01, 64, True, (level, 1 - level), (level - 0.2, 1.2 - level))
    falls = [outlook.Fall(1, 2, 0, cost), outlook.Fall(2, 4, 0, cost)]
    graph = outlook.with_falls(dict.fromkeys(range(6), (0.4, 0.6)), falls, None)
    top = min(1, level + 0.1)
    wanted = [0.4, top, top - 0.2, top - 0.4, top - 0.4, 0.4]
    assert [own for own, _ in graph.values()] == pytest.approx(wanted, abs=1e-6)
    ended = outlook.with_falls({4: (0, 1)}, falls, 4)
    assert [own for own, _ in ended.values()] == pytest.approx([0.4, 0.2, 0, 0], abs=1e-6)


def test_one_loss_is_not_charged_to_two_moves_in_a_row():
    def costs_of(seats, graph, final):
        cost = costs.Cost(0.7, 0.02, 64, True)
        falls = [outlook.Fall(n, n + 1, seat, cost) for n, seat in enumerate(seats)]
        found = sorted(outlook.capped(falls, graph, final))
        return [(round(fall.cost.cost, 6), fall.cost.is_mistake) for fall in found]

    assert costs_of([0, 0, 0], {}, None) == [(0, False), (0.3, True), (0.7, True)]
    assert costs_of([0, 1], {}, None) == [(0.7, True)] * 2
    assert costs_of([0, 1], {2: (0, 1)}, 2) == [(0.7, True), (0, False)]  # the last move won


def test_a_policy_never_judges_rules_that_it_was_not_trained_for(monkeypatch):
    game = fe.load_game("future_energy", overrides={"points.empty_space": 6})
    monkeypatch.delattr("future_energy_agents.Policy.score_legal")
    review = quick_review(played(game.new_state(0), 1), policy="ppo_v1", seed=5)
    assert (review.judge, review.source, len(review.verdicts)) == ("mcts", "playouts", 1)
    assert "ppo_v1 was not trained for these values of points.empty_space" in review.note
    wanted = {"overrides": {"points.empty_space": 6}, "seed": 5, "simulations": 8, "judge": "mcts"}
    assert review.to_dict().items() >= wanted.items()


@pytest.mark.parametrize("by_policy", [True, False])
def test_moves_that_are_equally_good_are_not_told_apart(by_policy):
    """Here the two moves are the same, and only their luck differs."""
    judge = judge_with("ppo_v0", SHORT) if by_policy else HeuristicJudge(1)
    real, position = judge.outcomes, SHORT.states(1, 0)

    def unpaired(position, actions, seeds):
        both = real(position, actions[:1], np.array([*seeds, *(seeds ^ 1)]))
        return both.reshape(2, len(seeds), -1)

    judge.outcomes = unpaired
    first, second = position[0].legal_actions()[:2]
    found = [costs.cost_of(judge, position, (first,), (second,), seed, bool) for seed in range(12)]
    assert max(each.cost for each in found) > 0.02
    assert not any(each.is_mistake for each in found)


@pytest.mark.parametrize(("options", "judge"), [({}, "guided"), ({"vacation": False}, "mcts")])
def test_a_move_is_judged_without_the_rivals_secret_plan(options, judge):
    game, reviews = fe.load_game("powerline", num_players=2, **options), []
    for start in ("start red", "start black"):
        state = game.new_state(0)
        for name in (start, "island", "finish", "start red", "island", "island"):
            state.apply(game.parse_action(name))
        review = quick_review(fe.Record.from_state(state), seats=[1], policy="ppo_v1")
        assert review.judge == judge
        reviews.append(review.verdicts)
    assert reviews[0] == reviews[1] and any(verdict.worlds for verdict in reviews[0])


def test_a_game_in_plain_python_is_reviewed_with_reasons_from_its_score():
    state = fe.load_game(f"{ROOT}/examples/kites.py:Kites", rounds=1).new_state(1)
    review = quick_review(played(state, agent="random"), simulations=30)
    assert review.is_complete and "your own rules, so mcts is the judge" in review.note
    assert "point" in review.costliest()[0].reason
    assert_graph_shows_costs(review)


def test_solo_play_is_judged_in_points():
    state = fe.load_game("powerline", num_players=1).new_state(0)
    for name in ["start red", *["island"] * 4]:
        state.apply(state.game.parse_action(name))
    review = quick_review(fe.Record.from_state(state))
    assert review.unit == "score" and 60 < review.outlook[0][0] < 130
    assert review.costliest()[0].played == "island" and review.costliest()[0].cost > 1
    assert re.search("island|section", review.costliest()[0].reason)
    assert_graph_shows_costs(review)


def test_a_policys_own_win_chances_make_the_graph(tmp_path):
    record = played(fe.load_game("future_energy", max_rounds=1).new_state(0), 5)
    untold = {"settings": None, "value_unit": {"reward": "margin", "scale": 0.05}}
    review = quick_review(record, policy=edited(tmp_path, with_win_chances, **untold))
    assert (review.source, list(review.outlook)) == ("network", list(range(6)))
    measured = {each.move - step for each in review.costliest() for step in (0, 1)}
    assert len(measured) < 6
    for move, state in enumerate(record.states()):
        assert move in measured or review.outlook[move][state.current_player] == pytest.approx(0.4)
    # These games end before the policy stops playing, and then their results count.
    assert review.verdicts == quick_review(record, policy=edited(tmp_path, **untold)).verdicts


def test_costs_come_from_a_policys_win_chances_and_else_from_results(tmp_path):
    game, worlds, anything = fe.load_game("future_energy"), np.arange(6), [(-1,)]
    telling = judge_with(edited(tmp_path, with_win_chances), game)
    told = telling.outcomes(game.states(1, 0), anything, worlds)
    assert np.sort(told[0]) == pytest.approx(np.tile([0.1, 0.2, 0.3, 0.4], (6, 1)))
    ended = judge_with("ppo_v0", game).outcomes(game.states(1, 0), anything, worlds)
    assert np.sort(ended[0]).tolist() == [[0, 0, 0, 1]] * 6


def test_unplayed_and_forfeited_games_are_short_review():
    state = SHORT.new_state(0)
    empty = quick_review(fe.Record.from_state(state))
    assert (empty.verdicts, list(empty.outlook), empty.is_complete) == ((), [0], True)
    played(state, 2)
    loser = state.current_player
    state.forfeit()
    review = quick_review(fe.Record.from_state(state))
    assert (len(review.verdicts), review.outlook[2][loser]) == (2, 0)

    record = played(state := SHORT.new_state(0))
    result = fe.Record.from_state(Adjudged(state, [0])).result
    review = quick_review(
        dataclasses.replace(record, result=result, forfeits=(Forfeit(0, 2, "x"),))
    )
    assert [verdict.move for verdict in review.verdicts if verdict.seat == 0] == [1]
    assert review.is_complete and review.outlook[len(record.actions)] == (0, 1)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["future_energy", "power_grid"])
def test_a_record_of_the_first_release_is_reviewed(name):
    record = fe.load_record(ROOT / "tests" / "samples" / "first_release" / f"{name}.record.json")
    review = quick_review(record, seats=[0])
    assert review.is_complete and review.verdicts
    assert review.outlook[len(record.actions)][record.result["winners"][0]] > 0


def test_it_shows_progress_and_can_be_stopped():
    told = []
    review = quick_review(
        short_review().record, progress=lambda *p: told.append(p), stop=lambda: bool(told)
    )
    assert told[0][0] == 1 < told[0][1] and not review.is_complete
    assert review.outlook.keys() <= short_review().outlook.keys()
    assert set(review.verdicts) < set(short_review().verdicts)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seats": [2]}, "seats"),
        ({"seats": 0}, "seats: expected a list"),
        ({"threads": 0}, "threads"),
        ({"simulations": 0}, "simulations"),
        ({"seed": -1}, "seed"),
        ({"policy": "pop"}, "unknown policy"),
        ({"record": "game.json"}, "record: expected what load_record returns"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(fe.InputError, match=message):
        review_record(**{"record": short_review().record, **settings})


def test_the_command_gives_text_json_and_a_page(tmp_path, capsys):
    review = short_review()
    dataclasses.replace(review.record, players=("[red]Ada", MARKUP)).save(file := tmp_path / "g")
    arguments = ["--simulations", 8, "--policy", "ppo_v0"]
    arguments += ["--out", tmp_path / "r.json", "--html", tmp_path / "r.html"]
    code, text, _ = run_command(capsys, "review", file, *arguments)
    worst = review.costliest()[0]
    assert code == 0 and text.splitlines()[1].split()[0] == str(worst.move)
    assert "Lay a line on" in text and "Chance at move" in text and " 100%" in text
    assert "max_rounds, so mcts is the judge" in " ".join(text.split())
    assert "[red]Ada: " in text and f"{100 * worst.cost:.1f} ±" in text
    assert json.loads((tmp_path / "r.json").read_text())["verdicts"] == review.to_dict()["verdicts"]
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert data_in(page)["review"]["costliest"][0] == worst.move and "<img" not in page
    with pytest.raises(fe.OptionError, match="for this record"):
        replay_page(played(SHORT.new_state(0)), review=review)


def test_ctrl_c_gives_what_is_done_so_far(tmp_path, capsys, monkeypatch):
    def interrupted(record, progress, **settings):
        signal.raise_signal(signal.SIGINT)
        return review_record(record, **settings)

    monkeypatch.setattr("future_energy_agents.review_record", interrupted)
    short_review().record.save(file := tmp_path / "game.json")
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        code, text, _ = run_command(capsys, "review", file, "--json")
    finally:
        signal.signal(signal.SIGINT, usual)
    assert (code, json.loads(text)["is_complete"]) == (130, False)


def test_a_damaged_record_has_its_fault_named(tmp_path, capsys):
    record, file = short_review().record, tmp_path / "game.json"
    damaged = {
        "move 3: action": {"actions": [*record.actions[:2], "shift left"]},
        "result: the record says": {"result": {**record.result, "scores": [1, 999]}},
        "seed": {"seed": "soon"},
    }
    for fault, change in damaged.items():
        file.write_text(json.dumps({**record.to_dict(), **change}))
        code, text, errors = run_command(capsys, "review", file)
        assert (code, text) == (2, "") and f"{file}: {fault}" in errors

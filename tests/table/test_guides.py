"""What moves say before and after, what they warn of, and what the end explains."""

import dataclasses
import itertools
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.core.forfeits import Forfeit
from future_energy_env.drawing import SEATS
from future_energy_env.table import Table
from future_energy_env.table.pages import (
    clock_data,
    key_data,
    log_data,
    offered_choices,
    result_data,
    rules_data,
    whole_percents,
)
from tests.support import finished, walk
from tests.table.helpers import future_energy, seated_at, sized, spread

every_game = pytest.mark.parametrize("name", fe.game_ids())


def tried(game, kinds, seeds):
    """Each legal choice of those kinds, with the state before it and the events that it causes."""
    for state in (state for seed in range(seeds) for state in walk(game, seed)):
        actions = [a for a in state.legal_actions() if game.action_layout[a].kind in kinds]
        for choice in game.ruleset.choices(state.position, actions) if actions else ():
            after = state.clone()
            after.apply(choice.action)
            yield choice, state, after, after.full_history(state.num_events)


def test_using_a_public_contract_warns_just_when_it_cannot_score():
    game, seen = future_energy(3), set()
    for choice, before, after, events in tried(game, ["use"], 12):
        seat = before.current_player
        if not any(event.kind == "public_used" for event in events):
            after.apply(after.legal_actions()[-1])  # the payment with most tiles
        used = next(e for e in after.full_history(before.num_events) if e.kind == "public_used")
        spent = before.position["substitutes"][0, seat] - after.position["substitutes"][0, seat]
        assert ("and scores nothing" in choice.warning) == (used.amount == 0)
        if used.amount == 0 and after.current_player == seat:
            assert f"spends {'a' if spent == 1 else spent} substitute" in choice.warning
        seen.add(used.amount == 0)
    assert seen == {True, False}


def test_ending_the_planning_warns_just_when_the_crew_must_stay():
    seen = set()
    for choice, before, _, events in tried(future_energy(), ["end_planning"], 10):
        first = next((event for event in events if event.kind != "decision"), None)
        stays = first is not None and first.kind == "crew_stays"
        assert ("build nothing" in choice.warning) == stays, before
        seen.add(stays)
    assert seen == {True, False}


def test_power_grid_warns_of_fuel_that_is_lost_or_left_unused():
    warned = set()
    for choice, before, _, events in tried(
        sized("power_grid", 0), ["scrap", "run", "end_powering"], 2
    ):
        kind = before.game.action_layout[choice.action].kind
        player = before.view(0).position["players"][before.current_player]
        if kind == "scrap":
            assert bool(choice.warning) == any(event.kind == "fuel_lost" for event in events)
        elif not before.position["running"][0]:  # so the position tells what could be powered
            powerable, cities = player["powerable"], len(player["cities"])
            if kind == "end_powering":
                assert (f"could power {powerable} cit" in choice.warning) == (powerable > 0)
            else:
                assert bool(choice.warning) == (cities == 0 and "without" not in choice.detail)
        warned |= {kind} if choice.warning else set()
    assert warned == {"scrap", "run", "end_powering"}


@pytest.mark.parametrize("ask_forced", [False, True])
def test_every_bid_within_ones_money_is_one_move(tmp_path, ask_forced):
    game = fe.load_game("power_grid", num_players=2, ask_forced=ask_forced)
    state = game.new_state(0)
    state.apply(game.parse_action("offer 4"))
    state.apply(game.parse_action("raise 5"))  # leaves 41: the highest bid ends on a lone raise
    table = seated_at(state, tmp_path)
    bids = {choice.amount: choice for choice in offered_choices(table) if choice.amount}
    assert sorted(bids) == list(range(10, 51))
    for amount, choice in bids.items():
        table.play(choice.action, choice.then)
        made = [event.amount for event in table.view().history if event.kind == "bid"]
        assert made == [4, 9, amount]
        table.undo()


@pytest.mark.parametrize(
    ("before", "bid"),
    [(["offer 4", "raise 5"], "Bid 21 for plant 4"), ([], "Open plant 3 at 21")],
)
def test_a_high_bid_is_undone_whole_after_resuming(tmp_path, before, bid):
    state = sized("power_grid", 0).new_state(0)
    for name in before:
        state.apply(state.game.parse_action(name))
    with seated_at(state, tmp_path) as table:
        choice = next(choice for choice in offered_choices(table) if choice.text == bid)
        table.play(choice.action, choice.then)
        assert table.view().history[-1].amount == 21
    table = Table.resume(table.file, hint="random")
    table.undo()
    assert table.state.moves() == state.moves()


@every_game
def test_every_decision_says_what_it_is_for_and_links_to_a_rule(name):
    game = sized(name, -1)
    guide, titles = game.ruleset.guide(), {title for title, _ in rules_data(game)["rulebook"]}
    purposes = {guide.purpose(s.position) for s in walk(game, 0) if not s.is_terminal}
    assert all(text for text, _ in purposes)
    assert len(linked := {section for _, section in purposes}) > 1 and linked <= titles
    assert all(text in game.rules_text() for _, text in guide.rulebook)


def test_powerline_tells_the_last_rounds_points_and_what_started_lines_need():
    game, scores, told = fe.load_game("powerline", num_players=2), [10, 10], 0
    guide = game.ruleset.guide()
    for state in walk(game, 0):
        if state.current_player != 0 or "start with" not in game.ruleset.prompt(state.position):
            continue
        news = " ".join(line for line in guide.news(state.history(0), 0) if "player_0" in line)
        assert sum(map(int, re.findall(r"[+-]\d+", news))) == state.scores()[0] - scores[0]
        scores, purpose = state.scores(), guide.purpose(state.position).text
        (after := state.clone()).apply(game.parse_action("start red"))
        for choice in game.ruleset.choices(after.position, after.legal_actions()):
            if choice.is_near and len(after.history(0)) == len(state.history(0)) + 1:
                city = re.search(r"line to (\w+)", choice.label)[1]
                assert f"{city} {re.search(r'covers a (.)', choice.detail)[1]}" in purpose
                told += 1
    assert told


@pytest.mark.parametrize("name", ["future_energy", "power_grid"])
def test_a_round_limit_is_told_at_the_start_and_in_its_round(name):
    game = fe.load_game(name, max_rounds=2)
    state = next(state for state in walk(game, 0) if state.round == 2)
    assert "round 2" in " ".join(rules_data(game)["primer"])
    assert clock_data(state).startswith("Last round") and "last round" in state.draw().lower()


def test_the_clock_counts_down_to_the_end_that_comes():
    for state in spread(fe.load_game("future_energy"), 0, 8):
        seen, clock = state.view(0).position, clock_data(state)
        lines = min(player["lines"] for player in seen["players"])
        if not seen["end_cause"]:
            assert re.findall(r"\d+", clock) == [str(seen["stack_size"]), str(lines), "40"]
    assert clock.startswith("Ended: ") and seen["end_cause"].split("_")[1] in clock


def test_the_score_sheets_counts_give_its_points_by_the_rules_in_force():
    regions = [2, 5, 9, 14, 20]
    game = future_energy(3)
    game = fe.load_game(game.name, **game.options, overrides={"points.regions": regions})
    result = result_data(finished(game, 1))
    rows = dict(zip(dict(result["items"]), result["explanations"], strict=True))
    points = dict(result["items"])

    def numbers(label):
        return [int(re.search(r"\d+", text)[0]) for text in rows[label]["counts"]]

    assert [regions[n - 1] for n in numbers("Regions linked")] == points["Regions linked"]
    assert rows["Regions linked"]["rule"].startswith("2, 5, 9, 14, 20 for reaching")
    assert numbers("Open contracts") == points["Open contracts"]
    assert [2 * n for n in numbers("Largest grid")] == points["Largest grid"]
    assert all(len(row["counts"]) == 3 and row["rule"] for row in rows.values())


def test_powerlines_score_sheet_splits_the_scoring_tiles():
    result = result_data(finished(sized("powerline", -1)))
    row = list(dict(result["items"])).index("Scoring tiles")
    split = [re.findall(r"(\d+) for", text) for text in result["explanations"][row]["counts"]]
    assert [sum(map(int, own)) for own in split] == result["items"][row][1]


@pytest.mark.parametrize(
    ("shares", "percents"),
    [([0.506, 0.247, 0.247], [50, 25, 25]), ([1 / 3] * 3, [34, 33, 33]), ([0.2, 0.004], [20, 0])],
)
def test_a_hints_percentages_keep_their_sum(shares, percents):
    assert whole_percents(shares) == percents


def test_the_log_spells_out_future_energys_cards():
    game, deeds = future_energy(3), set()
    for seed in range(12):
        state = finished(game, seed)
        history = state.full_history()
        for event, (_, text) in zip(history, log_data(game, history), strict=True):
            assert not re.search(r"\b[CS]\d+\.\d", text), text
            if re.search(
                r"(takes the( public)?|uses the public|The( public)?) contract [CP]\d", text
            ):
                assert text.startswith(event.text) and re.search(r"\(.+; \d+ points\)$", text)
            deeds |= set(
                re.findall("returns the|substitute for|declines the joint|declines to", text)
            )
    assert len(deeds) == 4


def test_a_plant_is_said_to_return_just_when_it_does():
    game, returned = future_energy(3), 0
    for choice, before, after, _ in tried(game, ["plant"], 3):
        _, text = log_data(game, after.full_history())[len(before.full_history())]
        assert ("returns" in text) == choice.label.startswith("Return"), (text, choice)
        assert ("takes" in text) == choice.label.startswith(("Build", "Join")), (text, choice)
        returned += "returns" in text
    assert returned


def test_cards_show_the_names_that_the_moves_use():
    game, named = future_energy(4), set()
    for state in spread(game, 0, 12):
        written = {text.text for text in ElementTree.fromstring(state.draw()).findall(".//{*}text")}
        for choice in game.ruleset.choices(state.position, state.legal_actions()):
            names = set(re.findall(r"\b[CPS]\d+\b", choice.label))
            assert names <= written
            named |= {name[0] for name in names}
    assert named >= {"C", "P"}


def glyphs(svg):
    paths = ElementTree.fromstring(svg).findall(".//{*}path[@transform]")
    return {path.get("d") for path in paths}


@every_game
def test_every_icon_is_in_the_key(name):
    game = sized(name, -1)
    keyed = set().union(*(glyphs(picture) for picture, _ in key_data(game)))
    drawn = set().union(*(glyphs(state.draw(0)) for state in spread(game, 0, 6)))
    pips = re.compile(r"(M\S+ \S+a2\.4 2\.4 .*?Z)+")
    unlabelled = drawn - keyed - {seat.shape for seat in SEATS}
    assert len(drawn) > 6 and [d for d in unlabelled if not pips.fullmatch(d)] == []


def test_a_powerline_move_belongs_to_the_section_that_it_covers():
    game, checked = sized("powerline", -1), 0
    states = [state.clone() for state in itertools.islice(walk(game, 0), 70)]
    for before, after in itertools.pairwise(states):
        (choice,) = game.ruleset.choices(before.position, after.moves()[-1:])
        if choice.label.startswith("Put"):
            pictures = (
                ElementTree.fromstring(s.draw(before.current_player)) for s in (before, after)
            )
            old, new = (p.find(f".//*[@data-part='{choice.part}']") for p in pictures)
            assert old.attrib == new.attrib
            assert ["covered" in "".join(part.itertext()) for part in (old, new)] == [False, True]
            checked += 1
    assert checked > 10


def test_power_grid_shows_its_turn_order_as_such_and_not_at_the_end():
    first, last = (state.draw() for state in spread(sized("power_grid", 0), 0, 2))
    assert ">order 1<" in first and not re.search(r">(order \d|1st|2nd)<", last)


@every_game
def test_the_end_adds_up_and_names_the_tie_break_that_decided(name):
    game = fe.load_game(name, num_players=4)
    states = game.states(300, seed=0)
    states.play_out("greedy")
    scores = states.scores()
    is_tied = (scores == scores.max(1, keepdims=True)).sum(1) > 1
    assert 0 < is_tied.sum() < len(states)
    for row in [*np.flatnonzero(is_tied), *np.flatnonzero(~is_tied)[:20]]:
        result = result_data(states[row])
        assert np.sum([points for _, points in result["items"]], 0).tolist() == result["scores"]
        assert [seat for seat in range(4) if result["places"][seat] == 1] == result["winners"]
        assert sorted(result["scores"], reverse=True) == [
            score for _, score in sorted(zip(result["places"], result["scores"], strict=True))
        ]
        assert bool(result["wonBy"]) == (is_tied[row] and len(result["winners"]) == 1)
        # What is shown accounts for every place.
        shown = list(zip(result["scores"], *dict(result["tieBreaks"]).values(), strict=True))
        assert [1 + sum(other > own for other in shown) for own in shown] == result["places"]


@every_game
@pytest.mark.parametrize("when", [0, 1], ids=["at once", "halfway"])
def test_the_end_of_a_game_that_was_given_up_adds_up(name, when):
    state = spread(fe.load_game(name, num_players=3), 0, 3)[when]
    loser = state.current_player
    state.forfeit()
    result = result_data(state)
    assert np.sum([points for _, points in result["items"]], 0).tolist() == result["scores"]
    assert result["places"][loser] == 3 and loser not in result["winners"]
    others = [(result["scores"][s], result["places"][s]) for s in range(3) if s != loser]
    assert result["tieBreaks"] == [] and (others[0][0] != others[1][0] or others[0] == others[1])


def test_the_end_has_lines_that_gave_nothing_and_a_solo_rating():
    lines = dict(result_data(finished(future_energy(max_rounds=1)))["items"])
    assert lines["Completed contracts"] == [0, 0] and "Majority: North" in lines
    plain = fe.load_game("future_energy", max_rounds=1)
    assert "Largest grid" not in dict(result_data(finished(plain))["items"])
    solo = finished(sized("powerline", 0))
    assert result_data(solo)["rating"] == solo.view(0).position["rating"]


@every_game
def test_those_who_forfeited_are_last_and_in_no_tie_break(name):
    state = finished(fe.load_game(name, num_players=3))
    gone = [Forfeit(seat, 1, "timeout") for seat in (0, 2)]
    record = dataclasses.replace(fe.Record.from_state(state), forfeits=tuple(gone))
    *_, last = itertools.islice(record.states(), len(record.actions) + 1)
    result = result_data(last, gone)
    assert (result["places"][1], result["winners"], result["tieBreaks"]) == (1, [1], [])
    assert np.sum([points for _, points in result["items"]], 0).tolist() == result["scores"]

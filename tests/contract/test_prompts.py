"""`View.prompt` and `Game.rules_text`, which are all that a language model is told."""

import functools
import re

import numpy as np
import pytest

import future_energy_env as fe
from tests.contract.variants import every_game, every_variant, load
from tests.support import one_of_each_decision, walk

LIMIT = 6000


def listed_moves(prompt):
    """By name, each with what stands in brackets after it."""
    lines = prompt.partition("Legal moves:\n")[2].splitlines()
    parts = (re.fullmatch(r"- (.*?)(?: \((.*)\))?", line).groups("") for line in lines)
    moves = []
    for names, terms in parts:
        kind, _, names = names.rpartition("X, where X is one of: ")
        moves += [(kind + name, terms) for name in names.split(", ")]
    return moves


def prompt_lengths(game, agent, deals):
    agent, lengths = fe.make_agent(agent), []
    for seed in range(deals):
        state = game.new_state(seed)
        agent.start(game, 0, seed)
        while not state.is_terminal:
            view = state.view(state.current_player)
            lengths.append(len(view.prompt()))
            state.apply(agent.act(view))
    return np.array(lengths)


@every_variant
def test_the_mover_alone_is_given_each_legal_move_once_by_a_name_that_parses(variant):
    game = load(variant)
    assert "{" not in game.rules_text() and "None" not in game.rules_text()
    for state in one_of_each_decision(game, [0]):
        for seat in range(game.num_players):
            view = state.view(seat)
            assert view.prompt().startswith(f"You are player_{seat}.\n\n{view.render()}")
            listed = [game.parse_action(name) for name, _ in listed_moves(view.prompt())]
            assert sorted(listed) == view.legal_actions


@pytest.mark.parametrize(
    ("variant", "kinds"),
    [
        ("future_energy-4", {"line", "contract", "two_lines"}),
        ("power_grid-3-usa", {"buy", "build"}),
    ],
)
def test_a_listed_cost_is_what_the_move_takes(variant, kinds):
    game, checked = load(variant), set()
    for state in one_of_each_decision(game, [0]):
        seat = state.current_player or 0
        before = state.view(seat)
        for name, terms in listed_moves(before.prompt()):
            kind = game.action_layout[action := game.parse_action(name)].kind
            if kind in kinds:
                (after := state.clone()).apply(action)
                events = after.full_history(state.num_events)
                if sum(event.kind == "decision" for event in events) == 1:  # none was forced
                    money = [
                        v.position["players"][seat]["money"] for v in (before, after.view(seat))
                    ]
                    cost = re.search(r"costs €?(\d+)", terms)
                    assert money[0] - money[1] == (int(cost[1]) if cost else 0), name
                    checked.add(kind)
    assert checked == kinds


def test_the_island_and_a_joker_are_costs():
    state = load("powerline-1").new_state(0)
    state.apply(state.legal_actions()[0])
    assert dict(listed_moves(state.view(0).prompt()))["island"].startswith("costs 1")
    terms = (listed_moves(state.view(0).prompt()) for state in walk(state.game, 0))
    assert any("costs joker" in each for moves in terms for _, each in moves)


@every_game
def test_a_seats_prompts_tell_it_each_event_exactly_once(variant):
    game, news = load(variant), ""
    for state in walk(game, 1):
        if state.current_player in (1, None):
            found = re.search(
                r"(?s)\n(Since your last decision|So far):\n(.*?)(\n\n|$)", state.view(1).prompt()
            )
            news += f"{found[2]}\n" if found else ""

    def sentences(text):
        return sorted(re.sub(r"(?m)^player_\d ", "", text.replace("; ", "\n")).splitlines())

    told = [
        event.text
        for event in state.history(1)
        if event.text and not (event.kind == "decision" and event.player == 1)
    ]
    own = [e.text for e in state.history(1) if e.text and e.kind == "decision" and e.player == 1]
    surplus = sentences(news)
    for sentence in sentences("\n".join(told)):
        surplus.remove(sentence)
    # What is left are the moves that it was forced to make.
    assert set(surplus) <= set(sentences("\n".join(own))) and len(surplus) < len(own) / 2


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("future_energy", {}),
        ("future_energy", {"modules": "all"}),
        ("power_grid", {}),
        ("powerline", {}),
    ],
)
def test_a_prompt_for_four_is_short(name, options):
    lengths = prompt_lengths(fe.load_game(name, num_players=4, **options), "greedy", 1)
    assert (lengths <= LIMIT).mean() >= 0.95


# The table shows these, or they do not act in the variant below.
NOT_IN_THE_RULES = {
    "future_energy": r"supply\.|tiles\.|limits.alike_at_start|players\.[23]\.|payouts.ground",
    "power_grid": r"supply.money|fuels?\.\w+\.(total|start)|market.(cur|fut)|players\.[2356]|short",
    "powerline": r"supply\.|charts\.\w+\.tiles|solo|jokers.side_a|tiles\.\w\.english",
}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("future_energy", {"modules": "all"}),
        ("power_grid", {}),
        (
            "powerline",
            {"adventure_island": True, "blue_side": [1], "scoring_tiles": "any_with_special"},
        ),
    ],
)
def test_the_rules_text_follows_every_number(name, options):
    make = functools.partial(fe.load_game, name, num_players=4, **options)
    game, tried, unheeded = make(), 0, []
    # A list's first entry stands for the rest.
    for key in (key for key in game.rule_names if not re.search(r"\.(?!4\.)[1-9]\d*\b", key)):
        key = re.sub(r"^(supply\.\w+)\.0$", r"\1", key)
        if key.split(".")[0] not in game.components or re.match(NOT_IN_THE_RULES[name], key):
            continue
        value = functools.reduce(
            lambda part, step: part[int(step) if isinstance(part, list) else step],
            key.split("."),
            game.components,
        )
        for other in (value - 1, value + 1):
            try:
                text = make(overrides={key: other}).rules_text()
            except fe.InputError:
                continue
            tried += 1
            unheeded += [key] * (text == game.rules_text())
            break
    assert unheeded == [] and tried >= 15


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("future_energy", "routes", "cheapest"),
        ("future_energy", "joint_building", False),
        ("future_energy", "region_bonus", "all_lines"),
        ("future_energy", "max_rounds", 9),
        ("future_energy", "modules", ["new_grounds"]),
        ("future_energy", "given_tiles", {0: "gas"}),
        ("power_grid", "reserved_plants", {0: 25}),
        ("power_grid", "rules", "summary"),
        ("power_grid", "map", "usa"),
        ("power_grid", "strict_storage", True),
        ("powerline", "vacation", False),
        ("powerline", "edition", "english"),
    ],
)
def test_the_rules_text_follows_an_option(name, option, value):
    assert fe.load_game(name, **{option: value}).rules_text() != fe.load_game(name).rules_text()

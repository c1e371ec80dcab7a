"""The engine against the plain model: whole games, and every plan that the masks allow."""

import random

import pytest

import future_energy_env as fe
from tests.games.powerline import reference
from tests.support import varied_action

VARIANTS = [
    {"num_players": 1},
    {"num_players": 2, "blue_side": True, "scoring_tiles": "per_colour"},
    {"num_players": 3, "adventure_island": True, "scoring_tiles": "JKL", "vacation": False},
    {"num_players": 4, "scoring_tiles": "any", "side_b": False, "edition": "english"},
    {
        "num_players": 6,
        "blue_side": [0, 3],
        "adventure_island": True,
        "scoring_tiles": "any_with_special",
    },
]


def decisions_since(state, since, seat):
    """The seat's decisions, with those that the engine played for it."""
    events = state.full_history(since)
    return tuple(
        state.game.action_name(event.subject)
        for event in events
        if event.kind == "decision" and event.player == seat
    )


def rounds_of(game, seed):
    """The state and the model's players as each round begins, and at the end."""
    state, rng, greedy = game.new_state(seed), random.Random(seed), fe.make_agent("greedy")
    options, position = game.ruleset.options, state.view(0).position
    players = [
        reference.Player(
            game.components, each["board"], seat in options.blue_seats, vacation=options.vacation
        )
        for seat, each in enumerate(position["players"])
    ]
    greedy.start(game, 0, seed)
    while not state.is_terminal:
        yield state, players
        number, since, dice = state.round, state.num_events, state.view(0).position["dice"]
        while state.round == number and not state.is_terminal:
            # Random play alone completes hardly any line.
            is_careful = rng.random() < 0.85
            view = state.view(state.current_player)
            state.apply(greedy.act(view) if is_careful else varied_action(state, rng))
        for seat, player in enumerate(players):
            plan = decisions_since(state, since, seat)
            reference.build(player, dice, plan, options.adventure_island)
            tiles = position["scoring_tiles"]
            reference.end_round(player, number, tiles, options.uses_side_b, options.edition)
    yield state, players


@pytest.mark.parametrize("options", VARIANTS)
def test_every_round_ends_in_the_models_position(options):
    game = fe.load_game("powerline", **options)
    for seed in range(8):
        for state, players in rounds_of(game, seed):
            for saved, player in zip(state.view(0).position["players"], players, strict=True):
                assert {key: saved[key] for key in player.saved()} == player.saved()
        assert state.round == 15
        assert state.winners() == reference.winners(players, game.options["edition"])


def plans_through_the_masks(state):
    plans, waiting = set(), [state]
    while waiting:
        before = waiting.pop()
        for action in before.legal_actions():
            after = before.clone()
            after.apply(action)
            if after.current_player == 0:
                waiting.append(after)
            else:
                plans.add(decisions_since(after, state.num_events, 0))
    return plans


@pytest.mark.slow
@pytest.mark.parametrize("blue_side", [False, True])
def test_the_masks_reach_exactly_the_plans_that_the_rules_allow(blue_side):
    game, jokers, empty_columns = fe.load_game("powerline", blue_side=blue_side), [], set()
    for seed in range(3):
        for state, (player, _) in rounds_of(game, seed):
            # A joker multiplies the plans, so those positions are taken once lines are under way.
            if state.is_terminal or (player.jokers and state.round < 5 + 3 * player.jokers):
                continue
            expected = reference.complete_plans(player, state.view(0).position["dice"])
            assert plans_through_the_masks(state) == expected
            jokers.append(player.jokers)
            empty_columns.add(player.worker_tiles.count(0))
    assert len(jokers) >= 20 and {0, 1, 2} <= set(jokers) and {0, 3, 4, 5} <= empty_columns

"""Positions made to order, through the saved form."""

import future_energy_env as fe
from tests.games.powerline.reference import COLOURS

COMPONENTS = fe.load_game("powerline").components
LINES = COMPONENTS["lines"]


def built(*cities, **tokens):
    """Lines begun at their first station: complete ones, and others with so many tokens."""
    counts = {city: LINES[city]["sections"] for city in cities} | tokens
    return {city: {"origin": LINES[city]["between"][0], "tokens": n} for city, n in counts.items()}


def lines_to(*stations):
    return [city for city, line in LINES.items() if set(line["between"]) & set(stations)]


def arrange(dice=(1,) * 6, round=1, options=None, rival=None, **player):
    """Seat 0 has board 1 and is about to plan. The game is solo unless a rival is given."""
    players = [player] if rival is None else [player, rival]
    boards = ["1", "2"][: len(players)]
    game = fe.load_game("powerline", num_players=len(players), boards=boards, **options or {})
    data = game.new_state(0).to_dict()
    data["position"].update(round=round, dice=dict(zip(COLOURS, dice, strict=True)))
    for saved, changes in zip(data["position"]["players"], players, strict=True):
        saved.update(changes)
    return game.state_from_dict(data)


def play(state, *names):
    """A last name is skipped where the engine has already played it, as the only legal move."""
    turn = state.round, state.current_player
    for name in names:
        if name != "finish" or (state.round, state.current_player) == turn:
            state.apply(state.game.parse_action(name))
    return state


def legal(state):
    return {state.game.action_name(action) for action in state.legal_actions()}


def player(state, seat=0):
    return state.view(seat).position["players"][seat]

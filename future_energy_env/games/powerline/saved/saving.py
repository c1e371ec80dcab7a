"""A position as JSON data: all of it, or what one viewer may see."""

from typing import Any

from future_energy_env.compiled import NOBODY, NONE, has, members
from future_energy_env.games.powerline.engine.planning import end_of
from future_energy_env.games.powerline.engine.records import Position
from future_energy_env.games.powerline.engine.terms import (
    NUM_FACES,
    NUM_SCORINGS,
    NUM_WORKERS,
    TILE_LETTERS,
    Act,
    Colour,
    ScoreSource,
)
from future_energy_env.games.powerline.setup.variant import Variant


def sees_plan(variant: Variant, viewer: int | None, seat: int) -> bool:
    """Whether the viewer may see the seat's plan. In a solo game, anyone may."""
    return viewer == seat or variant.num_players == 1


def plan_actions(state: Position, seat: int) -> list[int]:
    """The seat's decisions so far in this round."""
    if state.start[seat] == NONE:
        return []
    actions = [Act.START + int(state.start[seat])]
    actions += [int(state.targets[seat, worker]) for worker in range(state.placed[seat])]
    if has(state.ready, seat):
        actions.append(Act.VACATION if state.takes_vacation[seat] else Act.FINISH)
    return actions


def save_position(variant: Variant, state: Position) -> dict[str, Any]:
    return {
        "round": state.round,
        "to_move": None if state.player == NOBODY else state.player,
        "over": state.scorings_done == NUM_SCORINGS,
        "dice": {colour.label: int(state.dice[colour]) + 1 for colour in Colour},
        "scoring_tiles": [TILE_LETTERS[tile] for tile in state.tiles],
        "players": [_save_player(variant, state, seat) for seat in range(variant.num_players)],
    }


def _save_player(variant: Variant, state: Position, seat: int) -> dict[str, Any]:
    return {
        "board": variant.boards[state.board[seat]],
        "points": int(state.points[seat]),
        "earned": {source.label: int(state.earned[seat, source]) for source in ScoreSource},
        "jokers": int(state.jokers[seat]),
        "vacation": bool(state.has_vacation[seat]),
        "worker_tiles": [int(state.chart[seat, column + 1]) for column in range(NUM_WORKERS)],
        "island": [int(state.island[seat, face]) for face in range(NUM_FACES)],
        "lines": {
            variant.lines[line]: {
                "origin": variant.station_at(end_of(line, state.backward[seat])),
                "tokens": int(state.tokens[seat, line]),
            }
            for line in members(state.cities[seat] | state.unfinished[seat])
        },
        "plan": [variant.action_names[action] for action in plan_actions(state, seat)],
    }


def visible_position(variant: Variant, state: Position, viewer: int | None) -> dict[str, Any]:
    """The saved form with rivals' plans as None, plus each player's cities and stations."""
    seen = save_position(variant, state)
    for seat, player in enumerate(seen["players"]):
        player["cities"] = [variant.lines[line] for line in members(state.cities[seat])]
        player["stations"] = [variant.stations[number] for number in members(state.stations[seat])]
        if not sees_plan(variant, viewer, seat):
            player["plan"] = None
    if variant.num_players == 1 and seen["over"]:
        seen["rating"] = variant.solo_rating(state.points[0])
    return seen

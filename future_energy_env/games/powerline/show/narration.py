"""The game in words: what happened, what is asked, and why a move is refused."""

from future_energy_env.compiled import NOBODY, NONE, count, has
from future_energy_env.core.backend import RawEvent
from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.text import counted
from future_energy_env.games.powerline.engine.planning import (
    colour_of,
    jokers_left,
    line_of,
    open_ends,
)
from future_energy_env.games.powerline.engine.records import Position
from future_energy_env.games.powerline.engine.terms import (
    NUM_WORKERS,
    TILE_LETTERS,
    Act,
    Colour,
    EventKind,
    Start,
    is_build_action,
    is_finish_action,
    is_start_action,
)
from future_energy_env.games.powerline.setup.variant import Variant

TILE_SUBJECTS = {
    "A": "cities supplied",
    "B": "opera cities",
    "C": "church cities",
    "D": "stations connected",
    "E": "solar stations",
    "F": "biogas stations",
    "G": "jokers held",
    "H": "columns 5 and 6 emptied",
    "I": "column 3 emptied",
    "J": "tokens on the best line",
    "K": "wind and hydro stations",
    "L": "tokens on the island",
}


def _describe_decision(variant: Variant, action: int) -> str:
    if is_build_action(action):
        return f"puts a worker on the line to {variant.action_names[action]}"
    if action == Act.ISLAND:
        return "puts a worker on the island"
    if is_start_action(action):
        return f"starts with the {Start(action - Act.START).label} worker"
    return "finishes planning" + (" and uses the vacation tile" if action == Act.VACATION else "")


def describe_event(variant: Variant, event: RawEvent) -> str:
    kind, subject, points = EventKind(event.kind), event.subject, counted(event.amount, "point")
    if kind == EventKind.DICE:
        faces = zip(Colour.labels(), str(subject), strict=True)
        return f"Round {event.amount}: " + ", ".join(f"{colour} {face}" for colour, face in faces)
    if kind == EventKind.DECISION:
        deed = _describe_decision(variant, subject)
    elif kind == EventKind.WORKER_TILE:
        deed = f"uses a tile for {counted(subject, 'worker')}"
    elif kind == EventKind.JOKERS_SPENT:
        deed = f"spends {counted(event.amount, 'joker')}"
    elif kind == EventKind.JOKERS_GAINED:
        deed = f"gains {counted(event.amount, 'joker')}"
    elif kind == EventKind.ISLAND:
        deed = f"loses {points} for {counted(subject, 'worker')} on the island"
    elif kind == EventKind.CITY:
        deed = f"supplies {variant.lines[subject]} for {points}"
    elif kind == EventKind.STATION:
        deed = f"connects {variant.stations[subject]} for {points}"
    elif kind == EventKind.SCORING_TILE:
        letter = TILE_LETTERS[subject]
        deed = f"scores {points} on tile {letter} ({TILE_SUBJECTS[letter]})"
    else:
        deed = f"loses {points} for {counted(subject, 'unfinished line')}"
    return f"{seat_name(event.player)} {deed}"


def _next_die(state: Position) -> tuple[str, int]:
    colour = colour_of(state.start[state.player], state.placed[state.player])
    return Colour(colour).label, int(state.dice[colour]) + 1


def prompt(state: Position) -> str:
    if state.player == NOBODY:
        return "the game is over"
    if state.start[state.player] == NONE:
        return "start with the red or the black worker"
    if not has(state.legal[0], Act.ISLAND):
        return "finish, with or without the vacation tile"
    colour, face = _next_die(state)
    or_finish = ", or finish" if has(state.legal[0], Act.FINISH) else ""
    return f"place the {colour} worker, whose die shows {face}{or_finish}"


def why_illegal(variant: Variant, state: Position, action: int) -> str:
    if action == Act.WAIT:
        return "only a seat that has finished in the parallel environment waits"
    if state.start[state.player] == NONE:
        return "a plan begins with the choice of the red or the black worker"
    if is_finish_action(action):
        return _why_not_finish(variant, state, action)
    if is_start_action(action):
        return "the plan has already begun"
    if state.placed[state.player] == NUM_WORKERS:
        return "all six workers are placed"
    if not has(state.legal[0], Act.ISLAND):
        return "no worker tile is left that would allow this plan with more workers"
    return _why_not_build(variant, state, action)


def _why_not_finish(variant: Variant, state: Position, action: int) -> str:
    seat = state.player
    placed = int(state.placed[seat])
    if action == Act.VACATION and not state.has_vacation[seat]:
        return "the player has no vacation tile"
    if action == Act.VACATION and not state.plan_island[seat]:
        return "no worker is on the island"
    if placed == 0:
        return "a plan needs at least one worker"
    if not state.chart[seat, placed]:
        return f"no tile for {counted(placed, 'worker')} is left"
    limit = variant.chart(seat).lines[placed - 1]
    return f"{counted(placed, 'worker')} may use only {counted(limit, 'line')}"


def _why_not_build(variant: Variant, state: Position, end: int) -> str:
    seat, line = state.player, line_of(end)
    if line >= len(variant.lines):
        return "these boards have no such line"
    if not has(state.untouched[seat] | state.under_way[seat], line):
        return "that line has no empty section"
    if not has(open_ends(state, seat), end):
        return "that line is being built from its other end"
    faces = variant.faces[state.board[seat]][line]
    shown = (faces if end == line else faces[::-1])[state.covered[seat, line]]
    colour, face = _next_die(state)
    if shown != face and not jokers_left(state, seat):
        return f"the section shows {shown}, the {colour} die {face}, and no joker is left"
    return f"no worker tile left allows more than {counted(count(state.plan_lines[seat]), 'line')}"

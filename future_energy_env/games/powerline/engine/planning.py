"""Placing workers: where the next one may go, and when a plan may stop.

A line can be built from either station, so an action names an `end`: a line and a direction.
"""

from future_energy_env.compiled import NONE, bit, count, has, members, only_if, rule
from future_energy_env.games.powerline.engine.records import Position, Rules
from future_energy_env.games.powerline.engine.terms import (
    ALL_LINES,
    MAX_LINES,
    NUM_WORKERS,
    Act,
    Start,
    is_finish_action,
    is_start_action,
)


@rule
def line_of(end: int) -> int:
    return end - MAX_LINES if end >= MAX_LINES else end


@rule
def far_end(line: int) -> int:
    return line + MAX_LINES


@rule
def end_of(line: int, backward: int) -> int:
    """The end at which the line was begun. `backward` is the set of lines begun at the far end."""
    return line + only_if(has(backward, line), MAX_LINES)


@rule
def ends_of(lines: int, backward: int) -> int:
    """`end_of` for a set of lines."""
    return lines & ~backward | (lines & backward) << MAX_LINES


@rule
def both_ends(lines: int) -> int:
    return lines | lines << MAX_LINES


@rule
def lines_offering(offers: int, face: int) -> int:
    """The lines under way whose next section shows this face. See `Position.offers`."""
    return offers >> (MAX_LINES * face) & ALL_LINES


@rule
def offers_after(rules: Rules, offers: int, board: int, end: int, section: int) -> int:
    """`offers` once that section, counted from that end, is covered and the next one is exposed."""
    return offers & ~rules.offer[board, end, section] | rules.offer[board, end, section + 1]


@rule
def colour_of(start: int, worker: int) -> int:
    """The colour of a plan's nth worker, counting from 0."""
    return worker if start == Start.RED else NUM_WORKERS - 1 - worker


@rule
def die_of(state: Position, start: int, worker: int) -> int:
    """The face that goes with a plan's nth worker."""
    return state.dice[colour_of(start, worker)]


@rule
def sections_left(rules: Rules, state: Position, seat: int, line: int) -> int:
    """The line's sections that are still empty once the plan so far is built."""
    return rules.line_sections[line] - state.covered[seat, line]


@rule
def jokers_left(state: Position, seat: int) -> int:
    return state.jokers[seat] - state.plan_jokers[seat]


@rule
def needs_joker(rules: Rules, state: Position, seat: int, end: int, face: int) -> bool:
    """Whether the next section from that end shows another face than the worker's die."""
    return rules.face[state.board[seat], end, state.covered[seat, line_of(end)]] != face


@rule
def open_ends(state: Position, seat: int) -> int:
    """An empty line can be begun at either end; any other must go on in its direction."""
    return both_ends(state.untouched[seat]) | ends_of(state.under_way[seat], state.heading[seat])


@rule
def matching_ends(rules: Rules, state: Position, seat: int, face: int) -> int:
    """The open ends whose next section shows this face."""
    empty = both_ends(state.untouched[seat]) & rules.ends_showing[state.board[seat], face]
    return empty | ends_of(lines_offering(state.offers[seat], face), state.heading[seat])


@rule
def most_lines(rules: Rules, state: Position, seat: int, workers: int) -> int:
    """The most lines that a plan of at least so many workers may use; NONE if no tile is left."""
    most = NONE
    for column in range(workers, NUM_WORKERS + 1):
        if state.chart[seat, column] > 0:
            most = max(most, rules.chart_lines[seat, column])
    return most


@rule
def chart_allows(rules: Rules, state: Position, seat: int, workers: int, lines: int) -> bool:
    """Whether the worker chart has a tile for that many workers, and allows that many lines."""
    return state.chart[seat, workers] > 0 and count(lines) <= rules.chart_lines[seat, workers]


@rule
def can_finish(rules: Rules, state: Position, seat: int) -> bool:
    return chart_allows(rules, state, seat, state.placed[seat], state.plan_lines[seat])


@rule
def legal_moves(rules: Rules, state: Position, seat: int) -> int:
    """The set of actions after which the plan can still be finished.

    The island takes any worker, so only the worker chart and its limit on lines can stop a plan.
    """
    if state.start[seat] == NONE:
        return bit(Act.START + Start.RED) | bit(Act.START + Start.BLACK)
    moves, placed = 0, state.placed[seat]
    spare_lines = most_lines(rules, state, seat, placed + 1) - count(state.plan_lines[seat])
    if spare_lines >= 0:
        if jokers_left(state, seat) > 0:
            moves = open_ends(state, seat)
        else:
            face = die_of(state, state.start[seat], placed)
            moves = matching_ends(rules, state, seat, face)
        if spare_lines == 0:
            moves &= both_ends(state.plan_lines[seat])
        moves |= bit(Act.ISLAND)
    if can_finish(rules, state, seat):
        moves |= bit(Act.FINISH)
        if state.has_vacation[seat] and state.plan_island[seat]:
            moves |= bit(Act.VACATION)
    return moves


@rule
def cover_section(rules: Rules, state: Position, seat: int, end: int, face: int) -> None:
    """Put a worker on the next section from that end, with a joker if the die does not match."""
    line, board = line_of(end), state.board[seat]
    section = state.covered[seat, line]
    state.plan_jokers[seat] += needs_joker(rules, state, seat, end, face)
    state.plan_lines[seat] |= bit(line)
    state.covered[seat, line] = section + 1
    state.untouched[seat] &= ~bit(line)
    if end == far_end(line):
        state.heading[seat] |= bit(line)
    state.offers[seat] = offers_after(rules, state.offers[seat], board, end, section)
    if section + 1 < rules.line_sections[line]:
        state.under_way[seat] |= bit(line)
    else:
        state.under_way[seat] &= ~bit(line)


@rule
def extend_plan(rules: Rules, state: Position, seat: int, action: int) -> None:
    """Add one of `legal_moves` to the seat's plan."""
    if is_finish_action(action):
        state.takes_vacation[seat] = action == Act.VACATION
        state.ready |= bit(seat)
    elif is_start_action(action):
        state.start[seat] = action - Act.START
    else:
        worker = state.placed[seat]
        state.targets[seat, worker] = action
        state.placed[seat] = worker + 1
        if action == Act.ISLAND:
            state.plan_island[seat] += 1
        else:
            face = die_of(state, state.start[seat], worker)
            cover_section(rules, state, seat, action, face)


@rule
def clear_plan(rules: Rules, state: Position, seat: int) -> None:
    """Take all the seat's workers back."""
    state.ready &= ~bit(seat)
    state.start[seat] = NONE
    state.placed[seat] = state.takes_vacation[seat] = 0
    state.plan_lines[seat] = state.plan_jokers[seat] = state.plan_island[seat] = 0
    for worker in range(NUM_WORKERS):
        state.targets[seat, worker] = NONE
    for line in range(MAX_LINES):
        state.covered[seat, line] = state.tokens[seat, line]
    state.heading[seat] = state.backward[seat]
    state.under_way[seat] = state.unfinished[seat]
    state.untouched[seat] = rules.lines & ~state.unfinished[seat] & ~state.cities[seat]
    offers = 0
    for line in members(state.unfinished[seat]):
        end = end_of(line, state.backward[seat])
        offers |= rules.offer[state.board[seat], end, state.tokens[seat, line]]
    state.offers[seat] = offers

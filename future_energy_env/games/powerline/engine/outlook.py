"""What a player works out at a glance: how the dice fit, and what each line would bring.

No rule depends on this file. It serves observations and agents.
"""

import numpy as np

from future_energy_env.core.kit import NONE, bit, count, inlined, lowest, rule
from future_energy_env.games.powerline.engine.planning import (
    colour_of,
    end_of,
    line_of,
    lines_offering,
)
from future_energy_env.games.powerline.engine.records import Position, Rules
from future_energy_env.games.powerline.engine.terms import MAX_LINES, NUM_WORKERS, Act

_HIGHEST = np.array([max(columns.bit_length() - 1, 0) for columns in range(2 << NUM_WORKERS)])
_ONE_OVER = 1 / np.arange(MAX_LINES + 1).clip(1)
_TALLY_BITS = 4
_TALLY = (1 << _TALLY_BITS) - 1


@inlined
def planned_cities(rules: Rules, state: Position, seat: int) -> int:
    """The lines that are complete once the plan is built."""
    return rules.lines & ~state.untouched[seat] & ~state.under_way[seat]


@inlined
def workers_to_come(state: Position, seat: int) -> int:
    """How many more workers the worker chart will let the seat place in this game."""
    workers = -state.placed[seat]
    for column in range(1, NUM_WORKERS + 1):
        workers += column * state.chart[seat, column]
    return workers


@inlined
def station_prospects(rules: Rules, line: int, complete: int) -> tuple[int, float]:
    """The station points that completing the line wins at once, and its fair share of them all."""
    at_once, share = 0, 0.0
    for end in (line, line + MAX_LINES):
        station = rules.station_at[end]
        missing = count(rules.station_lines[station] & ~complete)
        at_once += rules.station_points[station] * (missing == 1)
        share += rules.station_points[station] * _ONE_OVER[missing]
    return at_once, share


@rule
def misfits(rules: Rules, state: Position, seat: int, start: int, first: int, limit: int) -> int:
    """The workers, as a set of places in the plan, for which no line under way has a section.

    The next worker goes to `first`: an end, the island, or NONE for wherever it fits. Each later
    one takes a matching section, by choice on a line that the plan uses, within `limit` lines.
    """
    board, offers, heading = state.board[seat], state.offers[seat], state.heading[seat]
    used, worker = state.plan_lines[seat], state.placed[seat]
    added = missed = 0
    if first == Act.ISLAND:
        missed = bit(worker)
    elif first != NONE:
        line = line_of(first)
        section = state.covered[seat, line]
        offers = (
            offers & ~rules.offer[board, first, section] | rules.offer[board, first, section + 1]
        )
        heading |= bit(line) if first != line else 0
        used |= bit(line)
        added = bit(_TALLY_BITS * line)
    for later in range(worker + (first != NONE), NUM_WORKERS):
        fitting = lines_offering(offers, state.dice[colour_of(start, later)])
        if fitting & used or count(used) >= limit:
            fitting &= used
        if not fitting:
            missed |= bit(later)
            continue
        line = lowest(fitting)
        end = end_of(line, heading)
        section = state.covered[seat, line] + (added >> (_TALLY_BITS * line) & _TALLY)
        offers ^= rules.offer[board, end, section] ^ rules.offer[board, end, section + 1]
        used |= bit(line)
        added += bit(_TALLY_BITS * line)
    return missed


@inlined
def crew_sizes(state: Position, seat: int) -> int:
    """The set of columns with a tile left that more workers would reach."""
    columns = 0
    for column in range(1, NUM_WORKERS + 1):
        columns |= int(state.chart[seat, column] > 0) << column
    return columns & ~(bit(state.placed[seat] + 1) - 1)


@inlined
def largest_crew(columns: int, missed: int) -> int:
    """The highest of these columns that is reached before any of the missed workers, or 0."""
    highest: int = _HIGHEST[columns & (bit(lowest(missed | bit(NUM_WORKERS)) + 1) - 1)]
    return highest

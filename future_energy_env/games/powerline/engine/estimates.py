"""Quick estimates of how the dice fit and what each line would bring.

Observations and agents use them. No rule depends on this file.
"""

import numpy as np

from future_energy_env.compiled import NONE, all_below, bit, count, lowest, only_if, rule
from future_energy_env.games.powerline.engine.planning import (
    die_of,
    end_of,
    far_end,
    line_of,
    lines_offering,
    offers_after,
)
from future_energy_env.games.powerline.engine.records import Position, Rules
from future_energy_env.games.powerline.engine.terms import MAX_LINES, NUM_WORKERS, Act

_HIGHEST = np.array([max(columns.bit_length() - 1, 0) for columns in range(2 << NUM_WORKERS)])
_ONE_OVER = 1 / np.arange(MAX_LINES + 1).clip(1)
_TALLY_BITS = 4


@rule
def one_on(line: int) -> int:
    """A count of one for this line. Counts for all lines are packed in one integer, 4 bits each."""
    return bit(_TALLY_BITS * line)


@rule
def counted_on(tally: int, line: int) -> int:
    """The line's count in such an integer."""
    return tally >> (_TALLY_BITS * line) & all_below(_TALLY_BITS)


@rule
def planned_cities(rules: Rules, state: Position, seat: int) -> int:
    """The lines that are complete once the plan is built."""
    return rules.lines & ~state.untouched[seat] & ~state.under_way[seat]


@rule
def workers_to_come(state: Position, seat: int) -> int:
    """How many more workers the worker chart will let the seat place in this game."""
    workers = -state.placed[seat]
    for column in range(1, NUM_WORKERS + 1):
        workers += column * state.chart[seat, column]
    return workers


@rule
def station_prospects(rules: Rules, line: int, complete: int) -> tuple[int, float]:
    """The station points that completing the line wins at once, and its share of both stations'.

    A station's points are shared equally among its incomplete lines.
    """
    at_once, share = 0, 0.0
    for end in (line, far_end(line)):
        station = rules.station_at[end]
        missing = count(rules.station_lines[station] & ~complete)
        at_once += rules.station_points[station] * (missing == 1)
        share += rules.station_points[station] * _ONE_OVER[missing]
    return at_once, share


@rule
def unmatched_workers(
    rules: Rules, state: Position, seat: int, start: int, first: int, limit: int
) -> int:
    """The set of later workers, by place in the plan, that no line under way has a section for.

    The next worker goes to `first`: an end, the island, or NONE for wherever it fits. Each later
    one takes a matching section, preferably on a line that the plan already uses, up to `limit`
    lines.
    """
    board, offers, heading = state.board[seat], state.offers[seat], state.heading[seat]
    used, worker = state.plan_lines[seat], state.placed[seat]
    added = missed = 0
    if first == Act.ISLAND:
        missed = bit(worker)
    elif first != NONE:
        line = line_of(first)
        offers = offers_after(rules, offers, board, first, state.covered[seat, line])
        heading |= only_if(first == far_end(line), bit(line))
        used |= bit(line)
        added = one_on(line)
    for later in range(worker + (first != NONE), NUM_WORKERS):
        fitting = lines_offering(offers, die_of(state, start, later))
        if fitting & used or count(used) >= limit:
            fitting &= used
        if not fitting:
            missed |= bit(later)
            continue
        line = lowest(fitting)
        end = end_of(line, heading)
        section = state.covered[seat, line] + counted_on(added, line)
        offers = offers_after(rules, offers, board, end, section)
        used |= bit(line)
        added += one_on(line)
    return missed


@rule
def plan_sizes(state: Position, seat: int) -> int:
    """The set of plan sizes, above the workers placed so far, that still have a worker tile."""
    columns = 0
    for column in range(1, NUM_WORKERS + 1):
        columns |= only_if(state.chart[seat, column] > 0, bit(column))
    return columns & ~all_below(state.placed[seat] + 1)


@rule
def largest_plan(columns: int, missed: int) -> int:
    """The largest of these plan sizes that includes none of the missed workers, or 0."""
    first_miss = lowest(missed | bit(NUM_WORKERS))
    return int(_HIGHEST[columns & all_below(first_miss + 1)])

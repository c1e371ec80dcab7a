"""Rating a move by the plan that it leads to, if each later worker takes its best section.

The weights are in points, and were tuned for the mean solo score.
"""

import math

from future_energy_agents.greedy.powerline.chances import points_at_stake, share_until, sigmoid
from future_energy_env.compiled import (
    Floats,
    Ints,
    bit,
    count,
    has,
    members,
    only_if,
    rule,
    scratch,
    scratch_floats,
)
from future_energy_env.games.powerline.engine.estimates import planned_cities, workers_to_come
from future_energy_env.games.powerline.engine.planning import (
    both_ends,
    chart_allows,
    die_of,
    ends_of,
    far_end,
    jokers_left,
    line_of,
    lines_offering,
    matching_ends,
    most_lines,
    offers_after,
    sections_left,
)
from future_energy_env.games.powerline.engine.records import Position, Rules
from future_energy_env.games.powerline.engine.scoring import (
    connected_stations,
    is_connected,
    island_bill,
    island_price,
    island_tokens,
    network_count,
    tile_points,
)
from future_energy_env.games.powerline.engine.terms import (
    MAX_LINES,
    NUM_SCORINGS,
    NUM_WORKERS,
    TILES_IN_PLAY,
    Act,
    Tile,
    is_start_action,
)

# How many sections a line is expected to advance, for each worker to come and each joker.
PACE = 0.171
JOKER_PACE = 0.231
HEAD_START = 0.32
UNCERTAINTY = 0.63  # the uncertainty of that, which grows with the square root of the workers

# What a worker on a section is worth, and what opening a new line costs.
SECTION = 1.3
PROGRESS = 0.7
STATIONS = 1.91
CITY_EXTRA = 3.05
TILES = 1.81
OPENING = -0.62
OPENING_RISK = 4.36
CROWDING = 0.241
# What using the island, a joker or the vacation tile costs.
ISLAND = 2.1
JOKER = 1.54
JOKER_EARLY = 4.92
JOKER_TILE = 1.5
VACATION = 3.94

# What a tile for n workers would bring if it were kept for another round.
PAR = 1.19
PAR_EARLY = 0.203
PAR_SQUARED = 0.008
PAR_SCARCITY = 0.43
PAR_LONE_WORKER = -0.59

_HOPELESS = -1000.0
_COLUMNS = NUM_WORKERS + 1


@rule
def tile_gain(rules: Rules, state: Position, cities: int, stations: int, line: int) -> int:
    """What finishing the line would add at the next scoring."""
    more_cities, scoring, gain = cities | bit(line), state.scorings_done, 0
    more_stations = stations
    for end in (line, far_end(line)):
        if is_connected(rules, rules.station_at[end], more_cities):
            more_stations |= bit(rules.station_at[end])
    for place in range(TILES_IN_PLAY):
        tile = state.tiles[place]
        before = network_count(rules, tile, cities, stations)
        after = network_count(rules, tile, more_cities, more_stations)
        gain += tile_points(rules, tile, scoring, after) - tile_points(rules, tile, scoring, before)
    return gain


@rule
def is_in_play(state: Position, tile: int) -> bool:
    return state.tiles[0] == tile or state.tiles[1] == tile or state.tiles[2] == tile


@rule
def tile_step(rules: Rules, state: Position, tile: int, before: int, after: int) -> int:
    """What a change in a tile's count brings over the scorings to come, if it is in play."""
    if not is_in_play(state, tile):
        return 0
    gain = 0
    for scoring in range(state.scorings_done, NUM_SCORINGS):
        gain += tile_points(rules, tile, scoring, after) - tile_points(rules, tile, scoring, before)
    return gain


@rule
def time_left(rules: Rules, state: Position) -> float:
    return 1 - state.round / rules.scoring_rounds[NUM_SCORINGS - 1]


@rule
def value_lines(rules: Rules, state: Position, seat: int, section: Floats, opening: Floats) -> None:
    """Write what a worker on each line is worth, and what beginning that line costs."""
    complete, workers = planned_cities(rules, state, seat), workers_to_come(state, seat)
    jokers = jokers_left(state, seat)
    reach = PACE * workers + JOKER_PACE * jokers + HEAD_START
    sharpness = 1 / (UNCERTAINTY * math.sqrt(workers + 1))
    soon = share_until(rules, state, state.scorings_done)
    chances = scratch_floats(MAX_LINES)
    for line in members(rules.lines):
        left = sections_left(rules, state, seat, line)
        chances[line] = sigmoid((reach - left) * sharpness) if left else 1.0
    stations = connected_stations(rules, complete)
    for line in members(rules.lines & ~complete):
        left = sections_left(rules, state, seat, line)
        worth = (
            rules.line_points[line] + CITY_EXTRA + STATIONS * points_at_stake(rules, line, chances)
        )
        nearer = sigmoid((reach + 1 - left) * sharpness) if left > 1 else 1.0
        section[line] = SECTION + PROGRESS * worth * (nearer - chances[line])
        if left <= reach * soon + 2:
            section[line] += TILES * tile_gain(rules, state, complete, stations, line) / (left + 1)
        crowding = CROWDING * count(state.under_way[seat])
        opening[line] = OPENING + crowding + OPENING_RISK * (1 - nearer)
    tokens = state.covered[seat, rules.best_line]
    if not has(complete, rules.best_line):
        section[rules.best_line] += 0.25 * tile_step(
            rules, state, Tile.BEST_LINE, tokens, tokens + 6
        )


@rule
def value_plan_sizes(rules: Rules, state: Position, seat: int, crew: Floats) -> None:
    """Write what using up the worker tile for each size of plan is worth."""
    par = PAR + PAR_EARLY * time_left(rules, state)
    for workers in range(1, _COLUMNS):
        scarcity = PAR_SCARCITY / max(state.chart[seat, workers], 1)
        crew[workers] = -workers * (par + PAR_SQUARED * workers) - scarcity
    crew[1] += 0.2 * tile_step(rules, state, Tile.JOKERS, 0, 1) - PAR_LONE_WORKER
    crew[3] += 0.15 * tile_step(rules, state, Tile.CREWS_OF_THREE, 0, 1)
    for workers in (5, 6):
        crew[workers] += 0.15 * tile_step(rules, state, Tile.BIG_CREWS, 0, 1)


@rule
def best_plan(
    rules: Rules,
    state: Position,
    start: int,
    first: int,
    section: Floats,
    opening: Floats,
    crew: Floats,
    island_extra: float,
) -> float:
    """The worth of sending this worker to `first`, the rest greedily, and stopping where best."""
    seat = state.player
    board, offers, heading = state.board[seat], state.offers[seat], state.heading[seat]
    used, untouched, placed = state.plan_lines[seat], state.untouched[seat], state.placed[seat]
    covered = scratch(MAX_LINES)
    for line in range(MAX_LINES):
        covered[line] = state.covered[seat, line]
    limit = most_lines(rules, state, seat, placed + 1)
    total, best = 0.0, _HOPELESS
    for worker in range(placed, NUM_WORKERS):
        face = die_of(state, start, worker)
        target: int = Act.ISLAND
        worth = -ISLAND * island_price(rules, state, seat, placed, face) - island_extra
        if worker > placed:
            lines = lines_offering(offers, face)
            ends = both_ends(untouched) & rules.ends_showing[board, face]
            ends |= ends_of(lines, heading)
            if count(used) >= limit:
                ends &= both_ends(used)
        else:
            ends = 0 if first == Act.ISLAND else bit(first)
            worth = _HOPELESS if ends else worth
        for end in members(ends):
            line = line_of(end)
            here = section[line] - opening[line] * has(untouched, line)
            if here > worth:
                target, worth = end, here
        total += worth
        if target != Act.ISLAND:
            line = line_of(target)
            offers = offers_after(rules, offers, board, target, covered[line])
            covered[line] += 1
            heading |= only_if(target == far_end(line), bit(line))
            used |= bit(line)
            untouched &= ~bit(line)
        if chart_allows(rules, state, seat, worker + 1, used):
            best = max(best, total + crew[worker + 1])
    return best


@rule
def rate(rules: Rules, state: Position, actions: Ints, num_actions: int, ratings: Floats) -> None:
    seat = state.player
    start, placed = state.start[seat], state.placed[seat]
    section, opening = scratch_floats(MAX_LINES), scratch_floats(MAX_LINES)
    crew = scratch_floats(_COLUMNS)
    value_lines(rules, state, seat, section, opening)
    value_plan_sizes(rules, state, seat, crew)
    early = time_left(rules, state)
    joker = JOKER * (early > 0) + JOKER_EARLY * early
    joker += JOKER_TILE * tile_step(rules, state, Tile.JOKERS, 0, 1)
    tokens = island_tokens(state, seat) + state.plan_island[seat]
    extra = -0.5 * tile_step(rules, state, Tile.ISLAND, tokens, tokens + 2)
    for index in range(num_actions):
        action = actions[index]
        if action == Act.FINISH:
            rating = crew[placed]
        elif action == Act.VACATION:
            saved = island_bill(rules, state, seat) + extra * state.plan_island[seat]
            rating = crew[placed] + saved - VACATION * math.sqrt(early)
        elif is_start_action(action):
            start, rating = action - Act.START, _HOPELESS
            ends = matching_ends(rules, state, seat, die_of(state, start, 0))
            for first in members(ends | bit(Act.ISLAND)):
                plan = best_plan(rules, state, start, first, section, opening, crew, extra)
                rating = max(rating, plan)
        else:
            matching = matching_ends(rules, state, seat, die_of(state, start, placed))
            needs_joker = action != Act.ISLAND and not has(matching, action)
            if needs_joker and has(state.untouched[seat], line_of(action)):
                rating = _HOPELESS
            else:
                rating = best_plan(rules, state, start, action, section, opening, crew, extra)
                rating -= joker * needs_joker
        ratings[index] = rating

"""Each seat's expected final score, with the plan so far taken as built.

The weights were fitted by least squares to greedy's final scores in solo games.
"""

import math

from future_energy_agents.greedy.powerline.chances import all_finished, share_until, sigmoid
from future_energy_env.compiled import NOBODY, Floats, bit, has, members, rule, scratch_floats
from future_energy_env.games.powerline.engine.estimates import planned_cities, workers_to_come
from future_energy_env.games.powerline.engine.planning import jokers_left, sections_left
from future_energy_env.games.powerline.engine.records import Position, Rules
from future_energy_env.games.powerline.engine.scoring import (
    connected_stations,
    island_bill,
    network_count,
    tile_count,
    tile_points,
)
from future_energy_env.games.powerline.engine.terms import (
    MAX_LINES,
    MAX_STATIONS,
    NUM_SCORINGS,
    TILES_IN_PLAY,
    Tile,
)

# How many sections a line is expected to advance, for each worker to come and each joker.
PACE = 0.146
JOKER_PACE = 0.08
HEAD_START = 0.69
UNCERTAINTY = 0.74
UNTOUCHED_DELAY = 1.8

# The weight of each term in the expected score.
CITY = 1.54
CITY_EXTRA = -3.14
STATION = 1.53
TILES = 0.99
PENALTY = 0.94
WORKER = -0.45
ROUND = 1.84
SECTION_LEFT = -0.36
JOKER = 2.12
VACATION = 1.99
GIFT_KEPT = 1.77
LARGE_CREW = -0.075

_ISLAND_SHARE = 0.1  # of the workers to come


@rule
def line_chances(rules: Rules, state: Position, seat: int, workers: float, chances: Floats) -> None:
    """Write each line's chance of being finished with that many more workers."""
    jokers = jokers_left(state, seat)
    reach = PACE * workers + JOKER_PACE * jokers + HEAD_START
    sharpness = 1 / (UNCERTAINTY * math.sqrt(workers + 0.5))
    for line in members(rules.lines):
        left = sections_left(rules, state, seat, line)
        lead = reach - left - UNTOUCHED_DELAY * has(state.untouched[seat], line)
        chances[line] = 1.0 if left == 0 else sigmoid(lead * sharpness) * (left <= workers)


@rule
def planned_count(rules: Rules, state: Position, seat: int, tile: int, workers: float) -> float:
    """The expected count after that many more workers, for a tile not about the network."""
    counted = tile_count(rules, state, seat, tile)
    if tile == Tile.JOKERS:
        lone = state.chart[seat, 1] * rules.jokers.lone_worker
        share = workers / max(workers_to_come(state, seat), 1)
        return counted - state.plan_jokers[seat] + GIFT_KEPT * lone * share
    if tile == Tile.BEST_LINE:
        return state.covered[seat, rules.best_line] + 0.5 * PACE * workers
    if tile == Tile.ISLAND:
        planned = 0 if state.takes_vacation[seat] else state.plan_island[seat]
        return counted + planned + _ISLAND_SHARE * workers
    return counted


@rule
def expected_tile_points(
    rules: Rules, state: Position, seat: int, scoring: int, workers: float, chances: Floats
) -> float:
    cities = planned_cities(rules, state, seat)
    stations = connected_stations(rules, cities)
    connected = scratch_floats(MAX_STATIONS)
    for station in members(rules.stations & ~stations):
        connected[station] = all_finished(rules.station_lines[station], chances)
    points = 0.0
    for place in range(TILES_IN_PLAY):
        tile = state.tiles[place]
        if network_count(rules, tile, rules.lines, rules.stations):
            counted = float(network_count(rules, tile, cities, stations))
            for line in members(rules.lines & ~cities):
                counted += chances[line] * network_count(rules, tile, bit(line), 0)
            for station in members(rules.stations & ~stations):
                counted += connected[station] * network_count(rules, tile, 0, bit(station))
        else:
            counted = planned_count(rules, state, seat, tile, workers)
            for earlier in range(state.scorings_done, scoring if tile == Tile.JOKERS else 0):
                counted += GIFT_KEPT * rules.scoring_jokers[earlier]
        whole = int(counted)
        lower = tile_points(rules, tile, scoring, whole)
        points += lower + (counted - whole) * (tile_points(rules, tile, scoring, whole + 1) - lower)
    return points


@rule
def expected_network(rules: Rules, state: Position, seat: int, chances: Floats) -> float:
    """Points still to come from cities and stations, less the penalty for unfinished lines."""
    complete = planned_cities(rules, state, seat)
    points = unfinished = 0.0
    for line in members(rules.lines & ~state.cities[seat]):
        city = rules.line_points[line]
        points += city if has(complete, line) else chances[line] * (CITY * city + CITY_EXTRA)
        unfinished += (1 - chances[line]) * has(state.under_way[seat], line)
    for station in members(rules.stations & ~state.stations[seat]):
        together = all_finished(rules.station_lines[station], chances)
        points += rules.station_points[station] * together * (1.0 if together == 1 else STATION)
    whole = min(int(unfinished), MAX_LINES - 1)
    step = rules.penalty[whole + 1] - rules.penalty[whole]
    return points - PENALTY * (rules.penalty[whole] + (unfinished - whole) * step)


@rule
def expected_score(rules: Rules, state: Position, seat: int) -> float:
    workers = max(workers_to_come(state, seat), 0)
    rounds = rules.scoring_rounds[NUM_SCORINGS - 1] - state.round
    early = math.sqrt(rounds / rules.scoring_rounds[NUM_SCORINGS - 1])
    score, chances = float(state.points[seat]), scratch_floats(MAX_LINES)
    for scoring in range(state.scorings_done, NUM_SCORINGS):
        until = workers * share_until(rules, state, scoring)
        line_chances(rules, state, seat, until, chances)
        score += TILES * expected_tile_points(rules, state, seat, scoring, until, chances)
    score += expected_network(rules, state, seat, chances)
    if not state.takes_vacation[seat]:
        score += VACATION * early * state.has_vacation[seat] - island_bill(rules, state, seat)
    for line in members(state.under_way[seat]):
        score += SECTION_LEFT * early * sections_left(rules, state, seat, line)
    score += JOKER * early * jokers_left(state, seat)
    score += LARGE_CREW * (state.chart[seat, 5] + state.chart[seat, 6])
    return score + WORKER * workers + ROUND * rounds


@rule
def evaluate(rules: Rules, state: Position, values: Floats) -> None:
    for seat in range(rules.num_players):
        is_over = state.player == NOBODY
        values[seat] = state.points[seat] if is_over else expected_score(rules, state, seat)

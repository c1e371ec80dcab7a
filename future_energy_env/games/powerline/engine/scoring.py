"""Points: the island, stations, the scoring tiles and the end of the game."""

from future_energy_env.compiled import NOBODY, bit, count, has, is_subset, members, note, rule
from future_energy_env.games.powerline.engine.planning import die_of
from future_energy_env.games.powerline.engine.records import Position, Rules
from future_energy_env.games.powerline.engine.terms import (
    MAX_COUNT,
    MAX_LINES,
    NUM_FACES,
    TILES_IN_PLAY,
    Act,
    Energy,
    EventKind,
    ScoreSource,
    Tile,
)


@rule
def gain(state: Position, seat: int, source: int, points: int) -> int:
    """Move the score marker, but not below zero. Returns how far it moved.

    Only `State.adjust` can put it below zero, and it then falls no further.
    """
    moved = max(points, -max(state.points[seat], 0))
    state.points[seat] += moved
    state.earned[seat, source] += moved
    return moved


@rule
def is_connected(rules: Rules, station: int, complete_lines: int) -> bool:
    """A station is connected once all of its lines are complete."""
    return is_subset(rules.station_lines[station], complete_lines)


@rule
def connected_stations(rules: Rules, complete_lines: int) -> int:
    connected = 0
    for station in members(rules.stations):
        if is_connected(rules, station, complete_lines):
            connected |= bit(station)
    return connected


@rule
def island_price(rules: Rules, state: Position, seat: int, worker: int, face: int) -> int:
    """What the island costs for the plan's nth worker, whose die shows this face."""
    if not rules.adventure_island:
        return rules.island.cost
    height = state.island[seat, face] + 1
    for earlier in range(worker):
        if state.targets[seat, earlier] == Act.ISLAND:
            height += die_of(state, state.start[seat], earlier) == face
    return min(height * rules.island.cost, rules.island.most_per_token)


@rule
def island_bill(rules: Rules, state: Position, seat: int) -> int:
    """What the plan's workers on the island cost without the vacation tile."""
    bill = 0
    for worker in range(state.placed[seat]):
        if state.targets[seat, worker] == Act.ISLAND:
            face = die_of(state, state.start[seat], worker)
            bill += island_price(rules, state, seat, worker, face)
    return bill


@rule
def island_tokens(state: Position, seat: int) -> int:
    tokens = 0
    for face in range(NUM_FACES):
        tokens += state.island[seat, face]
    return tokens


@rule
def network_count(rules: Rules, tile: int, cities: int, stations: int) -> int:
    """What a scoring tile counts among these cities and stations; 0 if it counts something else."""
    if tile == Tile.CITIES:
        return count(cities)
    if tile == Tile.OPERAS:
        return count(cities & rules.operas)
    if tile == Tile.CHURCHES:
        return count(cities & rules.churches)
    if tile == Tile.STATIONS:
        return count(stations)
    if tile == Tile.SOLAR:
        return count(stations & rules.stations_using[Energy.SOLAR])
    if tile == Tile.BIOGAS:
        return count(stations & rules.stations_using[Energy.BIOGAS])
    if tile == Tile.WIND_AND_HYDRO:
        wind = count(stations & rules.stations_using[Energy.WIND])
        hydro = count(stations & rules.stations_using[Energy.HYDRO])
        return wind + hydro if wind and hydro else min(wind + hydro, 1)
    return 0


@rule
def tile_count(rules: Rules, state: Position, seat: int, tile: int) -> int:
    """How many the seat has of what the scoring tile counts."""
    if tile == Tile.JOKERS:
        return state.jokers[seat]
    if tile == Tile.BIG_CREWS:
        return int(state.chart[seat, 5] + state.chart[seat, 6] == 0)
    if tile == Tile.CREWS_OF_THREE:
        return int(state.chart[seat, 3] == 0)
    if tile == Tile.BEST_LINE:
        return state.tokens[seat, rules.best_line]
    if tile == Tile.ISLAND:
        return island_tokens(state, seat)
    return network_count(rules, tile, state.cities[seat], state.stations[seat])


@rule
def tile_points(rules: Rules, tile: int, scoring: int, counted: int) -> int:
    """The scoring tile's points for that count, at the first, second or third scoring."""
    points = rules.tile_points[tile, scoring, min(counted, MAX_COUNT)]
    return points * counted if has(rules.tile_pays_each, tile) else points


@rule
def score_tiles(rules: Rules, state: Position, seat: int) -> None:
    """Score the three tiles, and then hand out this scoring's jokers from the round track."""
    for place in range(TILES_IN_PLAY):
        tile = state.tiles[place]
        points = tile_points(rules, tile, state.scorings_done, tile_count(rules, state, seat, tile))
        gain(state, seat, ScoreSource.SCORING_TILES, points)
        note(state, EventKind.SCORING_TILE, seat, NOBODY, tile, points)
    jokers = rules.scoring_jokers[state.scorings_done]
    if jokers:
        state.jokers[seat] += jokers
        note(state, EventKind.JOKERS_GAINED, seat, NOBODY, 0, jokers)


@rule
def tiebreak(rules: Rules, state: Position, seat: int) -> int:
    """Ties go to the most tokens on lines or, in the English edition, the most stations."""
    if rules.english_edition:
        return count(state.stations[seat])
    tokens = 0
    for line in range(MAX_LINES):
        tokens += state.tokens[seat, line]
    return tokens


@rule
def score_end(rules: Rules, state: Position, seat: int) -> None:
    """Subtract the penalty for unfinished lines."""
    lines = count(state.unfinished[seat])
    if lines:
        lost = -gain(state, seat, ScoreSource.UNFINISHED_LINES, -rules.penalty[lines])
        note(state, EventKind.UNFINISHED_LINES, seat, NOBODY, lines, lost)
    state.tiebreak[seat] = tiebreak(rules, state, seat)

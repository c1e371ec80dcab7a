"""A round's beginning and end: rolling the dice, and building what everyone has planned."""

from future_energy_env.compiled import NOBODY, below, members, note, rule
from future_energy_env.games.powerline.engine.planning import clear_plan, die_of
from future_energy_env.games.powerline.engine.records import Position, Rules
from future_energy_env.games.powerline.engine.scoring import (
    connected_stations,
    gain,
    island_bill,
    score_end,
    score_tiles,
)
from future_energy_env.games.powerline.engine.terms import (
    MAX_LINES,
    NUM_FACES,
    NUM_SCORINGS,
    NUM_WORKERS,
    Act,
    EventKind,
    ScoreSource,
    Stream,
)


@rule
def begin_round(state: Position) -> None:
    state.round += 1
    state.player = 0
    digits = 0
    for colour in range(NUM_WORKERS):
        state.dice[colour] = below(state.streams, Stream.DICE, NUM_FACES)
        digits = 10 * digits + state.dice[colour] + 1
    note(state, EventKind.DICE, NOBODY, NOBODY, digits, state.round)


@rule
def take_worker_tile(rules: Rules, state: Position, seat: int) -> None:
    """Use up the plan's worker tile and jokers. A lone worker earns a joker, for later plans."""
    workers = state.placed[seat]
    state.chart[seat, workers] -= 1
    note(state, EventKind.WORKER_TILE, seat, NOBODY, workers, 0)
    if state.plan_jokers[seat]:
        state.jokers[seat] -= state.plan_jokers[seat]
        note(state, EventKind.JOKERS_SPENT, seat, NOBODY, 0, state.plan_jokers[seat])
    if workers == 1 and rules.jokers.lone_worker:
        state.jokers[seat] += rules.jokers.lone_worker
        note(state, EventKind.JOKERS_GAINED, seat, NOBODY, 0, rules.jokers.lone_worker)


@rule
def leave_island(rules: Rules, state: Position, seat: int) -> None:
    """Pay for the workers on the island, unless the vacation tile is used.

    Their tokens are counted on the plain island too, because scoring tile L needs them.
    """
    if state.takes_vacation[seat]:
        state.has_vacation[seat] = False
        return
    lost = -gain(state, seat, ScoreSource.ISLAND, -island_bill(rules, state, seat))
    note(state, EventKind.ISLAND, seat, NOBODY, state.plan_island[seat], lost)
    for worker in range(state.placed[seat]):
        if state.targets[seat, worker] == Act.ISLAND:
            state.island[seat, die_of(state, state.start[seat], worker)] += 1


@rule
def build_lines(rules: Rules, state: Position, seat: int) -> None:
    """Turn the plan's workers into tokens, and score the cities and stations that they complete."""
    for line in range(MAX_LINES):
        state.tokens[seat, line] = state.covered[seat, line]
    state.backward[seat] = state.heading[seat]
    state.unfinished[seat] = state.under_way[seat]
    completed = state.plan_lines[seat] & ~state.under_way[seat]
    if not completed:
        return
    state.cities[seat] |= completed
    for line in members(completed):
        gain(state, seat, ScoreSource.CITIES, rules.line_points[line])
        note(state, EventKind.CITY, seat, NOBODY, line, rules.line_points[line])
    connected = connected_stations(rules, state.cities[seat])
    for station in members(connected & ~state.stations[seat]):
        gain(state, seat, ScoreSource.STATIONS, rules.station_points[station])
        note(state, EventKind.STATION, seat, NOBODY, station, rules.station_points[station])
    state.stations[seat] = connected


@rule
def end_round(rules: Rules, state: Position) -> None:
    """Build all plans, score the tiles if this is a scoring round, and go on or end the game."""
    for seat in range(rules.num_players):
        take_worker_tile(rules, state, seat)
        if state.plan_island[seat]:
            leave_island(rules, state, seat)
        build_lines(rules, state, seat)
        clear_plan(rules, state, seat)
    if state.round == rules.scoring_rounds[state.scorings_done]:
        for seat in range(rules.num_players):
            score_tiles(rules, state, seat)
        state.scorings_done += 1
    if state.scorings_done < NUM_SCORINGS:
        begin_round(state)
        return
    for seat in range(rules.num_players):
        score_end(rules, state, seat)
    state.player = NOBODY

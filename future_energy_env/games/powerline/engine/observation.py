"""Writing a seat's observation, on top of a copy of the features that never change.

`features.py` names the blocks and their columns. Only the `player` block concerns rivals, and it
reads nothing of their plans.
"""

from future_energy_env.compiled import (
    NONE,
    Floats,
    all_below,
    bit,
    centred,
    copy_blank,
    count,
    has,
    lowest,
    members,
    rule,
    scratch,
    scratch_floats,
    seat_from,
    squash,
    without_lowest,
)
from future_energy_env.games.powerline.engine import features as at
from future_energy_env.games.powerline.engine.estimates import (
    largest_plan,
    plan_sizes,
    planned_cities,
    station_prospects,
    unmatched_workers,
    workers_to_come,
)
from future_energy_env.games.powerline.engine.features import (
    DiceFitFeature,
    DieFeature,
    EndFeature,
    GlobalFeature,
    LineFeature,
    PlayerFeature,
    StartFeature,
    StationFeature,
    TileFeature,
)
from future_energy_env.games.powerline.engine.planning import (
    both_ends,
    can_finish,
    colour_of,
    die_of,
    end_of,
    far_end,
    jokers_left,
    legal_moves,
    line_of,
    lines_offering,
    matching_ends,
    most_lines,
    open_ends,
    sections_left,
)
from future_energy_env.games.powerline.engine.records import Position, Rules
from future_energy_env.games.powerline.engine.scoring import (
    island_bill,
    island_price,
    tile_count,
    tile_points,
)
from future_energy_env.games.powerline.engine.terms import (
    ALL_ENDS,
    MAX_BOARDS,
    MAX_LINES,
    MAX_SECTIONS,
    MAX_STATIONS,
    NUM_ENDS,
    NUM_FACES,
    NUM_SCORINGS,
    NUM_WORKERS,
    TILES_IN_PLAY,
    Act,
    Start,
)

_PER_WORKER = 1 / NUM_WORKERS
_PER_SECTION = 1 / MAX_SECTIONS
_PER_LINE = 1 / MAX_LINES


@rule
def clean_run(missed: int, placed: int) -> int:
    """How many more workers can be placed before the first that has no matching section."""
    return min(lowest(missed), NUM_WORKERS) - placed


@rule
def write_dice_fit(out: Floats, first: int, missed: int, columns: int, placed: int) -> None:
    out[first + DiceFitFeature.CLEAN_CREW] = largest_plan(columns, missed) * _PER_WORKER
    out[first + DiceFitFeature.ONE_MISS_CREW] = (
        largest_plan(columns, without_lowest(missed)) * _PER_WORKER
    )
    out[first + DiceFitFeature.FEWEST_MISSES] = (
        count(missed & all_below(lowest(columns))) * _PER_WORKER
    )
    most = count(missed & all_below(largest_plan(columns, 0)))
    out[first + DiceFitFeature.MOST_MISSES] = most * _PER_WORKER
    out[first + DiceFitFeature.RUN] = clean_run(missed, placed) * _PER_WORKER


@rule
def observe_end(
    rules: Rules, state: Position, seat: int, start: int, end: int, missed: int, out: Floats
) -> None:
    """Write what putting the next worker at this end would lead to."""
    row, line, board = at.ENDS + end * at.END_WIDTH, line_of(end), state.board[seat]
    placed, first = state.placed[seat], state.covered[seat, line]
    out[row + EndFeature.MATCHES] = 1
    write_dice_fit(out, row + at.END_FIT, missed, plan_sizes(state, seat), placed)
    section = first + 1
    others = lines_offering(state.offers[seat], max(rules.face[board, end, section], 0))
    out[row + EndFeature.ADDS_FACE] = (
        section < rules.line_sections[line] and others & ~bit(line) == 0
    )
    for worker in range(placed + 1, NUM_WORKERS):
        section += rules.face[board, end, section] == die_of(state, start, worker)
    out[row + EndFeature.DICE_IN_ORDER] = (section - first) * _PER_WORKER
    out[row + EndFeature.COMPLETES] = section == rules.line_sections[line]


@rule
def observe_start(rules: Rules, state: Position, seat: int, start: int, out: Floats) -> None:
    """Write the row for starting with red or black, and the rows of the ends that its die matches.

    An end that matches both starts shows the one that gives it the longer run.
    """
    row = at.STARTS + start * at.START_WIDTH
    limit, columns = most_lines(rules, state, seat, 1), plan_sizes(state, seat)
    missed = unmatched_workers(rules, state, seat, start, NONE, limit)
    write_dice_fit(out, row + at.START_FIT, missed, columns, 0)
    ends = matching_ends(rules, state, seat, die_of(state, start, 0))
    untouched = ends & both_ends(state.untouched[seat])
    out[row + StartFeature.FITS_UNDER_WAY] = squash(count(ends & ~untouched), 1)
    out[row + StartFeature.FITS_UNTOUCHED] = squash(count(untouched), 2)
    best = 0
    for end in members(ends):
        missed = unmatched_workers(rules, state, seat, start, end, limit)
        run, end_row = clean_run(missed, 0), at.ENDS + end * at.END_WIDTH
        if (run - 0.5) * _PER_WORKER > out[end_row + at.END_FIT + DiceFitFeature.RUN]:
            observe_end(rules, state, seat, start, end, missed, out)
        merit = 2 * run + (not has(untouched, end))
        if merit > best:
            best = merit
            out[row + StartFeature.BEST_END] = (end + 1) / NUM_ENDS
            out[row + StartFeature.BEST_RUN] = run * _PER_WORKER
            out[row + StartFeature.BEST_CLEAN_CREW] = largest_plan(columns, missed) * _PER_WORKER


@rule
def observe_next_worker(rules: Rules, state: Position, seat: int, out: Floats) -> None:
    moves = legal_moves(rules, state, seat)
    out[at.GLOBALS + GlobalFeature.CAN_FINISH] = can_finish(rules, state, seat)
    if not has(moves, Act.ISLAND):
        return
    start, placed = state.start[seat], state.placed[seat]
    colour, limit = colour_of(start, placed), most_lines(rules, state, seat, placed + 1)
    face = state.dice[colour]
    matching = matching_ends(rules, state, seat, face)
    untouched = both_ends(state.untouched[seat])
    for end in members(moves & ~matching & ALL_ENDS):
        out[at.ENDS + end * at.END_WIDTH + EndFeature.NEEDS_JOKER] = 1
    for end in members(moves & matching):
        missed = unmatched_workers(rules, state, seat, start, end, limit)
        observe_end(rules, state, seat, start, end, missed, out)
    missed = unmatched_workers(rules, state, seat, start, Act.ISLAND, limit)
    write_dice_fit(out, at.GLOBALS + at.ISLAND_FIT, missed, plan_sizes(state, seat), placed)
    out[at.DICE + colour * at.DIE_WIDTH + DieFeature.NEXT] = 1
    out[at.GLOBALS + GlobalFeature.NEXT_FITS] = moves & matching & ~untouched != 0
    out[at.GLOBALS + GlobalFeature.LINES_SPARE] = squash(limit - count(state.plan_lines[seat]), 1)
    out[at.GLOBALS + GlobalFeature.ISLAND_PRICE] = squash(
        island_price(rules, state, seat, placed, face), 2
    )


@rule
def observe_plan(rules: Rules, state: Position, seat: int, out: Floats) -> None:
    start, placed = state.start[seat], state.placed[seat]
    for colour in range(NUM_WORKERS):
        out[at.DICE + colour * at.DIE_WIDTH + DieFeature.FACE] = (state.dice[colour] + 1) * (
            1 / NUM_FACES
        )
    for worker in range(NUM_WORKERS):
        row, target = at.DICE + colour_of(start, worker) * at.DIE_WIDTH, state.targets[seat, worker]
        out[row + DieFeature.ON_ISLAND] = target == Act.ISLAND
        out[row + DieFeature.TARGET] = (target + 1) * (target != Act.ISLAND) * (1 / NUM_ENDS)
    ends = open_ends(state, seat)
    for end in range(NUM_ENDS):
        out[at.ENDS + end * at.END_WIDTH + EndFeature.OPEN] = has(ends, end)
    row = at.GLOBALS
    out[row + at.PLACED + placed] = 1
    out[row + GlobalFeature.FROM_RED + start] = 1  # NONE marks CHOOSING_START
    out[row + GlobalFeature.READY] = has(state.ready, seat)
    out[row + GlobalFeature.TAKES_VACATION] = state.takes_vacation[seat]
    out[row + GlobalFeature.LINES_USED] = squash(count(state.plan_lines[seat]), 2)
    out[row + GlobalFeature.JOKERS_LEFT] = squash(jokers_left(state, seat), 1)
    out[row + GlobalFeature.TILES_IF_FINISHED] = squash(state.chart[seat, placed], 2)
    if state.plan_island[seat]:
        out[row + GlobalFeature.ISLAND_BILL] = squash(island_bill(rules, state, seat), 2)


@rule
def observe_network(rules: Rules, state: Position, seat: int, out: Floats) -> None:
    """Write the seat's own lines and stations, as they will stand if the plan is built."""
    complete, under_way = planned_cities(rules, state, seat), state.under_way[seat]
    station_left, support = scratch(MAX_STATIONS), scratch_floats(MAX_STATIONS)
    for station in range(MAX_STATIONS):
        station_left[station] = 0
    promised = 0
    for line in range(MAX_LINES):
        left = sections_left(rules, state, seat, line)
        station_left[rules.station_at[line]] += left
        station_left[rules.station_at[far_end(line)]] += left
        promised += left * has(under_way, line)
    for station in range(MAX_STATIONS):
        row, left = at.STATIONS + station * at.STATION_WIDTH, station_left[station]
        out[row + StationFeature.CONNECTED] = (left == 0) & has(rules.stations, station)
        out[row + StationFeature.SECTIONS_LEFT] = squash(left, 10)
        support[station] = rules.station_points[station] / max(left, 1)

    workers = workers_to_come(state, seat)
    for line in range(MAX_LINES):
        row, left = at.LINES + line * at.LINE_WIDTH, sections_left(rules, state, seat, line)
        out[row + LineFeature.IN_PLAN] = has(state.plan_lines[seat], line)
        if left == 0:
            out[row + LineFeature.COMPLETE] = has(complete, line)
            continue
        at_once, share = station_prospects(rules, line, complete)
        backing = support[rules.station_at[line]] + support[rules.station_at[far_end(line)]]
        spare = workers - promised - (0 if has(under_way, line) else left)
        out[row + LineFeature.UNTOUCHED + has(under_way, line)] = 1
        out[row + LineFeature.SECTIONS_LEFT] = left * _PER_SECTION
        out[row + LineFeature.NEARNESS] = 1 / left
        out[row + LineFeature.POINTS_AT_ONCE] = squash(rules.line_points[line] + at_once, 12)
        out[row + LineFeature.WORTH_PER_SECTION] = squash(rules.line_points[line] + share, 3 * left)
        out[row + LineFeature.STATION_SUPPORT] = squash(backing, 1.5)
        out[row + LineFeature.SPARE_WORKERS] = centred(spare, 8)

    faces = 0
    for face in range(NUM_FACES):
        faces += lines_offering(state.offers[seat], face) != 0
    out[at.GLOBALS + GlobalFeature.FACES_OFFERED] = faces * (1 / NUM_FACES)
    out[at.GLOBALS + GlobalFeature.LINES_UNDER_WAY] = count(under_way) * _PER_LINE
    out[at.GLOBALS + GlobalFeature.WORKERS_TO_COME] = squash(max(workers, 0), 25)
    out[at.GLOBALS + GlobalFeature.SECTIONS_PROMISED] = squash(promised, 15)
    out[at.GLOBALS + GlobalFeature.SPARE_WORKERS] = centred(workers - promised, 8)


@rule
def observe_scoring(rules: Rules, state: Position, seat: int, out: Floats) -> None:
    scoring = min(state.scorings_done, NUM_SCORINGS - 1)
    last_round = rules.scoring_rounds[NUM_SCORINGS - 1]
    for place in range(TILES_IN_PLAY):
        row, tile = at.TILES + place * at.TILE_WIDTH, state.tiles[place]
        counted = tile_count(rules, state, seat, tile)
        out[row + at.TILE_LETTER + tile] = 1
        out[row + TileFeature.COUNT] = squash(counted, 2)
        out[row + TileFeature.POINTS] = squash(tile_points(rules, tile, scoring, counted), 4)
        with_more = tile_points(rules, tile, scoring, counted + 1)
        out[row + TileFeature.POINTS_WITH_ONE_MORE] = squash(with_more, 4)
    row = at.GLOBALS
    out[row + GlobalFeature.ROUND] = state.round / last_round
    out[row + GlobalFeature.ROUNDS_TO_SCORING] = squash(
        rules.scoring_rounds[scoring] - state.round, 2
    )
    out[row + GlobalFeature.JOKER_AT_SCORING] = rules.scoring_jokers[scoring] > 0
    out[row + at.NEXT_SCORING + scoring] = 1
    tiles = workers = 0
    for column in range(1, NUM_WORKERS + 1):
        tiles += state.chart[seat, column]
        workers += column * state.chart[seat, column]
    out[row + GlobalFeature.MEAN_CREW_LEFT] = workers / (NUM_WORKERS * max(tiles, 1))


@rule
def observe_player(rules: Rules, state: Position, seat: int, row: int, out: Floats) -> None:
    out[row + PlayerFeature.POINTS] = squash(max(state.points[seat], 0), 50)
    out[row + PlayerFeature.BOARD] = (state.board[seat] + 1) * (1 / MAX_BOARDS)
    out[row + PlayerFeature.BLUE_SIDE] = has(rules.blue_side, seat)
    out[row + PlayerFeature.JOKERS] = squash(state.jokers[seat], 2)
    out[row + PlayerFeature.VACATION] = state.has_vacation[seat]
    out[row + PlayerFeature.CITIES] = count(state.cities[seat]) * _PER_LINE
    out[row + PlayerFeature.STATIONS] = count(state.stations[seat]) * (1 / MAX_STATIONS)
    out[row + PlayerFeature.UNFINISHED] = count(state.unfinished[seat]) * _PER_LINE
    for column in range(NUM_WORKERS):
        out[row + at.PLAYER_CHART + column] = squash(state.chart[seat, column + 1], 2)
    for face in range(NUM_FACES):
        out[row + at.PLAYER_ISLAND + face] = squash(state.island[seat, face], 2)
    for line in range(MAX_LINES):
        end = end_of(line, state.backward[seat])
        out[row + at.PLAYER_TOKENS + end] = state.tokens[seat, line] * _PER_SECTION


@rule
def observe(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    board = state.board[observer]
    copy_blank(out, rules.blank_observation[board], rules.blank_bytes[board], 0)
    observe_plan(rules, state, observer, out)
    observe_network(rules, state, observer, out)
    observe_scoring(rules, state, observer, out)
    for seat in range(rules.num_players):
        row = at.PLAYERS + seat_from(rules, observer, seat) * at.PLAYER_WIDTH
        observe_player(rules, state, seat, row, out)
    if state.scorings_done == NUM_SCORINGS or has(state.ready, observer):
        return
    if state.start[observer] == NONE:
        observe_start(rules, state, observer, Start.RED, out)
        observe_start(rules, state, observer, Start.BLACK, out)
    else:
        observe_next_worker(rules, state, observer, out)

"""The game's data: `Rules` is fixed for a variant, and `Position` changes during play.

Sets of lines, ends, stations and seats are bit masks.
"""

from typing import Annotated

from future_energy_env.compiled import (
    EVENT_FIELDS,
    BasePosition,
    BaseRules,
    FloatTable,
    Ints,
    IntTable,
    legal_words,
)
from future_energy_env.games.powerline.engine.features import OBSERVATION_SIZE
from future_energy_env.games.powerline.engine.terms import (
    MAX_BOARDS,
    MAX_COUNT,
    MAX_EVENTS,
    MAX_LINES,
    MAX_PLAYERS,
    MAX_SECTIONS,
    MAX_STATIONS,
    NUM_ACTIONS,
    NUM_ENDS,
    NUM_FACES,
    NUM_SCORINGS,
    NUM_TILES,
    NUM_WORKERS,
    TILES_IN_PLAY,
    Energy,
    ScoreSource,
)

_COLUMNS = NUM_WORKERS + 1  # indexed by the number of workers; there is no column 0


class Supply:
    points: Annotated[Ints, "i8", (MAX_PLAYERS,)]
    jokers: Annotated[Ints, "i8", (MAX_PLAYERS,)]


class Jokers:
    lone_worker: Annotated[int, "i8"]


class Island:
    cost: Annotated[int, "i8"]
    most_per_token: Annotated[int, "i8"]


class Rules(BaseRules):
    # Options.
    adventure_island: Annotated[bool, "?"]
    vacation: Annotated[bool, "?"]
    english_edition: Annotated[bool, "?"]
    blue_side: Annotated[int, "i8"]  # the set of seats that play the blue side
    given_boards: Annotated[Ints, "i8", (MAX_PLAYERS,)]  # NONE where the boards are drawn
    tile_piles: Annotated[Ints, "i8", (TILES_IN_PLAY,)]  # the set from which each tile is drawn

    # The network.
    lines: Annotated[int, "i8"]
    line_sections: Annotated[Ints, "i8", (MAX_LINES,)]
    line_points: Annotated[Ints, "i8", (MAX_LINES,)]
    station_at: Annotated[Ints, "i8", (NUM_ENDS,)]
    operas: Annotated[int, "i8"]
    churches: Annotated[int, "i8"]
    best_line: Annotated[int, "i8"]
    stations: Annotated[int, "i8"]
    station_lines: Annotated[Ints, "i8", (MAX_STATIONS,)]
    station_points: Annotated[Ints, "i8", (MAX_STATIONS,)]
    stations_using: Annotated[Ints, "i8", (len(Energy),)]

    # The player boards. Counted from an end, the section after the last has the face NONE.
    num_boards: Annotated[int, "i8"]
    face: Annotated[IntTable, "i1", (MAX_BOARDS, NUM_ENDS, MAX_SECTIONS + 1)]
    offer: Annotated[
        IntTable, "i8", (MAX_BOARDS, NUM_ENDS, MAX_SECTIONS + 1)
    ]  # its bit in `offers`
    ends_showing: Annotated[IntTable, "i8", (MAX_BOARDS, NUM_FACES)]
    chart_tiles: Annotated[IntTable, "i8", (MAX_PLAYERS, _COLUMNS)]
    chart_lines: Annotated[IntTable, "i8", (MAX_PLAYERS, _COLUMNS)]

    # Points and jokers.
    supply: Supply
    jokers: Jokers
    island: Island
    penalty: Annotated[Ints, "i8", (MAX_LINES + 1,)]
    scoring_rounds: Annotated[Ints, "i8", (NUM_SCORINGS,)]
    scoring_jokers: Annotated[Ints, "i8", (NUM_SCORINGS,)]
    tile_points: Annotated[IntTable, "i4", (NUM_TILES, NUM_SCORINGS, MAX_COUNT + 1)]
    tile_pays_each: Annotated[int, "i8"]

    blank_observation: Annotated[FloatTable, "f4", (MAX_BOARDS, OBSERVATION_SIZE)]
    blank_bytes: Annotated[IntTable, "u1", (MAX_BOARDS, OBSERVATION_SIZE)]


class Position(BasePosition):
    legal: Annotated[Ints, "i8", (legal_words(NUM_ACTIONS),)]
    events: Annotated[IntTable, "i4", (MAX_EVENTS, EVENT_FIELDS)]

    # Public. None of this changes until all plans are revealed.
    scorings_done: Annotated[int, "i8"]
    dice: Annotated[Ints, "i8", (NUM_WORKERS,)]
    tiles: Annotated[Ints, "i8", (TILES_IN_PLAY,)]
    board: Annotated[Ints, "i8", (MAX_PLAYERS,)]
    tokens: Annotated[IntTable, "i1", (MAX_PLAYERS, MAX_LINES)]
    backward: Annotated[Ints, "i8", (MAX_PLAYERS,)]  # lines begun at their second station
    chart: Annotated[IntTable, "i1", (MAX_PLAYERS, _COLUMNS)]
    jokers: Annotated[Ints, "i4", (MAX_PLAYERS,)]
    has_vacation: Annotated[Ints, "i1", (MAX_PLAYERS,)]
    island: Annotated[IntTable, "i4", (MAX_PLAYERS, NUM_FACES)]  # tokens by their die's face
    earned: Annotated[IntTable, "i4", (MAX_PLAYERS, len(ScoreSource))]
    # Derived from the tokens.
    cities: Annotated[Ints, "i8", (MAX_PLAYERS,)]
    stations: Annotated[Ints, "i8", (MAX_PLAYERS,)]
    unfinished: Annotated[Ints, "i8", (MAX_PLAYERS,)]

    # Each seat's secret plan.
    ready: Annotated[int, "i8"]  # the seats whose plans are complete
    start: Annotated[Ints, "i8", (MAX_PLAYERS,)]
    placed: Annotated[Ints, "i8", (MAX_PLAYERS,)]
    targets: Annotated[IntTable, "i1", (MAX_PLAYERS, NUM_WORKERS)]  # an end or Act.ISLAND
    takes_vacation: Annotated[Ints, "i1", (MAX_PLAYERS,)]
    # Derived from the tokens and the plan, workers counting as tokens.
    covered: Annotated[IntTable, "i1", (MAX_PLAYERS, MAX_LINES)]
    heading: Annotated[Ints, "i8", (MAX_PLAYERS,)]  # `backward`, including the plan's lines
    untouched: Annotated[Ints, "i8", (MAX_PLAYERS,)]
    under_way: Annotated[Ints, "i8", (MAX_PLAYERS,)]
    # For each face in turn, MAX_LINES bits: the lines under way whose next section shows it.
    offers: Annotated[Ints, "i8", (MAX_PLAYERS,)]
    plan_lines: Annotated[Ints, "i8", (MAX_PLAYERS,)]
    plan_jokers: Annotated[Ints, "i1", (MAX_PLAYERS,)]
    plan_island: Annotated[Ints, "i1", (MAX_PLAYERS,)]

"""The observation's blocks and their columns. Seats count from the observer."""

from enum import auto

from future_energy_env.compiled import Code
from future_energy_env.core.layouts import Block, ObservationLayout
from future_energy_env.games.powerline.engine import terms


class DiceFitFeature(Code):
    """How well the remaining dice fit the lines under way after a move.

    A `crew` is the number of workers in a plan, and a `miss` is a worker with no matching section.
    Several blocks end with these columns.
    """

    CLEAN_CREW = auto()
    ONE_MISS_CREW = auto()
    FEWEST_MISSES = auto()
    MOST_MISSES = auto()
    RUN = auto()


class EndFeature(Code):
    LINE = auto()
    OPEN = auto()
    MATCHES = auto()
    NEEDS_JOKER = auto()
    DICE_IN_ORDER = auto()
    COMPLETES = auto()
    ADDS_FACE = auto()


class LineFeature(Code):
    STATION_A = auto()
    STATION_B = auto()
    LENGTH = auto()
    CITY_POINTS = auto()
    OPERA = auto()
    CHURCH = auto()
    UNTOUCHED = auto()
    UNDER_WAY = auto()
    COMPLETE = auto()
    IN_PLAN = auto()
    SECTIONS_LEFT = auto()
    NEARNESS = auto()
    POINTS_AT_ONCE = auto()
    WORTH_PER_SECTION = auto()
    STATION_SUPPORT = auto()
    SPARE_WORKERS = auto()


class StationFeature(Code):
    WIND = auto()
    HYDRO = auto()
    SOLAR = auto()
    BIOGAS = auto()
    POINTS = auto()
    CONNECTED = auto()
    SECTIONS_LEFT = auto()


class StartFeature(Code):
    BEST_END = auto()
    FITS_UNDER_WAY = auto()
    FITS_UNTOUCHED = auto()
    BEST_RUN = auto()
    BEST_CLEAN_CREW = auto()


class DieFeature(Code):
    FACE = auto()
    NEXT = auto()
    TARGET = auto()
    ON_ISLAND = auto()


class TileFeature(Code):
    COUNT = auto()
    POINTS = auto()
    POINTS_WITH_ONE_MORE = auto()


class PlayerFeature(Code):
    PRESENT = auto()
    POINTS = auto()
    BOARD = auto()
    BLUE_SIDE = auto()
    JOKERS = auto()
    VACATION = auto()
    CITIES = auto()
    STATIONS = auto()
    UNFINISHED = auto()


class GlobalFeature(Code):
    ROUND = auto()
    ROUNDS_TO_SCORING = auto()
    CHOOSING_START = auto()
    FROM_RED = auto()
    FROM_BLACK = auto()
    READY = auto()
    TAKES_VACATION = auto()
    LINES_USED = auto()
    LINES_SPARE = auto()
    JOKERS_LEFT = auto()
    ISLAND_BILL = auto()
    ISLAND_PRICE = auto()
    CAN_FINISH = auto()
    TILES_IF_FINISHED = auto()
    MEAN_CREW_LEFT = auto()
    WORKERS_TO_COME = auto()
    SECTIONS_PROMISED = auto()
    SPARE_WORKERS = auto()
    LINES_UNDER_WAY = auto()
    FACES_OFFERED = auto()
    NEXT_FITS = auto()
    ADVENTURE_ISLAND = auto()
    JOKER_AT_SCORING = auto()
    SIDE_B = auto()
    ENGLISH = auto()


def _numbered(name: str, last: int, first: int = 1) -> tuple[str, ...]:
    return tuple(f"{name}_{number}" for number in range(first, last + 1))


_LINE = (*LineFeature.labels(), *_numbered("face", terms.MAX_SECTIONS))
_SCORING = (*TileFeature.labels(), *(f"tile_{letter.lower()}" for letter in terms.TILE_LETTERS))
_PLAYER = (
    *PlayerFeature.labels(),
    *_numbered("chart", terms.NUM_WORKERS),
    *_numbered("island", terms.NUM_FACES),
    *_numbered("tokens", terms.NUM_ENDS - 1, 0),
)
_GLOBAL = (
    *GlobalFeature.labels(),
    *_numbered("scoring", terms.NUM_SCORINGS),
    *_numbered("placed", terms.NUM_WORKERS, 0),
    *(f"island_{name}" for name in DiceFitFeature.labels()),
)

OBSERVATION_LAYOUT = ObservationLayout(
    Block(
        "end", terms.NUM_ENDS, (*EndFeature.labels(), *DiceFitFeature.labels()), {"line": "line"}
    ),
    Block("line", terms.MAX_LINES, _LINE, {"station_a": "station", "station_b": "station"}),
    Block("station", terms.MAX_STATIONS, StationFeature.labels()),
    Block(
        "start",
        len(terms.Start),
        (*StartFeature.labels(), *DiceFitFeature.labels()),
        {"best_end": "end"},
    ),
    Block("die", terms.NUM_WORKERS, DieFeature.labels(), {"target": "end"}),
    Block("tile", terms.TILES_IN_PLAY, _SCORING),
    Block("player", terms.MAX_PLAYERS, _PLAYER),
    Block("global", 1, _GLOBAL),
)
OBSERVATION_SIZE = OBSERVATION_LAYOUT.size

ENDS, LINES, STATIONS, STARTS, DICE, TILES, PLAYERS, GLOBALS = (
    block.offset for block in OBSERVATION_LAYOUT.values()
)
END_WIDTH, LINE_WIDTH, STATION_WIDTH, START_WIDTH, DIE_WIDTH, TILE_WIDTH, PLAYER_WIDTH, _ = (
    block.width for block in OBSERVATION_LAYOUT.values()
)

# Where the numbered columns and the `DiceFitFeature` columns begin within a row.
END_FIT = len(EndFeature)
LINE_FACES = len(LineFeature)
START_FIT = len(StartFeature)
TILE_LETTER = len(TileFeature)
PLAYER_CHART = len(PlayerFeature)
PLAYER_ISLAND = PLAYER_CHART + terms.NUM_WORKERS
PLAYER_TOKENS = PLAYER_ISLAND + terms.NUM_FACES
NEXT_SCORING = len(GlobalFeature)
PLACED = NEXT_SCORING + terms.NUM_SCORINGS
ISLAND_FIT = PLACED + terms.NUM_WORKERS + 1

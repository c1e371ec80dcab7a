"""The observation's blocks and their columns. Seats count from the observer."""

from enum import auto

from future_energy_env.compiled import Code
from future_energy_env.core.layouts import Block, ObservationLayout
from future_energy_env.games.powerline.engine import terms


class Outlook(Code):
    """How the remaining dice fit the lines under way after a move. Several blocks end with this."""

    CLEAN_CREW = auto()
    ONE_MISS_CREW = auto()
    FEWEST_MISSES = auto()
    MOST_MISSES = auto()
    RUN = auto()


class End(Code):
    LINE = auto()
    OPEN = auto()
    MATCHES = auto()
    NEEDS_JOKER = auto()
    DICE_IN_ORDER = auto()
    COMPLETES = auto()
    ADDS_FACE = auto()


class Line(Code):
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


class Station(Code):
    WIND = auto()
    HYDRO = auto()
    SOLAR = auto()
    BIOGAS = auto()
    POINTS = auto()
    CONNECTED = auto()
    SECTIONS_LEFT = auto()


class Opening(Code):
    BEST_END = auto()
    FITS_UNDER_WAY = auto()
    FITS_UNTOUCHED = auto()
    BEST_RUN = auto()
    BEST_CLEAN_CREW = auto()


class Die(Code):
    FACE = auto()
    NEXT = auto()
    TARGET = auto()
    ON_ISLAND = auto()


class Scoring(Code):
    COUNT = auto()
    POINTS = auto()
    POINTS_WITH_ONE_MORE = auto()


class Player(Code):
    PRESENT = auto()
    POINTS = auto()
    BOARD = auto()
    BLUE_SIDE = auto()
    JOKERS = auto()
    VACATION = auto()
    CITIES = auto()
    STATIONS = auto()
    UNFINISHED = auto()


class Global(Code):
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


_LINE = (*Line.labels(), *_numbered("face", terms.MAX_SECTIONS))
_SCORING = (*Scoring.labels(), *(f"tile_{letter.lower()}" for letter in terms.TILE_LETTERS))
_PLAYER = (
    *Player.labels(),
    *_numbered("chart", terms.NUM_WORKERS),
    *_numbered("island", terms.NUM_FACES),
    *_numbered("tokens", terms.NUM_ENDS - 1, 0),
)
_GLOBAL = (
    *Global.labels(),
    *_numbered("scoring", terms.NUM_SCORINGS),
    *_numbered("placed", terms.NUM_WORKERS, 0),
    *(f"island_{name}" for name in Outlook.labels()),
)

OBSERVATION_LAYOUT = ObservationLayout(
    Block("end", terms.NUM_ENDS, (*End.labels(), *Outlook.labels()), {"line": "line"}),
    Block("line", terms.MAX_LINES, _LINE, {"station_a": "station", "station_b": "station"}),
    Block("station", terms.MAX_STATIONS, Station.labels()),
    Block("start", len(terms.Start), (*Opening.labels(), *Outlook.labels()), {"best_end": "end"}),
    Block("die", terms.NUM_WORKERS, Die.labels(), {"target": "end"}),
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

# Where the numbered columns and outlooks begin within a row.
END_OUTLOOK = len(End)
LINE_FACES = len(Line)
START_OUTLOOK = len(Opening)
TILE_LETTER = len(Scoring)
PLAYER_CHART = len(Player)
PLAYER_ISLAND = PLAYER_CHART + terms.NUM_WORKERS
PLAYER_TOKENS = PLAYER_ISLAND + terms.NUM_FACES
NEXT_SCORING = len(Global)
PLACED = NEXT_SCORING + terms.NUM_SCORINGS
ISLAND_OUTLOOK = PLACED + terms.NUM_WORKERS + 1

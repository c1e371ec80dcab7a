"""The game's enums, its action ids, and the capacities that fix the size of every array."""

from enum import auto

from future_energy_env.compiled import Code, all_below, rule
from future_energy_env.core.layouts import ActionGroup, ActionLayout

MAX_PLAYERS = 6
MAX_BOARDS = 6
MAX_STATIONS = 8
MAX_LINES = 10
MAX_SECTIONS = 12
MAX_COUNT = 31  # the highest count at which a scoring tile's band may begin

# A line can be built from either end. End `line` is at its first station, `line + MAX_LINES` at
# its second.
NUM_ENDS = 2 * MAX_LINES
ALL_LINES, ALL_ENDS = all_below(MAX_LINES), all_below(NUM_ENDS)

NUM_FACES = 6  # counted from 0 in compiled code
NUM_WORKERS = 6
NUM_SCORINGS = 3
TILES_IN_PLAY = 3


class Colour(Code):
    """Dice and workers, in their order on the table."""

    RED = auto()
    YELLOW = auto()
    BLUE = auto()
    GREEN = auto()
    WHITE = auto()
    BLACK = auto()


class Start(Code):
    """The worker with which a plan begins."""

    RED = auto()
    BLACK = auto()


class Energy(Code):
    WIND = auto()
    HYDRO = auto()
    SOLAR = auto()
    BIOGAS = auto()


class Tile(Code):
    """The scoring tiles A to L, named for what they count."""

    CITIES = auto()
    OPERAS = auto()
    CHURCHES = auto()
    STATIONS = auto()
    SOLAR = auto()
    BIOGAS = auto()
    JOKERS = auto()
    BIG_CREWS = auto()
    CREWS_OF_THREE = auto()
    BEST_LINE = auto()
    WIND_AND_HYDRO = auto()
    ISLAND = auto()


NUM_TILES = len(Tile)
TILE_LETTERS = tuple("ABCDEFGHIJKL")


class ScoreSource(Code):
    """Where points are won or lost."""

    CITIES = auto()
    STATIONS = auto()
    SCORING_TILES = auto()
    ISLAND = auto()
    UNFINISHED_LINES = auto()


class Stream(Code):
    DICE = auto()
    BOARDS = auto()
    TILES = auto()
    REDRAWN_PLANS = auto()


class EventKind(Code):
    DECISION = auto()
    DICE = auto()  # subject: the faces as six decimal digits; amount: the round
    JOKERS_SPENT = auto()
    JOKERS_GAINED = auto()
    WORKER_TILE = auto()  # subject: the column
    ISLAND = auto()  # subject: how many workers; amount: the points lost
    CITY = auto()
    STATION = auto()
    SCORING_TILE = auto()
    UNFINISHED_LINES = auto()  # subject: how many; amount: the points lost


# For each seat: five single events, a second gift of jokers, cities, stations and scoring tiles.
MAX_EVENTS = MAX_PLAYERS * (6 + NUM_WORKERS + MAX_STATIONS + TILES_IN_PLAY) + 1


class Act(Code):
    """The first action id of each kind."""

    BUILD = 0
    ISLAND = NUM_ENDS
    START = ISLAND + 1
    FINISH = START + len(Start)
    VACATION = FINISH + 1
    WAIT = VACATION + 1


@rule
def is_build_action(action: int) -> bool:
    """Whether the action puts a worker on a line. Its id is then that of the line's end."""
    return action < Act.ISLAND


@rule
def is_start_action(action: int) -> bool:
    return Act.START <= action < Act.FINISH


@rule
def is_finish_action(action: int) -> bool:
    return action == Act.FINISH or action == Act.VACATION


ACTION_LAYOUT = ActionLayout(
    [
        ActionGroup("build", Act.BUILD.value, NUM_ENDS, "end"),
        ActionGroup("island", Act.ISLAND.value, 1),
        ActionGroup("start", Act.START.value, len(Start), "start"),
        ActionGroup("finish", Act.FINISH.value, 1),
        ActionGroup("vacation", Act.VACATION.value, 1),
        ActionGroup("wait", Act.WAIT.value, 1),
    ]
)
NUM_ACTIONS = ACTION_LAYOUT.size

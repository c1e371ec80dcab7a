"""The observation's blocks and their columns. Seats 0 to 5 count from the observer."""

from enum import auto

from future_energy_env.compiled import Code
from future_energy_env.core.layouts import Block, ObservationLayout
from future_energy_env.games.power_grid.engine import terms


class SiteFeature(Code):
    HOUSE_0 = auto()
    HOUSE_1 = auto()
    HOUSE_2 = auto()
    HOUSE_3 = auto()
    HOUSE_4 = auto()
    HOUSE_5 = auto()
    FREE_SLOTS = auto()
    CHEAPNESS = auto()
    BARGAIN = auto()
    OPEN_NEAR = auto()
    OPEN_AROUND = auto()
    RIVALS_AROUND = auto()


class PlantFeature(Code):
    NUMBER = auto()
    COAL = auto()
    OIL = auto()
    GARBAGE = auto()
    URANIUM = auto()
    AMOUNT = auto()
    OUTPUT = auto()
    HOLDER = auto()
    OWN = auto()
    CURRENT = auto()
    FUTURE = auto()
    DECK = auto()
    MARKED = auto()
    GAIN = auto()
    RUNNING_COST = auto()
    PRICE_SHARE = auto()


class FuelFeature(Code):
    HELD_0 = auto()
    HELD_1 = auto()
    HELD_2 = auto()
    HELD_3 = auto()
    HELD_4 = auto()
    HELD_5 = auto()
    KIND = auto()
    PRICE = auto()
    MARKET = auto()
    SUPPLY = auto()
    SCARCITY = auto()
    ROOM = auto()
    SHORT = auto()
    SHORT_OWN_KIND = auto()
    CHEAPER = auto()


class PlayerFeature(Code):
    SEATED = auto()
    TO_MOVE = auto()
    TURN_ORDER = auto()
    WAITING = auto()
    CHOOSER = auto()
    BIDDING = auto()
    LEADER = auto()
    MONEY = auto()
    CITIES = auto()
    PLANTS = auto()
    CAPACITY = auto()
    FUELLED = auto()
    POWERED = auto()
    CITIES_TO_END = auto()


class GlobalFeature(Code):
    """Followed by a column for each phase."""

    ROUND = auto()
    ROUNDS_LEFT = auto()
    LAST_ROUND = auto()
    STEP_2 = auto()
    STEP_3 = auto()
    STEP_CARD = auto()
    DECK = auto()
    CITIES_TO_STEP_2 = auto()
    CITIES_TO_END = auto()
    HAS_SOLD = auto()
    RIVALS_WAITING = auto()
    PRICE = auto()
    PREMIUM = auto()
    PRICE_SHARE = auto()
    LOT_GAIN = auto()
    LOT_OUTPUT = auto()
    LOT_RUNNING_COST = auto()
    BEST_OTHER_GAIN = auto()
    MONEY = auto()
    CITIES = auto()
    SPARE_CAPACITY = auto()
    SPARE_POWER = auto()
    LACKS_CAPACITY = auto()
    LACKS_POWER = auto()
    UNFUELLED = auto()
    CHEAPEST_CITY = auto()
    CITY_BUDGET = auto()
    CITY_INCOME = auto()
    NEXT_CITY_ENDS = auto()
    UNPOWERED = auto()
    CITY_LEAD = auto()
    CAPACITY_LEAD = auto()
    POWER_LEAD = auto()
    MAP = auto()
    SUMMARY_WINNER = auto()
    SUMMARY_END = auto()
    SUMMARY_BUILDING = auto()
    SUMMARY_TWO_PLAYERS = auto()
    SUMMARY_OBSOLETE = auto()
    SUMMARY_STEP2 = auto()
    SUMMARY_STEP3 = auto()
    SUMMARY_NEXT_CHOOSER = auto()
    SUMMARY_SCRAPPING = auto()


_GLOBALS = (*GlobalFeature.labels(), *(f"phase_{phase}" for phase in terms.Phase.labels()))

OBSERVATION_LAYOUT = ObservationLayout(
    Block("site", terms.MAX_CITIES, SiteFeature.labels()),
    Block("plant", terms.MAX_PLANTS, PlantFeature.labels(), {"holder": "player"}),
    Block("fuel", terms.NUM_FUELS, FuelFeature.labels()),
    Block("player", terms.MAX_PLAYERS, PlayerFeature.labels()),
    Block("global", 1, _GLOBALS),
)
OBSERVATION_SIZE = OBSERVATION_LAYOUT.size

SITES, PLANTS, FUELS, PLAYERS, GLOBALS = (block.offset for block in OBSERVATION_LAYOUT.values())
SITE_WIDTH, PLANT_WIDTH, FUEL_WIDTH, PLAYER_WIDTH = (
    len(SiteFeature),
    len(PlantFeature),
    len(FuelFeature),
    len(PlayerFeature),
)
PHASES = GLOBALS + len(GlobalFeature)

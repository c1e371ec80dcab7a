"""The observation's blocks and their columns. Seats 0 to 3 count from the observer."""

from enum import auto

from future_energy_env.compiled import Code
from future_energy_env.core.layouts import Block, ObservationLayout
from future_energy_env.games.future_energy.engine import terms


class SiteFeature(Code):
    REGION = auto()
    COAL = auto()
    GAS = auto()
    NUCLEAR = auto()
    OIL = auto()
    INVESTOR = auto()
    ENGINEER = auto()
    GROUND = auto()
    NEW_GROUND = auto()
    PLANTS_0 = auto()
    PLANTS_1 = auto()
    PLANTS_2 = auto()
    PLANTS_3 = auto()
    CREW = auto()
    MARKED = auto()
    CHEAPNESS = auto()
    MATCHING = auto()
    OWN_GRID = auto()
    NEAR_NEW_REGION = auto()
    ICON = auto()
    TILES_NEAR = auto()
    NEXT_MATCHES_NEAR = auto()


class LinkFeature(Code):
    END_A = auto()
    END_B = auto()
    LINE_0 = auto()
    LINE_1 = auto()
    LINE_2 = auto()
    LINE_3 = auto()


class CardFeature(Code):
    ICON_1 = auto()
    ICON_2 = auto()
    ICON_3 = auto()
    ICON_4 = auto()
    ICON_5 = auto()
    PLANTS_1 = auto()
    PLANTS_2 = auto()
    PLANTS_3 = auto()
    PLANTS_4 = auto()
    PLANTS_5 = auto()
    HOLDER_0 = auto()
    HOLDER_1 = auto()
    HOLDER_2 = auto()
    HOLDER_3 = auto()
    POINTS = auto()
    DISPLAY = auto()
    UNSEEN = auto()
    MARKED = auto()
    FINISH = auto()


class PublicFeature(Code):
    COAL = auto()
    GAS = auto()
    NUCLEAR = auto()
    OIL = auto()
    EFFECT = auto()
    AMOUNT = auto()
    POINTS = auto()
    HOLDER = auto()
    DISPLAY = auto()
    UNSEEN = auto()
    OWN = auto()
    TILES_HELD = auto()
    MARKED = auto()


class GroundFeature(Code):
    MONEY = auto()
    POINTS = auto()
    LINES = auto()
    FREE_CONTRACT = auto()
    EXTRA_PLANT = auto()


class IconFeature(Code):
    PLANTS_0 = auto()
    PLANTS_1 = auto()
    PLANTS_2 = auto()
    PLANTS_3 = auto()
    KIND = auto()
    TILES_LEFT = auto()
    OFFERED = auto()
    FINISH_0 = auto()
    FINISH_1 = auto()
    FINISH_2 = auto()
    FINISH_3 = auto()
    CHEAPNESS = auto()
    JOINERS = auto()


class RegionFeature(Code):
    PLANTS_0 = auto()
    PLANTS_1 = auto()
    PLANTS_2 = auto()
    PLANTS_3 = auto()
    MAJORITY = auto()
    MAJORITY_GAIN = auto()
    IN_OWN_GRID = auto()
    TILES_LEFT = auto()
    CREW = auto()


class PlayerFeature(Code):
    SEATED = auto()
    HAS_TURN = auto()
    TO_MOVE = auto()
    TURN_ORDER = auto()
    MONEY = auto()
    POINTS = auto()
    STANDING = auto()
    LEAD = auto()
    PLANTS = auto()
    LINES = auto()
    INVESTORS = auto()
    ENGINEERS = auto()
    NUCLEAR_BOARD = auto()
    CERTIFICATES = auto()
    CONTRACTS = auto()
    WAITING = auto()
    ICONS = auto()
    PROSPECTS = auto()
    NEAR_NEW_REGION = auto()
    GRID_REGIONS = auto()
    GRID_PLANTS = auto()
    COAL = auto()
    GAS = auto()
    NUCLEAR = auto()
    OIL = auto()
    SUBSTITUTES = auto()


class GlobalFeature(Code):
    """Followed by a column for each phase, effect and certificate value."""

    ROUND = auto()
    ROUNDS_LEFT = auto()
    LAST_ROUND = auto()
    STACK = auto()
    PUBLIC_STACK = auto()
    CERTIFICATES = auto()
    WILDCARDS = auto()
    ONE_LINE_TAKEN = auto()
    TWO_LINES_TAKEN = auto()
    CONTRACT_TAKEN = auto()
    ENGINEERS_LEFT = auto()
    LINES_ONLY = auto()
    PASSES = auto()
    BEFORE_MOVE = auto()
    AFTER_OFFER = auto()
    REMAINING = auto()
    SECOND_CHOICE = auto()
    PICKED_SPACE = auto()
    OIL_SITE = auto()
    MAJORITY_GAIN = auto()
    LARGEST_GRID = auto()
    PUBLIC_CONTRACTS = auto()
    NEW_GROUNDS = auto()
    JOINT_BUILDING = auto()
    FREE_ROUTES = auto()
    ALL_LINES = auto()


_VALUES = range(terms.CERTIFICATE_VALUES)
_GLOBALS = (
    *GlobalFeature.labels(),
    *(f"phase_{phase}" for phase in terms.Phase.labels()),
    *(f"effect_{effect}" for effect in terms.Effect.labels()),
    *(f"own_certificates_{value}" for value in _VALUES),
    *(f"sold_certificates_{value}" for value in _VALUES),
)
_OF_SITE = {"region": "region", "new_ground": "ground", "icon": "icon"}
_ICONS = {f"icon_{space + 1}": "icon" for space in range(terms.CONTRACT_SPACES)}

OBSERVATION_LAYOUT = ObservationLayout(
    Block("site", terms.MAX_SPACES, SiteFeature.labels(), _OF_SITE),
    Block("link", terms.MAX_LINKS, LinkFeature.labels(), {"end_a": "site", "end_b": "site"}),
    Block("card", terms.MAX_CONTRACTS, CardFeature.labels(), _ICONS),
    Block("public", terms.MAX_PUBLIC, PublicFeature.labels(), {"holder": "player"}),
    Block("ground", terms.MAX_GROUNDS, GroundFeature.labels()),
    Block("icon", terms.NUM_ICONS, IconFeature.labels()),
    Block("region", terms.MAX_REGIONS, RegionFeature.labels()),
    Block("player", terms.MAX_PLAYERS, PlayerFeature.labels()),
    Block("global", 1, _GLOBALS),
)
OBSERVATION_SIZE = OBSERVATION_LAYOUT.size

SITES, LINKS, CARDS, PUBLICS, GROUNDS, ICONS, REGIONS, PLAYERS, GLOBALS = (
    block.offset for block in OBSERVATION_LAYOUT.values()
)
SITE_WIDTH, LINK_WIDTH, CARD_WIDTH, PUBLIC_WIDTH = (
    len(SiteFeature),
    len(LinkFeature),
    len(CardFeature),
    len(PublicFeature),
)
ICON_WIDTH, REGION_WIDTH, PLAYER_WIDTH = len(IconFeature), len(RegionFeature), len(PlayerFeature)
PHASES = GLOBALS + len(GlobalFeature)
EFFECTS = PHASES + len(terms.Phase)
OWN_CERTIFICATES = EFFECTS + len(terms.Effect)
SOLD_CERTIFICATES = OWN_CERTIFICATES + terms.CERTIFICATE_VALUES

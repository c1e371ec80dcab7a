"""The game's enums, its action ids, and the capacities that fix the size of every array."""

from enum import auto

import numpy as np

from future_energy_env.compiled import Code, bit, rule
from future_energy_env.core.layouts import ActionGroup, ActionLayout

MAX_PLAYERS = 4
MAX_SPACES = 50
MAX_LINKS = 128
LINK_WORDS = MAX_LINKS // 64
MAX_REGIONS = 5
MAX_CONTRACTS = 32  # starting contracts included
CONTRACT_SPACES = 5
MAX_PUBLIC = 16
MAX_GROUNDS = 7
MAX_CERTIFICATES = 16
CERTIFICATE_VALUES = 6
MAX_TILES_OF_KIND = 50
MAX_PASSES = 3
DISPLAY_SIZE = 4
START = 0
# A position's `points` has spare places after the seats'. They hold each seat's share that came
# from `State.adjust`, which is kept only to itemise the score.
ADJUSTED = MAX_PLAYERS


class Tile(Code):
    COAL = auto()
    GAS = auto()
    NUCLEAR = auto()
    OIL = auto()
    INVESTOR = auto()
    ENGINEER = auto()
    GROUND = auto()


NUM_FUELS = 4  # the first four tiles
NUM_ICONS = 6  # all tiles but the ground
NUM_TILES = len(Tile)
ANY_ICON = Tile.GROUND  # a ground takes a plant from under any icon
FUEL_SETS = 1 << NUM_FUELS


@rule
def is_fuel(tile: int) -> bool:
    return 0 <= tile < NUM_FUELS


class Phase(Code):
    """What is being decided. A turn runs from top to bottom, and skips what does not apply."""

    MUST_BUY = auto()  # the owed construction contract
    PLAN = auto()
    PAY = auto()  # the tiles for a public contract
    MOVE = auto()
    BUILD = auto()
    EFFECT = auto()
    OFFER = auto()  # a rival may join the build
    CLOSE = auto()  # the last chance to use public contracts
    OVER = auto()


class PlanningAction(Code):
    """The three planning actions."""

    ONE_LINE = auto()
    TWO_LINES = auto()
    CONTRACT = auto()


class Placement(Code):
    """Where a line may be laid."""

    EMPTY_LINK = auto()
    BESIDE_A_RIVAL = auto()  # or on an empty link


class Effect(Code):
    """What a tile, a ground or a public contract does."""

    MONEY = auto()
    POINTS = auto()
    LINES = auto()
    MOVE_LINE = auto()
    MOVE_LINE_ANYWHERE = auto()
    SELL_CERTIFICATE = auto()
    SHIFT_PLANT = auto()
    FREE_STEP = auto()
    RETURN_PLANT = auto()
    JOINT_PLANTS = auto()
    EXTRA_PLANT = auto()
    FREE_CONTRACT = auto()
    SWAP_TILES = auto()
    DOUBLE_OIL = auto()
    REPEAT_ACTION = auto()
    BOUGHT_LINES = auto()
    OIL_EXTRAS = auto()
    STORE_NUCLEAR = auto()


class EndCause(Code):
    LAST_LINE = auto()
    LAST_CONTRACT = auto()
    ROUND_LIMIT = auto()


class Stream(Code):
    TILES = auto()
    CONTRACTS = auto()
    CERTIFICATES = auto()
    PUBLIC = auto()


class EventKind(Code):
    DECISION = auto()
    ROUND = auto()
    REVENUE = auto()
    PURCHASE = auto()  # subject: the planning action
    CONTRACT_SHOWN = auto()
    PUBLIC_SHOWN = auto()
    PUBLIC_DRAWN = auto()
    PUBLIC_USED = auto()  # amount: points
    TOLL = auto()  # other: the owner paid, or nobody for the bank
    PASS_SPENT = auto()
    CREW_STAYS = auto()
    TILE_TAKEN = auto()  # subject: the kind
    NEW_GROUND = auto()
    PLANT_BUILT = auto()  # subject: the site
    CERTIFICATE = auto()  # amount: its value, which only the player sees
    INCOME = auto()
    GROUND_POINTS = auto()
    COMPLETION = auto()  # subject: the contract; amount: points
    OFFER = auto()  # from the builder to the other
    JOINT_BUILD = auto()  # the player pays the other
    END_TRIGGERED = auto()


class Act(Code):
    """The first action id of each kind. Add a link, site or card to get the action for it."""

    LINE = 0
    LIFT = LINE + MAX_LINKS
    MOVE = LIFT + MAX_LINKS
    STEP = MOVE + MAX_SPACES
    PASS = STEP + MAX_SPACES
    SITE = PASS + MAX_SPACES
    CONTRACT = SITE + MAX_SPACES
    PLANT = CONTRACT + MAX_CONTRACTS
    PUBLIC = PLANT + MAX_CONTRACTS * CONTRACT_SPACES
    USE = PUBLIC + MAX_PUBLIC
    PAY = USE + MAX_PUBLIC  # plus the set of fuels paid, less one
    SELL = PAY + FUEL_SETS - 1
    SHIFT = SELL + CERTIFICATE_VALUES
    NUCLEAR = SHIFT + 2
    PUBLIC_STACK = NUCLEAR + 2
    TWO_LINES = PUBLIC_STACK + 1
    END_PLANNING = TWO_LINES + 1
    DECLINE = END_PLANNING + 1
    END_TURN = DECLINE + 1


NUM_ACTIONS = Act.END_TURN + 1
SHIFT_LEFT, SHIFT_RIGHT = Act.SHIFT + 0, Act.SHIFT + 1
TO_NUCLEAR_BOARD, TO_COLLECTION = Act.NUCLEAR + 0, Act.NUCLEAR + 1

_BLOCKS = {
    Act.LINE: "link",
    Act.LIFT: "link",
    Act.MOVE: "site",
    Act.STEP: "site",
    Act.PASS: "site",
    Act.SITE: "site",
    Act.CONTRACT: "card",
    Act.PLANT: "card",
    Act.PUBLIC: "public",
    Act.USE: "public",
}


def _group(kind: Act, stop: int) -> ActionGroup:
    variants = CONTRACT_SPACES if kind == Act.PLANT else 1 if kind in _BLOCKS else stop - kind
    return ActionGroup(kind.label, int(kind), stop - kind, _BLOCKS.get(kind), variants)


ACTION_LAYOUT = ActionLayout(list(map(_group, Act, [*list(Act)[1:], NUM_ACTIONS])))
_KINDS = np.array([g.first for g in ACTION_LAYOUT.groups for _ in range(g.count)], np.int16)


@rule
def kind_of(action: int) -> int:
    """The `Act` that the action belongs to."""
    return int(_KINDS[action])


@rule
def fuels_paid(action: int) -> int:
    """The set of fuels that a PAY action hands in."""
    return action - Act.PAY + 1


# A set of links takes LINK_WORDS words of 64 bits.


@rule
def word_of(link: int) -> int:
    return link >> 6


@rule
def bit_of(link: int) -> int:
    return bit(link & 63)


@rule
def link_at(word: int, offset: int) -> int:
    return 64 * word + offset

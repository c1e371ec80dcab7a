"""The game's enums, its action ids, and the capacities that fix the size of every array."""

from enum import auto

import numpy as np

from future_energy_env.compiled import Code, rule
from future_energy_env.core.layouts import ActionGroup, ActionLayout

MAX_PLAYERS = 6
MAX_CITIES = 50
MAX_REGIONS = 7
MAX_AREAS = 35  # the most ways to choose some number of 7 regions
MAX_PLANTS = 48
MAX_OWNED = 5
MAX_BURN = 3
MIXES = MAX_BURN + 1  # a hybrid burns from no oil to nothing but oil
MAX_TOKENS = 48  # spaces on the market of one fuel
MAX_RAISE = 10
NUM_STEPS = 3
UNREACHABLE = 30_000  # dearer than any path


class Fuel(Code):
    """The four fuels. A plant may also be a hybrid, which burns coal or oil, or need no fuel."""

    COAL = auto()
    OIL = auto()
    GARBAGE = auto()
    URANIUM = auto()
    HYBRID = auto()
    NONE = auto()


NUM_FUELS = 4
PLANT_KINDS = len(Fuel)


@rule
def suits_hybrids(fuel: int) -> bool:
    return fuel == Fuel.COAL or fuel == Fuel.OIL


@rule
def other_hybrid_fuel(fuel: int) -> int:
    return Fuel.OIL if fuel == Fuel.COAL else Fuel.COAL


class Phase(Code):
    """What is being decided, in the order of a round."""

    OFFER = auto()
    BID = auto()
    RAISE = auto()
    SCRAP = auto()
    DISCARD = auto()
    FUEL = auto()
    BUILD = auto()
    POWER = auto()
    OVER = auto()


@rule
def is_auction(phase: int) -> bool:
    """Whether the phase is part of the rulebook's phase 2."""
    return phase < Phase.FUEL


class FirstCity(Code):
    """Where a network may begin."""

    EMPTY_IF_ANY = auto()
    EMPTY_ONLY = auto()
    ANY = auto()


class StepCard(Code):
    """Where the step 3 card is."""

    DECK = auto()
    MARKET = auto()
    GONE = auto()


class Removal(Code):
    """Why a plant leaves the game."""

    OBSOLETE = auto()
    NO_SALE = auto()
    STEP_2 = auto()
    STEP_3 = auto()


class EndCause(Code):
    CITIES = auto()
    ROUND_LIMIT = auto()


class Stream(Code):
    REGIONS = auto()
    ORDER = auto()
    DECK = auto()
    STEP_3 = auto()


class EventKind(Code):
    DECISION = auto()
    ROUND = auto()
    BID = auto()  # subject: the plant; amount: the whole bid
    SALE = auto()  # likewise
    PLANT_DRAWN = auto()
    PLANT_REMOVED = auto()  # amount: why
    PLANT_BURIED = auto()
    STEP_CARD = auto()
    STEP = auto()  # subject: the step that starts
    FUEL_LOST = auto()  # subject: the fuel; amount: tokens
    FUEL_BOUGHT = auto()  # subject: the fuel; amount: the price
    CITY_BUILT = auto()  # subject: the city; amount: the price
    INCOME = auto()  # subject: cities powered
    RESUPPLY = auto()  # subject: the fuel; amount: tokens
    END_TRIGGERED = auto()  # subject: why
    FINAL_POWER = auto()  # amount: cities


class Act(Code):
    """The first action id of each kind. Add a plant, fuel or city to get the action for it."""

    OFFER = 0  # at face value
    OFFER_HIGHER = OFFER + MAX_PLANTS  # a raise follows
    PASS = OFFER_HIGHER + MAX_PLANTS
    RAISE = PASS + 1  # plus the amount, less one
    RAISE_MORE = RAISE + MAX_RAISE  # by the largest amount, and another raise follows
    DROP = RAISE_MORE + 1
    SCRAP = DROP + 1
    DISCARD = SCRAP + MAX_PLANTS
    BUY = DISCARD + NUM_FUELS
    END_BUYING = BUY + NUM_FUELS
    BUILD = END_BUYING + 1
    END_BUILDING = BUILD + MAX_CITIES
    RUN = END_BUILDING + 1  # plus MIXES for each plant before, plus the oil that a hybrid burns
    END_POWERING = RUN + MAX_PLANTS * MIXES


NUM_ACTIONS = Act.END_POWERING + 1

_BLOCKS = {
    Act.OFFER: "plant",
    Act.OFFER_HIGHER: "plant",
    Act.SCRAP: "plant",
    Act.DISCARD: "fuel",
    Act.BUY: "fuel",
    Act.BUILD: "site",
    Act.RUN: "plant",
}


def _group(kind: Act, stop: int) -> ActionGroup:
    variants = MIXES if kind == Act.RUN else 1 if kind in _BLOCKS else stop - kind
    return ActionGroup(kind.label, int(kind), stop - kind, _BLOCKS.get(kind), variants)


ACTION_LAYOUT = ActionLayout(list(map(_group, Act, [*list(Act)[1:], NUM_ACTIONS])))
_KINDS = np.array([g.first for g in ACTION_LAYOUT.groups for _ in range(g.count)], np.int16)


@rule
def kind_of(action: int) -> int:
    """The `Act` that the action belongs to."""
    return int(_KINDS[action])


@rule
def raised_by(action: int) -> int:
    return MAX_RAISE if action == Act.RAISE_MORE else action - Act.RAISE + 1


@rule
def run_action(plant: int, hybrid_oil: int) -> int:
    return Act.RUN + plant * MIXES + hybrid_oil


@rule
def plant_and_oil(action: int) -> tuple[int, int]:
    """The inverse of `run_action`."""
    return divmod(action - Act.RUN, MIXES)

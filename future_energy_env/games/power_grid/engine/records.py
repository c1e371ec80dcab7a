"""The game's data: `Rules` is fixed for a variant, and `Position` changes during play.

A set is a bit mask. Plants are indexed in rising order of their numbers.
"""

from typing import Annotated

from future_energy_env.compiled import (
    EVENT_FIELDS,
    BasePosition,
    BaseRules,
    Floats,
    Ints,
    IntTable,
    legal_words,
)
from future_energy_env.games.power_grid.engine.features import OBSERVATION_SIZE
from future_energy_env.games.power_grid.engine.terms import (
    MAX_AREAS,
    MAX_CITIES,
    MAX_PLANTS,
    MAX_PLAYERS,
    MAX_TOKENS,
    NUM_ACTIONS,
    NUM_FUELS,
    NUM_STEPS,
    PLANT_KINDS,
)

Number = Annotated[int, "i8"]
Set = Annotated[int, "i8"]
Flag = Annotated[bool, "?"]
PerPlayer = Annotated[Ints, "i8", (MAX_PLAYERS,)]
PerPlant = Annotated[Ints, "i8", (MAX_PLANTS,)]
PerFuel = Annotated[Ints, "i8", (NUM_FUELS,)]

# One decision can discard the whole deck as obsolete, and turn the market over besides.
_MOST_EVENTS = MAX_PLANTS + 32


class Supply:
    money: PerPlayer
    houses: PerPlayer


class Prices:
    slots: Annotated[Ints, "i8", (NUM_STEPS + 1,)]  # by the houses already there
    payout: Annotated[Ints, "i8", (MAX_CITIES + 2,)]  # by cities powered


class Market:
    storage: Number  # runs' worth of fuel that a plant holds


class Rules(BaseRules):
    # Options. Those of the summary's rules are named for the option and its value.
    winner_connected: Flag
    end_after_round: Flag
    building_through_full: Flag
    obsolete_below_network: Flag
    step2_at_once: Flag
    step3_at_once: Flag
    next_chooser_clockwise: Flag
    scrapping_any: Flag
    first_round_may_pass: Flag
    no_sale_nothing: Flag
    first_city: Number  # a `FirstCity`
    strict_storage: Flag
    ask_forced: Flag
    max_rounds: Number

    # A given set-up. Each list is empty, or NONE, where chance decides.
    given_order: PerPlayer
    given_deck: PerPlant  # top first
    given_deck_size: Number
    given_deck_after_step3: PerPlant  # top first
    given_after_step3_size: Number
    barred_plants: PerPlayer  # sets: the plants that are reserved for other seats
    reserved_plants: Set

    # The component file's tables, and its numbers for this many players
    supply: Supply
    prices: Prices
    market: Market
    max_plants: Number
    step2_cities: Number
    end_cities: Number

    # Plants
    num_plants: Number
    plant_number: PerPlant
    plant_fuel: PerPlant  # a `Fuel`
    plant_amount: PerPlant
    plant_cities: PerPlant
    plant_demand: PerPlant  # see `power.pack_fuel`
    start_market: Set
    current_size: Number
    top_of_deck: Number  # or NONE
    plants_removed: Number

    # Fuel
    fuel_total: PerFuel
    fuel_start: PerFuel
    fuel_spaces: PerFuel
    # The next token's price, by the number on the market. With none, it exceeds every real price.
    fuel_price: Annotated[IntTable, "i8", (NUM_FUELS, MAX_TOKENS + 1)]
    resupply: Annotated[IntTable, "i8", (NUM_STEPS, NUM_FUELS)]

    # The map. An area is a set of regions that a game may be played in.
    neighbours: Annotated[Ints, "i8", (MAX_CITIES,)]  # sets
    connection_cost: Annotated[IntTable, "i2", (MAX_CITIES, MAX_CITIES)]
    num_areas: Number
    area_cities: Annotated[Ints, "i8", (MAX_AREAS,)]  # sets
    distance: Annotated[IntTable, "i2", (MAX_AREAS, MAX_CITIES, MAX_CITIES)]
    # The other cities within one, and within two, connections of median cost.
    near: Annotated[IntTable, "i8", (MAX_AREAS, MAX_CITIES, 2)]  # sets

    blank_observation: Annotated[Floats, "f4", (OBSERVATION_SIZE,)]  # the parts that never change
    blank_bytes: Annotated[Ints, "u1", (OBSERVATION_SIZE,)]


class Position(BasePosition):
    legal: Annotated[Ints, "i8", (legal_words(NUM_ACTIONS),)]
    events: Annotated[IntTable, "i4", (_MOST_EVENTS, EVENT_FIELDS)]

    step: Number  # 1 to 3
    phase: Number
    order: PerPlayer  # seats, first to last
    waiting: Set  # the players who are not yet done with this phase of the round
    end_cause: Number  # NONE until the end is triggered

    # Phase 2
    has_sold: Flag
    chooser: Number  # or NOBODY
    lot: Number  # the plant on auction or, while its buyer scraps, just bought; else NONE
    price: Number  # the highest bid, or what the raise in progress has reached
    leader: Number  # who made the highest bid, or NOBODY
    bidders: Set

    # Phase 5
    running: Set  # the plants that the player to move has run
    supplied: Number  # their output

    # The plant market. The pile holds the removed plants, and then the deck from the bottom up.
    market: Set
    pile: Annotated[Ints, "i1", (MAX_PLANTS,)]
    pile_size: Number
    step_card: Number
    buried: Set  # under the step 3 card
    follows_given_shuffle: Flag

    fuel_market: PerFuel
    fuel_supply: PerFuel

    area: Number
    house: Annotated[IntTable, "i1", (MAX_CITIES, NUM_STEPS)]  # the owner of each slot taken

    money: Annotated[Ints, "i4", (MAX_PLAYERS,)]
    plants: PerPlayer  # sets
    fuel: Annotated[IntTable, "i8", (MAX_PLAYERS, NUM_FUELS)]
    final_power: PerPlayer  # measured when the end is triggered

    # Derived from the above by `network.put_house`, `network.find_paths` and `fuel.gain_plant`
    houses: Annotated[Ints, "i1", (MAX_CITIES,)]
    full: Annotated[Ints, "i8", (NUM_STEPS + 1,)]  # by step, the set of cities with no free slot
    network: PerPlayer  # sets
    largest_network: Number
    path_cost: Annotated[IntTable, "i2", (MAX_PLAYERS, MAX_CITIES)]
    capacity: PerPlayer  # the output of all plants
    burn: Annotated[IntTable, "i8", (MAX_PLAYERS, PLANT_KINDS)]  # tokens to run them all once

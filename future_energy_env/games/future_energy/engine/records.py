"""The game's data: `Rules` is fixed for a variant, and `Position` changes during play.

A set is a bit mask, with a bit for each space, card or other member.
"""

from typing import Annotated

from future_energy_env.compiled import (
    EVENT_FIELDS,
    BasePosition,
    BaseRules,
    Floats,
    FloatTable,
    Ints,
    IntTable,
    legal_words,
)
from future_energy_env.games.future_energy.engine.features import OBSERVATION_SIZE
from future_energy_env.games.future_energy.engine.terms import (
    CERTIFICATE_VALUES,
    CONTRACT_SPACES,
    DISPLAY_SIZE,
    LINK_WORDS,
    MAX_CERTIFICATES,
    MAX_CONTRACTS,
    MAX_GROUNDS,
    MAX_LINKS,
    MAX_PLAYERS,
    MAX_PUBLIC,
    MAX_REGIONS,
    MAX_SPACES,
    NUM_ACTIONS,
    NUM_FUELS,
    NUM_ICONS,
    NUM_TILES,
)

Number = Annotated[int, "i8"]
Set = Annotated[int, "i8"]
Flag = Annotated[bool, "?"]
PerPlayer = Annotated[Ints, "i8", (MAX_PLAYERS,)]
PerSpace = Annotated[Ints, "i8", (MAX_SPACES,)]
PerContract = Annotated[Ints, "i8", (MAX_CONTRACTS,)]
PerPublic = Annotated[Ints, "i8", (MAX_PUBLIC,)]
PerGround = Annotated[Ints, "i8", (MAX_GROUNDS,)]


class Supply:
    money: PerPlayer
    plants: PerPlayer
    lines: PerPlayer
    engineers: PerPlayer
    wildcards: Number


class Revenue:
    base: Number
    per_investor: Number


class Prices:
    one_line: Number
    two_lines: Number
    display: Annotated[Ints, "i8", (DISPLAY_SIZE,)]
    public_contract: Number
    joint_build: Number


class Tolls:
    bank: Number
    rival: Number


class Payouts:
    ground: Number
    completion: Number


class Limits:
    investors: Number
    engineers: Number
    plants_per_site: Number
    oil_extras: Number
    nuclear_board: Number
    alike_at_start: Number


class Points:
    empty_space: Number
    largest_grid: Number
    regions: Annotated[Ints, "i8", (MAX_REGIONS,)]  # for one region, two, ...


class Rules(BaseRules):
    # Options
    largest_grid: Flag
    public_contracts: Flag
    new_grounds: Flag
    joint_building: Flag
    free_routes: Flag
    all_lines: Flag
    cards_before_purchase: Flag  # false without the module
    max_rounds: Number
    given_contracts: PerPlayer  # or NONE
    given_tiles: PerPlayer  # or NONE
    given_grounds: PerPlayer  # which new ground that tile is, or NONE
    extra_contracts: PerPlayer  # or NONE
    extra_public_contracts: PerPlayer  # or NONE

    # The component file's tables
    supply: Supply
    revenue: Revenue
    prices: Prices
    tolls: Tolls
    payouts: Payouts
    limits: Limits
    points: Points
    # Majority points, by the number of rivals ahead and of rivals tied.
    majority: Annotated[IntTable, "i8", (MAX_PLAYERS, MAX_PLAYERS)]

    # The board, without closed sites
    open_spaces: Set
    open_links: Annotated[Ints, "i8", (LINK_WORDS,)]
    neighbours: PerSpace  # sets
    link_ends: Annotated[IntTable, "i8", (MAX_LINKS, 2)]
    num_regions: Number
    region_of: PerSpace  # NONE for the start
    region_spaces: Annotated[Ints, "i8", (MAX_REGIONS,)]  # sets
    # By a set of regions and a space: the fewest links to a site of any other region, else -1.
    links_to_new_region: Annotated[IntTable, "i1", (1 << MAX_REGIONS, MAX_SPACES)]
    nearness_to_new_region: Annotated[FloatTable, "f4", (1 << MAX_REGIONS, MAX_SPACES)]

    # Tiles and cards
    tiles: Annotated[Ints, "i8", (NUM_TILES,)]  # how many of each kind are in play
    num_new_grounds: Number
    new_ground_effect: PerGround
    new_ground_amount: PerGround
    num_contracts: Number  # starting contracts are numbered after these
    num_starting_contracts: Number
    contracts_removed: Number
    contract_size: PerContract
    contract_points: PerContract
    contract_icons: Annotated[IntTable, "i8", (MAX_CONTRACTS, CONTRACT_SPACES)]
    spaces_under: Annotated[IntTable, "i1", (MAX_CONTRACTS, NUM_ICONS)]  # sets
    num_public_contracts: Number  # 0 without the module
    public_contract_tiles: PerPublic  # sets
    public_contract_effect: PerPublic
    public_contract_amount: PerPublic
    public_contract_points: PerPublic
    # Certificates are indexed by value, from the lowest.
    certificate_points: Annotated[Ints, "i8", (CERTIFICATE_VALUES,)]
    certificate_counts: Annotated[Ints, "i8", (CERTIFICATE_VALUES,)]

    # The parts of an observation that never change
    region_features: Annotated[Floats, "f4", (MAX_SPACES,)]
    link_end_features: Annotated[FloatTable, "f4", (2, MAX_LINKS)]
    blank_observation: Annotated[Floats, "f4", (OBSERVATION_SIZE,)]  # from the cards on
    blank_bytes: Annotated[Ints, "u1", (OBSERVATION_SIZE,)]


class Position(BasePosition):
    legal: Annotated[Ints, "i8", (legal_words(NUM_ACTIONS),)]
    events: Annotated[IntTable, "i4", (12, EVENT_FIELDS)]

    # The turn in progress
    turn: Number  # whose turn it is; during an offer, `player` is the rival who answers
    phase: Number
    window: Number  # the phase that an effect interrupts: PLAN, BUILD or CLOSE
    plans_taken: Set
    owes_contract: Flag
    passes: Number  # nuclear passes left for this move
    visited: Set  # the spaces that the crew has left during this move
    built_tile: Number
    built_ground: Number
    built_icon: Number
    built_from: Number  # the contract that the built plant came from
    effect: Number
    amount: Number  # how often the effect still applies; for a certificate, the bonus
    optional: Flag
    picked: Number  # the first of two choices, or the card being paid for; else NONE
    end_cause: Number  # NONE until the end is triggered

    # The board
    crew: Number
    tile: Annotated[Ints, "i1", (MAX_SPACES,)]  # or NONE
    ground: Annotated[Ints, "i1", (MAX_SPACES,)]  # which new ground, or NONE
    plants: Annotated[IntTable, "i1", (MAX_PLAYERS, MAX_SPACES)]
    lines: Annotated[IntTable, "i8", (MAX_PLAYERS, LINK_WORDS)]  # sets

    # Stacks have their top at the highest index in use. Removed contracts lie below the stack.
    display: Annotated[Ints, "i8", (DISPLAY_SIZE,)]
    display_size: Number
    stack: Annotated[Ints, "i1", (MAX_CONTRACTS,)]
    stack_top: Number
    public_display: Set
    public_stack: Annotated[Ints, "i1", (MAX_PUBLIC,)]
    public_stack_size: Number
    certificate_stack: Annotated[Ints, "i1", (MAX_CERTIFICATES,)]
    certificate_stack_size: Number
    sold_certificates: Annotated[Ints, "i1", (CERTIFICATE_VALUES,)]
    wildcards: Number

    # The players
    money: Annotated[Ints, "i4", (MAX_PLAYERS,)]
    ground_points: Annotated[Ints, "i4", (MAX_PLAYERS,)]
    plant_supply: PerPlayer
    line_supply: PerPlayer
    investors: PerPlayer
    engineers: PerPlayer
    nuclear_board: PerPlayer
    contracts: PerPlayer  # sets of unfinished ones
    completed: PerPlayer  # sets
    on_contract: Annotated[IntTable, "i1", (MAX_CONTRACTS, CONTRACT_SPACES)]
    certificates: Annotated[IntTable, "i1", (MAX_PLAYERS, CERTIFICATE_VALUES)]
    public_hand: PerPlayer  # sets
    collection: Annotated[IntTable, "i1", (MAX_PLAYERS, NUM_FUELS)]
    substitutes: PerPlayer

    # Derived from the above by the functions in `board.py` and `contracts.py`
    tiled: Set  # the sites that still have a tile
    sites_with: Annotated[Ints, "i8", (NUM_TILES,)]  # sets
    filled: Annotated[Ints, "i1", (MAX_CONTRACTS,)]  # sets of spaces that hold a plant
    icons: PerPlayer  # sets of icons with a plant under them
    lined: Annotated[Ints, "i8", (LINK_WORDS,)]  # the set of links with a line
    doubled: Annotated[Ints, "i8", (LINK_WORDS,)]  # and with two
    wired: Annotated[IntTable, "i8", (MAX_PLAYERS, MAX_SPACES)]  # neighbours along own lines
    wired_once: PerSpace  # neighbours along a link with at least one line
    wired_twice: PerSpace  # and with two
    touched: PerPlayer  # sets of spaces at the ends of own lines
    built_on: PerPlayer  # sets of spaces with own plants
    region_plants: Annotated[IntTable, "i1", (MAX_PLAYERS, MAX_REGIONS)]
    majority: Annotated[IntTable, "i4", (MAX_PLAYERS, MAX_REGIONS)]  # points, as things stand
    widest_grid: PerPlayer  # sets of spaces: the grid that counts for regions
    grid_regions: PerPlayer  # sets
    grid_plants: PerPlayer  # the most plants in any one of the player's grids

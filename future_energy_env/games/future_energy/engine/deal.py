"""Setting up a game, and resampling what a player cannot see."""

from future_energy_env.compiled import (
    NONE,
    Ints,
    below,
    bit,
    count,
    members,
    nth_member,
    only_if,
    rule,
    scratch,
    shuffle,
    sort_part,
)
from future_energy_env.games.future_energy.engine.board import put_plants, put_tile
from future_energy_env.games.future_energy.engine.contracts import fill_contract
from future_energy_env.games.future_energy.engine.public_contracts import draw_public
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.scoring import certificates_held
from future_energy_env.games.future_energy.engine.terms import (
    CERTIFICATE_VALUES,
    DISPLAY_SIZE,
    MAX_CERTIFICATES,
    MAX_CONTRACTS,
    MAX_GROUNDS,
    MAX_PLAYERS,
    MAX_SPACES,
    MAX_TILES_OF_KIND,
    NUM_TILES,
    START,
    Phase,
    Stream,
    Tile,
)
from future_energy_env.games.future_energy.engine.turns import begin_turn

_BAG_SIZE = NUM_TILES * MAX_TILES_OF_KIND
_MOST_DEALS = 1000
_EXCHANGED = 2

# The shuffled bag holds the tiles next to the start, then the other sites', then the unused.


@rule
def places_of(bag: Ints, near: int, tile: int) -> int:
    """The set of places, among the bag's first `near`, that hold this kind of tile."""
    places = 0
    for place in range(near):
        places |= only_if(bag[place] == tile, bit(place))
    return places


@rule
def too_common_tile(rules: Rules, bag: Ints, near: int) -> int:
    """A kind of tile that lies next to the start more often than the rules allow, or NONE."""
    for tile in range(NUM_TILES):
        if count(places_of(bag, near, tile)) > rules.limits.alike_at_start:
            return tile
    return NONE


@rule
def exchange_tiles(state: Position, bag: Ints, near: int, sites: int, size: int, tile: int) -> bool:
    """Swap two such tiles next to the start for unused ones. Returns whether two were found."""
    exchanged = 0
    for unused in range(sites, size):
        if bag[unused] != tile and exchanged < _EXCHANGED:
            places = places_of(bag, near, tile)
            place = nth_member(places, below(state.streams, Stream.TILES, count(places)))
            bag[place], bag[unused] = bag[unused], tile
            exchanged += 1
    return exchanged == _EXCHANGED


@rule
def force_legal_start(rules: Rules, bag: Ints, near: int, size: int) -> None:
    """Rearrange the bag so that the start is legal.

    This is the last resort for edited components with which reshuffling hardly ever succeeds.
    """
    for place in range(near):
        for other in range(place, size):
            if count(places_of(bag, place, bag[other])) < rules.limits.alike_at_start:
                bag[place], bag[other] = bag[other], bag[place]
                break


@rule
def deal_tiles(rules: Rules, state: Position) -> None:
    """Put a random tile on every open site, with not too many of one kind next to the start."""
    bag, size = scratch(_BAG_SIZE), 0
    for tile in range(NUM_TILES):
        for _ in range(rules.tiles[tile]):
            bag[size] = tile
            size += 1
    near_sites = rules.neighbours[START]
    far_sites = rules.open_spaces & ~(near_sites | bit(START))
    near, sites = count(near_sites), count(near_sites | far_sites)
    for attempt in range(_MOST_DEALS + 1):
        shuffle(state.streams, Stream.TILES, bag, 0, size)
        if attempt == _MOST_DEALS:
            force_legal_start(rules, bag, near, size)
        tile = too_common_tile(rules, bag, near)
        if tile == NONE or (
            exchange_tiles(state, bag, near, sites, size, tile)
            and too_common_tile(rules, bag, near) == NONE
        ):
            break

    grounds = scratch(MAX_GROUNDS)
    for ground in range(MAX_GROUNDS):
        grounds[ground] = ground
    shuffle(state.streams, Stream.TILES, grounds, 0, rules.num_new_grounds)
    for space in range(MAX_SPACES):
        state.tile[space] = state.ground[space] = NONE
    place = laid = 0
    for group in (near_sites, far_sites):
        for site in members(group):
            is_new_ground = bag[place] == Tile.GROUND and rules.new_grounds
            put_tile(state, site, bag[place], grounds[laid] if is_new_ground else NONE)
            laid += is_new_ground
            place += 1


@rule
def remove_card(stack: Ints, size: int, card: int) -> None:
    """Take one card out of a stack. The rest keep their order, so the deal changes little."""
    kept = 0
    for place in range(size):
        stack[kept] = stack[place]
        kept += stack[place] != card
    stack[size - 1] = 0


@rule
def deal_contracts(rules: Rules, state: Position) -> None:
    """Shuffle the stack, fill the display, and give each player a starting contract."""
    for card in range(rules.num_contracts):
        state.stack[card] = card
    shuffle(state.streams, Stream.CONTRACTS, state.stack, 0, rules.num_contracts)
    state.stack_top = rules.num_contracts
    for player in range(rules.num_players):
        if rules.extra_contracts[player] != NONE:
            remove_card(state.stack, state.stack_top, rules.extra_contracts[player])
            state.stack_top -= 1
            fill_contract(rules, state, player, rules.extra_contracts[player])
    state.display_size = DISPLAY_SIZE
    for place in range(DISPLAY_SIZE):
        state.stack_top -= 1
        state.display[place] = state.stack[state.stack_top]
        state.stack[state.stack_top] = 0

    starting = scratch(MAX_CONTRACTS)
    for place in range(rules.num_starting_contracts):
        starting[place] = rules.num_contracts + place
    shuffle(state.streams, Stream.CONTRACTS, starting, 0, rules.num_starting_contracts)
    for player in range(rules.num_players):
        for place in range(rules.num_starting_contracts):
            if starting[place] == rules.given_contracts[player]:
                starting[player], starting[place] = starting[place], starting[player]
    for player in range(rules.num_players):
        fill_contract(rules, state, player, starting[player])


@rule
def deal_public_contracts(rules: Rules, state: Position) -> None:
    for card in range(rules.num_public_contracts):
        state.public_stack[card] = card
    state.public_stack_size = rules.num_public_contracts
    shuffle(state.streams, Stream.PUBLIC, state.public_stack, 0, rules.num_public_contracts)
    for player in range(rules.num_players):
        card = rules.extra_public_contracts[player]
        if card != NONE:
            remove_card(state.public_stack, state.public_stack_size, card)
            state.public_stack_size -= 1
            state.public_hand[player] |= bit(card)
    for _ in range(min(DISPLAY_SIZE, state.public_stack_size)):
        state.public_display |= bit(draw_public(state))
    state.wildcards = rules.supply.wildcards if rules.public_contracts else 0


@rule
def deal_certificates(rules: Rules, state: Position, viewer: int) -> None:
    """Shuffle the certificates unseen by the viewer, and give each rival as many as before."""
    unseen, size = scratch(MAX_CERTIFICATES), 0
    for value in range(CERTIFICATE_VALUES):
        seen = state.sold_certificates[value] + state.certificates[viewer, value]
        for _ in range(rules.certificate_counts[value] - seen):
            unseen[size] = value
            size += 1
    shuffle(state.streams, Stream.CERTIFICATES, unseen, 0, size)
    for rival in range(MAX_PLAYERS):
        if rival != viewer:
            held = certificates_held(state, rival)
            for value in range(CERTIFICATE_VALUES):
                state.certificates[rival, value] = 0
            for _ in range(held):
                size -= 1
                state.certificates[rival, unseen[size]] += 1
    state.certificate_stack_size = size
    for place in range(size):
        state.certificate_stack[place] = unseen[place]


@rule
def set_up(rules: Rules, state: Position) -> None:
    state.picked = state.effect = state.end_cause = NONE
    state.built_tile = state.built_ground = state.built_icon = state.built_from = NONE
    state.crew = START
    for player in range(rules.num_players):
        state.money[player] = rules.supply.money[player]
        state.engineers[player] = rules.supply.engineers[player]
        state.line_supply[player] = rules.supply.lines[player]
        state.plant_supply[player] = rules.supply.plants[player] - 1
        put_plants(rules, state, player, START, 1)
    deal_tiles(rules, state)
    deal_contracts(rules, state)
    deal_public_contracts(rules, state)
    deal_certificates(rules, state, 0)
    begin_turn(rules, state, 0)


@rule
def resample(rules: Rules, state: Position, player: int) -> None:
    """Shuffle the stacks and the rivals' certificates. Sorting first erases their true order."""
    sort_part(state.stack, 0, state.stack_top)
    shuffle(state.streams, Stream.CONTRACTS, state.stack, 0, state.stack_top)
    sort_part(state.public_stack, 0, state.public_stack_size)
    shuffle(state.streams, Stream.PUBLIC, state.public_stack, 0, state.public_stack_size)
    if state.phase != Phase.OVER:
        deal_certificates(rules, state, player)
    else:
        # Final scoring has turned every held certificate over.
        sort_part(state.certificate_stack, 0, state.certificate_stack_size)

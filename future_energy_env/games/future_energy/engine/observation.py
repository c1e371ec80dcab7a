"""Writing a seat's observation over the parts that never change. See `features.py`."""

import math
from typing import Any

import numpy as np

from future_energy_env.core.kit import (
    CACHE_LINE,
    EVERYTHING,
    NONE,
    Floats,
    bit,
    centred,
    copy_array,
    count,
    has,
    inlined,
    members,
    next_seat,
    only_if,
    prefetch,
    rule,
    scratch,
    seat_from,
    squash,
    squash_count,
)
from future_energy_env.games.future_energy.engine import features as at
from future_energy_env.games.future_energy.engine.board import (
    ends_of,
    majority_with,
    matching_sites,
)
from future_energy_env.games.future_energy.engine.contracts import stack_size
from future_energy_env.games.future_energy.engine.features import (
    Card,
    Global,
    Icon,
    Link,
    Player,
    Public,
    Region,
    Site,
)
from future_energy_env.games.future_energy.engine.planning import idle_engineers, is_lines_only
from future_energy_env.games.future_energy.engine.public_contracts import fuels_held
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.route_search import (
    FOUND_SIZE,
    UNLIMITED,
    least_price,
    price_with,
    search_from_crew,
)
from future_energy_env.games.future_energy.engine.routes import passes_of
from future_energy_env.games.future_energy.engine.scoring import (
    certificates_held,
    open_standing,
)
from future_energy_env.games.future_energy.engine.terms import (
    CERTIFICATE_VALUES,
    CONTRACT_SPACES,
    DISPLAY_SIZE,
    LINK_WORDS,
    MAX_GROUNDS,
    MAX_PLAYERS,
    MAX_SPACES,
    NUM_FUELS,
    NUM_ICONS,
    NUM_TILES,
    Effect,
    Phase,
    Plan,
    Tile,
    link_at,
)
from future_energy_env.games.future_energy.engine.turns import icons_to_join_with

# Dividing is slower.
_SQUASHED_AT_2 = np.array([n / (n + 2) for n in range(65)], np.float32)
_CHEAPNESS = np.array([2 / (2 + price) for price in range(64)], np.float32)
_ICON_OF = np.array([(tile + 1) / NUM_ICONS for tile in range(NUM_ICONS)] + [0], np.float32)
_ONE_OVER = np.array([1 / max(n, 1) for n in range(CONTRACT_SPACES + 1)])
_KINDS_OF_SPACE = 1 + NUM_TILES  # without a tile, and with each
_OBSERVATION_BYTES = 4 * at.OBSERVATION_SIZE
_LINES_A_SPACE = math.ceil(_OBSERVATION_BYTES / (CACHE_LINE * MAX_SPACES))


@inlined
def mark_sites(out: Floats, spaces: int, column: int, value: float) -> None:
    for space in members(spaces):
        out[at.SITES + space * at.SITE_WIDTH + column] = value


@inlined
def cheapness(price: int) -> Any:
    return _CHEAPNESS[price] if price < len(_CHEAPNESS) else np.float32(2 / (2 + price))


@rule
def observe_prices(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    """How cheaply the observer could move the crew to each space, and to each icon."""
    passes, found = passes_of(state, observer), scratch(FOUND_SIZE)
    reached = search_from_crew(rules, state, observer, found, EVERYTHING, UNLIMITED, passes)
    least = scratch(_KINDS_OF_SPACE)
    for kind in range(_KINDS_OF_SPACE):
        least[kind] = UNLIMITED
    for space in members(reached & ~state.visited):
        price = least_price(found, passes, space) if passes else price_with(found, 0, space)
        out[at.SITES + space * at.SITE_WIDTH + Site.CHEAPNESS] = cheapness(price)
        least[1 + state.tile[space]] = min(least[1 + state.tile[space]], price)
    for icon in range(NUM_ICONS):
        if least[1 + icon] != UNLIMITED:
            out[at.ICONS + icon * at.ICON_WIDTH + Icon.CHEAPNESS] = cheapness(least[1 + icon])


@rule
def observe_sites(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    nearness, regions = rules.nearness_to_new_region, state.grid_regions[observer]
    tiled, next_matches = state.tiled, matching_sites(state, next_seat(rules, observer))
    for space in range(MAX_SPACES):
        # In a batch the next observation follows this one; fetching it now hides the wait.
        for line in range(_LINES_A_SPACE):
            prefetch(out, _OBSERVATION_BYTES + (space * _LINES_A_SPACE + line) * CACHE_LINE)
        row, near = at.SITES + space * at.SITE_WIDTH, rules.neighbours[space]
        out[row + Site.NEAR_NEW_REGION] = nearness[regions, space]
        out[row + Site.TILES_NEAR] = _SQUASHED_AT_2[count(near & tiled)]
        out[row + Site.NEXT_MATCHES_NEAR] = _SQUASHED_AT_2[count(near & next_matches)]
    for site in members(tiled):
        row, tile = at.SITES + site * at.SITE_WIDTH, state.tile[site]
        out[row + Site.COAL + tile] = 1
        out[row + Site.ICON] = _ICON_OF[tile]
    mark_sites(out, matching_sites(state, observer), Site.MATCHING, 1.0)
    mark_sites(out, state.touched[observer], Site.OWN_GRID, 0.5)
    mark_sites(out, state.widest_grid[observer], Site.OWN_GRID, 1.0)
    for site in members(state.sites_with[Tile.GROUND] if rules.new_grounds else 0):
        mark_sites(out, bit(site), Site.NEW_GROUND, (state.ground[site] + 1) / MAX_GROUNDS)
    mark_sites(out, bit(state.crew), Site.CREW, 1.0)
    mark_sites(out, state.visited, Site.MARKED, 1.0)


@rule
def observe_contracts(rules: Rules, state: Position, player: int, seat: int, out: Floats) -> None:
    under_icon = scratch(NUM_ICONS)
    for icon in range(NUM_ICONS):
        under_icon[icon] = 0
    for card in members(state.completed[player]):
        out[at.CARDS + card * at.CARD_WIDTH + Card.UNSEEN] = 0
    waiting, prospects = 0, 0.0
    for card in members(state.contracts[player]):
        row, finish = at.CARDS + card * at.CARD_WIDTH, _ONE_OVER[count(state.filled[card])]
        out[row + Card.HOLDER_0 + seat] = 1
        out[row + Card.UNSEEN] = 0
        out[row + Card.FINISH] = finish
        prospects += finish * rules.contract_points[card]
        for space in range(CONTRACT_SPACES):  # empty ones too: a loop of changing length is slower
            icon, plants = rules.contract_icons[card, space], state.on_contract[card, space]
            out[row + Card.PLANTS_1 + space] = plants / 2
            under_icon[icon] += plants
            waiting += plants
            nearest = at.ICONS + icon * at.ICON_WIDTH + Icon.FINISH_0 + seat
            out[nearest] = max(out[nearest], finish * min(plants, 1))
    joins_with = only_if(seat, icons_to_join_with(rules, state, player))
    for icon in range(NUM_ICONS):
        row = at.ICONS + icon * at.ICON_WIDTH
        out[row + Icon.PLANTS_0 + seat] = squash_count(under_icon[icon], 1)
        out[row + Icon.JOINERS] += has(joins_with, icon) / MAX_PLAYERS
    row = at.PLAYERS + seat * at.PLAYER_WIDTH
    out[row + Player.WAITING] = squash_count(waiting, 5)
    out[row + Player.ICONS] = count(state.icons[player]) / NUM_ICONS
    out[row + Player.PROSPECTS] = squash(prospects, 10)


@rule
def observe_pieces(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    """Everyone's plants, lines and cards."""
    for player in range(rules.num_players):
        seat = seat_from(rules, observer, player)
        for space in members(state.built_on[player]):
            plants = squash_count(state.plants[player, space], 1)
            out[at.SITES + space * at.SITE_WIDTH + Site.PLANTS_0 + seat] = plants
        for word in range(LINK_WORDS):
            for offset in members(state.lines[player, word]):
                out[at.LINKS + link_at(word, offset) * at.LINK_WIDTH + Link.LINE_0 + seat] = 1
        observe_contracts(rules, state, player, seat, out)
        for card in members(state.public_hand[player]):
            row = at.PUBLICS + card * at.PUBLIC_WIDTH
            out[row + Public.HOLDER] = (seat + 1) / MAX_PLAYERS
            out[row + Public.OWN] = seat == 0
    for icon in range(NUM_ICONS):
        row = at.ICONS + icon * at.ICON_WIDTH
        out[row + Icon.TILES_LEFT] = squash_count(count(state.sites_with[icon]), 3)
        out[row + Icon.OFFERED] = icon == state.built_icon


@rule
def observe_displays(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    for place in range(state.display_size):
        row = at.CARDS + state.display[place] * at.CARD_WIDTH
        out[row + Card.DISPLAY] = (place + 1) / DISPLAY_SIZE
        out[row + Card.UNSEEN] = 0
    fuels = fuels_held(state, observer)
    for card in range(rules.num_public_contracts):
        row, shown = at.PUBLICS + card * at.PUBLIC_WIDTH, rules.public_contract_tiles[card]
        out[row + Public.DISPLAY] = has(state.public_display, card)
        out[row + Public.TILES_HELD] = count(shown & fuels) / count(shown)
    for place in range(state.public_stack_size):
        out[at.PUBLICS + state.public_stack[place] * at.PUBLIC_WIDTH + Public.UNSEEN] = 1


@rule
def observe_regions(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    for region in range(rules.num_regions):
        row = at.REGIONS + region * at.REGION_WIDTH
        for player in range(rules.num_players):
            seat = seat_from(rules, observer, player)
            out[row + Region.PLANTS_0 + seat] = squash_count(state.region_plants[player, region], 2)
        points = state.majority[observer, region]
        gain = majority_with(rules, state, observer, region, 1) - points
        out[row + Region.MAJORITY] = squash_count(points, 3)
        out[row + Region.MAJORITY_GAIN] = squash_count(max(gain, 0), 3)
        out[row + Region.IN_OWN_GRID] = has(state.grid_regions[observer], region)
        out[row + Region.TILES_LEFT] = squash_count(
            count(state.tiled & rules.region_spaces[region]), 4
        )
        if has(rules.region_spaces[region], state.crew):
            out[row + Region.CREW] = 1
            out[at.GLOBALS + Global.MAJORITY_GAIN] = out[row + Region.MAJORITY_GAIN]


@rule
def observe_players(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    standing, total = scratch(MAX_PLAYERS), 0
    for player in range(rules.num_players):
        standing[player] = open_standing(rules, state, player)
        total += standing[player]
    for player in range(rules.num_players):
        row = at.PLAYERS + seat_from(rules, observer, player) * at.PLAYER_WIDTH
        lead = standing[player] - total / rules.num_players
        out[row + Player.SEATED] = 1
        out[row + Player.HAS_TURN] = player == state.turn
        out[row + Player.TO_MOVE] = player == state.player
        out[row + Player.TURN_ORDER] = player / (rules.num_players - 1)
        out[row + Player.MONEY] = squash_count(state.money[player], 5)
        out[row + Player.POINTS] = squash(state.points[player], 30)
        out[row + Player.STANDING] = squash(standing[player], 50)
        out[row + Player.LEAD] = centred(lead, 10)
        out[row + Player.PLANTS] = squash_count(state.plant_supply[player], 6)
        out[row + Player.LINES] = squash_count(state.line_supply[player], 6)
        out[row + Player.INVESTORS] = squash_count(state.investors[player], 1)
        out[row + Player.ENGINEERS] = squash_count(state.engineers[player], 2)
        out[row + Player.NUCLEAR_BOARD] = squash_count(state.nuclear_board[player], 1)
        out[row + Player.CERTIFICATES] = squash_count(certificates_held(state, player), 2)
        out[row + Player.CONTRACTS] = squash_count(count(state.contracts[player]), 2)
        nearest: Any = np.float32(0)
        for space in members(state.widest_grid[player]):
            nearest = max(nearest, rules.nearness_to_new_region[state.grid_regions[player], space])
        out[row + Player.NEAR_NEW_REGION] = nearest
        out[row + Player.GRID_REGIONS] = count(state.grid_regions[player]) / rules.num_regions
        out[row + Player.GRID_PLANTS] = squash_count(state.grid_plants[player], 6)
        if rules.public_contracts:
            for fuel in range(NUM_FUELS):
                out[row + Player.COAL + fuel] = squash_count(state.collection[player, fuel], 1)
            out[row + Player.SUBSTITUTES] = squash_count(state.substitutes[player], 2)


@rule
def observe_pick(rules: Rules, state: Position, out: Floats) -> None:
    """Mark the first of two choices."""
    picked, effect = state.picked, state.effect
    out[at.GLOBALS + Global.SECOND_CHOICE] = 1
    if state.phase == Phase.PAY:
        out[at.PUBLICS + picked * at.PUBLIC_WIDTH + Public.MARKED] = 1
    elif effect == Effect.SWAP_TILES:
        mark_sites(out, bit(picked), Site.MARKED, 1.0)
    elif effect == Effect.MOVE_LINE or effect == Effect.MOVE_LINE_ANYWHERE:
        mark_sites(out, ends_of(rules, picked), Site.MARKED, 1.0)
    else:
        card, space = divmod(picked, CONTRACT_SPACES)
        out[at.CARDS + card * at.CARD_WIDTH + Card.MARKED] = 1
        out[at.GLOBALS + Global.PICKED_SPACE] = (space + 1) / CONTRACT_SPACES


@rule
def observe_turn(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    row = at.GLOBALS
    out[row + Global.ROUND] = squash_count(state.round, 8)
    out[row + Global.ROUNDS_LEFT] = squash_count(rules.max_rounds - state.round, 4)
    out[row + Global.LAST_ROUND] = state.end_cause != NONE or state.round == rules.max_rounds
    out[row + Global.STACK] = squash_count(stack_size(rules, state), 5)
    out[row + Global.PUBLIC_STACK] = squash_count(state.public_stack_size, 5)
    out[row + Global.CERTIFICATES] = squash_count(state.certificate_stack_size, 5)
    out[row + Global.WILDCARDS] = squash_count(state.wildcards, 5)
    for plan in range(Plan.CONTRACT + 1):
        out[row + Global.ONE_LINE_TAKEN + plan] = has(state.plans_taken, plan)
    idle = idle_engineers(state) if state.window == Phase.PLAN else 0
    out[row + Global.ENGINEERS_LEFT] = squash_count(idle, 1)
    out[row + Global.LINES_ONLY] = is_lines_only(state)
    out[row + Global.PASSES] = squash_count(state.passes, 1)
    out[row + Global.BEFORE_MOVE] = state.window == Phase.PLAN
    out[row + Global.AFTER_OFFER] = state.window == Phase.CLOSE
    out[row + Global.REMAINING] = squash_count(state.amount, 1)
    out[row + Global.OIL_SITE] = state.built_tile == Tile.OIL
    out[at.PHASES + state.phase] = 1
    if state.phase == Phase.BUILD:
        # The tile is in the player's hand, and its action is still to come.
        mark_sites(out, bit(state.crew), Site.COAL + state.built_tile, 1.0)
        mark_sites(out, bit(state.crew), Site.NEW_GROUND, (state.built_ground + 1) / MAX_GROUNDS)
    if state.phase == Phase.EFFECT:
        out[at.EFFECTS + state.effect] = 1
        if state.effect == Effect.OIL_EXTRAS:
            out[at.CARDS + state.built_from * at.CARD_WIDTH + Card.MARKED] = 1
    if state.picked != NONE:
        observe_pick(rules, state, out)
    for value in range(CERTIFICATE_VALUES):
        out[at.OWN_CERTIFICATES + value] = squash_count(state.certificates[observer, value], 1)
        out[at.SOLD_CERTIFICATES + value] = squash_count(state.sold_certificates[value], 1)


@rule
def observe(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    copy_array(out, rules.blank_observation)
    observe_prices(rules, state, observer, out)
    observe_sites(rules, state, observer, out)
    observe_pieces(rules, state, observer, out)
    observe_displays(rules, state, observer, out)
    observe_regions(rules, state, observer, out)
    observe_players(rules, state, observer, out)
    observe_turn(rules, state, observer, out)

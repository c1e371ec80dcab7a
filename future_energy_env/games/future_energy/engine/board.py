"""Tiles, lines, plants and grids on the board."""

from future_energy_env.compiled import (
    NONE,
    bit,
    count,
    has,
    lowest,
    members,
    only_if,
    rule,
    without_lowest,
)
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import (
    MAX_PLAYERS,
    NUM_ICONS,
    START,
    Placement,
    Tile,
    bit_of,
    word_of,
)


@rule
def put_tile(state: Position, site: int, tile: int, ground: int) -> None:
    state.tile[site] = tile
    state.ground[site] = ground
    state.tiled |= bit(site)
    state.sites_with[tile] |= bit(site)


@rule
def remove_tile(state: Position, site: int) -> None:
    state.tiled &= ~bit(site)
    state.sites_with[state.tile[site]] &= ~bit(site)
    state.tile[site] = NONE
    state.ground[site] = NONE


@rule
def matching_sites(state: Position, player: int) -> int:
    """The sites that the player can build on.

    A tile needs a plant under its icon on one of the player's contracts. A ground takes any plant.
    """
    icons = state.icons[player]
    sites = only_if(icons != 0, state.sites_with[Tile.GROUND])
    for icon in range(NUM_ICONS):
        sites |= only_if(has(icons, icon), state.sites_with[icon])
    return sites


@rule
def links_with_room(rules: Rules, state: Position, player: int, word: int, room: int) -> int:
    """The links where the player may lay a line, among the 64 of one word of a set of links.

    A link takes at most two lines, of different players.
    """
    if room == Placement.EMPTY_LINK:
        return rules.open_links[word] & ~state.lined[word]
    return rules.open_links[word] & ~state.doubled[word] & ~state.lines[player, word]


@rule
def ends_of(rules: Rules, link: int) -> int:
    """The set of the link's two spaces."""
    return bit(rules.link_ends[link, 0]) | bit(rules.link_ends[link, 1])


@rule
def add_line(rules: Rules, state: Position, player: int, link: int) -> None:
    """Put a line on the link. Unlike `put_line`, this does not update the best grids."""
    word, member = word_of(link), bit_of(link)
    state.lines[player, word] |= member
    state.doubled[word] |= state.lined[word] & member
    state.lined[word] |= member
    state.touched[player] |= ends_of(rules, link)
    for end in range(2):
        here, there = rules.link_ends[link, end], bit(rules.link_ends[link, 1 - end])
        state.wired[player, here] |= there
        state.wired_twice[here] |= state.wired_once[here] & there
        state.wired_once[here] |= there


@rule
def remove_line(rules: Rules, state: Position, player: int, link: int) -> None:
    word, member = word_of(link), bit_of(link)
    was_alone = state.doubled[word] & member == 0
    state.lines[player, word] &= ~member
    state.doubled[word] &= ~member
    state.lined[word] &= ~only_if(was_alone, member)
    for end in range(2):
        here, there = rules.link_ends[link, end], bit(rules.link_ends[link, 1 - end])
        state.wired[player, here] &= ~there
        state.wired_twice[here] &= ~there
        state.wired_once[here] &= ~only_if(was_alone, there)
        state.touched[player] &= ~only_if(state.wired[player, here] == 0, bit(here))


@rule
def grid_at(state: Position, player: int, space: int) -> int:
    """The player's grid through this space: all spaces that their lines connect to it."""
    grid = waiting = bit(space)
    while waiting:
        here = lowest(waiting)
        fresh = state.wired[player, here] & ~grid
        grid |= fresh
        waiting = without_lowest(waiting) | fresh
    return grid


@rule
def regions_of(rules: Rules, spaces: int) -> int:
    """The set of regions that contain any of these spaces."""
    regions = 0
    for region in range(len(rules.region_spaces)):
        regions |= only_if(spaces & rules.region_spaces[region], bit(region))
    return regions


@rule
def plants_in(state: Position, player: int, spaces: int) -> int:
    total = 0
    for space in members(spaces & state.built_on[player]):
        total += state.plants[player, space]
    return total


@rule
def update_best_grids(rules: Rules, state: Position, player: int, grid: int) -> None:
    """Record a grid as the player's best for plants, or for regions, if it beats the old one."""
    state.grid_plants[player] = max(state.grid_plants[player], plants_in(state, player, grid))
    spaces = state.touched[player] if rules.all_lines else grid
    regions = regions_of(rules, spaces)
    # Ties go by the sets themselves, so that the choice does not depend on the order of play.
    widest, its_regions = state.widest_grid[player], state.grid_regions[player]
    if (count(regions), count(spaces), spaces) > (count(its_regions), count(widest), widest):
        state.widest_grid[player] = spaces
        state.grid_regions[player] = regions


@rule
def recount_grids(rules: Rules, state: Position, player: int) -> None:
    """Find the player's best grids from scratch, as is needed once a line has been removed."""
    state.grid_plants[player] = state.grid_regions[player] = state.widest_grid[player] = 0
    rest = state.touched[player]
    while rest:
        grid = grid_at(state, player, lowest(rest))
        update_best_grids(rules, state, player, grid)
        rest &= ~grid


@rule
def put_line(rules: Rules, state: Position, player: int, link: int) -> None:
    add_line(rules, state, player, link)
    update_best_grids(rules, state, player, grid_at(state, player, rules.link_ends[link, 0]))


@rule
def majority_with(rules: Rules, state: Position, player: int, region: int, more: int) -> int:
    """The player's majority points in the region if they had `more` extra plants there.

    A player with no plant in the region scores nothing.
    """
    plants = state.region_plants[player, region] + more
    ahead = tied = 0
    for rival in range(MAX_PLAYERS):
        ahead += (rival != player) & (state.region_plants[rival, region] > plants)
        tied += (rival != player) & (state.region_plants[rival, region] == plants)
    return only_if(plants > 0, rules.majority[ahead, tied])


@rule
def put_plants(rules: Rules, state: Position, player: int, space: int, plants: int) -> None:
    state.plants[player, space] += plants
    state.built_on[player] |= bit(space)
    if space != START:
        region = rules.region_of[space]
        state.region_plants[player, region] += plants
        for seat in range(MAX_PLAYERS):
            state.majority[seat, region] = majority_with(rules, state, seat, region, 0)
    if has(state.touched[player], space):
        joined = plants_in(state, player, grid_at(state, player, space))
        state.grid_plants[player] = max(state.grid_plants[player], joined)


@rule
def room_on_site(rules: Rules, state: Position, player: int, site: int) -> int:
    """How many more of the player's plants the site can take."""
    return rules.limits.plants_per_site - state.plants[player, site]


@rule
def sites_with_room(rules: Rules, state: Position, player: int, spaces: int) -> int:
    """Those of the spaces that can take another of the player's plants; never the start."""
    sites = spaces & ~bit(START)
    for site in members(sites & state.built_on[player]):
        if room_on_site(rules, state, player, site) <= 0:
            sites &= ~bit(site)
    return sites

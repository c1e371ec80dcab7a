"""Tiles, lines, plants and grids on the board."""

from future_energy_env.core.kit import NONE, bit, count, has, inlined, lowest, members, rule
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import MAX_PLAYERS, START, Tile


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
def sites_matching(state: Position, icons: int) -> int:
    """The sites where a plant from under one of these icons can be built."""
    sites = state.sites_with[Tile.GROUND] if icons else 0
    for icon in range(Tile.GROUND):
        sites |= state.sites_with[icon] * has(icons, icon)
    return sites


@inlined
def links_with_room(rules: Rules, state: Position, player: int, word: int, share: bool) -> int:
    """One word of the set of empty links and, if sharing, of those with one rival's line."""
    taken = state.doubled[word] | state.lines[player, word] if share else state.lined[word]
    return rules.open_links[word] & ~taken


@rule
def toggle_line(rules: Rules, state: Position, player: int, link: int) -> None:
    """Put the player's line on the link, or take it off."""
    word, member = link >> 6, bit(link & 63)
    # The second line on a link is the one that comes to a lined link or leaves a doubled one.
    marks = state.doubled[word] if state.lines[player, word] & member else state.lined[word]
    is_second = (marks & member) != 0
    state.lines[player, word] ^= member
    if is_second:
        state.doubled[word] ^= member
    else:
        state.lined[word] ^= member
    for end in range(2):
        here, there = rules.link_ends[link, end], rules.link_ends[link, 1 - end]
        state.wired[player, here] ^= bit(there)
        if is_second:
            state.wired_twice[here] ^= bit(there)
        else:
            state.wired_once[here] ^= bit(there)
        state.touched[player] &= ~bit(here)
        state.touched[player] |= bit(here) if state.wired[player, here] else 0


@rule
def grid_at(state: Position, player: int, space: int) -> int:
    """The spaces that the player's lines join to this one, itself included."""
    grid = waiting = bit(space)
    while waiting:
        here = lowest(waiting)
        fresh = state.wired[player, here] & ~grid
        grid |= fresh
        waiting = (waiting ^ bit(here)) | fresh
    return grid


@rule
def regions_of(rules: Rules, spaces: int) -> int:
    regions = 0
    for region in range(len(rules.region_spaces)):
        regions |= bit(region) * ((spaces & rules.region_spaces[region]) != 0)
    return regions


@rule
def plants_in(state: Position, player: int, spaces: int) -> int:
    total = 0
    for space in members(spaces & state.built_on[player]):
        total += state.plants[player, space]
    return total


@rule
def count_grid(rules: Rules, state: Position, player: int, grid: int) -> None:
    """Let a grid that has grown replace the player's best ones."""
    state.grid_plants[player] = max(state.grid_plants[player], plants_in(state, player, grid))
    spaces = state.touched[player] if rules.all_lines else grid
    regions = regions_of(rules, spaces)
    # Ties go by the sets themselves, so that the choice does not depend on the order of play.
    wider = count(regions) - count(state.grid_regions[player])
    larger = count(spaces) - count(state.widest_grid[player])
    if wider > 0 or (
        wider == 0 and (larger > 0 or (larger == 0 and spaces > state.widest_grid[player]))
    ):
        state.widest_grid[player] = spaces
        state.grid_regions[player] = regions


@rule
def recount_grids(rules: Rules, state: Position, player: int) -> None:
    state.grid_plants[player] = state.grid_regions[player] = state.widest_grid[player] = 0
    rest = state.touched[player]
    while rest:
        grid = grid_at(state, player, lowest(rest))
        count_grid(rules, state, player, grid)
        rest &= ~grid


@rule
def put_line(rules: Rules, state: Position, player: int, link: int) -> None:
    toggle_line(rules, state, player, link)
    count_grid(rules, state, player, grid_at(state, player, rules.link_ends[link, 0]))


@inlined
def majority_with(rules: Rules, state: Position, player: int, region: int, more: int) -> int:
    """The region's points with `more` plants. Tied players share their places, rounded down."""
    plants = state.region_plants[player, region] + more
    ahead = tied = 0
    for rival in range(MAX_PLAYERS):
        ahead += (rival != player) & (state.region_plants[rival, region] > plants)
        tied += (rival != player) & (state.region_plants[rival, region] == plants)
    return rules.shared_points[ahead, tied] * (plants > 0)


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
def sites_with_room(rules: Rules, state: Position, player: int, spaces: int) -> int:
    """Those of the spaces that can take another of the player's plants. The start cannot."""
    sites = spaces & ~bit(START)
    for site in members(sites & state.built_on[player]):
        if state.plants[player, site] >= rules.plants_per_site:
            sites ^= bit(site)
    return sites

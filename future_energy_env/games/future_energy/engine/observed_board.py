"""The blocks of an observation that show the board: sites, links and regions."""

from future_energy_env.compiled import (
    EVERYTHING,
    LANES,
    NONE,
    Column,
    Floats,
    bit,
    column,
    counts,
    largest,
    marks,
    next_seat,
    nonzero,
    only_if,
    player_at,
    put_rows,
    rule,
    scratch,
    scratch_table,
    squash,
    where,
    zeros,
)
from future_energy_env.games.future_energy.engine import features as at
from future_energy_env.games.future_energy.engine.board import (
    ends_of,
    majority_with,
    matching_sites,
)
from future_energy_env.games.future_energy.engine.features import (
    LINK_WIDTH,
    REGION_WIDTH,
    SITE_WIDTH,
    GlobalFeature,
    LinkFeature,
    RegionFeature,
    SiteFeature,
)
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.route_search import (
    DISTANCES_SIZE,
    UNLIMITED,
    least_prices,
    search_from_crew,
)
from future_energy_env.games.future_energy.engine.routes import passes_of
from future_energy_env.games.future_energy.engine.terms import (
    LINK_WORDS,
    MAX_GROUNDS,
    MAX_PLAYERS,
    MAX_REGIONS,
    MAX_SPACES,
    NUM_ICONS,
    NUM_TILES,
    Effect,
    Phase,
    Tile,
    link_at,
)


@rule
def cheapness_of_spaces(rules: Rules, state: Position, observer: int) -> Column:
    """For each space, 2 / (2 + the observer's toll to move the crew there); 0 if out of reach."""
    passes, distances = passes_of(state, observer), scratch(DISTANCES_SIZE)
    reached = search_from_crew(rules, state, observer, distances, EVERYTHING, UNLIMITED, passes)
    return where(reached & ~state.visited, 2 / (2 + least_prices(distances, passes)), 0.0)


@rule
def nearness_to_new_region(rules: Rules, state: Position, player: int) -> Column:
    return column(rules.nearness_to_new_region[state.grid_regions[player]], 0, MAX_SPACES)


@rule
def picked_sites(rules: Rules, state: Position) -> int:
    """The sites that were picked as the first of two choices."""
    if state.picked == NONE or state.phase == Phase.PAY:
        return 0
    if state.effect == Effect.MOVE_LINE or state.effect == Effect.MOVE_LINE_ANYWHERE:
        return ends_of(rules, state.picked)
    return bit(state.picked) if state.effect == Effect.SWAP_TILES else 0


@rule
def observe_sites(
    rules: Rules, state: Position, observer: int, cheapness: Column, out: Floats
) -> None:
    sites = scratch_table(MAX_SPACES, SITE_WIDTH)
    sites[SiteFeature.REGION] = column(rules.region_features, 0, MAX_SPACES)
    # While a player builds, the tile is in their hand, and its action is still to come.
    in_hand = only_if(state.phase == Phase.BUILD, bit(state.crew))
    for tile in range(NUM_TILES):
        held = only_if(state.built_tile == tile, in_hand)
        sites[SiteFeature.COAL + tile] = marks(state.sites_with[tile] | held)
    grounds = where(in_hand, state.built_ground, column(state.ground, 0, MAX_SPACES))
    sites[SiteFeature.NEW_GROUND] = (grounds + 1) / MAX_GROUNDS
    for seat in range(MAX_PLAYERS):
        plants = column(state.plants[player_at(rules, observer, seat)], 0, MAX_SPACES)
        sites[SiteFeature.PLANTS_0 + seat] = squash(plants, 1)
    sites[SiteFeature.CREW] = marks(bit(state.crew))
    sites[SiteFeature.MARKED] = marks(state.visited | picked_sites(rules, state))
    sites[SiteFeature.CHEAPNESS] = cheapness
    sites[SiteFeature.MATCHING] = marks(matching_sites(state, observer))
    touched = where(state.touched[observer], 0.5, 0.0)
    sites[SiteFeature.OWN_GRID] = where(state.widest_grid[observer], 1.0, touched)
    sites[SiteFeature.NEAR_NEW_REGION] = nearness_to_new_region(rules, state, observer)
    icons = (column(state.tile, 0, MAX_SPACES) + 1) / NUM_ICONS
    sites[SiteFeature.ICON] = where(state.sites_with[Tile.GROUND], 0.0, icons)
    near = column(rules.neighbours, 0, MAX_SPACES)
    next_matches = matching_sites(state, next_seat(rules, observer))
    sites[SiteFeature.TILES_NEAR] = squash(counts(near & state.tiled), 2)
    sites[SiteFeature.NEXT_MATCHES_NEAR] = squash(counts(near & next_matches), 2)
    put_rows(out, at.SITES, sites)


@rule
def observe_links(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    links = scratch_table(LANES, LINK_WIDTH)
    for word in range(LINK_WORDS):
        first = link_at(word, 0)
        for end in range(2):
            links[LinkFeature.END_A + end] = column(rules.link_end_features[end], first, LANES)
        for seat in range(MAX_PLAYERS):
            links[LinkFeature.LINE_0 + seat] = marks(
                state.lines[player_at(rules, observer, seat), word]
            )
        put_rows(out, at.LINKS + first * LINK_WIDTH, links)


@rule
def observe_regions(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    regions = scratch_table(MAX_REGIONS, REGION_WIDTH)
    for seat in range(MAX_PLAYERS):
        plants = state.region_plants[player_at(rules, observer, seat)]
        regions[RegionFeature.PLANTS_0 + seat] = squash(column(plants, 0, MAX_REGIONS), 2)
    gains = zeros(MAX_REGIONS)
    for region in range(rules.num_regions):
        gain = majority_with(rules, state, observer, region, 1) - state.majority[observer, region]
        gains = where(bit(region), max(gain, 0), gains)
    spaces = column(rules.region_spaces, 0, MAX_REGIONS)
    with_crew = nonzero(spaces & bit(state.crew))
    regions[RegionFeature.MAJORITY] = squash(column(state.majority[observer], 0, MAX_REGIONS), 3)
    regions[RegionFeature.MAJORITY_GAIN] = squash(gains, 3)
    regions[RegionFeature.IN_OWN_GRID] = marks(state.grid_regions[observer])
    regions[RegionFeature.TILES_LEFT] = squash(counts(spaces & state.tiled), 4)
    regions[RegionFeature.CREW] = marks(with_crew)
    put_rows(out, at.REGIONS, regions)
    out[at.GLOBALS + GlobalFeature.MAJORITY_GAIN] = largest(where(with_crew, squash(gains, 3), 0.0))

"""Filling the `Rules` record from a variant."""

from typing import Any

import numpy as np

from future_energy_env.core.input.errors import DataError, OptionError
from future_energy_env.core.input.graphs import distances
from future_energy_env.core.input.schema import numbered
from future_energy_env.core.kit import NONE, bit, squash
from future_energy_env.core.kit.ruleset import set_of
from future_energy_env.games.future_energy.engine import features, terms
from future_energy_env.games.future_energy.engine.features import (
    OBSERVATION_LAYOUT,
    Card,
    Global,
    Ground,
    Icon,
    Link,
    Public,
    Site,
)
from future_energy_env.games.future_energy.engine.records import Rules
from future_energy_env.games.future_energy.engine.terms import Effect, Tile
from future_energy_env.games.future_energy.setup.variant import Variant


def fill_rules(variant: Variant, rules: Rules) -> None:
    _fill_options(variant, rules)
    _fill_numbers(variant, rules)
    _fill_board(variant, rules)
    _fill_cards(variant, rules)
    _fill_blank_observation(variant, rules)


def _fill_options(variant: Variant, rules: Rules) -> None:
    options, components = variant.options, variant.components
    rules.largest_grid = "largest_grid" in options.modules
    rules.public_contracts = variant.has_public_contracts
    rules.new_grounds = variant.has_new_grounds
    rules.joint_building = options.joint_building
    rules.free_routes = options.routes == "free"
    rules.all_lines = options.region_bonus == "all_lines"
    rules.max_rounds = options.max_rounds
    if rules.new_grounds and len(variant.grounds) < variant.tile_counts[Tile.GROUND]:
        raise OptionError(
            "modules: new_grounds needs as many new grounds as there are ground tiles"
        )

    for seat in range(terms.MAX_PLAYERS):
        rules.given_contract[seat] = rules.given_tile[seat] = NONE
    for key, given in ("contracts", options.given_contracts), ("tiles", options.given_tiles):
        if max(given, default=0) >= variant.num_players:
            raise OptionError(
                f"given_{key}: {variant.num_players} players have no seat {max(given)}"
            )
    for seat, tile in options.given_tiles.items():
        rules.given_tile[seat] = Tile[tile.upper()]
    starting = numbered("starting contract", components.starting_contracts)
    try:
        numbered("contract", options.given_contracts.values())
        for seat, name in options.given_contracts.items():
            rules.given_contract[seat] = len(components.contracts) + starting(name)
    except DataError as error:
        raise OptionError(f"given_contracts: {error}") from None


def _fill_numbers(variant: Variant, rules: Rules) -> None:
    parts = variant.components
    rules.start_money = parts.supply.money
    rules.start_engineers = parts.supply.engineers
    rules.num_plants = parts.supply.plants
    rules.num_lines = parts.supply.lines
    rules.num_wildcards = parts.supply.wildcards
    rules.base_revenue = parts.revenue.base
    rules.investor_revenue = parts.revenue.per_investor
    rules.one_line_price = parts.prices.one_line
    rules.two_lines_price = parts.prices.two_lines
    rules.public_price = parts.prices.public_contract
    rules.joint_fee = parts.prices.joint_build
    rules.bank_toll = parts.tolls.bank
    rules.rival_toll = parts.tolls.rival
    rules.ground_payout = parts.payouts.ground
    rules.completion_payout = parts.payouts.completion
    rules.max_investors = parts.limits.investors
    rules.max_engineers = parts.limits.engineers
    rules.plants_per_site = parts.limits.plants_per_site
    rules.oil_extras = parts.limits.oil_extras
    rules.nuclear_board_size = parts.limits.nuclear_board
    rules.alike_at_start = parts.limits.alike_at_start
    rules.empty_space_points = parts.points.empty_space
    rules.grid_plant_points = parts.points.largest_grid
    for place, price in enumerate(parts.prices.display):
        rules.display_prices[place] = price
    for regions, points in enumerate(parts.points.regions, 1):
        rules.region_points[regions] = points
    for ahead, tied in np.ndindex(terms.MAX_PLAYERS, terms.MAX_PLAYERS):
        places = variant.setup.majority[ahead : ahead + tied + 1]
        rules.shared_points[ahead, tied] = sum(places) // (tied + 1)


def _fill_board(variant: Variant, rules: Rules) -> None:
    rules.open_spaces = set_of(variant.neighbours)
    for space, around in variant.neighbours.items():
        rules.neighbours[space] = set_of(around)
    for link in variant.open_links:
        first, second = variant.link_ends[link]
        rules.open_links[link >> 6] |= bit(link & 63)
        rules.link_ends[link, 0], rules.link_ends[link, 1] = first, second

    rules.num_regions = len(variant.board.regions)
    region_of = {
        site: region
        for site, region in enumerate(variant.board.site_regions(), 1)
        if site in variant.neighbours
    }
    for space in range(terms.MAX_SPACES):
        rules.region_of[space] = region_of.get(space, NONE)
    for site, region in region_of.items():
        rules.region_spaces[region] |= bit(site)
    for regions in range(1 << rules.num_regions):
        others = {site for site, region in region_of.items() if not regions >> region & 1}
        links = distances(variant.neighbours, others)
        for space in variant.neighbours:
            rules.links_to_new_region[regions, space] = links.get(space, NONE)
            rules.nearness_to_new_region[regions, space] = 1 / (1 + links.get(space, np.inf))


def _fill_cards(variant: Variant, rules: Rules) -> None:
    for tile, tiles in enumerate(variant.tile_counts):
        rules.tile_counts[tile] = tiles
    rules.num_grounds = len(variant.grounds)
    for number, ground in enumerate(variant.new_grounds):
        rules.ground_effect[number] = Effect[ground.effect.upper()]
        rules.ground_amount[number] = ground.amount

    rules.num_contracts = len(variant.components.contracts)
    rules.num_starting_contracts = len(variant.components.starting_contracts)
    rules.contracts_removed = variant.setup.contracts_removed
    for card, contract in enumerate(variant.contracts):
        rules.contract_size[card] = len(contract.icons)
        rules.contract_points[card] = contract.points
        for space, icon in enumerate(map(variant.tile_number, contract.icons)):
            rules.contract_icon[card, space] = icon
            rules.spaces_under[card, icon] |= bit(space)

    rules.num_public = len(variant.publics) if variant.has_public_contracts else 0
    for card, public in enumerate(variant.public_contracts):
        rules.public_fuels[card] = set_of(map(variant.tile_number, public.tiles))
        rules.public_effect[card] = Effect[public.effect.upper()]
        rules.public_amount[card] = public.amount
        rules.public_points[card] = public.points

    for rank, points in enumerate(variant.certificate_values):
        rules.certificate_points[rank] = points
        rules.certificate_counts[rank] = variant.components.certificates.count(points)


def _fill_blank_observation(variant: Variant, rules: Rules) -> None:
    rows: dict[str, Any] = {
        name: block.of(rules.blank_observation) for name, block in OBSERVATION_LAYOUT.items()
    }
    for space in variant.neighbours:
        rows["site"][space, Site.REGION] = (rules.region_of[space] + 1) / terms.MAX_REGIONS
    for link in variant.open_links:
        ends = np.array(variant.link_ends[link])
        rows["link"][link, [Link.END_A, Link.END_B]] = (ends + 1) / terms.MAX_SPACES
    for card, contract in enumerate(variant.contracts):
        for space, icon in enumerate(map(variant.tile_number, contract.icons)):
            rows["card"][card, Card.ICON_1 + space] = (icon + 1) / terms.NUM_ICONS
        rows["card"][card, Card.POINTS] = squash(contract.points, 7)
        rows["card"][card, Card.UNSEEN] = card < rules.num_contracts
    for card, public in enumerate(variant.public_contracts[: rules.num_public]):
        rows["public"][card, [Public.COAL + variant.tile_number(t) for t in public.tiles]] = 1
        rows["public"][card, Public.EFFECT] = (rules.public_effect[card] + 1) / len(Effect)
        rows["public"][card, Public.AMOUNT] = squash(public.amount, 4)
        rows["public"][card, Public.POINTS] = squash(public.points, 4)
    for number, ground in enumerate(variant.new_grounds if rules.new_grounds else ()):
        rows["ground"][number, Ground[ground.effect.upper()]] = squash(ground.amount, 2)
    rows["icon"][:, Icon.KIND] = np.arange(1, terms.NUM_ICONS + 1) / terms.NUM_ICONS
    for option in list(Global)[Global.LARGEST_GRID :]:
        rules.blank_observation[features.GLOBALS + option] = getattr(rules, option.label)

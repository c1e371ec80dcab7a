"""Filling the `Rules` record from a variant."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from future_energy_env.compiled import NONE, bit, has, squash
from future_energy_env.compiled.ruleset import set_of
from future_energy_env.core.boards import distances
from future_energy_env.games.future_energy.engine import features, terms
from future_energy_env.games.future_energy.engine.features import (
    OBSERVATION_LAYOUT,
    CardFeature,
    GlobalFeature,
    GroundFeature,
    PublicFeature,
)
from future_energy_env.games.future_energy.engine.records import Rules
from future_energy_env.games.future_energy.engine.terms import Effect, Tile
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.io.errors import DataError, OptionError
from future_energy_env.io.per_seat import of_seat
from future_energy_env.io.schema import numbered


def fill_rules(variant: Variant, rules: Rules) -> None:
    _fill_options(variant, rules)
    _fill_gifts(variant, rules)
    _fill_majority(variant, rules)
    _fill_board(variant, rules)
    _fill_cards(variant, rules)
    _fill_blank_observation(variant, rules)


def _fill_options(variant: Variant, rules: Rules) -> None:
    options = variant.options
    rules.largest_grid = "largest_grid" in options.modules
    rules.public_contracts = variant.has_public_contracts
    rules.new_grounds = variant.has_new_grounds
    rules.joint_building = options.joint_building
    rules.free_routes = options.routes == "free"
    rules.all_lines = options.region_bonus == "all_lines"
    rules.cards_before_purchase = options.cards_before_purchase and variant.has_public_contracts
    rules.max_rounds = options.max_rounds
    if rules.new_grounds and len(variant.grounds) < variant.tile_counts[Tile.GROUND]:
        raise OptionError(
            "modules: new_grounds needs as many new grounds as there are ground tiles"
        )


def _fill_gifts(variant: Variant, rules: Rules) -> None:
    parts = variant.components
    starting = _given(variant, "given_contracts", "starting contract", parts.starting_contracts)
    tiles = _given(variant, "given_tiles", "tile", [*Tile.labels(), *variant.grounds])
    extra = _given(variant, "extra_contracts", "contract", parts.contracts)
    public = _given(variant, "extra_public_contracts", "public contract", variant.publics)
    grounds = {seat: tile - len(Tile) for seat, tile in tiles.items() if tile >= len(Tile)}
    if grounds and not variant.has_new_grounds:
        raise OptionError("given_tiles: a new ground needs modules=new_grounds")
    if public and not variant.has_public_contracts:
        raise OptionError("extra_public_contracts: needs modules=public_contracts")
    if len(parts.contracts) - variant.setup.contracts_removed - len(extra) <= terms.DISPLAY_SIZE:
        raise OptionError("extra_contracts: too few contracts would be left for the stack")
    longest = max(len(card.icons) for card in parts.starting_contracts.values())
    for seat, card in extra.items():
        if longest + len(variant.contracts[card].icons) >= of_seat(parts.supply.plants, seat):
            raise OptionError(f"extra_contracts: too few plants for {variant.cards[card]} as well")

    for seat in range(terms.MAX_PLAYERS):
        is_given = seat in starting
        rules.given_contracts[seat] = len(parts.contracts) + starting[seat] if is_given else NONE
        rules.given_tiles[seat] = Tile.GROUND if seat in grounds else tiles.get(seat, NONE)
        rules.given_grounds[seat] = grounds.get(seat, NONE)
        rules.extra_contracts[seat] = extra.get(seat, NONE)
        rules.extra_public_contracts[seat] = public.get(seat, NONE)


def _given(variant: Variant, option: str, what: str, names: Iterable[str]) -> dict[int, int]:
    """What the option gives each seat, as its index among `names`."""
    given: dict[int, str] = getattr(variant.options, option)
    if max(given, default=0) >= variant.num_players:
        raise OptionError(f"{option}: {variant.num_players} players have no seat {max(given)}")
    try:
        if what != "tile":  # cards are unique, but two seats may get the same kind of tile
            numbered(what, given.values())
        return {seat: numbered(what, names)(name) for seat, name in given.items()}
    except DataError as error:
        raise OptionError(f"{option}: {error}") from None


def _fill_majority(variant: Variant, rules: Rules) -> None:
    """Tied players share the points of the places that they cover, rounded down."""
    for ahead, tied in np.ndindex(terms.MAX_PLAYERS, terms.MAX_PLAYERS):
        places = variant.setup.majority[ahead : ahead + tied + 1]
        rules.majority[ahead, tied] = sum(places) // (tied + 1)


def _fill_board(variant: Variant, rules: Rules) -> None:
    rules.open_spaces = set_of(variant.neighbours)
    for space, around in variant.neighbours.items():
        rules.neighbours[space] = set_of(around)
    for link in variant.open_links:
        first, second = variant.link_ends[link]
        rules.open_links[terms.word_of(link)] |= terms.bit_of(link)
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
        others = {site for site, region in region_of.items() if not has(regions, region)}
        links = distances(variant.neighbours, others)
        for space in variant.neighbours:
            rules.links_to_new_region[regions, space] = links.get(space, NONE)
            rules.nearness_to_new_region[regions, space] = 1 / (1 + links.get(space, np.inf))


def _fill_cards(variant: Variant, rules: Rules) -> None:
    for tile, tiles in enumerate(variant.tile_counts):
        rules.tiles[tile] = tiles
    rules.num_new_grounds = len(variant.grounds)
    for number, ground in enumerate(variant.new_grounds):
        rules.new_ground_effect[number] = Effect[ground.effect.upper()]
        rules.new_ground_amount[number] = ground.amount

    rules.num_contracts = len(variant.components.contracts)
    rules.num_starting_contracts = len(variant.components.starting_contracts)
    rules.contracts_removed = variant.setup.contracts_removed
    for card, contract in enumerate(variant.contracts):
        rules.contract_size[card] = len(contract.icons)
        rules.contract_points[card] = contract.points
        for space, icon in enumerate(map(variant.tile_number, contract.icons)):
            rules.contract_icons[card, space] = icon
            rules.spaces_under[card, icon] |= bit(space)

    rules.num_public_contracts = len(variant.publics) if variant.has_public_contracts else 0
    for card, public in enumerate(variant.public_contracts):
        rules.public_contract_tiles[card] = set_of(map(variant.tile_number, public.tiles))
        rules.public_contract_effect[card] = Effect[public.effect.upper()]
        rules.public_contract_amount[card] = public.amount
        rules.public_contract_points[card] = public.points

    for rank, points in enumerate(variant.certificate_values):
        rules.certificate_points[rank] = points
        rules.certificate_counts[rank] = variant.components.certificates.count(points)


def _fill_blank_observation(variant: Variant, rules: Rules) -> None:
    rows: dict[str, Any] = {
        name: block.of(rules.blank_observation) for name, block in OBSERVATION_LAYOUT.items()
    }
    for space in variant.neighbours:
        rules.region_features[space] = (rules.region_of[space] + 1) / terms.MAX_REGIONS
    for link in variant.open_links:
        for end, space in enumerate(variant.link_ends[link]):
            rules.link_end_features[end, link] = (space + 1) / terms.MAX_SPACES
    for card, contract in enumerate(variant.contracts):
        for space, icon in enumerate(map(variant.tile_number, contract.icons)):
            rows["card"][card, CardFeature.ICON_1 + space] = (icon + 1) / terms.NUM_ICONS
        rows["card"][card, CardFeature.POINTS] = squash(contract.points, 7)
        rows["card"][card, CardFeature.UNSEEN] = card < rules.num_contracts
    for card, public in enumerate(variant.public_contracts[: rules.num_public_contracts]):
        row = rows["public"][card]
        row[[PublicFeature.COAL + variant.tile_number(tile) for tile in public.tiles]] = 1
        row[PublicFeature.EFFECT] = (rules.public_contract_effect[card] + 1) / len(Effect)
        row[PublicFeature.AMOUNT] = squash(public.amount, 4)
        row[PublicFeature.POINTS] = squash(public.points, 4)
    for number, ground in enumerate(variant.new_grounds if rules.new_grounds else ()):
        rows["ground"][number, GroundFeature[ground.effect.upper()]] = squash(ground.amount, 2)
    for option in list(GlobalFeature)[GlobalFeature.LARGEST_GRID :]:
        rules.blank_observation[features.GLOBALS + option] = getattr(rules, option.label)

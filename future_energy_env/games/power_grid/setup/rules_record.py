"""Filling the `Rules` record from a variant."""

import statistics
from collections.abc import Sequence
from typing import Any

import numpy as np

from future_energy_env.compiled import NONE, bit, squash
from future_energy_env.compiled.ruleset import set_of
from future_energy_env.games.power_grid.engine import terms
from future_energy_env.games.power_grid.engine.features import (
    OBSERVATION_LAYOUT,
    FuelFeature,
    GlobalFeature,
    PlantFeature,
)
from future_energy_env.games.power_grid.engine.power import pack_fuel
from future_energy_env.games.power_grid.engine.terms import UNREACHABLE, FirstCity, Fuel
from future_energy_env.games.power_grid.setup.options import DIFFERENCES
from future_energy_env.games.power_grid.setup.variant import Variant
from future_energy_env.io.errors import DataError, OptionError


def fill_rules(variant: Variant, rules: Any) -> None:
    for option, (_, summary) in DIFFERENCES.items():
        if option not in ("two_players", "first_city"):  # these two are not flags of `Rules`
            setattr(rules, f"{option}_{summary}", variant.options.follows_summary(option))
    rules.first_city = FirstCity[variant.options.in_force("first_city").upper()]
    rules.strict_storage = variant.options.strict_storage
    rules.ask_forced = variant.options.ask_forced
    rules.max_rounds = variant.options.max_rounds
    _fill_numbers(variant, rules)
    _fill_plants(variant, rules)
    _fill_map(variant, rules)
    _fill_blank_observation(variant, rules)
    try:
        _fill_given_set_up(variant, rules)
    except DataError as error:
        raise OptionError(str(error)) from None


def _fill_numbers(variant: Variant, rules: Any) -> None:
    rules.max_plants = variant.setup.max_plants
    rules.step2_cities, rules.end_cities = variant.length.step2_cities, variant.length.end_cities
    payout = variant.components.prices.payout
    rules.prices.payout[len(payout) :] = payout[-1]
    rules.resupply[:] = variant.setup.resupply
    for fuel, market in enumerate(variant.markets):
        spaces = market.spaces
        rules.fuel_total[fuel], rules.fuel_start[fuel] = market.total, market.start
        rules.fuel_spaces[fuel] = len(spaces)
        rules.fuel_price[fuel, : len(spaces) + 1] = [2 * spaces[0] + 1, *spaces]


def _fill_plants(variant: Variant, rules: Any) -> None:
    market = variant.components.market
    rules.num_plants = len(variant.plants)
    for index, plant in enumerate(variant.plants):
        rules.plant_number[index] = variant.numbers[index]
        rules.plant_fuel[index] = burns = Fuel[plant.fuel.upper()]
        rules.plant_amount[index], rules.plant_cities[index] = plant.amount, plant.cities
        rules.plant_demand[index] = pack_fuel(
            *(plant.amount * (kind == burns) for kind in range(Fuel.NONE))
        )
    rules.start_market = set_of(map(variant.plant_index, market.current + market.future))
    rules.current_size = len(market.current)
    rules.top_of_deck = variant.plant_index(market.top_of_deck[0]) if market.top_of_deck else NONE
    rules.plants_removed = variant.length.plants_removed


def _fill_map(variant: Variant, rules: Any) -> None:
    direct = np.full((terms.MAX_CITIES, terms.MAX_CITIES), UNREACHABLE, np.int32)
    np.fill_diagonal(direct, 0)
    for first, second, cost in variant.links:
        direct[first, second] = direct[second, first] = cost
        rules.neighbours[first] |= bit(second)
        rules.neighbours[second] |= bit(first)
    rules.connection_cost[:] = direct
    middling = statistics.median([cost for _, _, cost in variant.links] or [0])
    bits = 1 << np.arange(terms.MAX_CITIES, dtype=np.int64)

    rules.num_areas = len(variant.areas)
    rules.distance[: len(variant.areas)] = UNREACHABLE
    for area, cities in enumerate(variant.areas.values()):
        inside = np.ix_(cities, cities)
        paths = direct[inside]
        for via in range(len(cities)):  # the Floyd-Warshall algorithm
            np.minimum(paths, paths[:, via, None] + paths[via], out=paths)
        rules.area_cities[area] = set_of(cities)
        rules.distance[area][inside] = paths
        for ring in range(2):
            is_near = rules.distance[area] <= (ring + 1) * middling
            rules.near[area, :, ring] = (is_near @ bits) & ~bits


def _fill_given_set_up(variant: Variant, rules: Any) -> None:
    options, market = variant.options, variant.components.market
    rules.given_order[:] = NONE
    if options.order is not None:
        if sorted(options.order) != list(range(variant.num_players)):
            raise DataError(f"order: must list each seat from 0 to {variant.num_players - 1} once")
        rules.given_order[: variant.num_players] = options.order

    if options.deck is not None:
        deck = _different_plants(variant, options.deck, "deck")
        if on_market := set(options.deck) & {*market.current, *market.future}:
            raise DataError(f"deck: plant {min(on_market)} starts in the market")
        size = len(variant.plants) - len(market.current + market.future) - rules.plants_removed
        if len(deck) != size:
            raise DataError(f"deck: needs {size} plants above the step 3 card, not {len(deck)}")
        if market.top_of_deck and options.deck[0] != market.top_of_deck[0]:
            raise DataError(f"deck: must start with plant {market.top_of_deck[0]}")
        rules.given_deck[: len(deck)], rules.given_deck_size = deck, len(deck)

    shuffled = _different_plants(variant, options.deck_after_step3 or (), "deck_after_step3")
    rules.given_deck_after_step3[: len(shuffled)] = shuffled
    rules.given_after_step3_size = len(shuffled)

    reserved, seats = options.reserved_plants, variant.num_players
    if max(reserved, default=0) >= seats:
        raise DataError(f"reserved_plants: {seats} players have no seat {max(reserved)}")
    plants = _different_plants(variant, list(reserved.values()), "reserved_plants")
    rules.reserved_plants = set_of(plants)
    for seat in range(variant.num_players):
        others = (plant for owner, plant in zip(reserved, plants, strict=True) if owner != seat)
        rules.barred_plants[seat] = set_of(others)


def _different_plants(variant: Variant, numbers: Sequence[int], place: str) -> list[int]:
    plants = [variant.plant_index(number, place) for number in numbers]
    for number in numbers:
        if numbers.count(number) > 1:
            raise DataError(f"{place}: plant {number} occurs twice")
    return plants


def _fill_blank_observation(variant: Variant, rules: Any) -> None:
    blocks = {name: block.of(rules.blank_observation) for name, block in OBSERVATION_LAYOUT.items()}
    for row, number, plant in zip(blocks["plant"], variant.numbers, variant.plants, strict=False):
        burns = Fuel[plant.fuel.upper()]
        for fuel in {Fuel.HYBRID: (Fuel.COAL, Fuel.OIL), Fuel.NONE: ()}.get(burns, (burns,)):
            row[PlantFeature.COAL + fuel] = 1
        row[PlantFeature.NUMBER] = squash(number, 25)
        row[PlantFeature.AMOUNT] = plant.amount / terms.MAX_BURN
        row[PlantFeature.OUTPUT] = squash(plant.cities, 4)
    blocks["fuel"][:, FuelFeature.KIND] = np.linspace(0, 1, terms.NUM_FUELS)
    blocks["global"][0, GlobalFeature.MAP] = squash(variant.map_index, 1)
    for column in GlobalFeature:
        if column.label.startswith("summary_"):
            option = column.label.removeprefix("summary_")
            blocks["global"][0, column] = variant.options.follows_summary(option)

"""The component file's schema, with every limit that keeps the compiled rules safe."""

import itertools
from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from future_energy_env.core.boards import distances, link_faults, neighbours_among, place_sites
from future_energy_env.games.power_grid.engine import terms
from future_energy_env.games.power_grid.engine.terms import Fuel
from future_energy_env.io.components import BaseComponents
from future_energy_env.io.per_seat import PerSeat, amounts
from future_energy_env.io.schema import (
    KEYS_AS_TEXT,
    UNPLACED,
    Coordinate,
    Name,
    Schema,
    Whole,
    numbered,
    one_of,
    refuse,
    sized,
    within,
)
from future_energy_env.io.shapes import Hint

# With at most 1,000 rounds, these keep money far below 2**31, and a path's cost within 16 bits.
MAX_AMOUNT = 1000
MAX_CONNECTION = 500
MAX_MAPS = 32

FUELS = Fuel.labels()[: terms.NUM_FUELS]

Amount = Annotated[Whole, within(0, MAX_AMOUNT)]
Cost = Annotated[Whole, within(0, MAX_CONNECTION)]
PlantNumber = Annotated[Whole, within(1, MAX_AMOUNT)]
Cities = Annotated[Whole, within(1, terms.MAX_CITIES)]
Tokens = Annotated[Whole, within(0, terms.MAX_TOKENS)]
PerFuel = Annotated[list[Tokens], sized(terms.NUM_FUELS, terms.NUM_FUELS)]
_City = Annotated[Name, Hint(refers_to=(("cities", "name"),))]


class Supply(Schema):
    money: PerSeat[Amount]
    houses: PerSeat[Cities]


class Prices(Schema):
    slots: Annotated[list[Amount], sized(terms.NUM_STEPS, terms.NUM_STEPS)]
    payout: Annotated[list[Amount], sized(1, terms.MAX_CITIES + 1)]

    @field_validator("payout")
    @classmethod
    def _check_rising(cls, payout: list[int]) -> list[int]:
        if payout != sorted(payout):
            raise ValueError("more cities may not pay less")
        return payout


class FuelMarket(Schema):
    prices: Annotated[list[Amount], sized(1, terms.MAX_TOKENS)]
    per_price: Annotated[Whole, within(1, terms.MAX_TOKENS)]
    total: Tokens
    start: Tokens

    @property
    def spaces(self) -> list[int]:
        """The price of each space, in the order in which they are filled."""
        return [price for price in reversed(self.prices) for _ in range(self.per_price)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.prices != sorted(self.prices):
            raise ValueError("prices must be in rising order")
        if len(self.spaces) > terms.MAX_TOKENS:
            raise ValueError(f"{len(self.spaces)} spaces; the most is {terms.MAX_TOKENS}")
        if self.start > min(self.total, len(self.spaces)):
            raise ValueError("start: more than there are tokens or spaces")
        return self


class Fuels(Schema):
    coal: FuelMarket
    oil: FuelMarket
    garbage: FuelMarket
    uranium: FuelMarket


class Plant(Schema):
    fuel: Annotated[str, one_of("fuel", Fuel.labels())]
    amount: Annotated[Whole, within(0, terms.MAX_BURN)]
    cities: Cities

    @property
    def burns(self) -> str:
        return f"{self.amount} {self.fuel}" if self.amount else "no fuel"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.amount == 0) != (self.fuel == Fuel.NONE.label):
            raise ValueError('amount is 0 exactly when fuel is "none"')
        return self


class Market(Schema):
    current: Annotated[list[PlantNumber], sized(1, 6)]
    future: Annotated[list[PlantNumber], sized(1, 6)]
    top_of_deck: Annotated[list[PlantNumber], sized(0, 1)]
    storage: Annotated[Whole, within(1, 3)]


class Length(Schema):
    plants_removed: Annotated[Whole, within(0, terms.MAX_PLANTS)]
    step2_cities: Cities
    end_cities: Cities


class PlayerCount(Length):
    regions: Annotated[Whole, within(1, terms.MAX_REGIONS)]
    max_plants: Annotated[Whole, within(1, terms.MAX_OWNED)]
    resupply: Annotated[list[PerFuel], sized(terms.NUM_STEPS, terms.NUM_STEPS)]


class City(Schema):
    name: Name
    region: Annotated[Name, Hint(refers_to=(("maps", "regions"),))]
    x: Coordinate = UNPLACED
    y: Coordinate = UNPLACED


class Map(Schema):
    regions: Annotated[list[Name], sized(1, terms.MAX_REGIONS)]
    cities: Annotated[list[City], sized(1, terms.MAX_CITIES)]
    connections: list[Annotated[tuple[_City, _City, Cost], Hint(columns=("from", "to", "cost"))]]

    def city_regions(self) -> list[int]:
        region = numbered("region", self.regions)
        return [region(city.region, f"cities.{city.name}") for city in self.cities]

    def links(self) -> list[tuple[int, int, int]]:
        """Each connection's two cities by index, and its cost."""
        city = numbered("city", (city.name for city in self.cities))
        return [
            (city(first, f"connections.{link}"), city(second, f"connections.{link}"), cost)
            for link, (first, second, cost) in enumerate(self.connections)
        ]

    def areas(self, size: int) -> dict[tuple[int, ...], list[int]]:
        """Each set of `size` regions whose cities are connected within it, with those cities."""
        regions, ends = self.city_regions(), [link[:2] for link in self.links()]
        areas = {}
        for area in itertools.combinations(range(len(self.regions)), size):
            cities = [city for city, region in enumerate(regions) if region in area]
            if len(distances(neighbours_among(cities, ends), set(cities[:1]))) == len(cities):
                areas[area] = cities
        return areas

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse(self._faults())
        cities = {f"cities.{city.name}": city for city in self.cities}
        place_sites(cities, [link[:2] for link in self.links()])
        return self

    def _faults(self) -> Iterator[str]:
        region, names = numbered("region", self.regions), [city.name for city in self.cities]
        found = [f for c in self.cities for f in region.faults(c.region, f"cities.{c.name}")]
        found += link_faults(self.connections, numbered("city", names), "connections", "city")
        if found:
            yield from found
            return
        for empty in sorted(set(range(len(self.regions))) - set(self.city_regions())):
            yield f"regions: {self.regions[empty]} has no city"
        around = neighbours_among(range(len(names)), [link[:2] for link in self.links()])
        alone = [names[city] for city, near in around.items() if len(names) > 1 and not near]
        yield from (f"connections: none leads to {name}" for name in alone)
        if not alone and not self.areas(len(self.regions)):
            yield "connections: the map is disconnected"


class Components(BaseComponents):
    numbered_tables = ("maps",)

    supply: Supply
    prices: Prices
    fuels: Fuels
    market: Market
    players: Annotated[
        dict[Annotated[str, one_of("player count", "23456")], PlayerCount],
        sized(1, 5),
        KEYS_AS_TEXT,
    ]
    short_two_players: Length
    plants: Annotated[
        dict[Annotated[str, Field(pattern="^[1-9][0-9]{0,2}$")], Plant],
        sized(2, terms.MAX_PLANTS),
        KEYS_AS_TEXT,
    ]
    maps: Annotated[dict[Name, Map], sized(1, MAX_MAPS)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse(self._faults())
        return self

    def _faults(self) -> Iterator[str]:
        numbered("map", self.maps)
        market = self.market
        laid_out = [str(number) for number in market.current + market.future + market.top_of_deck]
        numbered("plant of the market", laid_out)
        for number in laid_out:
            if number not in self.plants:
                yield f"market: there is no plant {number}"
        if max(market.current) > min(market.future):
            yield "market.current: must hold lower plants than market.future"
        lengths: dict[str, Length] = {f"players.{n}": setup for n, setup in self.players.items()}
        for place, length in (lengths | {"short_two_players": self.short_two_players}).items():
            if length.plants_removed > len(self.plants) - len(laid_out):
                yield f"{place}.plants_removed: more than the deck holds"
            if length.end_cities > min(amounts(self.supply.houses)):
                yield f"{place}.end_cities: more than supply.houses"

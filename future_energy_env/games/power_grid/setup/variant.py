"""The components in play under one set of options, with look-ups between names and numbers."""

from future_energy_env.games.power_grid.setup.components import (
    FUELS,
    Components,
    FuelMarket,
    Length,
)
from future_energy_env.games.power_grid.setup.options import Options
from future_energy_env.io.errors import DataError, OptionError, listing
from future_energy_env.io.schema import numbered


class Variant:
    """Lists are in the engine's order; `*_index` looks a name or number up in one of them."""

    def __init__(self, options: Options, components: Components) -> None:
        count = str(options.num_players)
        if count not in components.players:
            counts = listing(components.players)
            raise OptionError(f"num_players: these components are for {counts} players")
        self.options = options
        self.components = components
        self.num_players = options.num_players
        self.setup = components.players[count]
        self.is_short = self.num_players == 2 and options.follows_summary("two_players")
        self.length: Length = components.short_two_players if self.is_short else self.setup

        self.numbers = sorted(map(int, components.plants))
        self.plants = [components.plants[str(number)] for number in self.numbers]
        self.plant_index = numbered("plant", map(str, self.numbers))
        self.markets: list[FuelMarket] = [getattr(components.fuels, fuel) for fuel in FUELS]
        try:
            self._choose_map()
        except DataError as error:
            raise OptionError(str(error)) from None

    def _choose_map(self) -> None:
        names, given = list(self.components.maps), self.options.regions
        self.map_index = numbered("map", names)(self.options.map or names[0], "map")
        self.map_name = names[self.map_index]
        self.map = self.components.maps[self.map_name]
        self.cities = tuple(city.name for city in self.map.cities)
        self.city_index = numbered("city", self.cities)
        self.region_index = numbered("region", self.map.regions)
        self.links = self.map.links()

        # The sets of regions that a game may be dealt, each with its cities.
        self.areas = self.map.areas(self.setup.regions)
        if not self.areas:
            raise DataError(
                f"map: {self.num_players} players need {self.setup.regions} contiguous regions, "
                f"which {self.map_name} does not have"
            )
        if given is not None:
            area = self.area_named(given)
            self.areas = {area: self.areas[area]}

    def area_named(self, names: tuple[str, ...] | list[str]) -> tuple[int, ...]:
        area = tuple(sorted({self.region_index(name, "regions") for name in names}))
        if not len(area) == len(names) == self.setup.regions:
            raise DataError(
                f"regions: {self.num_players} players need {self.setup.regions} different ones"
            )
        if area not in self.areas:
            is_contiguous = area in self.map.areas(len(area))
            problem = "are not those given" if is_contiguous else "are not contiguous"
            raise DataError(f"regions: {listing(names)} {problem}")
        return area

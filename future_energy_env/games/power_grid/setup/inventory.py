"""What a component file holds, and where it contradicts the rulebook or looks like a slip."""

from future_energy_env.core.inventory import Inventory, MapSite, SiteMap, changed_from_print
from future_energy_env.games.power_grid.setup.components import Components, Map

_PRINTED = ("supply", "prices", "fuels", "market", "players", "short_two_players", "plants")


def take_inventory(parts: Components, shipped: Components) -> Inventory:
    maps = {name: _site_map(name, board) for name, board in parts.maps.items()}
    counts = [
        f"the map {name}: {len(board.cities)} cities in {len(board.regions)} regions, "
        f"{len(board.connections)} connections"
        for name, board in parts.maps.items()
    ]
    remarks = [
        remark
        for name, site_map in maps.items()
        if parts.maps[name] != shipped.maps.get(name)  # the published maps have quirks of their own
        for remark in site_map.remarks()
    ]
    remarks += changed_from_print(parts.model_dump(), shipped.model_dump(), _PRINTED)
    plants = {n: f"{plant.burns}; cities: {plant.cities}" for n, plant in parts.plants.items()}
    counts.append(f"{len(plants)} plants")
    return Inventory(counts, remarks, list(maps.values()), {"plants": plants})


def _site_map(name: str, board: Map) -> SiteMap:
    cities = [
        MapSite(city.name, city.x, city.y, board.regions[region])
        for city, region in zip(board.cities, board.city_regions(), strict=True)
    ]
    ends, costs = [link[:2] for link in board.links()], [str(link[2]) for link in board.links()]
    return SiteMap(f"the {name} map", "city", cities, ends, costs, "Each link shows its cost.")

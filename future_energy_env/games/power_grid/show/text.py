"""A position as text, made only from what a viewer may see."""

from typing import Any

from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.text import wrapped
from future_energy_env.games.power_grid.setup.variant import Variant
from future_energy_env.games.power_grid.show.narration import cities_text


def is_last_round(variant: Variant, seen: dict[str, Any]) -> bool:
    largest = max(len(player["cities"]) for player in seen["players"])
    return largest >= variant.length.end_cities or seen["round"] == variant.options.max_rounds


def render_text(variant: Variant, seen: dict[str, Any], prompt: str) -> str:
    """`seen` comes from `visible_position`."""
    status = "game over" if seen["to_move"] is None else f"{seat_name(seen['to_move'])}: {prompt}"
    last = " (the last)" if is_last_round(variant, seen) else ""
    current = [plant_text(variant, number) for number in seen["current"]]
    future = [plant_text(variant, number) for number in seen["future"]]
    future += ["step 3 card"] * (seen["step3_card"] == "market")
    fuels = (
        f"{fuel} {tokens}" + (f" from {seen['fuel_prices'][fuel]}" if tokens else "")
        for fuel, tokens in seen["fuel_market"].items()
    )
    lines = [
        f"Power Grid, {variant.map_name}, round {seen['round']}{last}, step {seen['step']}. "
        + status,
        f"Turn order: {', '.join(map(seat_name, seen['order']))}",
        f"Current market: {', '.join(current) or 'empty'}",
        f"Future market ({seen['deck_size']} in the deck): {', '.join(future) or 'empty'}",
        f"Fuel: {', '.join(fuels)}",
    ]
    regions = variant.map.city_regions()
    for name in seen["regions"]:
        region = variant.region_index(name)
        cities = (city for city, r in zip(variant.cities, regions, strict=True) if r == region)
        lines.append(f"{name}: {', '.join(_city(city, seen) for city in cities)}")
    for seat, player in enumerate(seen["players"]):
        powered = player["powerable"] if player["final_power"] is None else player["final_power"]
        fuel = ", ".join(f"{tokens} {fuel}" for fuel, tokens in player["fuel"].items() if tokens)
        plants = ", ".join(plant_text(variant, number) for number in player["plants"])
        lines += [
            f"{seat_name(seat)}: {player['money']} Elektro, {cities_text(len(player['cities']))}, "
            f"can power {powered}, fuel: {fuel or 'none'}",
            f"  plants: {plants or 'none'}",
        ]
    return wrapped(lines)


def plant_text(variant: Variant, number: int) -> str:
    plant = variant.plants[variant.plant_index(number)]
    return f"{number} [{plant.burns} > {plant.cities}]"


def _city(city: str, seen: dict[str, Any]) -> str:
    """A city's name, its owners' seats in brackets and, in the building phase, its price."""
    owners = "".join(map(str, seen["houses"].get(city, [])))
    price = seen["city_prices"].get(city) if seen["phase"] == "build" else None
    return city + (f"({owners})" if owners else "") + ("" if price is None else f" {price}")

"""Legal actions as a person is offered them."""

from typing import Any

from future_energy_env.core.drawing import Choice
from future_energy_env.games.power_grid.engine.terms import ACTION_LAYOUT, MAX_RAISE
from future_energy_env.games.power_grid.setup.components import FUELS
from future_energy_env.games.power_grid.setup.variant import Variant
from future_energy_env.games.power_grid.show.drawing.pieces import city_part, fuel_part, plant_part
from future_energy_env.games.power_grid.show.narration import cities_text

_BUTTONS = {
    "pass": "Buy no plant this round",
    "drop": "Drop out",
    "end_buying": "Done buying",
    "end_building": "Done building",
}


def describe_choice(variant: Variant, seen: dict[str, Any], action: int) -> Choice:
    """`seen` is a visible position."""
    kind, block, part, choice = ACTION_LAYOUT[action]
    price = seen["auction"]["price"]
    if block == "plant":
        return _plant_choice(variant, action)
    match kind:
        case "raise":
            return Choice(action, "Bid", amount=price + choice + 1)
        case "raise_more":
            return Choice(action, f"Bid more than {price + MAX_RAISE}")
        case "discard":
            return Choice(action, f"Give up one {FUELS[part]}")
        case "buy":
            fuel = FUELS[part]
            return Choice(action, f"Buy {fuel}", fuel_part(fuel), str(seen["fuel_prices"][fuel]))
        case "build":
            city = variant.cities[part]
            cost = str(seen["city_prices"][city])
            return Choice(action, f"Build in {city}", city_part(part), cost)
        case "end_powering":
            output = sum(variant.plants[variant.plant_index(n)].cities for n in seen["running"])
            cities = min(output, len(seen["players"][seen["to_move"]]["cities"]))
            payout = variant.components.prices.payout
            income = payout[min(cities, len(payout) - 1)]
            return Choice(action, f"Collect {income} for {cities_text(cities)}")
    return Choice(action, _BUTTONS[kind])


def _plant_choice(variant: Variant, action: int) -> Choice:
    kind, _, index, oil = ACTION_LAYOUT[action]
    number, plant = variant.numbers[index], variant.plants[index]
    part = plant_part(number)
    if kind == "offer":
        return Choice(action, f"Open plant {number} at face value", part, str(number))
    if kind == "offer_higher":
        return Choice(action, f"Open plant {number} with a higher bid", part)
    if kind == "scrap":
        return Choice(action, f"Scrap plant {number}", part)
    mixed = {"coal": plant.amount - oil, "oil": oil}
    burnt = mixed if plant.fuel == "hybrid" else {plant.fuel: plant.amount}
    fuel = " and ".join(f"{tokens} {name}" for name, tokens in burnt.items() if tokens)
    return Choice(action, f"Run plant {number}" + (f" on {fuel}" if fuel else ""), part)

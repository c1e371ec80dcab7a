"""Legal actions as a person is offered them."""

from future_energy_env.core.drawing import Choice
from future_energy_env.games.power_grid.engine.power import cities_powered
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.terms import ACTION_LAYOUT, raised_by
from future_energy_env.games.power_grid.saved.saving import Standing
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


def describe_choice(
    variant: Variant, rules: Rules, state: Position, standing: Standing, action: int
) -> Choice:
    kind, block, part, _ = ACTION_LAYOUT[action]
    if block == "plant":
        return _plant_choice(variant, action)
    match kind:
        case "raise":
            return Choice(action, "Bid", amount=state.price + raised_by(action))
        case "raise_more":
            return Choice(action, f"Bid more than {state.price + raised_by(action)}")
        case "discard":
            return Choice(action, f"Give up one {FUELS[part]}")
        case "buy":
            fuel = FUELS[part]
            return Choice(action, f"Buy {fuel}", fuel_part(fuel), str(standing.fuel_prices[part]))
        case "build":
            city = variant.cities[part]
            cost = str(standing.city_prices[part])
            return Choice(action, f"Build in {city}", city_part(part), cost)
        case "end_powering":
            cities = cities_powered(state, state.player)
            income = rules.prices.payout[cities]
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

"""Each legal action in words, with its cost and the part of the picture that it belongs to."""

from collections.abc import Callable

from future_energy_env.compiled import count
from future_energy_env.core.backend import RawEvent
from future_energy_env.core.text import commas
from future_energy_env.drawing import Choice
from future_energy_env.games.power_grid.engine.power import cities_powered, remaining_output
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.terms import ACTION_LAYOUT, EventKind, raised_by
from future_energy_env.games.power_grid.saved.saving import DerivedFacts
from future_energy_env.games.power_grid.setup.components import FUELS
from future_energy_env.games.power_grid.setup.variant import Variant
from future_energy_env.games.power_grid.show.drawing.pieces import city_part, fuel_part, plant_part
from future_energy_env.games.power_grid.show.narration import cities_text, describe_plant

_BUTTONS = {
    "pass": "Buy no plant this round",
    "drop": "Drop out",
    "end_buying": "Done buying",
    "end_building": "Done building",
}


def describe_choice(
    variant: Variant,
    rules: Rules,
    state: Position,
    derived: DerivedFacts,
    foresee: Callable[[int], list[RawEvent]],
    action: int,
) -> Choice:
    kind, block, part, _ = ACTION_LAYOUT[action]
    unpowered = count(state.network[state.player]) - cities_powered(state, state.player)
    if block == "plant":
        warning = ""
        if kind == "scrap":
            own = (each for each in foresee(action) if each.player == state.player)
            lost = [each for each in own if each.kind == EventKind.FUEL_LOST]
            tokens = " and ".join(f"{each.amount} {FUELS[each.subject]}" for each in lost)
            warning = f"You will have no room for {tokens}." if lost else ""
        elif kind == "run" and variant.plants[part].amount and not unpowered:
            warning = "This burns fuel, and no city of yours needs it."
        detail = describe_plant(variant, part)
        return _plant_choice(variant, action)._replace(detail=detail, warning=warning)
    match kind:
        case "raise":
            return bidding(variant, state, action, state.price + raised_by(action))
        case "raise_more":
            bid = bidding(variant, state, action, state.price + raised_by(action))
            return Choice(action, f"Bid more than {bid.amount} {bid.suffix}", trail=bid.trail)
        case "discard":
            return Choice(action, f"Give up one {FUELS[part]}")
        case "buy":
            fuel, cost = FUELS[part], str(derived.fuel_prices[part] or "")
            held = f"{cost} Elektro a token; you have {state.fuel[state.player, part]}"
            return Choice(action, f"Buy {fuel}", fuel_part(fuel), cost, detail=held, repeats=True)
        case "build":
            city = variant.cities[part]
            cost, in_play = str(derived.city_prices[part]), list(variant.areas.values())[state.area]
            links = (n for *ends, n in variant.links if part in ends and set(ends) <= set(in_play))
            detail = f"its connections cost {commas(sorted(links))}"
            return Choice(action, f"Build in {city}", city_part(part), cost, detail=detail)
        case "end_powering":
            cities = cities_powered(state, state.player)
            label = f"Collect {rules.prices.payout[cities]} for {cities_text(cities)}"
            more = min(unpowered, remaining_output(rules, state, state.player))
            warning = f"Your fuel could power {cities_text(more)} more." if more else ""
            return Choice(action, label, warning=warning)
    return Choice(action, _BUTTONS[kind])


def bidding(variant: Variant, state: Position, action: int, bid: int) -> Choice:
    number, detail = variant.numbers[state.lot], describe_plant(variant, state.lot)
    lot, suffix = plant_part(number), f"for plant {number}"
    return Choice(action, "Bid", trail=(lot,), amount=bid, detail=detail, suffix=suffix)


def opening(variant: Variant, plant: int, action: int, bid: int) -> Choice:
    number, detail = variant.numbers[plant], describe_plant(variant, plant)
    return Choice(action, f"Open plant {number} at", plant_part(number), amount=bid, detail=detail)


def _plant_choice(variant: Variant, action: int) -> Choice:
    kind, _, index, oil = ACTION_LAYOUT[action]
    number, plant = variant.numbers[index], variant.plants[index]
    part = plant_part(number)
    if kind == "offer":
        return opening(variant, index, action, number)
    if kind == "offer_higher":
        return Choice(action, f"Open plant {number} with a higher bid", part)
    if kind == "scrap":
        return Choice(action, f"Scrap plant {number}", part)
    mixed = {"coal": plant.amount - oil, "oil": oil}
    burnt = mixed if plant.fuel == "hybrid" else {plant.fuel: plant.amount}
    fuel = " and ".join(f"{tokens} {name}" for name, tokens in burnt.items() if tokens)
    return Choice(action, f"Run plant {number}" + (f" on {fuel}" if fuel else ""), part)

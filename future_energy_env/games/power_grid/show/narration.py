"""The game in words: action names, what happened, what is asked, and why a move is refused."""

from collections import Counter
from typing import Any

from future_energy_env.compiled import NONE, count, has
from future_energy_env.core.backend import RawEvent
from future_energy_env.core.ruleset import seat_name
from future_energy_env.games.power_grid.engine.power import cities_powered
from future_energy_env.games.power_grid.engine.terms import (
    ACTION_LAYOUT,
    MAX_RAISE,
    MIXES,
    NUM_ACTIONS,
    Act,
    EndCause,
    EventKind,
    Fuel,
    Phase,
    Removal,
    raised_by,
)
from future_energy_env.games.power_grid.saved.saving import DerivedFacts
from future_energy_env.games.power_grid.setup.components import FUELS
from future_energy_env.games.power_grid.setup.variant import Variant
from future_energy_env.io.per_seat import of_seat

_DECISIONS = {
    "offer": "puts plant {} up for auction",
    "offer_higher": "puts plant {} up for auction above face value",
    "pass": "buys no plant this round",
    "raise": "raises by {}",
    "raise_more": f"raises by {MAX_RAISE}, with more to come",
    "drop": "drops out",
    "scrap": "scraps plant {}",
    "discard": "chooses to give up {}",
    "buy": "buys {}",
    "end_buying": "stops buying fuel",
    "build": "builds in {}",
    "end_building": "stops building",
    "run": "runs plant {}",
    "end_powering": "runs no more plants",
}
_PHASES_OF = {
    "offer": [Phase.OFFER],
    "offer_higher": [Phase.OFFER],
    "pass": [Phase.OFFER],
    "raise": [Phase.BID, Phase.RAISE],
    "raise_more": [Phase.BID, Phase.RAISE],
    "scrap": [Phase.SCRAP],
    "buy": [Phase.FUEL],
    "build": [Phase.BUILD],
    "run": [Phase.POWER],
}
_REMOVALS = {
    Removal.OBSOLETE: "it is obsolete",
    Removal.NO_SALE: "nothing was sold",
    Removal.STEP_2: "it is the lowest, and this is step 2's removal",
    Removal.STEP_3: "it is the lowest, and this is step 3's removal",
}
_END_CAUSES = {
    EndCause.CITIES: "a network is large enough",
    EndCause.ROUND_LIMIT: "the round limit is reached",
}


def cities_text(cities: int) -> str:
    return "1 city" if cities == 1 else f"{cities} cities"


def describe_plant(variant: Variant, index: int) -> str:
    plant = variant.plants[index]
    fuel = "coal or oil" if plant.fuel == "hybrid" else plant.fuel
    burns = f"on {plant.amount} {fuel}" if plant.amount else "without fuel"
    return f"powers {cities_text(plant.cities)} {burns}"


def describe_end(cause: int) -> str:
    return _END_CAUSES[EndCause(cause)]


def describe_decision(event: RawEvent, name: str) -> str:
    if event.amount and event.subject in (Act.END_BUYING, Act.END_BUILDING, Act.END_POWERING):
        return ""
    kind = ACTION_LAYOUT[event.subject].kind
    subject = name.split()[1] if kind == "offer_higher" else name.partition(" ")[2]
    return f"{seat_name(event.player)} {_DECISIONS[kind].format(subject)}"


def describe_event(variant: Variant, event: RawEvent) -> str:
    who, subject, amount = seat_name(event.player), event.subject, event.amount
    match event.kind:
        case EventKind.ROUND:
            return f"Round {subject}"
        case EventKind.BID:
            return f"{who} bids {amount} for plant {variant.numbers[subject]}"
        case EventKind.SALE:
            return f"{who} buys plant {variant.numbers[subject]} for {amount}"
        case EventKind.PLANT_DRAWN:
            return f"Plant {variant.numbers[subject]} enters the market"
        case EventKind.PLANT_REMOVED:
            return f"Plant {variant.numbers[subject]} leaves the game: {_REMOVALS[Removal(amount)]}"
        case EventKind.PLANT_BURIED:
            return f"Plant {variant.numbers[subject]} goes under the deck"
        case EventKind.STEP_CARD:
            return "The step 3 card is drawn, and the deck is shuffled"
        case EventKind.STEP:
            return f"Step {subject} begins"
        case EventKind.FUEL_LOST:
            return f"{who} has no room for {amount} {FUELS[subject]}"
        case EventKind.FUEL_BOUGHT:
            return f"{who} pays {amount} for {FUELS[subject]}"
        case EventKind.CITY_BUILT:
            return f"{who} pays {amount} for {variant.cities[subject]}"
        case EventKind.INCOME:
            return f"{who} powers {cities_text(subject)} and earns {amount}"
        case EventKind.RESUPPLY:
            return f"The market receives {amount} {FUELS[subject]}"
        case EventKind.FINAL_POWER:
            return f"{who} can power {cities_text(amount)}"
    return f"This round is the last: {describe_end(subject)}"


def prompt(variant: Variant, state: Any) -> str:
    lot = None if state.lot == NONE else variant.numbers[state.lot]
    match state.phase:
        case Phase.OFFER:
            may_pass = state.round > 1 or variant.options.follows_summary("first_round")
            return "put a plant up for auction" + (", or pass" if may_pass else "")
        case Phase.BID:
            leader = seat_name(state.leader)
            return f"raise {leader}'s bid of {state.price} for plant {lot}, or drop out"
        case Phase.RAISE:
            return f"say how far above {state.price} to bid for plant {lot}"
        case Phase.SCRAP:
            return "scrap a plant"
        case Phase.DISCARD:
            return "give up one coal or one oil"
        case Phase.FUEL:
            return "buy fuel, or stop"
        case Phase.BUILD:
            return "build in a city, or stop"
        case Phase.POWER:
            player = max(state.player, state.forfeiter)
            cities, powered = count(state.network[player]), cities_powered(state, player)
            return f"run a plant, or stop with {powered} of {cities_text(cities)} powered"
    return "the game is over"


def why_illegal(variant: Variant, state: Any, derived: DerivedFacts, action: int, name: str) -> str:
    """The likeliest reason why the action is illegal. It only explains: the mask decides."""
    kind, _, part, _ = ACTION_LAYOUT[action]
    if name.startswith("unused"):
        return "these components do not use that action"
    if state.phase not in _PHASES_OF.get(kind, []):
        return f"the player is to {prompt(variant, state)}, and this is no way to do that"
    player = state.player

    def too_dear(price: int) -> str:
        return f"it takes {price} Elektro, and the player has {state.money[player]}"

    if kind == "pass":
        return "everyone must buy a plant in the first round"
    if kind in ("offer", "offer_higher"):
        if not has(derived.current, part):
            return "that plant is not in the current market"
        for seat, plant in variant.options.reserved_plants.items():
            if plant == variant.numbers[part] and seat != player:
                return f"that plant is reserved for seat {seat}"
        return too_dear(variant.numbers[part] + (kind == "offer_higher"))
    if kind in ("raise", "raise_more"):
        return too_dear(state.price + raised_by(action) + (kind == "raise_more"))
    if kind == "buy":
        price = derived.fuel_prices[part]
        if price is None:
            return f"the market has no {FUELS[part]}"
        return too_dear(price) if price > state.money[player] else "no plant has room for it"
    if kind == "build":
        price = derived.city_prices[part]
        return _why_not_built(variant, state, part) if price == NONE else too_dear(price)
    if not has(state.plants[player], part):
        return "the player does not own that plant"
    if kind == "scrap":
        return "the plant just bought cannot be scrapped"
    if has(state.running, part):
        return "that plant has already run"
    mix = Counter(name.partition(" on ")[2].split("+"))
    held = Counter(dict(zip(FUELS, state.fuel[player].tolist(), strict=True)))
    if mix <= held:
        return "with strict_storage, that fuel could not have lain on this plant"
    return "the fuel is lacking"


def _why_not_built(variant: Variant, state: Any, city: int) -> str:
    network = state.network[state.player]
    if city not in list(variant.areas.values())[state.area]:
        return "that city's region is not in play"
    if has(network, city):
        return "the player already has a house there"
    if count(network) >= of_seat(variant.components.supply.houses, state.player):
        return "the player has no house left"
    if state.houses[city] >= state.step:
        return f"that city is full in step {state.step}"
    if not network:
        return "a first house must go in an empty city"
    return "every path to it leads through a city where the player could build"


_PLAIN = (Act.PASS, Act.DROP, Act.END_BUYING, Act.END_BUILDING, Act.END_POWERING)


def action_names(variant: Variant) -> list[str]:
    """Each action's name in records and `parse_action`; "unused 97" if the components lack it."""
    names = {int(action): action.label.replace("_", " ") for action in _PLAIN}
    for index, (number, plant) in enumerate(zip(variant.numbers, variant.plants, strict=True)):
        names[Act.OFFER + index] = f"offer {number}"
        names[Act.OFFER_HIGHER + index] = f"offer {number} and raise"
        names[Act.SCRAP + index] = f"scrap {number}"
        names[Act.RUN + index * MIXES] = f"run {number}"
        for oil in range(plant.amount + 1 if plant.fuel == Fuel.HYBRID.label else 0):
            mix = "+".join(["coal"] * (plant.amount - oil) + ["oil"] * oil)
            names[Act.RUN + index * MIXES + oil] = f"run {number} on {mix}"
    for amount in range(1, MAX_RAISE + 1):
        names[Act.RAISE + amount - 1] = f"raise {amount}"
    names[Act.RAISE_MORE] = f"raise {MAX_RAISE} and more"
    for index, fuel in enumerate(FUELS):
        names[Act.DISCARD + index] = f"discard {fuel}"
        names[Act.BUY + index] = f"buy {fuel}"
    for index, city in enumerate(variant.cities):
        names[Act.BUILD + index] = f"build {city}"
    return [names.get(action, f"unused {action}") for action in range(NUM_ACTIONS)]

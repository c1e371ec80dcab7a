"""Fuel: its market, and what a player's plants can store."""

from future_energy_env.compiled import NOBODY, bit, note, only_if, rule
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.terms import (
    NUM_FUELS,
    EventKind,
    Fuel,
    other_hybrid_fuel,
    suits_hybrids,
)


@rule
def gain_plant(rules: Rules, state: Position, player: int, plant: int) -> None:
    state.plants[player] |= bit(plant)
    state.capacity[player] += rules.plant_cities[plant]
    state.burn[player, rules.plant_fuel[plant]] += rules.plant_amount[plant]


@rule
def lose_plant(rules: Rules, state: Position, player: int, plant: int) -> None:
    state.plants[player] &= ~bit(plant)
    state.capacity[player] -= rules.plant_cities[plant]
    state.burn[player, rules.plant_fuel[plant]] -= rules.plant_amount[plant]


@rule
def room_for(state: Position, player: int, fuel: int, runs: int) -> int:
    """How many more tokens of the fuel fit, if each plant stores enough for `runs` runs.

    Hybrids hold the coal and oil that the other plants have no room for.
    """
    room = runs * state.burn[player, fuel] - state.fuel[player, fuel]
    if not suits_hybrids(fuel):
        return room
    other = other_hybrid_fuel(fuel)
    spilt = max(0, state.fuel[player, other] - runs * state.burn[player, other])
    return room + max(0, runs * state.burn[player, Fuel.HYBRID] - spilt)


@rule
def token_price(rules: Rules, state: Position, fuel: int) -> int:
    """The price of the cheapest token of that fuel on the market."""
    return rules.fuel_price[fuel, state.fuel_market[fuel]]


@rule
def price_after(rules: Rules, state: Position, fuel: int, bought: int) -> int:
    """The price of the next token, once that many more have been bought."""
    return rules.fuel_price[fuel, max(0, state.fuel_market[fuel] - bought)]


@rule
def buyable_fuels(rules: Rules, state: Position, player: int) -> int:
    fuels = 0
    for fuel in range(NUM_FUELS):
        can_pay = token_price(rules, state, fuel) <= state.money[player]
        can_store = room_for(state, player, fuel, rules.market.storage) > 0
        fuels |= only_if((state.fuel_market[fuel] > 0) & can_pay & can_store, bit(fuel))
    return fuels


@rule
def buy_token(rules: Rules, state: Position, player: int, fuel: int) -> None:
    price = token_price(rules, state, fuel)
    state.money[player] -= price
    state.fuel_market[fuel] -= 1
    state.fuel[player, fuel] += 1
    note(state, EventKind.FUEL_BOUGHT, player, NOBODY, fuel, price)


@rule
def discard(rules: Rules, state: Position, player: int, fuel: int, tokens: int) -> None:
    """Return fuel to the supply after scrapping. With `scrapping="any"` it leaves the game."""
    state.fuel[player, fuel] -= tokens
    if not rules.scrapping_any:
        state.fuel_supply[fuel] += tokens
    note(state, EventKind.FUEL_LOST, player, NOBODY, fuel, tokens)


@rule
def discard_overflow(rules: Rules, state: Position, player: int) -> None:
    """Discard the fuel that has no room even if the hybrids held nothing else."""
    for fuel in range(NUM_FUELS):
        hybrids = state.burn[player, Fuel.HYBRID] if suits_hybrids(fuel) else 0
        overflow = state.fuel[player, fuel] - rules.market.storage * (
            state.burn[player, fuel] + hybrids
        )
        if overflow > 0:
            discard(rules, state, player, fuel, overflow)


@rule
def resupply(rules: Rules, state: Position) -> None:
    """Refill the market from the supply, by the table for this step."""
    for fuel in range(NUM_FUELS):
        spaces = rules.fuel_spaces[fuel] - state.fuel_market[fuel]
        tokens = min(rules.resupply[state.step - 1, fuel], state.fuel_supply[fuel], spaces)
        if tokens:
            state.fuel_supply[fuel] -= tokens
            state.fuel_market[fuel] += tokens
            note(state, EventKind.RESUPPLY, NOBODY, NOBODY, fuel, tokens)


@rule
def running_cost(rules: Rules, state: Position, plant: int) -> int:
    """What one run's fuel would cost on the market now."""
    burns = rules.plant_fuel[plant]
    if burns == Fuel.NONE:
        return 0
    first, second = (Fuel.COAL, Fuel.OIL) if burns == Fuel.HYBRID else (burns, burns)
    cost, other_cost = 0, 0
    for token in range(rules.plant_amount[plant]):
        cost += price_after(rules, state, first, token)
        other_cost += price_after(rules, state, second, token)
    return min(cost, other_cost)

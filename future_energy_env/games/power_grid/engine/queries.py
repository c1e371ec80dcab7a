"""Kernels through which the game's Python code asks the compiled rules."""

from future_energy_env.compiled import NOBODY, NONE, count, has, kernel, members
from future_energy_env.compiled.signatures import Numbers, Positions, RulesArray
from future_energy_env.games.power_grid.engine import fuel, market, network, power, rounds
from future_energy_env.games.power_grid.engine.terms import MAX_CITIES, UNREACHABLE, Phase


@kernel
def derived_facts(rules: RulesArray, states: Positions, powerable: Numbers, prices: Numbers) -> int:
    """Write what each player could power, and what each city costs the mover or else NONE.

    Returns the current market.
    """
    state = states[0]
    for player in range(len(powerable)):
        powerable[player] = power.powerable(rules[0], state, player)
    cities = network.open_cities(rules[0], state, state.player) if state.player != NOBODY else 0
    for city in range(len(prices)):
        price = network.city_price(rules[0], state, max(state.player, 0), city)
        prices[city] = price if has(cities, city) and price < UNREACHABLE else NONE
    return market.current_market(rules[0], state)


@kernel
def derive_fields(rules: RulesArray, states: Positions) -> int:
    """Compute the derived fields of a loaded position, whose `houses` and `plants` are set.

    Returns the player who is next by the turn order.
    """
    state = states[0]
    for city in range(MAX_CITIES):
        houses, state.houses[city] = state.houses[city], 0
        for slot in range(houses):
            network.put_house(rules[0], state, state.house[city, slot], city)
    if rules[0].building_through_full:
        network.find_paths(rules[0], state)
    for player in range(rules[0].num_players):
        plants, state.plants[player] = state.plants[player], 0
        for plant in members(plants):
            fuel.gain_plant(rules[0], state, player, plant)
        state.points[player] += count(state.network[player])
    if state.phase == Phase.OVER:
        rounds.score(rules[0], state)
    return rounds.next_waiting(rules[0], state)

"""What a player can reach this round: cities to build, and plants worth fuelling and running."""

from future_energy_agents.greedy.power_grid.plants import city_income
from future_energy_env.compiled import Ints, count, has, members, rule, scratch
from future_energy_env.games.power_grid.engine.fuel import price_after
from future_energy_env.games.power_grid.engine.network import city_price, open_cities
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.terms import (
    NUM_FUELS,
    PLANT_KINDS,
    UNREACHABLE,
    Fuel,
    Phase,
)

LOOKAHEAD = 8  # the most cities that a player is expected to build in one round
IMPOSSIBLE = 1 << 40
_CHAINING = 0.2  # the share of a connection's cost that the cities built before it save


@rule
def is_done_with(state: Position, player: int, phase: int) -> bool:
    """Whether the player has finished that phase of this round."""
    return state.phase > phase or (state.phase == phase and not has(state.waiting, player))


@rule
def building_costs(rules: Rules, state: Position, player: int, costs: Ints) -> None:
    """Write roughly what 1, 2, ... LOOKAHEAD more cities would cost in all."""
    for place in range(LOOKAHEAD):
        costs[place] = UNREACHABLE
    for city in members(open_cities(rules, state, player)):
        price = city_price(rules, state, player, city)
        if price < costs[LOOKAHEAD - 1]:
            for place in range(LOOKAHEAD):
                costs[place], price = min(costs[place], price), max(costs[place], price)
    slot = rules.prices.slots[state.step - 1]
    for place in range(1, LOOKAHEAD):
        price = costs[place]
        if state.network[player] == 0:
            price += slot // 2
        elif price >= UNREACHABLE and rules.building_through_full:
            price = 3 * slot  # building opens new paths
        else:
            price -= int(_CHAINING * max(0, price - slot))
        costs[place] = costs[place - 1] + price


@rule
def affordable(costs: Ints, money: int) -> int:
    cities = 0
    while cities < LOOKAHEAD and costs[cities] <= min(money, UNREACHABLE // 2):
        cities += 1
    return cities


@rule
def reachable_cities(rules: Rules, state: Position, player: int) -> int:
    """The size of network that the player's money allows by the end of this round."""
    cities = count(state.network[player])
    if is_done_with(state, player, Phase.BUILD):
        return cities
    costs = scratch(LOOKAHEAD)
    building_costs(rules, state, player, costs)
    return cities + affordable(costs, state.money[player])


@rule
def fuel_to_buy(rules: Rules, state: Position, plants: int, tokens: Ints) -> int:
    """Write the tokens that the player to move must buy to run these plants. Returns their cost."""
    for kind in range(PLANT_KINDS):
        tokens[kind] = -state.fuel[state.player, kind] if kind < NUM_FUELS else 0
    for plant in members(plants):
        tokens[rules.plant_fuel[plant]] += rules.plant_amount[plant]
    for _ in range(tokens[Fuel.HYBRID]):
        coal = price_after(rules, state, Fuel.COAL, max(0, tokens[Fuel.COAL]))
        oil = price_after(rules, state, Fuel.OIL, max(0, tokens[Fuel.OIL]))
        takes_coal = tokens[Fuel.COAL] < 0 or (tokens[Fuel.OIL] >= 0 and coal <= oil)
        tokens[Fuel.COAL if takes_coal else Fuel.OIL] += 1
    cost = 0
    for fuel in range(NUM_FUELS):
        if tokens[fuel] > state.fuel_market[fuel]:
            return IMPOSSIBLE
        for token in range(tokens[fuel]):
            cost += price_after(rules, state, fuel, token)
    return cost


@rule
def may_end_now(rules: Rules, state: Position) -> bool:
    """Whether anyone has the money to end the game this round."""
    cheapest = rules.prices.slots[0] + city_income(rules)
    for player in range(rules.num_players):
        lacking = rules.end_cities - count(state.network[player])
        could = lacking * cheapest <= state.money[player]
        if could and reachable_cities(rules, state, player) >= rules.end_cities:
            return True
    return state.round >= rules.max_rounds

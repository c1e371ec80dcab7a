"""Each seat's expected result, from a rough model of the rounds to come.

In the model cities and capacity come in fractions, and every round each player spends all their
money on powering as many cities as they can.
"""

from future_energy_agents.greedy.power_grid.estimates import LOOKAHEAD, building_costs, is_done_with
from future_energy_agents.greedy.power_grid.plants import city_income, next_scrapped
from future_energy_env.compiled import (
    NOBODY,
    NONE,
    Floats,
    count,
    has,
    members,
    rule,
    scratch,
    scratch_floats,
    squash,
)
from future_energy_env.games.power_grid.engine.fuel import running_cost, token_price
from future_energy_env.games.power_grid.engine.power import fuelled_output, remaining_output
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.rounds import adjusted_points
from future_energy_env.games.power_grid.engine.terms import (
    MAX_CITIES,
    MAX_PLAYERS,
    NUM_FUELS,
    Phase,
    is_auction,
)

# In units of the income that one more city brings:
_CITY = 3.2  # a city, some rounds from now
_CAPACITY = 1.6  # a city's worth of new plant
_FUEL = 0.25  # powering a city with a new plant
_MOST_ROUNDS = 12


@rule
def income(rules: Rules, cities: float) -> float:
    whole = min(int(cities), MAX_CITIES)
    return rules.prices.payout[whole] + (cities - whole) * (
        rules.prices.payout[whole + 1] - rules.prices.payout[whole]
    )


@rule
def most_powered(
    money: float, cities: float, capacity: float, city: float, plant: float, fuel: float
) -> float:
    """How many cities the money powers, at these prices for a city, for capacity and for fuel."""
    fuel += 1e-6
    return min(
        money / fuel,
        (money + cities * city) / (fuel + city),
        (money + capacity * plant) / (fuel + plant),
        (money + cities * city + capacity * plant) / (fuel + city + plant),
        MAX_CITIES,
    )


@rule
def evaluate(rules: Rules, state: Position, values: Floats) -> None:
    expected_cities(rules, state, values)
    for player in range(rules.num_players):
        values[player] += adjusted_points(rules, state, player)


@rule
def expected_cities(rules: Rules, state: Position, values: Floats) -> None:
    if state.end_cause != NONE:
        for player in range(rules.num_players):
            size = count(state.network[player])
            values[player] = size if rules.winner_connected else state.final_power[player]
            values[player] += 0.9 * squash(state.money[player], 50)
        return
    unit, phase = city_income(rules), state.phase
    money, cities = scratch_floats(MAX_PLAYERS), scratch_floats(MAX_PLAYERS)
    capacity, fuel = scratch_floats(MAX_PLAYERS), scratch_floats(MAX_PLAYERS)
    city, costs = scratch_floats(MAX_PLAYERS), scratch(LOOKAHEAD)
    largest = 0.0
    for player in range(rules.num_players):
        waits, plants = has(state.waiting, player), state.plants[player]
        cash, connected = float(state.money[player]), float(count(state.network[player]))
        output, bill = state.capacity[player], 0
        for plant in members(plants):
            bill += running_cost(rules, state, plant)
        # The highest bidder is taken to win, and whoever holds a plant too many to scrap.
        is_buying = player == state.leader and state.leader != NOBODY
        if is_buying:
            cash -= state.price
            output += rules.plant_cities[state.lot]
            bill += running_cost(rules, state, state.lot)
        if is_buying or count(plants) > rules.max_plants:
            scrapped = next_scrapped(rules, state, player)
            output -= 0 if scrapped == NONE else rules.plant_cities[scrapped]
            bill -= 0 if scrapped == NONE else running_cost(rules, state, scrapped)
        rate = (bill + _FUEL * unit) / (output + 1)
        stored = 0
        for kind in range(NUM_FUELS):
            price = min(token_price(rules, state, kind), rules.fuel_price[kind, 1])
            stored += state.fuel[player, kind] * price
        building_costs(rules, state, player, costs)
        nearby = min(costs[2] / 3, 2 * _CITY * unit) + 1e-6

        # The rest of this round.
        has_fuelled = is_done_with(state, player, Phase.FUEL)
        may_build = not is_done_with(state, player, Phase.BUILD)
        limit = float(output)
        if phase == Phase.POWER:
            limit = remaining_output(rules, state, player) if waits else 0
        elif has_fuelled:
            limit = fuelled_output(rules, state, player)
        ran = state.supplied if player == state.player else 0
        powered = min(limit + ran, connected + may_build * cash / nearby)
        if not has_fuelled:
            shops = _CAPACITY * unit if is_auction(phase) and waits and not is_buying else 1e6
            powered = most_powered(cash + min(stored, bill), connected, limit, nearby, shops, rate)
            cash -= max(0.0, powered - limit) * shops
        cash -= max(0.0, powered - connected) * nearby
        values[player] = powered + 0.5 * squash(max(0.0, cash), 50)
        cash += 0.8 * stored - rate * max(0.0, powered - ran)
        cash += income(rules, powered) if phase != Phase.POWER or waits else 0.0
        money[player], cities[player] = max(0.0, cash), max(connected, powered)
        capacity[player], fuel[player], city[player] = max(output, powered), rate, nearby
        largest = max(largest, cities[player])

    for _ in range(min(_MOST_ROUNDS, rules.max_rounds - state.round)):
        if largest >= rules.end_cities:
            return
        for player in range(rules.num_players):
            city[player] += 0.6 * (_CITY * unit - city[player])
            powered = most_powered(
                money[player],
                cities[player],
                capacity[player],
                city[player],
                _CAPACITY * unit,
                fuel[player],
            )
            fuel[player] += 0.25 * (_FUEL * unit - fuel[player])
            values[player], money[player] = powered, income(rules, powered)
            cities[player] = max(cities[player], powered)
            capacity[player] = max(capacity[player], powered)
            largest = max(largest, cities[player])

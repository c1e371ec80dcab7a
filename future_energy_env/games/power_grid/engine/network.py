"""Building: free slots, and the cheapest paths from each network."""

from future_energy_env.compiled import bit, count, has, lowest, members, only_if, rule, vectorised
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.terms import MAX_CITIES, UNREACHABLE, FirstCity


@rule
def first_cities(rules: Rules, state: Position, with_slot: int) -> int:
    """Where a network may begin. By default that is an empty city, as long as one is left."""
    empty = with_slot & ~state.full[1]
    if rules.first_city == FirstCity.EMPTY_IF_ANY:
        return empty if empty else with_slot
    return empty if rules.first_city == FirstCity.EMPTY_ONLY else with_slot


@rule
def open_cities(rules: Rules, state: Position, player: int) -> int:
    """The cities in play that have a slot for the player in this step."""
    if count(state.network[player]) >= rules.supply.houses[player]:
        return 0
    with_slot = rules.area_cities[state.area] & ~state.full[state.step]
    if state.network[player] == 0:
        return first_cities(rules, state, with_slot)
    return with_slot & ~state.network[player]


@rule
def city_price(rules: Rules, state: Position, player: int, city: int) -> int:
    """The price of a city's next slot plus the cheapest path to it; UNREACHABLE or more if none."""
    return rules.prices.slots[state.houses[city]] + state.path_cost[player, city]


@rule
def buildable_cities(rules: Rules, state: Position, player: int) -> int:
    cities, budget = 0, min(state.money[player], UNREACHABLE - 1)
    for city in members(open_cities(rules, state, player)):
        cities |= only_if(city_price(rules, state, player, city) <= budget, bit(city))
    return cities


@vectorised
def put_house(rules: Rules, state: Position, player: int, city: int) -> None:
    """Take the city's next slot. Paths are updated as if any city may be passed through."""
    is_first = state.network[player] == 0
    state.house[city, state.houses[city]] = player
    state.houses[city] += 1
    state.full[state.houses[city]] |= bit(city)
    state.network[player] |= bit(city)
    state.largest_network = max(state.largest_network, count(state.network[player]))
    area = state.area
    for other in range(MAX_CITIES):
        before = UNREACHABLE if is_first else state.path_cost[player, other]
        state.path_cost[player, other] = min(before, rules.distance[area, city, other])


@rule
def find_paths(rules: Rules, state: Position) -> None:
    """Path costs for `building="through_full"`, where only full or own cities are crossed."""
    in_play = rules.area_cities[state.area]
    for player in range(rules.num_players):
        improved = state.network[player]
        if improved == 0:
            continue
        for city in range(MAX_CITIES):
            state.path_cost[player, city] = 0 if has(improved, city) else UNREACHABLE
        while improved:
            city = lowest(improved)
            improved &= ~bit(city)
            for other in members(rules.neighbours[city] & in_play):
                cost = state.path_cost[player, city] + rules.connection_cost[city, other]
                if cost < state.path_cost[player, other]:
                    state.path_cost[player, other] = cost
                    improved |= bit(other) & state.full[state.step]

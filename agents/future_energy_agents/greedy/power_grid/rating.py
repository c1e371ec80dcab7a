"""Rating each legal action. Ending a phase is always rated zero."""

from future_energy_agents.greedy.power_grid.estimates import (
    LOOKAHEAD,
    affordable,
    building_costs,
    fuel_to_buy,
    may_end_now,
    reachable_cities,
)
from future_energy_agents.greedy.power_grid.plants import (
    city_income,
    keeping_worth,
    progress,
    rate_auction,
)
from future_energy_env.compiled import (
    NONE,
    Floats,
    Ints,
    count,
    has,
    members,
    next_subset,
    rule,
    scratch,
)
from future_energy_env.games.power_grid.engine.fuel import price_after, running_cost, token_price
from future_energy_env.games.power_grid.engine.network import city_price, open_cities
from future_energy_env.games.power_grid.engine.power import (
    cities_powered,
    covers,
    demand_and_output,
    fuelled_output,
    stock_of,
)
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.rounds import is_last_round
from future_energy_env.games.power_grid.engine.terms import (
    MIXES,
    PLANT_KINDS,
    Act,
    Fuel,
    Phase,
    plant_and_oil,
    suits_hybrids,
)

_DECISIVE = 20.0  # a gap in ratings so large that search hardly tries the other move
_STOCKPILE = 0.4  # how many rounds of rising prices buying ahead is worth
_STOCKPILE_MARGIN = 1.0
_RESERVE = 12.0  # money, in cities' income, to keep before building a city that has no power
_ROOM = 1.75  # the bonus for each open city near a new one
_CROWDING = 0.1  # the penalty for each rival's city near it


@rule
def rate_fuel(
    rules: Rules, state: Position, actions: Ints, num_actions: int, ratings: Floats
) -> None:
    """Fuel the plants that pay best, then buy ahead what is getting dearer with spare money."""
    player, plants = state.player, state.plants[state.player]
    cities, money = count(state.network[player]), state.money[player]
    costs, tokens = scratch(LOOKAHEAD), scratch(PLANT_KINDS)
    building_costs(rules, state, player, costs)
    is_last = may_end_now(rules, state)
    best, best_profit, best_powered, chosen = 0, rules.prices.payout[0], 0, plants
    while chosen:
        cost, output = (
            fuel_to_buy(rules, state, chosen, tokens),
            demand_and_output(rules, chosen)[1],
        )
        powered = min(output, cities + affordable(costs, money - cost))
        profit = rules.prices.payout[powered] - cost + is_last * powered * money
        if cost <= money and profit > best_profit:
            best, best_profit, best_powered = chosen, profit, powered
        chosen = next_subset(chosen, plants)
    spare = money - fuel_to_buy(rules, state, best, tokens)
    spare -= costs[best_powered - cities - 1] if best_powered > cities else 0

    needed = _DECISIVE
    for index in range(num_actions - 1):
        fuel = actions[index] - Act.BUY
        price, drain = token_price(rules, state, fuel), -rules.resupply[state.step - 1, fuel]
        for seat in range(rules.num_players):
            drain += (
                state.burn[seat, fuel] + suits_hybrids(fuel) * state.burn[seat, Fuel.HYBRID] // 2
            )
        later = price_after(rules, state, fuel, max(0, drain))
        if tokens[fuel] > 0:
            ratings[index], needed = needed + _DECISIVE, 0.0
        elif is_last or price > spare:
            ratings[index] = -_DECISIVE
        else:
            ratings[index] = 4 * (_STOCKPILE * (later - price) - _STOCKPILE_MARGIN)
            ratings[index] = min(ratings[index] - 2, _DECISIVE / 2)
    ratings[num_actions - 1] = 0


@rule
def would_win_now(rules: Rules, state: Position, cities: int) -> bool:
    """Whether the player to move would lead with that many cities, once the rest have built."""
    player = state.player
    own = cities if rules.winner_connected else min(cities, fuelled_output(rules, state, player))
    for rival in range(rules.num_players):
        if rival != player:
            theirs = reachable_cities(rules, state, rival)
            if not rules.winner_connected:
                theirs = min(theirs, fuelled_output(rules, state, rival))
            if theirs > own:
                return False
    return True


@rule
def best_city_rating(rules: Rules, state: Position, price: int) -> float:
    """The rating of building in the best city, against zero for stopping."""
    player, cities = state.player, count(state.network[state.player])
    scores = rules.winner_connected or cities < fuelled_output(rules, state, player)
    if is_last_round(rules, state):
        return _DECISIVE if scores else -_DECISIVE
    if cities + LOOKAHEAD >= rules.end_cities:
        reachable = reachable_cities(rules, state, player)
        if reachable >= rules.end_cities and would_win_now(rules, state, reachable):
            return _DECISIVE / 2
        if cities + 1 >= rules.end_cities:
            return -_DECISIVE / 4
    if cities < fuelled_output(rules, state, player):
        return _DECISIVE / 2
    reserve = _RESERVE * city_income(rules) * (1 + cities - min(cities, state.capacity[player]))
    return max(-_DECISIVE / 2, min(_DECISIVE / 4, (state.money[player] - price - reserve) / 4))


@rule
def rate_building(
    rules: Rules, state: Position, actions: Ints, num_actions: int, ratings: Floats
) -> None:
    """Prefer cheap cities and, early in the game, those with room to grow."""
    player, rivals = state.player, 0
    for seat in range(rules.num_players):
        rivals |= state.network[seat] if seat != player else 0
    cities, early = open_cities(rules, state, player), (1 - progress(rules, state)) ** 2
    best = 0
    for index in range(num_actions - 1):
        city = actions[index] - Act.BUILD
        near, around = rules.near[state.area, city, 0], rules.near[state.area, city, 1]
        room = _ROOM * (count(near & cities) + 0.5 * count(around & cities))
        ratings[index] = early * (room - _CROWDING * count(around & rivals))
        ratings[index] -= city_price(rules, state, player, city)
        best = index if ratings[index] > ratings[best] else best
    if num_actions > 1:
        price = city_price(rules, state, player, actions[best] - Act.BUILD)
        urge, top = best_city_rating(rules, state, price), ratings[best]
        for index in range(num_actions - 1):
            ratings[index] = urge + 2 * (ratings[index] - top)
    ratings[num_actions - 1] = 0


@rule
def rate_powering(
    rules: Rules, state: Position, actions: Ints, num_actions: int, ratings: Floats
) -> None:
    """Run the most profitable set of plants, hybrids last and on the cheaper fuel."""
    player, stock = state.player, stock_of(state, state.player)
    plants, cities = state.plants[player] & ~state.running, count(state.network[player])
    best, best_profit, chosen = 0, float(rules.prices.payout[cities_powered(state, player)]), plants
    while chosen:
        demand, output = demand_and_output(rules, chosen)
        output, cost = output + state.supplied, 0
        for plant in members(chosen):
            cost += running_cost(rules, state, plant)
        # Fuel in hand is worth less than it would cost now: it may never be needed.
        profit = rules.prices.payout[min(output, cities)] - (state.end_cause == NONE) * cost / 2
        if covers(stock, demand) and profit > best_profit:
            best, best_profit = chosen, profit
        chosen = next_subset(chosen, plants)
    prefers_oil = token_price(rules, state, Fuel.OIL) < token_price(rules, state, Fuel.COAL)
    first = 0
    for index in range(num_actions - 1):
        plant, oil = plant_and_oil(actions[index])
        ratings[index] = _DECISIVE if has(best, plant) else -_DECISIVE
        if rules.plant_fuel[plant] == Fuel.HYBRID:
            ratings[index] += (oil if prefers_oil else -oil) - 2 * MIXES
        first = index if ratings[index] > ratings[first] else first
    ratings[first] += 2 * _DECISIVE * (best != 0)  # one order is as good as another
    ratings[num_actions - 1] = 0


@rule
def rate(rules: Rules, state: Position, actions: Ints, num_actions: int, ratings: Floats) -> None:
    if state.phase == Phase.FUEL:
        rate_fuel(rules, state, actions, num_actions, ratings)
    elif state.phase == Phase.BUILD:
        rate_building(rules, state, actions, num_actions, ratings)
    elif state.phase == Phase.POWER:
        rate_powering(rules, state, actions, num_actions, ratings)
    elif state.phase == Phase.SCRAP:
        for index in range(num_actions):
            ratings[index] = -keeping_worth(rules, state, actions[index] - Act.SCRAP)
    elif state.phase == Phase.DISCARD:
        for index in range(num_actions):
            ratings[index] = -token_price(rules, state, actions[index] - Act.DISCARD)
    else:
        rate_auction(rules, state, actions, num_actions, ratings)

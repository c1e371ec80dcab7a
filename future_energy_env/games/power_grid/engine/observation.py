"""Writing a seat's observation, on top of a copy of the features that never change.

`features.py` names the blocks and their columns.
"""

import numpy as np

from future_energy_env.compiled import (
    NONE,
    Floats,
    bit,
    centred,
    copy_blank,
    count,
    has,
    members,
    rule,
    seat_from,
    squash,
)
from future_energy_env.games.power_grid.engine import features as at
from future_energy_env.games.power_grid.engine.features import (
    FuelFeature,
    GlobalFeature,
    PlantFeature,
    PlayerFeature,
    SiteFeature,
)
from future_energy_env.games.power_grid.engine.fuel import room_for, running_cost, token_price
from future_energy_env.games.power_grid.engine.market import current_market, deck_size
from future_energy_env.games.power_grid.engine.network import city_price, open_cities
from future_energy_env.games.power_grid.engine.power import remaining_output
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.rounds import is_last_round
from future_energy_env.games.power_grid.engine.terms import (
    MAX_CITIES,
    MAX_PLAYERS,
    NUM_FUELS,
    UNREACHABLE,
    Phase,
    StepCard,
    other_hybrid_fuel,
    suits_hybrids,
)

# `squash` of a number of cities. Looking it up is quicker than dividing, once for every site.
_COUNTS = np.arange(MAX_CITIES + 1, dtype=np.float32)
_HALF_AT_2, _HALF_AT_5 = _COUNTS / (_COUNTS + 2), _COUNTS / (_COUNTS + 5)


@rule
def observe_sites(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    area, rivals = state.area, 0
    for city in members(rules.area_cities[area]):
        free = state.step - state.houses[city]
        out[at.SITES + city * at.SITE_WIDTH + SiteFeature.FREE_SLOTS] = 0.25 * (1 + free)
    for player in range(rules.num_players):
        column = at.SITES + SiteFeature.HOUSE_0 + seat_from(rules, observer, player)
        for city in members(state.network[player]):
            out[column + city * at.SITE_WIDTH] = 1
        rivals |= state.network[player] if player != observer else 0

    cities, cheapest = open_cities(rules, state, observer), UNREACHABLE
    for city in members(cities):
        cheapest = min(cheapest, city_price(rules, state, observer, city))
    for city in members(cities):
        row, price = at.SITES + city * at.SITE_WIDTH, city_price(rules, state, observer, city)
        if price < UNREACHABLE:
            out[row + SiteFeature.CHEAPNESS] = 20 / (20 + price)
            out[row + SiteFeature.BARGAIN] = 3 / (3 + price - cheapest)
        around = rules.near[area, city, 1]
        out[row + SiteFeature.OPEN_NEAR] = _HALF_AT_2[count(rules.near[area, city, 0] & cities)]
        out[row + SiteFeature.OPEN_AROUND] = _HALF_AT_5[count(around & cities)]
        out[row + SiteFeature.RIVALS_AROUND] = _HALF_AT_2[count(around & rivals)]
    if cheapest < UNREACHABLE:
        out[at.GLOBALS + GlobalFeature.CHEAPEST_CITY] = 20 / (20 + cheapest)
        out[at.GLOBALS + GlobalFeature.CITY_BUDGET] = squash(
            state.money[observer], 2 * cheapest + 1
        )


@rule
def observe_plants(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    """`gain` is the capacity that a plant would add or, if owned, the cities it could power."""
    is_unseen = state.step_card == StepCard.DECK
    for place in range(0 if is_unseen else rules.plants_removed, state.pile_size):
        out[at.PLANTS + state.pile[place] * at.PLANT_WIDTH + PlantFeature.DECK] = 1
    for plant in members(state.buried):
        out[at.PLANTS + plant * at.PLANT_WIDTH + PlantFeature.DECK] = 0.5
    for player in range(rules.num_players):
        holder = (seat_from(rules, observer, player) + 1) / MAX_PLAYERS
        for plant in members(state.plants[player]):
            out[at.PLANTS + plant * at.PLANT_WIDTH + PlantFeature.HOLDER] = holder
    for plant in members(state.running | (0 if state.lot == NONE else bit(state.lot))):
        out[at.PLANTS + plant * at.PLANT_WIDTH + PlantFeature.MARKED] = 1

    supplied = state.supplied if observer == state.player else 0
    unpowered, weakest = max(0, count(state.network[observer]) - supplied), MAX_CITIES
    out[at.GLOBALS + GlobalFeature.UNPOWERED] = squash(unpowered, 1)
    for plant in members(state.plants[observer]):
        row = at.PLANTS + plant * at.PLANT_WIDTH
        weakest = min(weakest, rules.plant_cities[plant])
        out[row + PlantFeature.OWN] = 1
        out[row + PlantFeature.GAIN] = squash(min(rules.plant_cities[plant], unpowered), 2)
        out[row + PlantFeature.RUNNING_COST] = squash(running_cost(rules, state, plant), 8)

    replaced = weakest if count(state.plants[observer]) >= rules.max_plants else 0
    current, best_other = current_market(rules, state), 0
    for plant in members(state.market):
        row, gain = at.PLANTS + plant * at.PLANT_WIDTH, max(0, rules.plant_cities[plant] - replaced)
        out[row + (PlantFeature.CURRENT if has(current, plant) else PlantFeature.FUTURE)] = 1
        out[row + PlantFeature.GAIN] = squash(gain, 2)
        out[row + PlantFeature.RUNNING_COST] = squash(running_cost(rules, state, plant), 8)
        out[row + PlantFeature.PRICE_SHARE] = squash(
            rules.plant_number[plant], state.money[observer]
        )
        if plant == state.lot:
            out[at.GLOBALS + GlobalFeature.PRICE] = squash(state.price, 25)
            out[at.GLOBALS + GlobalFeature.PREMIUM] = squash(
                state.price - rules.plant_number[plant], 4
            )
            out[at.GLOBALS + GlobalFeature.PRICE_SHARE] = squash(state.price, state.money[observer])
            out[at.GLOBALS + GlobalFeature.LOT_GAIN] = out[row + PlantFeature.GAIN]
            out[at.GLOBALS + GlobalFeature.LOT_OUTPUT] = out[row + PlantFeature.OUTPUT]
            out[at.GLOBALS + GlobalFeature.LOT_RUNNING_COST] = out[row + PlantFeature.RUNNING_COST]
        elif has(current, plant):
            best_other = max(best_other, gain)
    out[at.GLOBALS + GlobalFeature.BEST_OTHER_GAIN] = squash(best_other, 2)


@rule
def observe_fuels(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    for fuel in range(NUM_FUELS):
        row, price = at.FUELS + fuel * at.FUEL_WIDTH, token_price(rules, state, fuel)
        scarcity = -rules.resupply[state.step - 1, fuel]
        for player in range(rules.num_players):
            scarcity += state.burn[player, fuel]
            column = FuelFeature.HELD_0 + seat_from(rules, observer, player)
            out[row + column] = squash(state.fuel[player, fuel], 3)
        lacking = state.burn[observer, fuel] - state.fuel[observer, fuel]
        out[row + FuelFeature.PRICE] = squash(price, 4)
        out[row + FuelFeature.MARKET] = state.fuel_market[fuel] / rules.fuel_spaces[fuel]
        out[row + FuelFeature.SUPPLY] = squash(state.fuel_supply[fuel], 6)
        out[row + FuelFeature.SCARCITY] = centred(scarcity, 3)
        out[row + FuelFeature.ROOM] = squash(
            max(0, room_for(state, observer, fuel, rules.market.storage)), 3
        )
        out[row + FuelFeature.SHORT] = squash(max(0, room_for(state, observer, fuel, 1)), 0.5)
        out[row + FuelFeature.SHORT_OWN_KIND] = squash(max(0, lacking), 0.5)
        if suits_hybrids(fuel):
            other = other_hybrid_fuel(fuel)
            out[row + FuelFeature.CHEAPER] = price <= token_price(rules, state, other)


@rule
def observe_players(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    own_fuelled, rival_cities, rival_capacity, rival_power = 0, 0, 0, 0
    for place in range(rules.num_players):
        player = state.order[place]
        row = at.PLAYERS + seat_from(rules, observer, player) * at.PLAYER_WIDTH
        cities = count(state.network[player])
        fuelled = remaining_output(rules, state, player)
        fuelled += state.supplied if player == state.player else 0
        powered = min(cities, fuelled) if state.end_cause == NONE else state.final_power[player]
        out[row + PlayerFeature.SEATED] = 1
        out[row + PlayerFeature.TO_MOVE] = player == state.player
        out[row + PlayerFeature.TURN_ORDER] = place / (rules.num_players - 1)
        out[row + PlayerFeature.WAITING] = has(state.waiting, player)
        out[row + PlayerFeature.CHOOSER] = player == state.chooser
        out[row + PlayerFeature.BIDDING] = has(state.bidders, player)
        out[row + PlayerFeature.LEADER] = player == state.leader
        out[row + PlayerFeature.MONEY] = squash(state.money[player], 60)
        out[row + PlayerFeature.CITIES] = cities / rules.supply.houses[player]
        out[row + PlayerFeature.PLANTS] = count(state.plants[player]) / (rules.max_plants + 1)
        out[row + PlayerFeature.CAPACITY] = squash(state.capacity[player], 10)
        out[row + PlayerFeature.FUELLED] = squash(fuelled, 10)
        out[row + PlayerFeature.POWERED] = powered / rules.supply.houses[player]
        out[row + PlayerFeature.CITIES_TO_END] = squash(max(0, rules.end_cities - cities), 4)
        if player == observer:
            own_fuelled = fuelled
        else:
            rival_cities, rival_power = max(rival_cities, cities), max(rival_power, powered)
            rival_capacity = max(rival_capacity, state.capacity[player])

    row, cities, capacity = at.GLOBALS, count(state.network[observer]), state.capacity[observer]
    out[row + GlobalFeature.MONEY] = squash(state.money[observer], 30)
    out[row + GlobalFeature.CITIES] = squash(cities, 4)
    out[row + GlobalFeature.SPARE_CAPACITY] = centred(capacity - cities, 3)
    out[row + GlobalFeature.SPARE_POWER] = centred(own_fuelled - cities, 3)
    out[row + GlobalFeature.LACKS_CAPACITY] = capacity <= cities
    out[row + GlobalFeature.LACKS_POWER] = own_fuelled <= cities
    out[row + GlobalFeature.UNFUELLED] = squash(capacity - own_fuelled, 2)
    out[row + GlobalFeature.CITY_INCOME] = squash(
        rules.prices.payout[cities + 1] - rules.prices.payout[cities], 8
    )
    out[row + GlobalFeature.NEXT_CITY_ENDS] = cities + 1 >= rules.end_cities
    out[row + GlobalFeature.CITY_LEAD] = centred(cities - rival_cities, 2)
    out[row + GlobalFeature.CAPACITY_LEAD] = centred(capacity - rival_capacity, 2)
    out[row + GlobalFeature.POWER_LEAD] = centred(min(cities, own_fuelled) - rival_power, 2)


@rule
def observe(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    copy_blank(out, rules.blank_observation, rules.blank_bytes, 0)
    observe_sites(rules, state, observer, out)
    observe_plants(rules, state, observer, out)
    observe_fuels(rules, state, observer, out)
    observe_players(rules, state, observer, out)

    row, to_end = at.GLOBALS, max(0, rules.end_cities - state.largest_network)
    to_step2 = max(0, rules.step2_cities - state.largest_network)
    rivals = (state.bidders if state.phase == Phase.BID else state.waiting) & ~bit(observer)
    out[row + GlobalFeature.ROUND] = squash(state.round, 6)
    out[row + GlobalFeature.ROUNDS_LEFT] = squash(rules.max_rounds - state.round, 4)
    out[row + GlobalFeature.LAST_ROUND] = is_last_round(rules, state)
    out[row + GlobalFeature.STEP_2] = state.step >= 2
    out[row + GlobalFeature.STEP_3] = state.step == 3
    out[row + GlobalFeature.STEP_CARD] = 0.5 * state.step_card
    out[row + GlobalFeature.DECK] = squash(deck_size(rules, state), 8)
    out[row + GlobalFeature.CITIES_TO_STEP_2] = squash(to_step2, 2)
    out[row + GlobalFeature.CITIES_TO_END] = squash(to_end, 4)
    out[row + GlobalFeature.HAS_SOLD] = state.has_sold
    out[row + GlobalFeature.RIVALS_WAITING] = squash(count(rivals), 1)
    out[at.PHASES + state.phase] = 1

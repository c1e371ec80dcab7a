"""What a plant is worth to a player, and so what to offer, bid and scrap.

Weights are in units of the income that one more city brings, so they follow the components.
"""

from future_energy_env.compiled import NONE, Floats, Ints, bit, count, members, rule
from future_energy_env.games.power_grid.engine.auction import must_buy
from future_energy_env.games.power_grid.engine.fuel import running_cost
from future_energy_env.games.power_grid.engine.market import current_market
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.terms import MAX_RAISE, Act, Phase, kind_of

_ANY_PLANT = 0.25
_NEEDED_SOON = 1.0  # for each city of capacity that the next build would use
_NEEDED_LATER = 0.85  # for each that the end of the game will need
_NEEDED_LATE = 1.7  # added to `_NEEDED_LATER` in step with the game's progress
_FUEL_RUNS = 3.5  # how many runs of a plant's fuel cost count, early in the game
_GROWTH = 0.6  # cities that the next build is expected to add, at the least
_CITY_COST = 10.0  # the money that adds one more
_ALTERNATIVE = 0.8  # the chance of getting another plant at face value
_SCRAP_FUEL_RUNS = 1.0
_JUMP = 8.0  # a raise above the least is rated down by this for each Elektro


@rule
def city_income(rules: Rules) -> float:
    """The mean income that one more powered city brings."""
    return max(
        1.0, (rules.prices.payout[rules.end_cities] - rules.prices.payout[0]) / rules.end_cities
    )


@rule
def progress(rules: Rules, state: Position) -> float:
    """How far the game has come, from 0 to 1."""
    by_cities = state.largest_network / rules.end_cities
    return min(1.0, max(by_cities, state.round / rules.max_rounds))


@rule
def keeping_worth(rules: Rules, state: Position, plant: int) -> float:
    runs = _SCRAP_FUEL_RUNS * (1.1 - progress(rules, state))
    return rules.plant_cities[plant] * city_income(rules) - runs * running_cost(rules, state, plant)


@rule
def next_scrapped(rules: Rules, state: Position, player: int) -> int:
    """The plant that the player would scrap after buying another, or NONE."""
    weakest, least = NONE, 0.0
    if count(state.plants[player]) >= rules.max_plants:
        for plant in members(state.plants[player]):
            worth = keeping_worth(rules, state, plant)
            if weakest == NONE or worth < least:
                weakest, least = plant, worth
    return weakest


@rule
def plant_worth(rules: Rules, state: Position, plant: int, scrapped: int) -> float:
    """The most that the player to move would pay for the plant, if it replaces `scrapped`."""
    player, unit, late = state.player, city_income(rules), progress(rules, state)
    gain, dearer = rules.plant_cities[plant], running_cost(rules, state, plant)
    if scrapped != NONE:
        gain -= rules.plant_cities[scrapped]
        dearer -= running_cost(rules, state, scrapped)
    capacity = state.capacity[player]
    growth = _GROWTH + max(0, state.money[player] - rules.plant_number[plant]) / (_CITY_COST * unit)
    soon = min(gain, max(0.0, count(state.network[player]) + growth - capacity))
    later = min(gain, max(0, max(rules.end_cities, state.largest_network) + 2 - capacity))
    worth = _ANY_PLANT + _NEEDED_SOON * soon + (_NEEDED_LATER + _NEEDED_LATE * late) * later
    return unit * worth - _FUEL_RUNS * (1.1 - late) * dearer


@rule
def rate_auction(
    rules: Rules, state: Position, actions: Ints, num_actions: int, ratings: Floats
) -> None:
    """Rate a bid by the plant's worth less its price. Passing and dropping out are zero."""
    scrapped, limit = next_scrapped(rules, state, state.player), 0.0
    if state.phase != Phase.OFFER:
        # For one who must buy, the alternative may be a loss.
        other = -city_income(rules) if must_buy(rules, state) else 0.0
        for plant in members(current_market(rules, state) & ~bit(state.lot)):
            if rules.plant_number[plant] <= state.money[state.player]:
                other = max(
                    other, plant_worth(rules, state, plant, scrapped) - rules.plant_number[plant]
                )
        limit = plant_worth(rules, state, state.lot, scrapped) - _ALTERNATIVE * other
    for index in range(num_actions):
        action, kind, rating = actions[index], kind_of(actions[index]), 0.0
        if kind == Act.OFFER:
            plant = action - Act.OFFER
            rating = plant_worth(rules, state, plant, scrapped) - rules.plant_number[plant]
            limit = min(limit, rating)
        elif kind == Act.OFFER_HIGHER:
            rating = limit - 4 * _JUMP  # below every offer at face value, which come first
        elif kind == Act.RAISE or kind == Act.RAISE_MORE:
            jump = action - Act.RAISE
            rating = min(limit - state.price - 1, MAX_RAISE) - (_JUMP * (jump + 2) if jump else 0)
        ratings[index] = rating

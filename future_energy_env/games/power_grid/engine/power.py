"""Running plants: one at a time, and the best choice of them."""

from future_energy_env.core.kit import allow, bit, count, members, rule
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.terms import MIXES, Act, Fuel

_SPARE_BITS = 0x80_80_80_80_80


@rule
def tally(coal: int, oil: int, garbage: int, uranium: int, hybrid: int) -> int:
    """Amounts of fuel as one number that can be added: a byte each, and one for coal or oil."""
    return coal | oil << 8 | garbage << 16 | uranium << 24 | (coal + oil + hybrid) << 32


@rule
def covers(stock: int, demand: int) -> bool:
    """Whether no byte of one tally is less than that of the other."""
    return ((stock | _SPARE_BITS) - demand) & _SPARE_BITS == _SPARE_BITS


@rule
def stock_of(state: Position, player: int) -> int:
    coal, oil = state.fuel[player, Fuel.COAL], state.fuel[player, Fuel.OIL]
    return tally(coal, oil, state.fuel[player, Fuel.GARBAGE], state.fuel[player, Fuel.URANIUM], 0)


@rule
def best_output(rules: Rules, plants: int, stock: int) -> int:
    """The most cities that some of the plants can power together from the stock."""
    best, chosen = 0, plants
    while chosen and stock:
        demand, output = 0, 0
        for plant in members(chosen):
            demand += rules.demand[plant]
            output += rules.output[plant]
        if covers(stock, demand):
            if chosen == plants:
                return output
            best = max(best, output)
        chosen = (chosen - 1) & plants  # the next subset
    for plant in members(0 if stock else plants):
        best += rules.output[plant] * (rules.demand[plant] == 0)
    return best


@rule
def powerable(rules: Rules, state: Position, player: int) -> int:
    """The most cities of their own that the player could power now."""
    output = best_output(rules, state.plants[player], stock_of(state, player))
    return min(output, count(state.network[player]))


@rule
def allow_runs(rules: Rules, state: Position) -> None:
    player = state.player
    for plant in members(state.plants[player] & ~state.running):
        burns, amount = rules.burns[plant], rules.amount[plant]
        if burns == Fuel.HYBRID:
            least_oil = max(0, amount - state.fuel[player, Fuel.COAL])
            for oil in range(least_oil, min(amount, state.fuel[player, Fuel.OIL]) + 1):
                allow(state, Act.RUN + plant * MIXES + oil)
        elif burns == Fuel.NONE or state.fuel[player, burns] >= amount:
            allow(state, Act.RUN + plant * MIXES)


@rule
def run_plant(rules: Rules, state: Position, plant: int, hybrid_oil: int) -> None:
    player, burns = state.player, rules.burns[plant]
    state.running |= bit(plant)
    state.supplied += rules.output[plant]
    if burns != Fuel.NONE:
        fuel = Fuel.COAL if burns == Fuel.HYBRID else burns
        state.fuel[player, fuel] -= rules.amount[plant] - hybrid_oil
        state.fuel_supply[fuel] += rules.amount[plant] - hybrid_oil
        state.fuel[player, Fuel.OIL] -= hybrid_oil
        state.fuel_supply[Fuel.OIL] += hybrid_oil

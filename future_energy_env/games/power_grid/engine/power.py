"""Phase 5: running plants one at a time, and the most cities that a player could power."""

from future_energy_env.compiled import allow, bit, count, members, next_subset, rule
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.terms import Fuel, run_action

# The top bit of each byte. Subtracting packed amounts clears it in any byte that falls short.
_SPARE_BITS = 0x80_80_80_80_80


@rule
def pack_fuel(coal: int, oil: int, garbage: int, uranium: int, hybrid: int) -> int:
    """Amounts of fuel packed into one integer, so that they can be added and compared at once.

    Each fuel has a byte. A fifth byte holds coal plus oil plus what hybrids burn of either.
    """
    return coal | oil << 8 | garbage << 16 | uranium << 24 | (coal + oil + hybrid) << 32


@rule
def covers(stock: int, demand: int) -> bool:
    """Whether a packed stock holds at least the packed demand of every fuel."""
    return ((stock | _SPARE_BITS) - demand) & _SPARE_BITS == _SPARE_BITS


@rule
def stock_of(state: Position, player: int) -> int:
    coal, oil = state.fuel[player, Fuel.COAL], state.fuel[player, Fuel.OIL]
    return pack_fuel(
        coal, oil, state.fuel[player, Fuel.GARBAGE], state.fuel[player, Fuel.URANIUM], 0
    )


@rule
def demand_and_output(rules: Rules, plants: int) -> tuple[int, int]:
    """The packed fuel needed to run all these plants, and the cities that they then power."""
    demand = output = 0
    for plant in members(plants):
        demand += rules.plant_demand[plant]
        output += rules.plant_cities[plant]
    return demand, output


@rule
def best_output(rules: Rules, plants: int, stock: int) -> int:
    """The most cities that some of the plants can power together from the stock."""
    best = 0
    if stock == 0:  # a common case that needs no search
        for plant in members(plants):
            best += rules.plant_cities[plant] if rules.plant_demand[plant] == 0 else 0
        return best
    chosen = plants
    while chosen:
        demand, output = demand_and_output(rules, chosen)
        if covers(stock, demand):
            if chosen == plants:
                return output
            best = max(best, output)
        chosen = next_subset(chosen, plants)
    return best


@rule
def fuelled_output(rules: Rules, state: Position, player: int) -> int:
    """The most cities that the player's plants could power with the fuel in hand."""
    return best_output(rules, state.plants[player], stock_of(state, player))


@rule
def remaining_output(rules: Rules, state: Position, player: int) -> int:
    """The most cities that the fuel in hand could power in the plants that have not run yet."""
    return best_output(rules, state.plants[player] & ~state.running, stock_of(state, player))


@rule
def cities_powered(state: Position, player: int) -> int:
    """The player's cities that the plants run so far have powered. Any surplus is lost."""
    return min(state.supplied, count(state.network[player]))


@rule
def powerable(rules: Rules, state: Position, player: int) -> int:
    """The most cities of their own that the player could power now."""
    return min(fuelled_output(rules, state, player), count(state.network[player]))


@rule
def storage_left(rules: Rules, state: Position, kind: int) -> int:
    """Storage on the mover's plants of that kind, less the spaces of the tokens burnt this turn."""
    places = rules.market.storage * state.burn[state.player, kind]
    for plant in members(state.running):
        places -= rules.plant_amount[plant] if rules.plant_fuel[plant] == kind else 0
    return places


@rule
def could_lie_on_hybrid(rules: Rules, state: Position, coal: int, oil: int) -> bool:
    """For `strict_storage`: whether this mix could lie on a hybrid, with room for all other fuel.

    Only hybrids need the test. Some mix always passes it, so it never lowers the best output.
    """
    held, on_hybrids = state.fuel, coal + oil
    for fuel, burnt in ((Fuel.COAL, coal), (Fuel.OIL, oil)):
        on_hybrids += max(0, held[state.player, fuel] - burnt - storage_left(rules, state, fuel))
    return on_hybrids <= storage_left(rules, state, Fuel.HYBRID)


@rule
def allow_runs(rules: Rules, state: Position) -> None:
    player = state.player
    for plant in members(state.plants[player] & ~state.running):
        burns, amount = rules.plant_fuel[plant], rules.plant_amount[plant]
        if burns == Fuel.HYBRID:
            least_oil = max(0, amount - state.fuel[player, Fuel.COAL])
            for oil in range(least_oil, min(amount, state.fuel[player, Fuel.OIL]) + 1):
                if not rules.strict_storage or could_lie_on_hybrid(rules, state, amount - oil, oil):
                    allow(state, run_action(plant, oil))
        elif burns == Fuel.NONE or state.fuel[player, burns] >= amount:
            allow(state, run_action(plant, 0))


@rule
def burn(state: Position, fuel: int, tokens: int) -> None:
    """Burnt fuel returns to the supply."""
    state.fuel[state.player, fuel] -= tokens
    state.fuel_supply[fuel] += tokens


@rule
def run_plant(rules: Rules, state: Position, plant: int, hybrid_oil: int) -> None:
    fuel, amount = rules.plant_fuel[plant], rules.plant_amount[plant]
    state.running |= bit(plant)
    state.supplied += rules.plant_cities[plant]
    if fuel == Fuel.HYBRID:
        burn(state, Fuel.COAL, amount - hybrid_oil)
        burn(state, Fuel.OIL, hybrid_oil)
    elif fuel != Fuel.NONE:
        burn(state, fuel, amount)

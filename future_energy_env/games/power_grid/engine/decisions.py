"""What is legal in each phase, and what each action leads to."""

from future_energy_env.compiled import allow, allow_set, bit, rule
from future_energy_env.games.power_grid.engine.auction import (
    allow_offers,
    allow_raises,
    play_bid,
    play_scrap,
    scrappable,
)
from future_energy_env.games.power_grid.engine.fuel import buy_token, buyable_fuels
from future_energy_env.games.power_grid.engine.network import buildable_cities
from future_energy_env.games.power_grid.engine.power import allow_runs, run_plant
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.rounds import (
    begin_phase,
    build,
    collect_income,
    end_building,
    end_round,
    next_auction,
    next_waiting,
)
from future_energy_env.games.power_grid.engine.terms import (
    Act,
    Fuel,
    Phase,
    is_auction,
    kind_of,
    plant_and_oil,
)


@rule
def list_legal(rules: Rules, state: Position) -> bool:
    """Allow the legal actions. Returns whether to ask the player even if there is only one."""
    player, phase = state.player, state.phase
    if phase == Phase.FUEL:
        allow_set(state, Act.BUY, buyable_fuels(rules, state, player))
        allow(state, Act.END_BUYING)
    elif phase == Phase.BUILD:
        allow_set(state, Act.BUILD, buildable_cities(rules, state, player))
        allow(state, Act.END_BUILDING)
    elif phase == Phase.POWER:
        allow_runs(rules, state)
        allow(state, Act.END_POWERING)
    elif phase == Phase.OFFER:
        allow_offers(rules, state)
    elif phase == Phase.SCRAP:
        allow_set(state, Act.SCRAP, scrappable(rules, state))
    elif phase == Phase.DISCARD:
        allow_set(state, Act.DISCARD, bit(Fuel.COAL) | bit(Fuel.OIL))
    else:
        allow_raises(state)
    return rules.ask_forced


@rule
def play_auction(rules: Rules, state: Position, action: int) -> None:
    goes_on = False
    if action == Act.PASS:
        state.waiting &= ~bit(state.player)
    elif state.phase == Phase.SCRAP or state.phase == Phase.DISCARD:
        goes_on = play_scrap(rules, state, action)
    else:
        goes_on = play_bid(rules, state, action)
    if not goes_on:
        next_auction(rules, state)


@rule
def end_turn(rules: Rules, state: Position) -> None:
    """The player is done buying fuel, building or powering."""
    if state.phase == Phase.POWER:
        collect_income(rules, state)
    state.waiting &= ~bit(state.player)
    if state.waiting:
        state.player = next_waiting(rules, state)
    elif state.phase == Phase.FUEL:
        begin_phase(rules, state, Phase.BUILD)
    elif state.phase == Phase.BUILD:
        end_building(rules, state)
    else:
        end_round(rules, state)


@rule
def play(rules: Rules, state: Position, action: int) -> None:
    kind = kind_of(action)
    if is_auction(state.phase):
        play_auction(rules, state, action)
    elif kind == Act.BUY:
        buy_token(rules, state, state.player, action - Act.BUY)
    elif kind == Act.BUILD:
        build(rules, state, action - Act.BUILD)
    elif kind == Act.RUN:
        plant, hybrid_oil = plant_and_oil(action)
        run_plant(rules, state, plant, hybrid_oil)
    else:
        end_turn(rules, state)

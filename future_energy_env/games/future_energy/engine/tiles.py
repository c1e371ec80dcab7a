"""Building on a site, and the action of the tile that lay there."""

from future_energy_env.core.kit import NOBODY, NONE, note, rule
from future_energy_env.games.future_energy.engine.board import put_plants, remove_tile
from future_energy_env.games.future_energy.engine.contracts import take_plants
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import (
    CONTRACT_SPACES,
    Effect,
    Event,
    Phase,
    Tile,
)


@rule
def arrive(state: Position) -> None:
    """The crew has reached a tile, which the player takes."""
    state.built_tile = state.tile[state.crew]
    state.built_ground = state.ground[state.crew]
    remove_tile(state, state.crew)
    state.visited = state.passes = 0
    state.phase = state.window = Phase.BUILD
    note(state, Event.TILE_TAKEN, state.turn, NOBODY, state.built_tile, 1)


@rule
def build(rules: Rules, state: Position, player: int, slot: int, site: int, plants: int) -> None:
    put_plants(rules, state, player, site, plants)
    note(state, Event.PLANT_BUILT, player, NOBODY, site, plants)
    take_plants(rules, state, player, slot, plants)


@rule
def plants_given(rules: Rules, state: Position, player: int, slot: int) -> int:
    """On an oil site a doubled space gives both its plants, if both fit."""
    if state.built_tile != Tile.OIL:
        return 1
    room = rules.plants_per_site - state.plants[player, state.crew]
    return min(room, state.on_contract[slot // CONTRACT_SPACES, slot % CONTRACT_SPACES])


@rule
def build_at_crew(rules: Rules, state: Position, player: int, slot: int) -> None:
    build(rules, state, player, slot, state.crew, plants_given(rules, state, player, slot))


@rule
def gain_money(state: Position, amount: int) -> None:
    state.money[state.turn] += amount
    note(state, Event.INCOME, state.turn, NOBODY, 0, amount)


@rule
def begin_effect(state: Position, effect: int, amount: int, optional: bool) -> bool:
    """Returns whether the effect needs decisions; if not, it has happened."""
    if effect == Effect.MONEY:
        gain_money(state, amount)
        return False
    if effect == Effect.POINTS:
        state.points[state.turn] += amount
        state.ground_points[state.turn] += amount
        note(state, Event.GROUND_POINTS, state.turn, NOBODY, 0, amount)
        return False
    state.phase = Phase.EFFECT
    state.effect, state.amount, state.optional = effect, amount, optional
    return True


@rule
def draw_certificate(rules: Rules, state: Position) -> None:
    if state.certificate_stack_size:
        state.certificate_stack_size -= 1
        value = state.certificate_stack[state.certificate_stack_size]
        state.certificate_stack[state.certificate_stack_size] = 0
        state.certificates[state.turn, value] += 1
        note(state, Event.CERTIFICATE, state.turn, NOBODY, 0, rules.certificate_points[value])


@rule
def store_nuclear(rules: Rules, state: Position) -> bool:
    """With the nuclear board. Returns whether the player must choose where the tile goes."""
    player = state.turn
    if state.nuclear_board[player] >= rules.nuclear_board_size:
        state.collection[player, Tile.NUCLEAR] += rules.public_contracts
        return False
    if rules.public_contracts:
        return begin_effect(state, Effect.STORE_NUCLEAR, 1, False)
    state.nuclear_board[player] += 1
    return False


@rule
def use_tile(rules: Rules, state: Position, tile: int, ground: int) -> bool:
    """Store the tile and start its action. Returns whether that needs decisions."""
    player = state.turn
    if tile == Tile.INVESTOR and state.investors[player] < rules.max_investors:
        state.investors[player] += 1
        return False
    if tile == Tile.ENGINEER and state.engineers[player] < rules.max_engineers:
        state.engineers[player] += 1
        return False
    if tile == Tile.NUCLEAR and rules.new_grounds:
        return store_nuclear(rules, state)

    if tile >= Tile.INVESTOR:
        state.substitutes[player] += rules.public_contracts
    else:
        state.collection[player, tile] += rules.public_contracts

    if tile == Tile.COAL:
        return begin_effect(state, Effect.RETURN_PLANT, 1, True)
    if tile == Tile.NUCLEAR:
        return begin_effect(state, Effect.LINES, 1, True)
    if tile == Tile.OIL and rules.oil_extras:
        return begin_effect(state, Effect.OIL_EXTRAS, rules.oil_extras, True)
    if tile == Tile.GAS:
        draw_certificate(rules, state)
    elif tile == Tile.GROUND and ground == NONE:
        gain_money(state, rules.ground_payout)
    elif tile == Tile.GROUND:
        note(state, Event.NEW_GROUND, player, NOBODY, ground, 1)
        return begin_effect(state, rules.ground_effect[ground], rules.ground_amount[ground], True)
    return False

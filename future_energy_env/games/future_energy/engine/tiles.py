"""Building on a site, and the action of the tile that lay there."""

from future_energy_env.compiled import NOBODY, NONE, note, rule
from future_energy_env.games.future_energy.engine.board import put_plants, remove_tile, room_on_site
from future_energy_env.games.future_energy.engine.contracts import take_plants
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import (
    CONTRACT_SPACES,
    Effect,
    EventKind,
    Phase,
    Tile,
    is_fuel,
)


@rule
def arrive(state: Position) -> None:
    """The crew has reached a tile: the player takes it, and must now build there."""
    state.built_tile = state.tile[state.crew]
    state.built_ground = state.ground[state.crew]
    remove_tile(state, state.crew)
    state.visited = state.passes = 0
    state.phase = state.window = Phase.BUILD
    note(state, EventKind.TILE_TAKEN, state.turn, NOBODY, state.built_tile, 1)


@rule
def build(rules: Rules, state: Position, player: int, slot: int, site: int, plants: int) -> None:
    put_plants(rules, state, player, site, plants)
    note(state, EventKind.PLANT_BUILT, player, NOBODY, site, plants)
    take_plants(rules, state, player, slot, plants)


@rule
def plants_given(rules: Rules, state: Position, player: int, slot: int) -> int:
    """A contract's space gives one plant. A doubled one gives an oil site both, if they fit."""
    if state.built_tile != Tile.OIL:
        return 1
    room = room_on_site(rules, state, player, state.crew)
    return min(room, state.on_contract[slot // CONTRACT_SPACES, slot % CONTRACT_SPACES])


@rule
def build_at_crew(rules: Rules, state: Position, player: int, slot: int) -> None:
    build(rules, state, player, slot, state.crew, plants_given(rules, state, player, slot))


@rule
def gain_money(state: Position, amount: int) -> None:
    state.money[state.turn] += amount
    note(state, EventKind.INCOME, state.turn, NOBODY, 0, amount)


@rule
def begin_effect(state: Position, effect: int, amount: int) -> bool:
    """Start an effect. Returns whether it needs decisions; if not, it is already done."""
    if effect == Effect.MONEY:
        gain_money(state, amount)
        return False
    if effect == Effect.POINTS:
        state.points[state.turn] += amount
        state.ground_points[state.turn] += amount
        note(state, EventKind.GROUND_POINTS, state.turn, NOBODY, 0, amount)
        return False
    state.phase = Phase.EFFECT
    state.effect, state.amount, state.optional = effect, amount, False
    return True


@rule
def offer_effect(state: Position, effect: int, amount: int) -> bool:
    """As `begin_effect`, but the player may decline it."""
    state.optional = begin_effect(state, effect, amount)
    return state.optional


@rule
def draw_certificate(rules: Rules, state: Position) -> None:
    if state.certificate_stack_size:
        state.certificate_stack_size -= 1
        value = state.certificate_stack[state.certificate_stack_size]
        state.certificate_stack[state.certificate_stack_size] = 0
        state.certificates[state.turn, value] += 1
        note(state, EventKind.CERTIFICATE, state.turn, NOBODY, 0, rules.certificate_points[value])


@rule
def has_room_on_board(rules: Rules, state: Position, player: int, tile: int) -> bool:
    """Whether the player's board has room for another investor, engineer or nuclear tile."""
    if tile == Tile.INVESTOR:
        return state.investors[player] < rules.limits.investors
    if tile == Tile.ENGINEER:
        return state.engineers[player] < rules.limits.engineers
    return state.nuclear_board[player] < rules.limits.nuclear_board


@rule
def collect_tile(rules: Rules, state: Position, tile: int) -> None:
    """Keep a tile to pay for public contracts: a fuel as itself, any other as a substitute."""
    if rules.public_contracts and is_fuel(tile):
        state.collection[state.turn, tile] += 1
    elif rules.public_contracts:
        state.substitutes[state.turn] += 1


@rule
def store_nuclear(rules: Rules, state: Position) -> bool:
    """With new grounds, a nuclear tile is kept. Returns whether the player chooses where."""
    if not has_room_on_board(rules, state, state.turn, Tile.NUCLEAR):
        collect_tile(rules, state, Tile.NUCLEAR)
        return False
    if rules.public_contracts:
        return begin_effect(state, Effect.STORE_NUCLEAR, 1)
    state.nuclear_board[state.turn] += 1
    return False


@rule
def use_tile(rules: Rules, state: Position, tile: int, ground: int) -> bool:
    """Store the tile and start its action. Returns whether that needs decisions."""
    player = state.turn
    if tile == Tile.INVESTOR and has_room_on_board(rules, state, player, tile):
        state.investors[player] += 1
        return False
    if tile == Tile.ENGINEER and has_room_on_board(rules, state, player, tile):
        state.engineers[player] += 1
        return False
    if tile == Tile.NUCLEAR and rules.new_grounds:
        return store_nuclear(rules, state)

    collect_tile(rules, state, tile)
    if tile == Tile.COAL:
        return offer_effect(state, Effect.RETURN_PLANT, 1)
    if tile == Tile.NUCLEAR:
        return offer_effect(state, Effect.LINES, 1)
    if tile == Tile.OIL and rules.limits.oil_extras:
        return offer_effect(state, Effect.OIL_EXTRAS, rules.limits.oil_extras)
    if tile == Tile.GAS:
        draw_certificate(rules, state)
    elif tile == Tile.GROUND and ground == NONE:
        gain_money(state, rules.payouts.ground)
    elif tile == Tile.GROUND:
        note(state, EventKind.NEW_GROUND, player, NOBODY, ground, 1)
        return offer_effect(state, rules.new_ground_effect[ground], rules.new_ground_amount[ground])
    return False


@rule
def needs_a_build(rules: Rules, player: int) -> bool:
    """Whether the player's tile from `given_tiles` can act only after they have built."""
    return rules.given_tiles[player] == Tile.OIL or rules.given_grounds[player] != NONE


@rule
def use_given_tile(rules: Rules, state: Position) -> bool:
    """Use the tile from `given_tiles` after the first build, as if it had lain on that site too.

    Returns whether it needs decisions.
    """
    tile, ground = rules.given_tiles[state.turn], rules.given_grounds[state.turn]
    has_acted = state.built_tile == tile and state.built_ground == ground
    if state.round > 1 or has_acted or not needs_a_build(rules, state.turn):
        return False
    state.built_tile, state.built_ground = tile, ground
    return use_tile(rules, state, tile, ground)

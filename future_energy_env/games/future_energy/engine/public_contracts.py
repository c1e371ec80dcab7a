"""Public contracts: taking them, and paying tiles to use them."""

from future_energy_env.core.kit import NOBODY, allow, bit, count, has, members, note, rule
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import FUEL_SETS, NUM_FUELS, Act, Event


@rule
def draw_public(state: Position) -> int:
    state.public_stack_size -= 1
    card = state.public_stack[state.public_stack_size]
    state.public_stack[state.public_stack_size] = 0
    return card


@rule
def take_public(state: Position, action: int) -> None:
    player = state.turn
    if action == Act.PUBLIC_STACK:
        card = draw_public(state)
        state.public_hand[player] |= bit(card)
        note(state, Event.PUBLIC_DRAWN, player, NOBODY, card, 0)
        return
    state.public_hand[player] |= bit(action - Act.PUBLIC)
    state.public_display ^= bit(action - Act.PUBLIC)
    if state.public_stack_size:
        card = draw_public(state)
        state.public_display |= bit(card)
        note(state, Event.PUBLIC_SHOWN, NOBODY, NOBODY, card, 0)


@rule
def fuels_held(state: Position, player: int) -> int:
    fuels = 0
    for fuel in range(NUM_FUELS):
        fuels |= bit(fuel) * (state.collection[player, fuel] > 0)
    return fuels


@rule
def can_pay_with(rules: Rules, state: Position, player: int, card: int, fuels: int) -> bool:
    """At least one shown tile is paid, and substitutes stand in for the others."""
    shown = rules.public_fuels[card]
    is_held = fuels != 0 and (fuels & ~(shown & fuels_held(state, player))) == 0
    return is_held and count(shown ^ fuels) <= state.substitutes[player]


@rule
def allow_uses(rules: Rules, state: Position) -> None:
    player = state.turn
    for card in members(state.public_hand[player]):
        best = rules.public_fuels[card] & fuels_held(state, player)
        if can_pay_with(rules, state, player, card, best):
            allow(state, Act.USE + card)


@rule
def allow_payments(rules: Rules, state: Position) -> None:
    for fuels in range(1, FUEL_SETS):
        if can_pay_with(rules, state, state.turn, state.picked, fuels):
            allow(state, Act.PAY + fuels - 1)


@rule
def pay_for_public(rules: Rules, state: Position, card: int, fuels: int) -> None:
    """Any substitute forfeits the card's points."""
    player = state.turn
    for fuel in range(NUM_FUELS):
        state.collection[player, fuel] -= has(fuels, fuel)
    replaced = count(rules.public_fuels[card] ^ fuels)
    state.substitutes[player] -= replaced
    state.public_hand[player] ^= bit(card)
    points = 0 if replaced else rules.public_points[card]
    state.points[player] += points
    note(state, Event.PUBLIC_USED, player, NOBODY, card, points)

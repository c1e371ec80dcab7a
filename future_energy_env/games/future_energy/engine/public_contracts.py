"""Public contracts: taking them, and paying tiles to use them."""

from future_energy_env.compiled import (
    NOBODY,
    allow,
    bit,
    count,
    is_subset,
    members,
    note,
    only_if,
    rule,
)
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import (
    FUEL_SETS,
    NUM_FUELS,
    Act,
    EventKind,
    fuels_paid,
)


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
        note(state, EventKind.PUBLIC_DRAWN, player, NOBODY, card, 0)
        return
    state.public_hand[player] |= bit(action - Act.PUBLIC)
    state.public_display &= ~bit(action - Act.PUBLIC)
    if state.public_stack_size:
        card = draw_public(state)
        state.public_display |= bit(card)
        note(state, EventKind.PUBLIC_SHOWN, NOBODY, NOBODY, card, 0)


@rule
def fuels_held(state: Position, player: int) -> int:
    """The set of fuels of which the player has collected a tile."""
    fuels = 0
    for fuel in range(NUM_FUELS):
        fuels |= only_if(state.collection[player, fuel] > 0, bit(fuel))
    return fuels


@rule
def substitutes_needed(rules: Rules, card: int, fuels: int) -> int:
    """How many of the card's tiles are missing from the set of fuels that is handed in."""
    return count(rules.public_contract_tiles[card] & ~fuels)


@rule
def can_pay_with(rules: Rules, state: Position, player: int, card: int, fuels: int) -> bool:
    """At least one of the card's tiles must be handed in. Substitutes may replace the others."""
    payable = rules.public_contract_tiles[card] & fuels_held(state, player)
    has_tiles = fuels != 0 and is_subset(fuels, payable)
    return has_tiles and substitutes_needed(rules, card, fuels) <= state.substitutes[player]


@rule
def points_for_paying(rules: Rules, card: int, fuels: int) -> int:
    """The card's points, or none if any substitute is used."""
    return 0 if substitutes_needed(rules, card, fuels) else rules.public_contract_points[card]


@rule
def allow_uses(rules: Rules, state: Position) -> None:
    player = state.turn
    for card in members(state.public_hand[player]):
        best = rules.public_contract_tiles[card] & fuels_held(state, player)
        if can_pay_with(rules, state, player, card, best):
            allow(state, Act.USE + card)


@rule
def allow_payments(rules: Rules, state: Position) -> None:
    for action in range(Act.PAY, Act.PAY + FUEL_SETS - 1):
        if can_pay_with(rules, state, state.turn, state.picked, fuels_paid(action)):
            allow(state, action)


@rule
def pay_for_public(rules: Rules, state: Position, card: int, fuels: int) -> None:
    player = state.turn
    for fuel in members(fuels):
        state.collection[player, fuel] -= 1
    state.substitutes[player] -= substitutes_needed(rules, card, fuels)
    state.public_hand[player] &= ~bit(card)
    points = points_for_paying(rules, card, fuels)
    state.points[player] += points
    note(state, EventKind.PUBLIC_USED, player, NOBODY, card, points)

"""Construction contracts: taking them from the display, and taking plants off them.

A `slot` is one space of one contract: `card * CONTRACT_SPACES + space`.
"""

from future_energy_env.compiled import (
    NOBODY,
    NONE,
    all_below,
    allow_set,
    bit,
    has,
    members,
    note,
    only_if,
    rule,
)
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import (
    ANY_ICON,
    CONTRACT_SPACES,
    Act,
    EndCause,
    EventKind,
)


@rule
def trigger_end(state: Position, cause: int) -> None:
    """Make this round the last. The first cause is the one that is reported."""
    if state.end_cause == NONE:
        state.end_cause = cause
        note(state, EventKind.END_TRIGGERED, NOBODY, NOBODY, cause, 0)


@rule
def update_icons(rules: Rules, state: Position, player: int) -> None:
    """Recompute the set of icons that have a plant under them on the player's contracts."""
    icons = 0
    for card in members(state.contracts[player]):
        for space in range(CONTRACT_SPACES):
            icons |= only_if(has(state.filled[card], space), bit(rules.contract_icons[card, space]))
    state.icons[player] = icons


@rule
def add_to_slot(state: Position, slot: int, plants: int) -> None:
    card, space = divmod(slot, CONTRACT_SPACES)
    state.on_contract[card, space] += plants
    state.filled[card] &= ~bit(space)
    state.filled[card] |= only_if(state.on_contract[card, space], bit(space))


@rule
def fill_contract(rules: Rules, state: Position, player: int, card: int) -> None:
    """Give the player the contract, with a plant from their supply on each of its spaces."""
    state.contracts[player] |= bit(card)
    state.plant_supply[player] -= rules.contract_size[card]
    state.filled[card] = all_below(rules.contract_size[card])
    for space in range(rules.contract_size[card]):
        state.on_contract[card, space] = 1
        state.icons[player] |= bit(rules.contract_icons[card, space])


@rule
def stack_size(rules: Rules, state: Position) -> int:
    return state.stack_top - rules.contracts_removed


@rule
def display_place(state: Position, card: int) -> int:
    place = 0
    while state.display[place] != card:
        place += 1
    return place


@rule
def take_from_display(rules: Rules, state: Position, player: int, card: int) -> None:
    """Take a displayed contract. The others slide left, and the stack refills the display.

    Showing the stack's last contract triggers the end.
    """
    fill_contract(rules, state, player, card)
    last = state.display_size - 1
    for place in range(display_place(state, card), last):
        state.display[place] = state.display[place + 1]
    if stack_size(rules, state) == 0:
        state.display[last] = 0
        state.display_size = last
        return
    state.stack_top -= 1
    state.display[last] = state.stack[state.stack_top]
    state.stack[state.stack_top] = 0
    note(state, EventKind.CONTRACT_SHOWN, NOBODY, NOBODY, state.display[last], 0)
    if stack_size(rules, state) == 0:
        trigger_end(state, EndCause.LAST_CONTRACT)


@rule
def fits_supply(rules: Rules, state: Position, player: int, card: int) -> bool:
    """Whether the player has a plant in supply for each of the contract's spaces."""
    return rules.contract_size[card] <= state.plant_supply[player]


@rule
def contracts_that_fit(rules: Rules, state: Position, player: int) -> int:
    cards = 0
    for place in range(state.display_size):
        card = state.display[place]
        cards |= only_if(fits_supply(rules, state, player, card), bit(card))
    return cards


@rule
def contracts_for_sale(rules: Rules, state: Position, player: int) -> int:
    """The displayed contracts that the player can pay for and fill with plants."""
    cards = 0
    for place in range(state.display_size):
        card, can_pay = state.display[place], rules.prices.display[place] <= state.money[player]
        cards |= only_if(fits_supply(rules, state, player, card) & can_pay, bit(card))
    return cards


@rule
def take_plants(rules: Rules, state: Position, player: int, slot: int, plants: int) -> None:
    """Take plants off a contract's space. A contract is completed as soon as it is empty."""
    add_to_slot(state, slot, -plants)
    card = slot // CONTRACT_SPACES
    if state.filled[card] == 0:
        state.contracts[player] &= ~bit(card)
        state.completed[player] |= bit(card)
        state.points[player] += rules.contract_points[card]
        state.money[player] += rules.payouts.completion
        note(state, EventKind.COMPLETION, player, NOBODY, card, rules.contract_points[card])
    update_icons(rules, state, player)


@rule
def plants_under(rules: Rules, state: Position, card: int, icon: int) -> int:
    """The set of the card's spaces that hold a plant under that icon, or under ANY_ICON."""
    if icon == ANY_ICON:
        return state.filled[card]
    return state.filled[card] & rules.spaces_under[card, icon]


@rule
def allow_plants(rules: Rules, state: Position, cards: int, icon: int) -> bool:
    """Allow picking any plant under the icon on these cards. Returns whether there is one."""
    found = 0
    for card in members(cards):
        spaces = plants_under(rules, state, card, icon)
        allow_set(state, Act.PLANT + card * CONTRACT_SPACES, spaces)
        found |= spaces
    return found != 0

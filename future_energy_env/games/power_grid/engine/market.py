"""The plant market and its deck, including the step 3 card."""

from future_energy_env.compiled import (
    NOBODY,
    bit,
    has,
    highest,
    lowest,
    members,
    note,
    rule,
    shuffle,
    without_lowest,
)
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.terms import EventKind, Removal, StepCard, Stream


@rule
def current_market(rules: Rules, state: Position) -> int:
    """The plants for sale: the market's lowest few, or all of it once the step 3 card has left."""
    if state.step_card == StepCard.GONE:
        return state.market
    future = state.market
    for _ in range(rules.current_size):
        future = without_lowest(future)
    return state.market & ~future


@rule
def is_obsolete(rules: Rules, state: Position, plant: int) -> bool:
    """A plant leaves the market once the largest network has caught up with its number."""
    if rules.obsolete_below_network:
        return rules.plant_number[plant] < state.largest_network
    return rules.plant_number[plant] <= state.largest_network


@rule
def deck_size(rules: Rules, state: Position) -> int:
    return state.pile_size - rules.plants_removed


@rule
def put_on_deck(state: Position, plant: int) -> None:
    state.pile[state.pile_size] = plant
    state.pile_size += 1


@rule
def shuffle_buried(rules: Rules, state: Position) -> None:
    """Shuffle the plants under the step 3 card into a new deck, topped by `deck_after_step3`."""
    given = rules.given_after_step3_size if state.follows_given_shuffle else 0
    ordered = 0
    for place in range(given):
        ordered |= bit(rules.given_deck_after_step3[place])
    for plant in members(state.buried & ~ordered):
        put_on_deck(state, plant)
    shuffle(state.streams, Stream.STEP_3, state.pile, rules.plants_removed, state.pile_size)
    for place in range(given - 1, -1, -1):
        if has(state.buried, rules.given_deck_after_step3[place]):
            put_on_deck(state, rules.given_deck_after_step3[place])
    state.buried = 0


@rule
def draw(rules: Rules, state: Position) -> None:
    """Fill one gap in the market with the next card that is not obsolete, if there is one."""
    while deck_size(rules, state) > 0:
        state.pile_size -= 1
        plant = state.pile[state.pile_size]
        state.pile[state.pile_size] = 0
        if not is_obsolete(rules, state, plant):
            state.market |= bit(plant)
            note(state, EventKind.PLANT_DRAWN, NOBODY, NOBODY, plant, 0)
            return
        note(state, EventKind.PLANT_REMOVED, NOBODY, NOBODY, plant, Removal.OBSOLETE)
    if state.step_card == StepCard.DECK:
        state.step_card = StepCard.MARKET
        note(state, EventKind.STEP_CARD, NOBODY, NOBODY, 0, 0)
        shuffle_buried(rules, state)


@rule
def remove_lowest(state: Position, why: int) -> None:
    if state.market:
        plant = lowest(state.market)
        state.market &= ~bit(plant)
        note(state, EventKind.PLANT_REMOVED, NOBODY, NOBODY, plant, why)


@rule
def replace_lowest(rules: Rules, state: Position, why: int) -> None:
    remove_lowest(state, why)
    draw(rules, state)


@rule
def bury_highest(state: Position) -> None:
    """Put the market's highest plant under the deck."""
    if state.market:
        plant = highest(state.market)
        state.market &= ~bit(plant)
        state.buried |= bit(plant)
        note(state, EventKind.PLANT_BURIED, NOBODY, NOBODY, plant, 0)


@rule
def resolve_step_card(rules: Rules, state: Position) -> None:
    """If the step 3 card is in the market, remove it with the lowest plant.

    If step 2 has not begun yet, its own removal of the lowest plant comes first.
    """
    if state.step_card == StepCard.MARKET:
        state.step_card = StepCard.GONE
        if state.step == 1:
            replace_lowest(rules, state, Removal.STEP_2)
        remove_lowest(state, Removal.STEP_3)

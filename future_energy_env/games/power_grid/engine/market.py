"""The plant market and its deck, and the changes of step that they bring."""

from future_energy_env.core.kit import (
    NOBODY,
    bit,
    count,
    has,
    lowest,
    members,
    note,
    nth_member,
    rule,
    shuffle,
)
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.terms import Event, Removal, StepCard, Stream


@rule
def current_market(rules: Rules, state: Position) -> int:
    """The plants for sale: the lowest few, and all once the step 3 card has left."""
    if state.step_card == StepCard.GONE:
        return state.market
    future = state.market
    for _ in range(rules.current_size):
        future &= future - 1
    return state.market & ~future


@rule
def is_obsolete(rules: Rules, state: Position, plant: int) -> bool:
    return rules.number[plant] + rules.obsolete_only_below <= state.largest_network


@rule
def shuffle_buried(rules: Rules, state: Position) -> None:
    """The buried plants become the deck. Those of a given order lie on top, in that order."""
    given = rules.given_shuffle_size if state.follows_given_shuffle else 0
    ordered = 0
    for place in range(given):
        ordered |= bit(rules.given_shuffle[place])
    for plant in members(state.buried & ~ordered):
        state.pile[state.pile_size] = plant
        state.pile_size += 1
    shuffle(state.streams, Stream.STEP_3, state.pile, rules.plants_removed, state.pile_size)
    for place in range(given - 1, -1, -1):
        if has(state.buried, rules.given_shuffle[place]):
            state.pile[state.pile_size] = rules.given_shuffle[place]
            state.pile_size += 1
    state.buried = 0


@rule
def draw(rules: Rules, state: Position) -> None:
    """Fill one gap in the market with the next card that is not obsolete, if there is one."""
    while state.pile_size > rules.plants_removed:
        state.pile_size -= 1
        plant = state.pile[state.pile_size]
        state.pile[state.pile_size] = 0
        if not is_obsolete(rules, state, plant):
            state.market |= bit(plant)
            note(state, Event.PLANT_DRAWN, NOBODY, NOBODY, plant, 0)
            return
        note(state, Event.PLANT_REMOVED, NOBODY, NOBODY, plant, Removal.OBSOLETE)
    if state.step_card == StepCard.DECK:
        state.step_card = StepCard.MARKET
        note(state, Event.STEP_CARD, NOBODY, NOBODY, 0, 0)
        shuffle_buried(rules, state)


@rule
def remove_lowest(state: Position, why: int) -> None:
    if state.market:
        plant = lowest(state.market)
        state.market &= ~bit(plant)
        note(state, Event.PLANT_REMOVED, NOBODY, NOBODY, plant, why)


@rule
def bury_highest(state: Position) -> None:
    if state.market:
        plant = nth_member(state.market, count(state.market) - 1)
        state.market &= ~bit(plant)
        state.buried |= bit(plant)
        note(state, Event.PLANT_BURIED, NOBODY, NOBODY, plant, 0)


@rule
def resolve_step_card(rules: Rules, state: Position) -> None:
    """A step 3 card in the market leaves with the lowest plant, after any step 2 that it skips."""
    if state.step_card == StepCard.MARKET:
        state.step_card = StepCard.GONE
        if state.step == 1:
            remove_lowest(state, Removal.STEP_2)
            draw(rules, state)
        remove_lowest(state, Removal.STEP_3)

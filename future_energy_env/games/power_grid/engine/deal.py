"""Setting up a game, and resampling the order of the deck."""

from future_energy_env.compiled import (
    NOBODY,
    NONE,
    all_below,
    below,
    bit,
    members,
    rule,
    shuffle,
    sort_part,
)
from future_energy_env.games.power_grid.engine.market import put_on_deck
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.rounds import begin_phase
from future_energy_env.games.power_grid.engine.terms import NUM_FUELS, Phase, StepCard, Stream


@rule
def shuffle_unseen(rules: Rules, state: Position) -> None:
    """Shuffle the deck together with the plants that were removed unseen at set-up.

    Once the step 3 card is drawn, the removed plants are known by elimination and stay as they are.
    """
    start = 0 if state.step_card == StepCard.DECK else rules.plants_removed
    stop = state.pile_size
    if state.step_card == StepCard.DECK and stop and state.pile[stop - 1] == rules.top_of_deck:
        stop -= 1
    sort_part(state.pile, start, stop)
    shuffle(state.streams, Stream.DECK, state.pile, start, stop)
    sort_part(state.pile, 0, rules.plants_removed)


@rule
def stack_deck(rules: Rules, state: Position) -> None:
    """Build the deck, in the order that the option `deck` gives or else shuffled."""
    loose = all_below(rules.num_plants) & ~rules.start_market
    for place in range(rules.given_deck_size):
        loose &= ~bit(rules.given_deck[place])
    if rules.top_of_deck != NONE:
        loose &= ~bit(rules.top_of_deck)
    for plant in members(loose):
        put_on_deck(state, plant)
    for place in range(rules.given_deck_size - 1, -1, -1):
        put_on_deck(state, rules.given_deck[place])
    if rules.given_deck_size == 0:
        if rules.top_of_deck != NONE:
            put_on_deck(state, rules.top_of_deck)
        shuffle_unseen(rules, state)


@rule
def set_up(rules: Rules, state: Position) -> None:
    state.step, state.end_cause, state.lot, state.leader = 1, NONE, NONE, NOBODY
    state.area = below(state.streams, Stream.REGIONS, rules.num_areas)
    is_given = rules.given_order[0] != NONE
    for player in range(rules.num_players):
        state.money[player] = rules.supply.money[player]
        state.order[player] = rules.given_order[player] if is_given else player
    if not is_given:
        # Seat 0 starts, which loses nothing: only the order around the table matters.
        shuffle(state.streams, Stream.ORDER, state.order, 1, rules.num_players)
    for fuel in range(NUM_FUELS):
        state.fuel_market[fuel] = rules.fuel_start[fuel]
        state.fuel_supply[fuel] = rules.fuel_total[fuel] - rules.fuel_start[fuel]
    state.market = rules.start_market
    state.follows_given_shuffle = rules.given_after_step3_size > 0
    stack_deck(rules, state)
    begin_phase(rules, state, Phase.OFFER)


@rule
def resample(rules: Rules, state: Position, player: int) -> None:
    """Only the deck is hidden, and it is hidden from all players alike."""
    state.follows_given_shuffle = False
    shuffle_unseen(rules, state)

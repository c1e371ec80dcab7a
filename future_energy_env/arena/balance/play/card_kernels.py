"""Kernel template: replays finished games, and counts when each card was available and taken."""

from typing import Any

import numpy as np

from future_energy_env.compiled import (
    DECISION,
    MAX_SEATS,
    NOBODY,
    NONE,
    bit,
    kernel,
    members,
    rule,
    scratch,
)
from future_energy_env.compiled.signatures import (
    Int32Rows,
    NumberRows,
    Numbers,
    Positions,
    RulesArray,
)

game: Any
heuristic: Any  # `BalanceHooks.cards_for`

# A row of `decks`: a `Deck`'s fields, then the first column of each of its four blocks of counters.
TAKEN, FIRST, SIZE, PAID, ON_THE_WAY, OFFERED_AT, ROUND_AT, PRICE_AT, HELD_AT = range(9)


@rule
def count_available(deck: Any, cards: int, player: int, seen: Any, out: Any) -> None:
    """A card counts once for each seat and round. `seen` holds those that have been counted."""
    for card in members(cards & ~seen[player]):
        if card < deck[SIZE]:
            out[deck[OFFERED_AT] + card] += 1
    seen[player] |= cards


@rule
def count_taken(
    deck: Any, card: int, player: int, seats: int, round_: int, price: int, out: Any
) -> None:
    out[deck[HELD_AT] + card * seats + player] += 1
    out[deck[ROUND_AT] + card] += round_
    out[deck[PRICE_AT] + card] += price


@rule
def follow_deck(rules: Any, state: Any, number: int, deck: Any, moves: Any, out: Any) -> None:
    seats, seen, paid = rules.num_players, scratch(MAX_SEATS), scratch(MAX_SEATS)
    played, round_ = 0, NONE
    while state.player != NOBODY:
        for seat in range(seats):
            seen[seat] = seen[seat] if state.round == round_ else 0
            paid[seat] = paid[seat] if state.round == round_ and deck[ON_THE_WAY] else 0
        mover, round_, action = state.player, state.round, state.forced
        if action == NONE:
            action = moves[played]
            played += 1
        count_available(deck, heuristic(rules, state, number, mover), mover, seen, out)
        game.decide(rules, state, action)
        for index in range(state.num_events):
            if state.events[index, 0] == deck[PAID]:
                paid[state.events[index, 1]] += state.events[index, 4]
        for index in range(state.num_events + 1):
            kind, player, subject = DECISION, mover, action
            if index < state.num_events:
                event = state.events[index]
                kind, player, subject = event[0], event[1], event[3]
            card = subject - deck[FIRST]
            if kind == deck[TAKEN] and 0 <= card < deck[SIZE]:
                count_available(deck, bit(card), player, seen, out)
                count_taken(deck, card, player, seats, round_, paid[player], out)


@kernel
def follow_cards(
    rules: RulesArray,
    spare: Positions,
    seeds: Numbers,
    moves: Int32Rows,
    decks: NumberRows,
    counts: Int32Rows,
) -> None:
    """Add each game's figures to its row of `counts`. Dealt cards need only the set-up."""
    state, seats, raw = spare[0], rules[0].num_players, spare.view(np.uint8)  # type: ignore[attr-defined]
    for row in range(len(seeds)):
        for number in range(len(decks)):
            deck = decks[number]
            if deck[SIZE] == 0:
                continue
            for index in range(len(raw)):
                raw[index] = 0
            game.deal(rules[0], state, seeds[row])
            if deck[TAKEN] != NONE:
                follow_deck(rules[0], state, number, deck, moves[row], counts[row])
                continue
            for seat in range(seats):
                for card in members(heuristic(rules[0], state, number, seat)):
                    if card < deck[SIZE]:
                        count_taken(deck, card, seat, seats, 0, 0, counts[row])

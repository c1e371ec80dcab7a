"""The kernel that replays finished games and counts their events. It is compiled for each game."""

from typing import Any

import numpy as np

from future_energy_env.compiled import DECISION, NOBODY, NONE, kernel, rule
from future_energy_env.compiled.payoffs import is_winner
from future_energy_env.compiled.signatures import (
    Int32Rows,
    NumberRows,
    Numbers,
    Positions,
    RulesArray,
)

game: Any
heuristic: Any  # the game's `standing` hook: how well a seat is doing

# A row of `watches` is: event kind, mode, first counter, first subject, number of subjects. The
# modes count events by subject, events by pair of seats, and amounts by pair of seats.
SUBJECTS, PAIRS, PAIR_AMOUNTS = range(3)
# The columns of `notes`. The OFFER ones describe one accepted offer: its move and its two seats.
LEAD_CHANGES, HALFWAY_PLACE, OFFER_MOVE, OFFER_TAKER, OFFER_MAKER, NUM_NOTES = range(6)


@rule
def count_event(
    watches: Any,
    seats: int,
    kind: int,
    player: int,
    other: int,
    subject: int,
    amount: int,
    out: Any,
) -> None:
    for watch in range(len(watches)):
        if watches[watch, 0] != kind:
            continue
        mode, first = watches[watch, 1], watches[watch, 2]
        if mode == SUBJECTS:
            if 0 <= subject - watches[watch, 3] < watches[watch, 4]:
                out[first + subject - watches[watch, 3]] += 1
        elif 0 <= player < seats and 0 <= other < seats:
            out[first + player * seats + other] += amount if mode == PAIR_AMOUNTS else 1


@rule
def sole_leader(rules: Any, state: Any) -> int:
    leader, best = NOBODY, -np.inf
    for seat in range(rules.num_players):
        value = heuristic(rules, state, seat)
        if value >= best:
            leader, best = seat if value > best else NOBODY, value
    return leader


@rule
def place_of_winner(rules: Any, state: Any, finished: Any) -> int:
    """The present place of the eventual winner; of several winners, the best."""
    best: int = rules.num_players
    for seat in range(rules.num_players):
        if is_winner(rules, finished, seat):
            own, place = heuristic(rules, state, seat), 1
            for rival in range(rules.num_players):
                place += heuristic(rules, state, rival) > own
            best = min(best, place)
    return best


@kernel
def tally_games(
    rules: RulesArray,
    finished: Positions,
    spare: Positions,
    seeds: Numbers,
    moves: Int32Rows,
    watches: NumberRows,
    kind_of_action: Numbers,
    accepted: int,
    chosen_offers: Numbers,
    counts: Int32Rows,
    seat_moves: NumberRows,
    notes: NumberRows,
) -> None:
    """Add to the zeroed outputs. `chosen_offers` numbers each game's `accepted` event to note."""
    state, seats, raw = spare[0], rules[0].num_players, spare.view(np.uint8)  # type: ignore[attr-defined]
    for row in range(len(seeds)):
        for index in range(len(raw)):
            raw[index] = 0
        game.deal(rules[0], state, seeds[row])
        out, note = counts[row], notes[row]
        played, offers, leader, last_round = 0, 0, NOBODY, state.round
        while True:
            for index in range(state.num_events):
                event = state.events[index]
                count_event(watches, seats, event[0], event[1], event[2], event[3], event[4], out)
                if event[0] == accepted:
                    if offers == chosen_offers[row]:
                        note[OFFER_MOVE] = played - 1
                        note[OFFER_TAKER], note[OFFER_MAKER] = event[1], event[2]
                    offers += 1
            if state.player == NOBODY:
                break
            if state.round != last_round:
                last_round = state.round
                ahead = sole_leader(rules[0], state)
                if ahead != NOBODY:
                    note[LEAD_CHANGES] += leader not in (NOBODY, ahead)
                    leader = ahead
            if note[HALFWAY_PLACE] == 0 and 2 * state.round > finished[row].round:
                note[HALFWAY_PLACE] = place_of_winner(rules[0], state, finished[row])
            action = state.forced
            if action == NONE:
                action = moves[row][played]
                played += 1
                seat_moves[row][state.player] += 1
            if kind_of_action[action] != NONE:
                out[kind_of_action[action]] += 1
            count_event(watches, seats, DECISION, state.player, NOBODY, action, 0, out)
            game.decide(rules[0], state, action)
        if leader != NOBODY and not is_winner(rules[0], state, leader):
            note[LEAD_CHANGES] += 1
        note[HALFWAY_PLACE] = max(note[HALFWAY_PLACE], 1)

"""Template: what `State`, `Batch` and `Deals` call. Nothing here checks a row or a seat."""

from typing import Any

import numpy as np

from future_energy_env.core.jit.memory import CACHE_LINE, clear_record, prefetch
from future_energy_env.core.kit import (
    DECISION,
    EVENT_FIELDS,
    NOBODY,
    NONE,
    BasePosition,
    Floats,
    Ints,
    below,
    is_legal,
    kernel,
    list_actions,
    members,
    nth_legal,
    rule,
)
from future_energy_env.core.kit.payoffs import is_winner, payoff
from future_energy_env.core.kit.signatures import (
    FlagRows,
    Flags,
    FloatRows,
    Int32Rows,
    Mask,
    Masks,
    Numbers,
    Observation,
    Positions,
    RulesArray,
    Streams,
)
from future_energy_env.core.kit.streams import NEXT_DEAL_CHILD, derive

engine: Any
game: Any

ILLEGAL = -2


@rule
def restart(rules: Any, states: Any, row: int, seed: int) -> None:
    clear_record(states[row])
    game.deal(rules, states[row], seed)


@rule
def start(rules: Any, states: Any, row: int, seed: int) -> None:
    restart(rules, states, row, seed)
    game.advance(rules, states[row], states[row].forced)


@rule
def give_up(rules: Any, state: BasePosition) -> None:
    state.forfeiter = state.player
    state.player = NOBODY
    game.refresh(rules, state)


@rule
def write_mask(state: BasePosition, player: int, mask: Ints) -> None:
    for action in range(len(mask)):
        mask[action] = 0
    if player == state.player:
        for word in range(len(state.legal)):
            for offset in members(state.legal[word]):
                mask[64 * word + offset] = 1


@rule
def write_payoffs(rules: Any, state: BasePosition, mode: int, max_score: int, out: Floats) -> None:
    for player in range(len(out)):
        out[player] = payoff(rules, state, player, mode, max_score)


@rule
def write_result(rules: Any, state: BasePosition, scores: Ints, winners: Any) -> None:
    for player in range(len(scores)):
        scores[player] = state.points[player]
        winners[player] = state.player == NOBODY and is_winner(rules, state, player)


@rule
def copy_events(state: Any, log: Any, logged: int) -> int:
    for row in range(state.num_events):
        for column in range(EVENT_FIELDS):
            log[logged + row, column] = state.events[row, column]
    total: int = logged + state.num_events
    return total


@kernel
def deal_one(rules: RulesArray, states: Positions, seed: int, log: Int32Rows) -> int:
    """Set up without playing forced decisions. Returns the number of events."""
    restart(rules[0], states, 0, seed)
    return copy_events(states[0], log, 0)


@kernel
def apply_one(
    rules: RulesArray, states: Positions, action: int, log: Int32Rows
) -> tuple[int, int, int]:
    """Play the action and forced decisions while the log has room.

    Returns the number of events or ILLEGAL, the player to move, and a forced action still due.
    """
    state = states[0]
    if not is_legal(state, action):
        return ILLEGAL, state.player, NONE
    logged = 0
    while action != NONE and logged + 1 + len(state.events) <= len(log):
        entry = log[logged]
        entry[0], entry[1], entry[2] = DECISION, state.player, NOBODY
        entry[3], entry[4] = action, action == state.forced
        game.decide(rules[0], state, action)
        logged = copy_events(state, log, logged + 1)
        action = state.forced
    return logged, state.player, action


@kernel
def observe_one(rules: RulesArray, states: Positions, player: int, out: Observation) -> None:
    engine.observe(rules[0], states[0], player, out)


@kernel
def mask_one(states: Positions, player: int, mask: Mask) -> None:
    write_mask(states[0], player, mask)


@kernel
def list_one(states: Positions, actions: Numbers) -> int:
    return list_actions(states[0], actions)


@kernel
def refresh_one(rules: RulesArray, states: Positions) -> None:
    game.refresh(rules[0], states[0])


@kernel
def resample_one(rules: RulesArray, states: Positions, player: int, seed: int) -> None:
    game.resample(rules[0], states[0], player, seed)


@kernel
def start_rows(rules: RulesArray, states: Positions, rows: Numbers, seeds: Numbers) -> None:
    for index in range(len(rows)):
        start(rules[0], states, rows[index], seeds[index])


@kernel
def apply_rows(rules: RulesArray, states: Positions, rows: Numbers, actions: Numbers) -> None:
    """An illegal action forfeits."""
    for index in range(len(rows)):
        state = states[rows[index]]
        if is_legal(state, actions[index]):
            game.advance(rules[0], state, actions[index])
        elif state.player != NOBODY:
            give_up(rules[0], state)


@kernel
def check_rows(states: Positions, rows: Numbers, actions: Numbers, legal: Flags) -> None:
    for index in range(len(rows)):
        legal[index] = is_legal(states[rows[index]], actions[index])


@kernel
def observe_rows(
    rules: RulesArray,
    states: Positions,
    rows: Numbers,
    players: Numbers,
    observations: FloatRows,
    masks: Masks,
) -> None:
    for index in range(len(rows)):
        state = states[rows[index]]
        engine.observe(rules[0], state, players[index], observations[index])
        write_mask(state, players[index], masks[index])


@kernel
def result_rows(
    rules: RulesArray,
    states: Positions,
    mode: int,
    max_score: int,
    payoffs: FloatRows,
    scores: Int32Rows,
    winners: FlagRows,
) -> None:
    for row in range(len(states)):
        write_payoffs(rules[0], states[row], mode, max_score, payoffs[row])
        write_result(rules[0], states[row], scores[row], winners[row])


@kernel
def sample_rows(states: Positions, streams: Streams, actions: Numbers) -> None:
    for row in range(len(states)):
        state = states[row]
        actions[row] = nth_legal(state, below(streams, row, state.num_legal))


@kernel
def step_batch(
    rules: RulesArray,
    states: Positions,
    actions: Numbers,
    seeds: Streams,
    mode: int,
    max_score: int,
    paid: FloatRows,
    observations: FloatRows,
    masks: Masks,
    players: Numbers,
    done: Flags,
    rewards: FloatRows,
    scores: Int32Rows,
    winners: FlagRows,
    forfeited: Flags,
) -> None:
    """Step every game, restart those that end, and observe for whoever decides next."""
    for row in range(len(states)):
        state = states[row]
        for byte in range((row + 1) * states.itemsize, (row + 2) * states.itemsize, CACHE_LINE):  # type: ignore[attr-defined]
            prefetch(states, byte)
        forfeited[row] = state.player != NOBODY and not is_legal(state, actions[row])
        if forfeited[row]:
            give_up(rules[0], state)
        elif state.player != NOBODY:
            game.advance(rules[0], state, actions[row])
        done[row] = state.player == NOBODY
        write_payoffs(rules[0], state, mode, max_score, rewards[row])
        for player in range(len(rewards[row])):
            total = rewards[row][player]
            rewards[row][player] = total - paid[row][player]
            paid[row][player] = 0 if done[row] else total
        write_result(rules[0], state, scores[row], winners[row])
        if done[row]:
            seeds[row] = derive(seeds[row], np.uint64(NEXT_DEAL_CHILD))
            start(rules[0], states, row, np.int64(seeds[row]))  # type: ignore[arg-type]
        # Only odd components end a game before its first decision; seat 0 then sees it out.
        players[row] = max(state.player, 0)
        engine.observe(rules[0], state, players[row], observations[row])
        write_mask(state, players[row], masks[row])


@kernel
def play_out(
    rules: RulesArray,
    states: Positions,
    seeds: Numbers,
    streams: Streams,
    scores: Int32Rows,
    winners: FlagRows,
    decisions: Numbers,
) -> None:
    """Play one random game for each seed, all in `states[0]`."""
    state = states[0]
    for index in range(len(seeds)):
        start(rules[0], states, 0, seeds[index])
        made = 0
        while state.player != NOBODY:
            game.advance(rules[0], state, nth_legal(state, below(streams, index, state.num_legal)))
            made += 1
        decisions[index] = made
        write_result(rules[0], state, scores[index], winners[index])

"""Kernel template: what states, batches and the runner call. The caller checks rows and seats."""

from typing import Any

import numpy as np

from future_energy_env.compiled import (
    DECISION,
    EVENT_FIELDS,
    LANES,
    NOBODY,
    NONE,
    BasePosition,
    Floats,
    Ints,
    below,
    has,
    is_legal,
    kernel,
    list_actions,
    nth_legal,
    only_if,
    put_column,
    rule,
    where,
)
from future_energy_env.compiled.jit.memory import (
    CACHE_LINE,
    clear_record,
    end_streaming,
    prefetch,
    stream_array,
)
from future_energy_env.compiled.jit.quantised import as_floats
from future_energy_env.compiled.payoffs import is_winner, payoff
from future_energy_env.compiled.signatures import (
    FeatureRows,
    Features,
    FlagRows,
    Flags,
    FloatRows,
    Int32Rows,
    Mask,
    Masks,
    NumberRows,
    Numbers,
    Observation,
    Positions,
    RulesArray,
    Streams,
)
from future_energy_env.compiled.streams import derive
from future_energy_env.core.backend import ILLEGAL
from future_energy_env.core.splitmix import NEXT_DEAL_CHILD

engine: Any
game: Any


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
def prefetch_third(states: Any, row: int, third: int) -> None:
    """Prefetch a third of a position. A processor drops prefetches when too many are pending."""
    start = row * states.itemsize + third * states.itemsize // 3
    for byte in range(start, start + states.itemsize // 3, CACHE_LINE):
        prefetch(states, byte)


@rule
def prefetch_row(states: Any, row: int) -> None:
    for third in range(3):
        prefetch_third(states, row, third)


@rule
def play_or_give_up(rules: Any, state: BasePosition, action: int) -> bool:
    """Returns whether the action was played. An illegal one forfeits."""
    if is_legal(state, action):
        game.advance(rules, state, action)
        return True
    if state.player != NOBODY:
        give_up(rules, state)
    return False


@rule
def write_mask(state: BasePosition, player: int, mask: Ints) -> None:
    is_mover, words = player == state.player, len(mask) // LANES
    for word in range(words):
        put_column(mask, LANES * word, where(only_if(is_mover, state.legal[word]), 1, 0), LANES)
    for action in range(LANES * words, len(mask)):
        mask[action] = is_mover & has(state.legal[words], action & 63)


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
def observe_with_mask(
    rules: RulesArray, states: Positions, player: int, out: Observation, mask: Mask
) -> None:
    engine.observe(rules[0], states[0], player, out)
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
def resample_rows(rules: RulesArray, states: Positions, players: Numbers, seeds: Numbers) -> None:
    for row in range(len(states)):
        game.resample(rules[0], states[row], players[row], seeds[row])
        game.advance(rules[0], states[row], states[row].forced)


@kernel
def apply_rows(rules: RulesArray, states: Positions, rows: Numbers, actions: Numbers) -> None:
    for index in range(len(rows)):
        prefetch_row(states, rows[min(index + 1, len(rows) - 1)])
        play_or_give_up(rules[0], states[rows[index]], actions[index])


@kernel
def record_rows(
    rules: RulesArray,
    states: Positions,
    rows: Numbers,
    actions: Numbers,
    moves: Int32Rows,
    num_moves: Numbers,
) -> None:
    """As `apply_rows`, adding each action that is played to its row's `moves`."""
    for index in range(len(rows)):
        row = rows[index]
        if play_or_give_up(rules[0], states[row], actions[index]):
            moves[row][num_moves[row]] = actions[index]
            num_moves[row] += 1


@kernel
def first_illegal(states: Positions, rows: Numbers, actions: Numbers) -> int:
    for index in range(len(rows)):
        if not is_legal(states[rows[index]], actions[index]):
            return index
    return NONE


@kernel
def find_due(
    states: Positions,
    rows: Numbers,
    seating: NumberRows,
    num_moves: Numbers,
    move_limits: Numbers,
    due: Numbers,
    is_due: Flags,
) -> bool:
    """Write the decider to move in each row, and flag those deciders. Returns whether any is."""
    for decider in range(len(is_due)):
        is_due[decider] = False
    found = False
    for row in rows:
        player = states[row].player
        goes_on = player != NOBODY and num_moves[row] < move_limits[row]
        due[row] = seating[row][player] if goes_on else NONE
        if due[row] != NONE:
            is_due[due[row]] = found = True
    return found


@kernel
def observe_rows(
    rules: RulesArray, states: Positions, rows: Numbers, players: Numbers, observations: FloatRows
) -> None:
    for index in range(len(rows)):
        prefetch_row(states, rows[min(index + 1, len(rows) - 1)])
        engine.observe(rules[0], states[rows[index]], players[index], observations[index])


@kernel
def mask_rows(states: Positions, rows: Numbers, masks: Masks) -> None:
    for index in range(len(rows)):
        state = states[rows[index]]
        write_mask(state, state.player, masks[index])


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
    draft: Features,
    paid: FloatRows,
    observations: FeatureRows,
    masks: Masks,
    players: Numbers,
    done: Flags,
    rewards: FloatRows,
    scores: Int32Rows,
    winners: FlagRows,
    forfeited: Flags,
) -> None:
    """Step every game, restart those that end, and observe for whoever decides next.

    If `draft` is not empty, each observation is written there first and then streamed to its row,
    past the processor's cache.
    """
    for row in range(len(states)):
        state = states[row]
        prefetch_third(states, row + 1, 0)
        was_on = state.player != NOBODY
        forfeited[row] = not play_or_give_up(rules[0], state, actions[row]) and was_on
        done[row] = state.player == NOBODY
        for player in range(len(rewards[row])):
            total = float(np.float32(payoff(rules[0], state, player, mode, max_score)))
            rewards[row][player] = total - paid[row][player]
            paid[row][player] = 0 if done[row] else total
        write_result(rules[0], state, scores[row], winners[row])
        if done[row]:
            seeds[row] = derive(seeds[row], np.uint64(NEXT_DEAL_CHILD))
            start(rules[0], states, row, np.int64(seeds[row]))  # type: ignore[arg-type]
        # With odd components a new game may be over at once. Seat 0 is then the one to observe.
        players[row] = max(state.player, 0)
        prefetch_third(states, row + 1, 1)
        if len(draft):  # load what cannot be streamed: the row's last cache line, and the next mask
            prefetch(observations, (row + 1) * observations.strides[0])
            for byte in range(0, len(masks[row]), CACHE_LINE):
                prefetch(masks, (row + 1) * len(masks[row]) + byte)
        write_mask(state, players[row], masks[row])  # now, or it would queue behind the streaming
        out = as_floats(draft if len(draft) else observations[row])
        engine.observe(rules[0], state, players[row], out)
        prefetch_third(states, row + 1, 2)
        if len(draft):
            stream_array(observations[row], draft)
    end_streaming()


@rule
def play_to_the_end(rules: Any, state: BasePosition, streams: Any, stream: int) -> int:
    """Play uniformly random moves until the game ends. Returns the number of decisions."""
    decisions = 0
    while state.player != NOBODY:
        game.advance(rules, state, nth_legal(state, below(streams, stream, state.num_legal)))
        decisions += 1
    return decisions


@kernel
def play_randomly(rules: RulesArray, states: Positions, streams: Streams) -> None:
    for row in range(len(states)):
        play_to_the_end(rules[0], states[row], streams, row)


@kernel
def play_deals(
    rules: RulesArray,
    room: Positions,
    seeds: Numbers,
    streams: Streams,
    scores: Int32Rows,
    winners: FlagRows,
    decisions: Numbers,
) -> None:
    """Play a random game for each seed, reusing one position so that it stays in the cache."""
    for row in range(len(seeds)):
        start(rules[0], room, 0, seeds[row])
        decisions[row] = play_to_the_end(rules[0], room[0], streams, row)
        write_result(rules[0], room[0], scores[row], winners[row])

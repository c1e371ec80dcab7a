"""Kernel template: advancing one game by a decision. Other kernels and agents link to these."""

from typing import Any

import numpy as np

from future_energy_env.compiled import (
    NOBODY,
    NONE,
    BasePosition,
    count,
    kernel,
    nth_legal,
    rule,
)
from future_energy_env.compiled.signatures import PositionRecord, RulesRecord
from future_energy_env.compiled.streams import derive

engine: Any


@rule
def seed_streams(state: BasePosition, seed: int) -> None:
    for stream in range(len(state.streams)):
        state.streams[stream] = derive(np.uint64(seed), np.uint64(stream))


@rule
def find_legal(rules: Any, state: BasePosition) -> None:
    for word in range(len(state.legal)):
        state.legal[word] = 0
    state.num_legal = 0
    state.forced = NONE
    if state.player == NOBODY:
        return
    must_ask = engine.list_legal(rules, state)
    total = 0
    for word in range(len(state.legal)):
        total += count(state.legal[word])
    state.num_legal = total
    if total == 1 and not must_ask:
        state.forced = nth_legal(state, 0)


@kernel
def refresh(rules: RulesRecord, state: PositionRecord) -> None:
    """Work out the legal actions."""
    find_legal(rules, state)


@kernel
def deal(rules: RulesRecord, state: PositionRecord, seed: int) -> None:
    """Set a game up in a zeroed record. The first decision may be forced."""
    state.forfeiter = NOBODY
    seed_streams(state, seed)
    engine.set_up(rules, state)
    find_legal(rules, state)


@kernel
def decide(rules: RulesRecord, state: PositionRecord, action: int) -> None:
    """Play one decision, whose events are then in the record. The next one may be forced."""
    state.num_events = 0
    engine.play(rules, state, action)
    find_legal(rules, state)


@kernel
def advance(rules: RulesRecord, state: PositionRecord, action: int) -> None:
    """Play the action, unless it is NONE, and every forced decision after it."""
    while action != NONE:
        state.num_events = 0
        engine.play(rules, state, action)
        find_legal(rules, state)
        action = state.forced


@kernel
def resample(rules: RulesRecord, state: PositionRecord, player: int, seed: int) -> None:
    """Replace all that is hidden from the player, future chance included."""
    seed_streams(state, seed)
    state.num_events = 0
    for row in range(len(state.events)):
        for column in range(state.events.shape[1]):
            state.events[row, column] = 0
    engine.resample(rules, state, player)
    find_legal(rules, state)

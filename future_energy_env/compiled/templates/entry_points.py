"""Kernel template: the five functions of a game's engine, compiled once and linked into the rest.

On a first start two processes compile this list from opposite ends, so functions that share rules
are listed next to each other.
"""

from typing import Any

from future_energy_env.compiled import kernel
from future_energy_env.compiled.signatures import Observation, PositionRecord, RulesRecord

engine: Any


@kernel
def set_up(rules: RulesRecord, state: PositionRecord) -> None:
    """Deal a game into a zeroed record whose streams are seeded."""
    engine.set_up(rules, state)


@kernel
def play(rules: RulesRecord, state: PositionRecord, action: int) -> None:
    """Carry out one legal decision."""
    engine.play(rules, state, action)


@kernel
def resample(rules: RulesRecord, state: PositionRecord, player: int) -> None:
    """Draw all that is hidden from the player afresh, leaving no trace of what it was."""
    engine.resample(rules, state, player)


@kernel
def list_legal(rules: RulesRecord, state: PositionRecord) -> bool:
    """`allow` at least one action. True if the player must be asked even when there is only one."""
    must_ask: bool = engine.list_legal(rules, state)
    return must_ask


@kernel
def observe(rules: RulesRecord, state: PositionRecord, player: int, out: Observation) -> None:
    """Overwrite all of `out` with what the player may know."""
    engine.observe(rules, state, player, out)

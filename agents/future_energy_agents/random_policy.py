"""Kernel template: the compiled part of `random`."""

from future_energy_env.compiled import below, kernel, nth_legal
from future_energy_env.compiled.signatures import (
    PositionRecord,
    Positions,
    Reals,
    RulesRecord,
    Streams,
)


@kernel
def choose(
    rules: RulesRecord,
    state: PositionRecord,
    stream: Streams,
    settings: Reals,
    spare: Positions,
    workspace: Reals,
) -> int:
    return nth_legal(state, below(stream, 0, state.num_legal))

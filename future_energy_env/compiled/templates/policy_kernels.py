"""Kernel template: running a compiled agent, whose `choose` is linked in as `policy.choose`."""

from typing import Any

from future_energy_env.compiled import NOBODY, kernel
from future_energy_env.compiled.signatures import (
    Int32Rows,
    NumberRows,
    Numbers,
    Positions,
    Reals,
    RulesArray,
    StreamRows,
    Streams,
)

game: Any
policy: Any


@kernel
def choose_one(
    rules: RulesArray,
    states: Positions,
    stream: Streams,
    settings: Reals,
    spare: Positions,
    workspace: Reals,
) -> int:
    action: int = policy.choose(rules[0], states[0], stream, settings, spare, workspace)
    return action


@kernel
def play_seats(
    rules: RulesArray,
    states: Positions,
    rows: Numbers,
    seating: NumberRows,
    agent: int,
    streams: StreamRows,
    moves: Int32Rows,
    num_moves: Numbers,
    move_limits: Numbers,
    budget: int,
    settings: Reals,
    spare: Positions,
    workspace: Reals,
) -> int:
    """Play the agent's seats until another agent is to move, or `budget` or `moves` is used up."""
    made = 0
    for row in rows:
        state = states[row]
        while state.player != NOBODY and seating[row][state.player] == agent:
            if num_moves[row] == move_limits[row]:
                break
            if made == budget or num_moves[row] == len(moves[row]):
                return made
            stream = streams[row, state.player : state.player + 1]
            action = policy.choose(rules[0], state, stream, settings, spare, workspace)
            game.advance(rules[0], state, action)
            moves[row][num_moves[row]] = action
            num_moves[row] += 1
            made += 1
    return made

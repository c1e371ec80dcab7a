"""The rules: two records, and five functions that Numba compiles."""

from typing import Annotated

from compiled_nim import MOST_TAKEN
from future_energy_env.compiled import (
    EVENT_FIELDS,
    NOBODY,
    BasePosition,
    BaseRules,
    Ints,
    IntTable,
    allow,
    legal_words,
    next_seat,
    rule,
)


class Rules(BaseRules):
    stones: Annotated[int, "i8"]


class Position(BasePosition):
    legal: Annotated[Ints, "i8", (legal_words(MOST_TAKEN),)]
    events: Annotated[IntTable, "i4", (1, EVENT_FIELDS)]
    left: Annotated[int, "i8"]


@rule
def set_up(rules, state):
    state.left, state.round = rules.stones, 1


@rule
def list_legal(rules, state):
    for action in range(min(MOST_TAKEN, state.left)):
        allow(state, action)
    return True  # ask even for the last stone


@rule
def play(rules, state, action):
    state.left -= action + 1
    if state.left == 0:
        state.points[state.player], state.player = 1, NOBODY
    else:
        state.player = next_seat(rules, state.player)
        state.round += state.player == 0


@rule
def observe(rules, state, player, out):
    out[0] = state.left / rules.stones


@rule
def resample(rules, state, player):
    pass  # nothing is hidden

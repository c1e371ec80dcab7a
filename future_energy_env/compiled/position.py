"""The fields that every game's two records begin with, and the helpers that use them."""

from typing import Annotated, Any

import numpy as np

from future_energy_env.compiled.jit.bits import bit, count, has, members, nth_member, shift_right
from future_energy_env.compiled.jit.columns import Column
from future_energy_env.compiled.jit.declare import Ints, IntTable, rule
from future_energy_env.core.backend import NONE

MAX_SEATS = 8
NUM_STREAMS = 4
EVENT_FIELDS = 5  # kind, player, other player, subject, amount

_TABLED = 32
_SQUASHED = np.fromfunction(lambda half, n: n / np.maximum(n + half, 1), (9, _TABLED)).astype("f4")


def legal_words(num_actions: int) -> int:
    """The length of a position's `legal` array, with a spare word that saves `allow_set` a test."""
    return num_actions // 64 + 2


class BaseRules:
    """The base of a game's `Rules` record: components and numbers that never change during play.

    A field that is a class of its own is filled from the component file's table of that name, so
    `prices.one_line` in the file is `rules.prices.one_line` in a rule.
    """

    num_players: Annotated[int, "i8"]


class BasePosition:
    """The base of a game's `Position` record: all that changes during play.

    A game declares `legal` and `events` again, with its own sizes.
    """

    # Kept by the game.
    player: Annotated[int, "i8"]  # who decides now; NOBODY once the game is over
    round: Annotated[int, "i8"]
    points: Annotated[Ints, "i4", (MAX_SEATS,)]  # public during play, the final score after it
    tiebreak: Annotated[Ints, "i8", (MAX_SEATS,)]  # set at the end; more is better

    # Kept by the shared kernels.
    streams: Annotated[Ints, "u8", (NUM_STREAMS,)]  # one for each deck or set of dice
    forfeiter: Annotated[int, "i8"]
    forced: Annotated[int, "i8"]  # the action that the engine is about to play itself, or NONE
    num_legal: Annotated[int, "i8"]
    num_events: Annotated[int, "i8"]
    legal: Annotated[Ints, "i8", (1,)]  # a bit for each action
    events: Annotated[IntTable, "i4", (1, EVENT_FIELDS)]  # what the last decision caused


@rule
def allow(state: BasePosition, action: int) -> None:
    """Mark the action as legal."""
    state.legal[action >> 6] |= bit(action & 63)


@rule
def allow_set(state: BasePosition, first_action: int, parts: int) -> None:
    """Allow `first_action + part` for each member of `parts`."""
    word, offset = first_action >> 6, first_action & 63
    state.legal[word] |= parts << offset
    state.legal[word + 1] |= shift_right(shift_right(parts, 1), 63 - offset)


@rule
def is_legal(state: BasePosition, action: int) -> bool:
    """Whether the action is legal. It may be any number, even one out of range."""
    return 0 <= action < 64 * len(state.legal) and has(state.legal[action >> 6], action & 63)


@rule
def nth_legal(state: BasePosition, n: int) -> int:
    for word in range(len(state.legal)):
        here = count(state.legal[word])
        if n < here:
            return 64 * word + nth_member(state.legal[word], n)
        n -= here
    return NONE


@rule
def list_actions(state: BasePosition, actions: Ints) -> int:
    """Write the legal actions in rising order, and return their number."""
    listed = 0
    for word in range(len(state.legal)):
        for offset in members(state.legal[word]):
            actions[listed] = 64 * word + offset
            listed += 1
    return listed


@rule
def note(
    state: BasePosition, kind: int, player: int, other: int, subject: int, amount: int
) -> None:
    """Add an event to the history. `events` must have room for all that one decision causes."""
    row = state.num_events
    state.events[row, 0] = kind
    state.events[row, 1] = player
    state.events[row, 2] = other
    state.events[row, 3] = subject
    state.events[row, 4] = amount
    state.num_events = row + 1


@rule
def next_seat(rules: BaseRules, player: int) -> int:
    """The player to the left, that is, the next one clockwise."""
    return player + 1 if player + 1 < rules.num_players else 0


@rule
def seat_from(rules: BaseRules, observer: int, player: int) -> int:
    """The player's place when seats are counted clockwise from the observer, who is 0."""
    return player - observer + (rules.num_players if player < observer else 0)


@rule
def player_at(rules: BaseRules, observer: int, seat: int) -> int:
    """The inverse of `seat_from`. An empty seat keeps its number."""
    player = observer + seat
    if seat >= rules.num_players:
        return seat
    return player - (rules.num_players if player >= rules.num_players else 0)


@rule
def squash(amount: Column, half: float) -> Column:
    """Map an unbounded amount, or a column of them, into [0, 1). An amount of `half` gives 0.5."""
    return amount / (amount + half)


@rule
def squash_count(amount: int, half: int) -> float:
    """`squash` in single precision, for a `half` of at most 8. Small amounts come from a table."""
    is_tabled = 0 <= amount < _TABLED
    value: Any = _SQUASHED[half, amount] if is_tabled else np.float32(squash(amount, half))
    return value  # type: ignore[no-any-return]


@rule
def centred(amount: float, half: float) -> float:
    """Map a signed amount into (0, 1). Zero gives 0.5."""
    return 0.5 + 0.5 * amount / (abs(amount) + half)

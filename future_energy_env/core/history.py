"""A game's history: raw events from the engine, put into words for one viewer."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from future_energy_env.core.backend import DECISION, NOBODY, RawEvent
from future_energy_env.core.pickling import public
from future_energy_env.core.ruleset import Ruleset, seat_name


class SharedEvent(IntEnum):
    """The kinds of event that any game can have, numbered above its own."""

    MONEY_ADJUSTED = 1000
    POINTS_ADJUSTED = 1001
    RESEATED = 1002  # subject: the seat that the player takes
    ROLL = 1003  # subject: the die's sides; amount: its face


_FIRST_SHARED = int(min(SharedEvent))


def sentence(ruleset: Ruleset, event: RawEvent) -> str:
    """The event in words, or "" if the history leaves it out."""
    kind, player, _, subject, amount = event
    if kind < _FIRST_SHARED:
        return ruleset.describe_event(event)
    if kind == SharedEvent.ROLL:
        return f"A die with {subject} sides shows {amount}"
    if kind == SharedEvent.RESEATED:
        return f"{seat_name(player)} takes place {subject + 1} at the table"
    if kind == SharedEvent.MONEY_ADJUSTED:
        what = ruleset.currency.format(abs(amount))
    else:
        what = f"{abs(amount)} point{'s' * (abs(amount) != 1)}"
    return f"{seat_name(player)} {'gains' if amount > 0 else 'loses'} {what} by a house rule"


class Event(NamedTuple):
    """A move, or something that a move caused."""

    kind: str
    """Either "decision", one of the game's own kinds, or one of a house rule's:
    "money_adjusted", "points_adjusted", "reseated" and "roll"."""
    player: int | None
    """The seat that it happened to, if any."""
    other: int | None
    """The rival concerned, such as whoever was paid."""
    subject: int
    """For a decision, the action. Otherwise it depends on the kind."""
    amount: int
    """For a decision, 1 if the engine played it because it was the only one."""
    text: str
    """The event as a sentence."""

    def __str__(self) -> str:
        return self.text

    def __reduce__(self) -> tuple[Any, ...]:
        return public("Event"), tuple(self)


def chosen_moves(events: Iterable[RawEvent]) -> list[tuple[int, int]]:
    """The seat and action of each move, without the forced ones that the engine played."""
    return [(e.player, e.subject) for e in events if e.kind == DECISION and not e.amount]


@functools.cache
def _labels(kinds: type[IntEnum]) -> dict[int, str]:
    return {kind.value: kind.name.lower() for kind in (*kinds, *SharedEvent)}


def in_words(ruleset: Ruleset, events: Sequence[RawEvent]) -> tuple[Event, ...]:
    kinds = _labels(ruleset.event_kinds)
    return tuple(
        Event(
            kinds[event.kind],
            None if event.player == NOBODY else event.player,
            None if event.other == NOBODY else event.other,
            event.subject,
            event.amount,
            text,
        )
        for event in events
        if (text := sentence(ruleset, event))
    )


def news_among(events: Sequence[RawEvent], known: Sequence[RawEvent]) -> tuple[RawEvent, ...]:
    """The events that are not among the known ones.

    They need not be the last: a rival's secret moves are revealed in their place in the history.
    """
    if events[: len(known)] == known:
        return tuple(events[len(known) :])
    unmatched, news = Counter(known), []
    for event in events:
        unmatched[event] -= 1
        news += [event] if unmatched[event] < 0 else []
    return tuple(news)

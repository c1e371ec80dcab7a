"""What a game explains to a person, beyond its picture and its choices."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from future_energy_env.drawing.canvas import Canvas
from future_energy_env.drawing.choices import Choice

Line = tuple[str, list[int]]  # a label, and a number for each seat


class Told(Protocol):
    """An event of a history."""

    @property
    def kind(self) -> str: ...
    @property
    def player(self) -> int | None: ...
    @property
    def subject(self) -> int: ...
    @property
    def text(self) -> str: ...


class Icon(NamedTuple):
    label: str
    draw: Callable[[Canvas], object]  # within 14 of the origin


class Guide:
    """A game overrides what it has to add. A position is an array of one record."""

    def key(self) -> list[Icon]:
        """Every icon of the picture, but the seats' markers."""
        return []

    def retell(self, events: Sequence[Told]) -> list[str]:
        """A game's events from its start, each with what its own text leaves to be looked up."""
        return [event.text for event in events]

    def purse(self, position: Any) -> str:
        """What the seat to move has to pay with, in a word or two."""
        return ""

    def shortcuts(self, position: Any) -> list[Choice]:
        """Moves that take several actions, such as a high bid. Each has `then`."""
        return []

    def score_sheet(self, position: Any, items: dict[str, list[int]]) -> list[Line]:
        """The lines of a finished game's scoring. `items` has the seats' `score_items` by key."""
        return [(key.replace("_", " ").capitalize(), points) for key, points in items.items()]

    def tie_breaks(self, position: Any) -> list[Line]:
        """What parts equal scores in a finished game, in the order of the rules. More is better."""
        return []

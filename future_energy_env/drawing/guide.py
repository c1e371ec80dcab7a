"""What a game tells the browser table besides its picture: choices, a legend and a score sheet."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from future_energy_env.drawing.canvas import Canvas

ScoreLine = tuple[str, list[int]]  # a label, and a number for each seat


class Choice(NamedTuple):
    """A legal action as a person is offered it.

    Several choices on one part of the picture open a menu. A choice without a part is a button.
    """

    action: int
    label: str  # what it does, as in "Lay a line on Rome-Bari"
    part: str | None = None  # a part that the drawing of this position declares
    cost: str = ""  # a few characters, shown on the part
    trail: tuple[str, ...] = ()  # other parts that it touches, such as the links of a route
    # Choices that share a part and a label, and differ in this, become one number picker.
    amount: int | None = None
    detail: str = ""  # what else is worth knowing first, such as a card's content
    warning: str = ""  # a loss that is easy to overlook; the person must then confirm the move
    repeats: bool = False  # often played twice in a row, so a double click plays it twice
    then: tuple[int, ...] = ()  # further actions of the same move

    @property
    def text(self) -> str:
        """The label with its amount, cost and warning."""
        amount = "" if self.amount is None else f" {self.amount}"
        text = f"{self.label}{amount}" + (f" ({self.cost})" if self.cost else "")
        return f"{text}. {self.warning}" if self.warning else text


class LoggedEvent(Protocol):
    """What a guide reads of an event in a game's history."""

    @property
    def kind(self) -> str: ...
    @property
    def player(self) -> int | None: ...
    @property
    def subject(self) -> int: ...
    @property
    def text(self) -> str: ...


class LegendEntry(NamedTuple):
    """An icon and what it means."""

    label: str
    draw: Callable[[Canvas], object]  # within 14 of the origin


class Guide:
    """Optional help for a person at the table. A game overrides the methods that it needs."""

    def key(self) -> list[LegendEntry]:
        """Every icon of the picture, except the seats' markers."""
        return []

    def retell(self, events: Sequence[LoggedEvent]) -> list[str]:
        """A line for each event of the game so far, with details such as a card's content."""
        return [event.text for event in events]

    def purse(self, position: Any) -> str:
        """What the seat to move has to pay with, in a word or two, such as "€12"."""
        return ""

    def shortcuts(self, position: Any) -> list[Choice]:
        """Moves that take several actions, such as a high bid. Each fills in `then`."""
        return []

    def score_sheet(self, position: Any, items: dict[str, list[int]]) -> list[ScoreLine]:
        """The lines of a finished game's score sheet. `items` has each seat's points by source."""
        return [(key.replace("_", " ").capitalize(), points) for key, points in items.items()]

    def tie_breaks(self, position: Any) -> list[ScoreLine]:
        """A finished game's tie-breaks, in the order of the rules. More is better."""
        return []

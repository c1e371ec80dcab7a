"""How a game offers its legal actions to a person."""

from typing import NamedTuple


class Choice(NamedTuple):
    """One legal action. Several on one part open a menu; one without a part is a button."""

    action: int
    label: str  # what it does, as in "Lay a line on Rome-Bari"
    part: str | None = None  # a part that the drawing of this position declares
    cost: str = ""  # a few characters, shown on the part
    trail: tuple[str, ...] = ()  # other parts that it touches, such as the links of a route
    # Choices that share a part and a label, and differ in this, become one number picker.
    amount: int | None = None
    detail: str = ""  # what else is worth knowing first, such as a card's content
    warning: str = ""  # of a loss that is easy to overlook; the person must confirm the move
    repeats: bool = False  # it is often made twice running, so a double click means two
    then: tuple[int, ...] = ()  # further actions of the same move

    @property
    def text(self) -> str:
        """The label with its amount, cost and warning."""
        amount = "" if self.amount is None else f" {self.amount}"
        text = f"{self.label}{amount}" + (f" ({self.cost})" if self.cost else "")
        return f"{text}. {self.warning}" if self.warning else text

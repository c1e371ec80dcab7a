"""What a game tells a person besides its picture: choices, rules, the score sheet, and reasons."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from future_energy_env.drawing.canvas import Canvas

TieBreak = tuple[str, list[int]]  # a label, and a number for each seat
RawEvents = Sequence[tuple[int, int, int, int, int]]  # kind, player, other, subject and amount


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
    suffix: str = ""  # the words after the amount, as in "Bid 21 for plant 4"
    is_near: bool = False  # it goes on from what the seat has, so it leads the moves of its price

    @property
    def text(self) -> str:
        """The label with its amount, cost and warning."""
        words = self.label, self.amount, self.suffix, self.cost and f"({self.cost})"
        text = " ".join(str(word) for word in words if word not in (None, ""))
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
    def amount(self) -> int: ...
    @property
    def text(self) -> str: ...


class LegendEntry(NamedTuple):
    """An icon and what it means."""

    label: str
    draw: Callable[[Canvas], object]  # within 14 of the origin


class RuleSection(NamedTuple):
    """One section of the rules. Each line of its text is a paragraph."""

    title: str
    text: str


def sections_as_text(sections: Iterable[RuleSection]) -> str:
    """For `rules_text`. A section without text is left out."""
    return "\n\n".join(f"{title}. {text}" for title, text in sections if text)


class Purpose(NamedTuple):
    """What a decision is for, in a sentence or two, and the title of the section with its rule."""

    text: str = ""
    section: str = ""


class ScoreLine(NamedTuple):
    """A row of the score sheet."""

    label: str
    points: list[int]  # for each seat
    counts: Sequence[str] = ()  # what each seat had, as in "grid reaches 3 regions"
    rule: str = ""  # how that becomes points


class Gain(NamedTuple):
    """Something that a seat has achieved in a rollout. A review compares two moves by these."""

    # What having {} more of it is called, as in "builds {} more plant(s)".
    words: str
    amount: float  # more is better, so a payment is negative
    weight: float  # roughly what one unit is worth; it only orders the reasons


def total_of(events: RawEvents, kind: int, seat: int) -> int:
    """The sum of the amounts in that seat's events of one kind."""
    return sum(amount for what, who, _, _, amount in events if (what, who) == (kind, seat))


def rounds_since(events: RawEvents, kind: int, seat: int, new_round: int) -> dict[int, int]:
    """For the subject of each such event: how many events of the kind `new_round` came after it."""
    rounds, found = 0, {}
    for what, who, _, subject, _ in reversed(events):
        rounds += what == new_round
        if (what, who) == (kind, seat):
            found[subject] = max(rounds, 1)
    return found


def ending(is_over: bool, cause: str) -> str:
    """For `Guide.clock`, once the end of the game has been triggered."""
    return f"{'Ended' if is_over else 'Last round'}: {cause}"


class Guide:
    """Optional help for a person at the table. A game overrides the methods that it needs.

    Numbers come from the variant, never from a second copy of the rules. A position may be one
    whose secrets are true, so `clock` must tell only what all seats know.
    """

    # Learning the game.

    primer: Sequence[str] = ()
    """The goal, a turn and the end, in a few short lines. A first game opens with them."""

    rulebook: Sequence[RuleSection] = ()
    """The rules. Without any section, the page shows `rules_text`."""

    def key(self) -> list[LegendEntry]:
        """Every icon of the picture, except the seats' markers."""
        return []

    def clock(self, position: Any) -> str:
        """How near the end is or, once the game is over, why it ended."""
        return ""

    def retell(self, events: Sequence[LoggedEvent]) -> list[str]:
        """A line for each event of the game so far, with details such as a card's content."""
        return [event.text for event in events]

    def news(self, events: Sequence[LoggedEvent], seat: int) -> list[str]:
        """The latest things that the seat should know, in a line or two above its moves.

        They must not change between moves that `repeat`, or the buttons below would shift.
        """
        return [e.text for e in events if e.kind == "decision" and e.player != seat][-1:]

    # The decision of the seat to move.

    def purpose(self, position: Any) -> Purpose:
        return Purpose()

    def purse(self, position: Any) -> str:
        """What the seat has to pay with, in a word or two, such as "€12"."""
        return ""

    def anchor(self, position: Any) -> str | None:
        """A part of the picture that a small screen keeps in view, with the choices around it."""
        return None

    def standing_actions(self, position: Any) -> list[int]:
        """Actions whose buttons stay in place, disabled, while they are illegal.

        These are moves that `repeat`, where a button that went would put another under the finger.
        """
        return []

    def shortcuts(self, position: Any) -> list[Choice]:
        """Moves that take several actions, such as a high bid. Each fills in `then`."""
        return []

    def is_mid_move(self, position: Any) -> bool:
        """Whether such a move is begun but not finished. Undo and reviews treat it as one move."""
        return False

    # Afterwards.

    def score_sheet(
        self, position: Any, items: dict[str, list[int]], events: Sequence[LoggedEvent]
    ) -> list[ScoreLine]:
        """The rows of a finished game's score sheet. `items` has each seat's points by source."""
        return [ScoreLine(key.replace("_", " ").capitalize(), row) for key, row in items.items()]

    def tie_breaks(self, position: Any) -> list[TieBreak]:
        """A finished game's tie-breaks, in the order of the rules. More is better."""
        return []

    def gains(self, position: Any, events: RawEvents, seat: int) -> list[Gain]:
        """What the seat has achieved in a rollout, which had these events and stopped here.

        A gain that is left out counts as 0. Without any, a review's reasons speak of the score.
        """
        return []

"""`BalanceHooks`: what a game tells tournaments and balance experiments about itself.

Every part is optional. Without any, reports still have scores, seats and kinds of action.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from future_energy_env.core.backend import NONE
from future_energy_env.io.errors import OptionError


@dataclass(frozen=True)
class EventCount:
    """Counts one kind of event by its subject. For `DECISION`, the subject is the action."""

    title: str  # such as "Tiles taken"
    kind: int
    names: Sequence[str]  # of the subjects `first`, `first + 1`, ...
    first: int = 0


@dataclass(frozen=True)
class Exchange:
    """An event in which `player` passes something to `other`. Tournaments check for collusion."""

    title: str  # such as "Tolls paid"
    kind: int
    by_amount: bool = False  # add up the events' amounts instead of counting them


@dataclass(frozen=True)
class Offer:
    """In a `made` event, `player` offers to `other`. In an `accepted` one, `player` accepts."""

    title: str  # such as "Joint builds"
    made: int
    accepted: int
    # The action that turns an offer down. With it, a health check measures who gains from offers.
    refusal: int | None = None


@dataclass(frozen=True)
class Intervention:
    """A gift or a handicap for one seat, whose worth `--worth` and `--cards` can measure."""

    group: str  # such as "starting contract"
    name: str
    # From a seat to the options, or dotted component keys, that give it to that seat.
    changes: Callable[[int], Mapping[str, Any]]
    cost: int = 0  # cards of a group are compared at about equal cost; NONE for no comparison
    value: str = ""  # the dotted key of a number that makes the card better as it rises

    @property
    def label(self) -> str:
        return f"{self.group} {self.name}"


def adding(option: str, given: Mapping[int, Any], thing: Any) -> Callable[[int], Mapping[str, Any]]:
    """An intervention's `changes`, for an option that gives each seat at most one thing."""

    def changes(seat: int) -> Mapping[str, Any]:
        if seat in given:
            raise OptionError(
                f"{option} gives seat {seat} {given[seat]}, which {thing} would replace, "
                "so its worth cannot be measured; leave that option out"
            )
        return {option: {**given, seat: thing}}

    return changes


@dataclass(frozen=True)
class Deck:
    """Cards or tiles of one kind, for `--cards`. Each is also an intervention of this group."""

    group: str
    names: Sequence[str]  # of the subjects `first`, `first + 1`, ...; at most 63
    taken: int = NONE  # the kind of event in which a player takes one; NONE if they are dealt
    first: int = 0
    paid: int = NONE  # the kind of event, in the same decision, whose amount is the price
    is_paid_on_the_way: bool = False  # the price is all such events of that round, such as tolls
    cost_unit: str = ""  # such as "spaces"
    gift: str = ""  # for reports, how a seat gets one: "A seat is dealt it at set-up."


@dataclass(frozen=True)
class MoveKind:
    """A kind of move that a player may favour or avoid, for `--strategies` and `--without`."""

    name: str  # as it is typed
    doing: str  # for sentences, as in "buying a contract"
    kinds: Sequence[str] = ()  # the groups of actions that it covers; by default its namesake
    phase: str = ""  # if given, those count only in that `State.phase`


@dataclass(frozen=True)
class Places:
    """The places on the board. A place's worth is what a player loses if its actions are denied."""

    noun: str = "place"
    plural: str = "places"
    using: str = "use it"  # what its actions do, as in "a player who may not build there"
    actions: Mapping[str, Sequence[int]] = field(default_factory=dict)  # by the place's name
    points: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # y runs down
    links: Sequence[Sequence[tuple[float, float]]] = ()  # lines to draw between them


@dataclass(frozen=True)
class Glossary:
    """The game's own words for what reports talk about. Whatever is left out goes by its key."""

    score: str = "points"
    # By option or dotted component key, a phrase and the form of its values: ("a line's price",
    # "€{}"). In a key, * stands for any one part, and {} in the phrase is then that part.
    settings: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    # By a measure's key, what the players do so many times: {"moves.line": "lay {} lines"}.
    counts: Mapping[str, str] = field(default_factory=dict)
    sources: Mapping[str, str] = field(default_factory=dict)  # of points
    endings: Mapping[str, str] = field(default_factory=dict)  # as in "when the deck runs out"


@dataclass(frozen=True)
class BalanceHooks:
    """Returned by `Ruleset.balance_hooks`. Titles must differ, as must the names under a title."""

    uses: Sequence[EventCount] = ()
    exchanges: Sequence[Exchange] = ()
    offers: Sequence[Offer] = ()
    interventions: Sequence[Intervention] = ()
    # A `@rule` (rules, state, seat) that rates a seat at the start of a round, to say who leads.
    # By default its public points do.
    standing: Callable[[Any, Any, int], float] | None = None
    decks: Sequence[Deck] = ()
    # A `@rule` (rules, state, deck, seat): the set of that deck's cards which the seat could take
    # now or, if they are dealt, which it holds at the start.
    cards_for: Callable[[Any, Any, int, int], int] | None = None
    # Which of several boards or maps these options play, as in "the small board".
    setup: str = ""
    # The options and dotted component keys that these options leave out of play, each with a
    # setting that brings it in: {"maps.usa": "map=usa"}. A variant of only those is refused.
    unused_keys: Mapping[str, str] = field(default_factory=dict)
    # The same for interventions, by group or name.
    unused_gifts: Mapping[str, str] = field(default_factory=dict)
    # A sentence for reports on the shipped components, such as that they are stand-ins.
    caveat: str = ""
    # The kinds of move that are real choices. By default each group of actions is one.
    moves: Sequence[MoveKind] = ()
    places: Places = Places()
    glossary: Glossary = Glossary()

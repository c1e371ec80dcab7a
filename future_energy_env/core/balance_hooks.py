"""What tournaments and balance experiments should watch in a game. Every part is optional."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from future_energy_env.compiled import NONE, BasePosition, BaseRules, rule
from future_energy_env.io.errors import OptionError


@dataclass(frozen=True)
class Use:
    """Counts one kind of event by its subject. With `DECISION`, the subject is the action."""

    title: str  # such as "Tiles taken"
    kind: int
    names: Sequence[str]  # of the subjects `first`, `first + 1`, ...
    first: int = 0


@dataclass(frozen=True)
class Exchange:
    """An event that passes from its `player` to its `other`, and so could serve collusion."""

    title: str  # such as "Tolls paid"
    kind: int
    by_amount: bool = False  # add up the events' amounts instead of counting them


@dataclass(frozen=True)
class Offer:
    """In `made`, `player` offers to `other`. In `accepted`, `player` accepts from `other`."""

    title: str  # such as "Joint builds"
    made: int
    accepted: int
    # The action that is legal wherever a move causes `accepted`, and turns the offer down.
    refusal: int | None = None


@dataclass(frozen=True)
class Intervention:
    """Something that can be dealt to one seat, or taken from it, to measure its worth."""

    group: str  # such as "starting contract"
    name: str
    # The options, or components by dotted key, that do this to a seat.
    changes: Callable[[int], Mapping[str, Any]]
    cost: int = 0  # a card is compared with those of its group that cost about as much
    value: str = ""  # the dotted key of a number that makes it better as it rises


def adding(option: str, given: Mapping[int, Any], thing: Any) -> Callable[[int], Mapping[str, Any]]:
    """The `changes` for an option that gives each seat at most one thing."""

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
    """Cards or tiles of one kind. Each is also an intervention of this group."""

    group: str
    names: Sequence[str]  # of the subjects `first`, `first + 1`, ...; at most 63
    taken: int = NONE  # the kind of event in which a player takes one; NONE if they are dealt
    first: int = 0
    paid: int = NONE  # the kind of event whose amount is its price, in the same decision
    is_paid_on_the_way: bool = False  # or else at any time in that round
    cost_unit: str = ""  # such as "spaces"
    gift: str = ""  # how a seat is given one, as in "A seat is dealt it at set-up."


@rule
def open_points(rules: BaseRules, state: BasePosition, player: int) -> float:
    return state.points[player]


@rule
def no_cards(rules: BaseRules, state: BasePosition, deck: int, player: int) -> int:
    return 0


@dataclass(frozen=True)
class Study:
    """Returned by `Ruleset.study`. Titles must differ, and so must the names under one title."""

    uses: Sequence[Use] = ()
    exchanges: Sequence[Exchange] = ()
    offers: Sequence[Offer] = ()
    interventions: Sequence[Intervention] = ()
    # A `@rule` that says how well a seat stands as a round begins; it decides who leads. It may
    # call the game's engine and what is in its own file.
    standing: Callable[[Any, Any, int], float] = open_points
    decks: Sequence[Deck] = ()
    # A `@rule` like `standing`: of the deck with that number, the set of cards that the player to
    # move could take now or, if they are dealt, that a player holds at the start.
    cards_for: Callable[[Any, Any, int, int], int] = no_cards
    # By group or name, what could be dealt under other options, and why it cannot be now.
    out_of_play: Mapping[str, str] = field(default_factory=dict)
    # Whether the shipped policy plays at least as well as a small search.
    has_strong_policy: bool = False
    # A sentence for balance reports on the shipped components, such as that they are stand-ins.
    caveat: str = ""

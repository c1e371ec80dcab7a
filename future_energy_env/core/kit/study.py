"""What tournaments and balance experiments should watch in a game. Every part is optional."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from future_energy_env.core.kit import BasePosition, BaseRules, inlined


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


@inlined
def open_points(rules: BaseRules, state: BasePosition, player: int) -> float:
    return state.points[player]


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
    # A sentence that every balance report must carry, such as that components are stand-ins.
    caveat: str = ""

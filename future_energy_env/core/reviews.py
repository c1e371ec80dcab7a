"""The result of a review. It is in core because the agents make one, and the table shows it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Protocol

from future_energy_env.core.records import Record


@dataclass(frozen=True)
class Verdict:
    """One decision, judged on what its seat knew."""

    move: int
    """The number of its first action in the record, counted over all seats from 1."""
    seat: int
    """Who made it."""
    played: str
    """The action's name."""
    best: str
    """The name of the action that the review's `judge` would play."""
    cost: float
    """How much worse it is than `best`, in the review's `unit`; 0 if it did as well or better."""
    error: float
    """The standard error of the cost. It covers only sampling noise."""
    worlds: int
    """In how many determinizations both moves were played out; 0 if they are the same move."""
    is_mistake: bool
    """Whether the cost is large enough to matter, and clearly beyond its error."""
    reason: str = ""
    """For a mistake: what `best` did better in rollouts, on average, as in "saves €3 in tolls"."""
    played_then: tuple[str, ...] = ()
    """The further actions of a move that takes several, such as a high bid."""
    best_then: tuple[str, ...] = ()
    """Likewise for `best`."""


@dataclass(frozen=True)
class Review:
    """What `review_record` returns."""

    record: Record
    """The game that was reviewed."""
    unit: str
    """The unit of costs and outlooks: "win_chance", from 0 to 1, or in solo play "score"."""
    source: str
    """What estimated the chances: "network", for a policy with `win_chances`, or "playouts"."""
    verdicts: tuple[Verdict, ...]
    """In the order of play. A substitute's moves after a forfeit have none."""
    outlook: dict[int, tuple[float, ...]]
    """By the number of moves played: each seat's chance of winning, or the expected score.

    At each move that cost anything, the mover's value falls by that cost.
    """
    is_complete: bool
    """False if it was stopped, and so holds only some of the decisions."""
    judge: str
    """The agent whose moves count as the best: "guided", or "mcts" outside the policy's ranges."""
    note: str
    """Why the policy did not judge, as a sentence. Empty if it did."""
    settings: dict[str, Any]
    """All else that is needed to repeat it: the release, rules, policy, budget, seats and seed."""

    def costliest(self, seat: int | None = None) -> list[Verdict]:
        """The decisions that cost anything, of one seat or all: mistakes first, each by cost."""
        costly = (each for each in self.verdicts if each.cost and seat in (None, each.seat))
        return sorted(costly, key=lambda each: (not each.is_mistake, -each.cost))

    def to_dict(self) -> dict[str, Any]:
        """As JSON data, without the record."""
        return {
            **self.settings,
            "judge": self.judge,
            "note": self.note,
            "players": list(self.record.players),
            "unit": self.unit,
            "source": self.source,
            "is_complete": self.is_complete,
            "verdicts": [
                {**asdict(v), "played_then": list(v.played_then), "best_then": list(v.best_then)}
                for v in self.verdicts
            ],
            "outlook": [{"move": move, "seats": list(row)} for move, row in self.outlook.items()],
        }


class Reviewer(Protocol):
    """How the table asks for a review."""

    def __call__(
        self, record: Record, *, progress: Callable[[int, int], None], stop: Callable[[], bool]
    ) -> Review: ...

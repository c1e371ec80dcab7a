"""The result of a tournament game in which a substitute played on for seats that forfeited."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from future_energy_env.core.backend import Results
from future_energy_env.core.state import State

FORFEITED_STATE_FORMAT = 3  # adds the key "disqualified". Other states are still saved as 2.
_FAULTS = {
    "crash": "crashed",
    "timeout": "ran out of time",
    "exit": "crashed or quit",
    "flood": "flooded its output",  # only in results of 0.1
    "memory": "ran out of memory",
    "protocol": "broke the protocol",
    "illegal": "played illegally",
}


def fault_in_words(kind: str) -> str:
    """What a bot did that had this kind of fault, as in "ran out of time"."""
    return _FAULTS.get(kind, kind)


class Forfeit(NamedTuple):
    seat: int
    move: int  # the first that it did not make, counted over all seats from 1
    kind: str


class Adjudged(State):
    """A finished game with some seats disqualified: they come last, and have no points.

    Its `forfeiter` is the first of those seats.
    """

    def __init__(
        self, played: State, seats: Sequence[int], forfeits: tuple[Forfeit, ...] = ()
    ) -> None:
        self._played, self._forfeiters, self.forfeits = played.clone(), list(seats), forfeits
        position = played.game.backend.copy(played.position)
        played.game.backend.disqualify(position, self._forfeiters)
        super().__init__(played.game, position, played.seed, played._events)

    @property
    def end_cause(self) -> str | None:
        return self._played.end_cause

    def results(self, reward: str | None = None) -> Results:
        results = super().results(reward)
        results.winners[:, self._forfeiters] = False
        if not results.winners.any():  # everybody forfeited
            results.payoffs[:] = 0
        return results

    def score_items(self) -> list[dict[str, int]]:
        seats = zip(self._played.score_items(), self.scores(), self._played.scores(), strict=True)
        return [{**items, "forfeit": kept - made} for items, kept, made in seats]

    def clone(self) -> State:
        return Adjudged(self._played, self._forfeiters, self.forfeits)

    def _with_history(self, seed: int | None, events: bytes) -> State:
        return Adjudged(self._played._with_history(seed, events), self._forfeiters, self.forfeits)

    def to_dict(self) -> dict[str, Any]:
        """The game as it was played, and who was then disqualified."""
        return self._played.to_dict() | {
            "format": FORFEITED_STATE_FORMAT,
            "disqualified": list(self._forfeiters),
            "forfeits": [forfeit._asdict() for forfeit in self.forfeits],
        }

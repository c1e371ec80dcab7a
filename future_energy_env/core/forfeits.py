"""The end of a game in which a substitute played on for those who forfeited."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from future_energy_env.core.state import State, copy_position


class Forfeit(NamedTuple):
    seat: int
    move: int  # the first that it did not make, counted over all seats from 1
    kind: str


class Adjudged(State):
    """A finished game with those seats in last place, and without points. The first is named."""

    def __init__(
        self, played: State, seats: Sequence[int], forfeits: tuple[Forfeit, ...] = ()
    ) -> None:
        position, forfeiters = copy_position(played.position), list(seats)
        position["points"][0, forfeiters] = min(0, *played.scores())
        position["tiebreak"][0, forfeiters] = np.iinfo(position["tiebreak"].dtype).min
        position["forfeiter"] = forfeiters[0]
        super().__init__(played.game, position, played.seed, bytes(played._events))
        self._played, self._forfeiters = played.clone(), forfeiters
        self.forfeits = forfeits

    @property
    def end_cause(self) -> str | None:
        return self._played.end_cause

    def winners(self) -> list[int]:
        return [seat for seat in super().winners() if seat not in self._forfeiters]

    def score_items(self) -> list[dict[str, int]]:
        seats = zip(self._played.score_items(), self.scores(), self._played.scores(), strict=True)
        return [{**items, "forfeit": kept - made} for items, kept, made in seats]

    def clone(self) -> State:
        return Adjudged(self._played, self._forfeiters, self.forfeits)

    def __reduce__(self) -> tuple[Any, ...]:
        return Adjudged, (self._played, self._forfeiters, self.forfeits)

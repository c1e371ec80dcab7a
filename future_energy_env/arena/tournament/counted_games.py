"""The games that count for a tournament's present field, summed by deal and entrant."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.statistics import FEW_DEALS, Reals
from future_energy_env.arena.runs.storage.reader import Games, StoredRun
from future_energy_env.arena.tournament.rounds import Weights

_MOST_CELLS = 2**20  # deals × entrants × entrants, at a time


class DealChunk:
    """Some deals of one round. Entrants are indexed by their position in the field."""

    def __init__(self, games: Games, places: NDArray[np.int64], weights: Reals, size: int) -> None:
        self.games, self.weights, self.size = games, weights, size
        self.entrant = places.clip(0)  # -1 has left the field, and its games weigh 0
        self.numbers, self._deal = np.unique(games.deal, return_inverse=True)

    def by_entrant(self, values: Reals | NDArray[np.bool_] | float, weighted: bool = True) -> Reals:
        """Sum games × seats into deals × entrants."""
        weights = self.weights if weighted else self.weights > 0
        cells = self._deal[:, None] * self.size + self.entrant
        values = np.broadcast_to(values * weights[:, None], cells.shape)
        totals = np.bincount(cells.ravel(), values.ravel(), len(self.numbers) * self.size)
        return totals.reshape(-1, self.size).astype(float)

    def by_pair(self, values: Reals) -> Reals:
        """Sum games × seats × seats into deals × entrants × entrants, with a zero diagonal."""
        size, weighted = self.size, values * self.weights[:, None, None]
        rows = self._deal[:, None] * size + self.entrant
        cells = rows[:, :, None] * size + self.entrant[:, None, :]
        totals = np.bincount(cells.ravel(), weighted.ravel(), len(self.numbers) * size * size)
        return totals.reshape(-1, size, size) * (1 - np.eye(size))

    def presence(self) -> NDArray[np.bool_]:
        """Games × seats: true for just one seat of each entrant, even if it holds several."""
        is_same = self.entrant[:, :, None] == self.entrant[:, None, :]
        is_first: NDArray[np.bool_] = np.tril(is_same, -1).sum(axis=2) == 0
        return is_first

    def finishes(self) -> tuple[Reals, Reals]:
        """Deals × entrants × entrants: how often a finished ahead of b, and how often they met."""
        if self.games.condition.seats > 1:
            place = self.games.place
            ahead = (1 + np.sign(place[:, None, :] - place[:, :, None])) / 2
            return self.by_pair(ahead), self.by_pair(np.ones_like(ahead))
        # Solo entrants meet as if all who played a deal had sat at one table.
        score, played = self.by_entrant(self.games.score), self.by_entrant(1.0)
        meetings = played[:, :, None] * played[:, None, :] * (1 - np.eye(self.size))
        return meetings * (1 + np.sign(score[:, :, None] - score[:, None, :])) / 2, meetings


class CountedGames:
    """Reads the games among the entrants of `field`, with their weights."""

    def __init__(self, run: StoredRun, field: Sequence[int]) -> None:
        self._run, self.size = run, len(field)
        self._places = np.full(len(run.entrants), -1)
        self._places[list(field)] = range(len(field))
        self._weights = Weights(run)

    def counts(self, condition: int, table: Sequence[int]) -> bool:
        """Whether a game of that round counts, with these entrants in its seats."""
        return bool(self._weights.of(self._run.conditions[condition], np.array([table]))[0])

    def rounds(self) -> Iterator[Iterator[DealChunk]]:
        """Each round, as a series of chunks."""
        return map(self._deals, range(len(self._run.conditions)))

    def strata(self) -> Iterator[Iterator[DealChunk]]:
        """The same, but all short rounds come as one: each alone says too little of a variance."""
        short = []
        for chunks, deals in zip(self.rounds(), self._run.deals_played, strict=True):
            if deals < FEW_DEALS:
                short.append(chunks)
            else:
                yield chunks
        yield itertools.chain(*short)

    def _deals(self, number: int) -> Iterator[DealChunk]:
        for games in self._run.chunks(number, max(1, _MOST_CELLS // self.size**2)):
            seated = np.array(games.condition.lineup)[games.entrant]
            weights = self._weights.of(games.condition, seated)
            yield DealChunk(games, self._places[seated], weights, self.size)

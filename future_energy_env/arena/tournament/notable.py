"""Each entrant's best and worst games, among those that count."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.arena.tournament.counted import Counted, Deals


class Outing(NamedTuple):
    """One seat of one game. The greater of two went better."""

    finished: int  # 0 if it forfeited
    minus_place: int
    lead: int  # over the best rival; solo, its score
    condition: int
    game: int
    seat: int
    score: int
    entrant: int


def outings(run: StoredRun, most: int) -> dict[int, list[Outing]]:
    """By entrant, from worst to best: all of them, or that many from each end."""
    kept = np.empty((0, len(Outing._fields)), np.int64)
    for condition, chunks in enumerate(Counted(run, run.field).rounds()):
        for deals in chunks:
            kept = np.concatenate([kept, _rows(deals, condition)])
            kept = kept[np.lexsort([*kept.T[-2::-1], kept[:, -1]])]
            entrant, row = kept[:, -1], np.arange(len(kept))
            first, last = (np.searchsorted(entrant, entrant, side) for side in ("left", "right"))
            kept = kept[(row < first + most) | (row >= last - most)]
    found: dict[int, list[Outing]] = {number: [] for number in run.field}
    for outing in map(Outing._make, kept.tolist()):
        found[outing.entrant].append(outing)
    return found


def _rows(deals: Deals, condition: int) -> NDArray[np.int64]:
    games, seats = deals.games, deals.games.condition.seats
    rivals = np.where(np.eye(seats, dtype=bool), -np.inf, games.score[:, None, :]).max(axis=2)
    lead = games.score - (rivals if seats > 1 else 0)
    seated = np.array(games.condition.lineup)[games.entrant]
    merit = (~games.forfeited, -games.place, lead)
    columns = (*merit, condition, games.game[:, None], np.arange(seats), games.score, seated)
    rows = np.stack(np.broadcast_arrays(*columns), axis=-1)[deals.weights > 0]
    return rows.reshape(-1, len(columns)).astype(np.int64)

"""A tournament's ranking."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.statistics import ALPHA, Estimate, holm
from future_energy_env.arena.runs.storage.reader import Forfeits, StoredRun, count_forfeits
from future_energy_env.arena.tournament.counted import Counted
from future_energy_env.arena.tournament.pairs import PairTable
from future_energy_env.arena.tournament.totals import MOST_PAIRED, Totals
from future_energy_env.io.errors import DataError

NEAREST = 20  # places up and down that `finished_ahead` covers in a field over `MOST_PAIRED`


@dataclass(frozen=True)
class Standing:
    name: str
    games: int
    win_share: Estimate | None  # of the games that it sat in; None in solo play
    score: Estimate
    rating: Estimate | None  # None without a rival
    seconds_per_move: float
    slowest_move: float | None  # known only for a bot in its own process
    forfeits: int
    # The next two are corrected for all pairs and both tests.
    clearly_above: list[str]  # in the figure that orders the ranking
    clearly_finishes_ahead_of: list[str]  # when they meet
    clearly_ahead_of: list[str]  # by either test, unless the other says the opposite
    lead: Estimate | None  # over the next, in the figure that orders the ranking


@dataclass(frozen=True)
class Standings:
    """The entrants from best to worst, and what happened between them."""

    seats: int
    deals: int
    games: int
    fair_share: float
    entrants: list[Standing]
    deals_to_settle: int | None  # between the first two, if they cannot yet be told apart
    finished_ahead: dict[str, dict[str, Estimate]]
    pairs: list[PairTable]
    forfeits: list[Forfeits]
    ordered_by: str  # "win_share", or solo "score"; then by rating, then by score
    rounds: int  # that have games which count; a changed field begins a new one

    @property
    def comparisons(self) -> int:
        """Two tests for each pair."""
        return len(self.entrants) * (len(self.entrants) - 1)


def _clear_leads(totals: Totals) -> NDArray[np.bool_]:
    """2 × entrants × entrants: who clearly leads whom in the ranking's figure, and in finishes."""
    leads = np.array([totals.merits[:, None] - totals.merits, totals.leads.totals()[0]])
    pairs = np.broadcast_to(np.tri(totals.size, k=-1, dtype=bool), leads.shape)
    is_clear = np.zeros(leads.shape, bool)
    p_values = np.array([totals.gap_p_values(), totals.leads.p_values()])
    is_clear[pairs] = np.array(holm(p_values[pairs])) < ALPHA
    return np.logical_and(is_clear | is_clear.swapaxes(1, 2), leads > 0)


def standings(run: StoredRun) -> Standings:
    seats, field = run.conditions[0].seats, run.field
    totals = Totals(counted := Counted(run, field), seats)
    if not totals.games.all():  # the run was stopped before a newcomer had played
        if not (field := [n for n, games in zip(field, totals.games, strict=True) if games]):
            raise DataError(f"{run.path}: holds no games of its present entrants yet")
        totals = Totals(Counted(run, field), seats)
    totals.measure()
    names, size = [run.entrants[number].name for number in field], len(field)
    rated = [each.mean for each in totals.ratings] if totals.ratings else [0.0]
    keys = np.round([totals.merits, rated, [each.mean for each in totals.scores]], 9)
    order: list[int] = np.lexsort(-keys[::-1]).tolist()
    above, finishes = _clear_leads(totals)
    ahead = (above | finishes) & ~(above | finishes).T
    leads = [totals.gap(*pair) for pair in itertools.pairwise(order)]
    to_settle = None
    if leads and not ahead[order[0], order[1]] and not above[order[0], order[1]]:
        to_settle = leads[0].deals_needed(leads[0].mean, size * (size - 1))

    def named(chosen: NDArray[np.bool_]) -> list[str]:
        return [names[order[place]] for place in np.flatnonzero(chosen[order]).tolist()]

    entrants = [
        Standing(
            names[e],
            int(totals.games[e]),
            None if seats == 1 else totals.wins[e],
            totals.scores[e],
            totals.ratings[e] if totals.ratings else None,
            float(totals.seconds[e] / max(1, totals.moves[e])),
            float(totals.slowest[e]) or None,
            int(totals.forfeits[e]),
            named(above[e]),
            named(finishes[e]),
            named(ahead[e]),
            lead,
        )
        for e, lead in itertools.zip_longest(order, leads)
    ]
    reach = size if size <= MOST_PAIRED else NEAREST
    finished_ahead = {
        names[e]: {
            names[rival]: share
            for rival in order[max(0, place - reach) : place + reach + 1]
            if (share := totals.finished_ahead(e, rival)).deals
        }
        for place, e in enumerate(order)
    }
    pairs = [
        PairTable(title, share, sums.table(names, share), totals.favours(title, share, names))
        for (title, share), sums in totals.pairs.items()
    ]
    return Standings(
        seats,
        totals.all_deals,
        totals.all_games,
        1 / min(len(run.field), seats),
        entrants,
        to_settle,
        finished_ahead,
        pairs,
        count_forfeits(run, counted.counts),
        "score" if seats == 1 else "win_share",
        totals.rounds,
    )

"""A tournament's figures: `standings(run)` computes a `Standing` for each entrant.

To add a figure, give `Standing` a field, gather it in `_Totals._add`, and fill it in `standings`.
It is then in the JSON too. To show it, add it to `leaderboard.COLUMNS`; the CSV of `grade_book.py`
has columns of its own.

Games have weights, and those of an entrant that has left weigh 0 but are still listed, under
index 0. `DealChunk.by_entrant` sums by weight. Any other figure, such as a median, must use
`DealChunk.weights` itself.
"""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.statistics import (
    ALPHA,
    Covariance,
    Estimate,
    Reals,
    Sums,
    holm,
    p_values,
)
from future_energy_env.arena.runs.storage.reader import Forfeits, StoredRun, count_forfeits
from future_energy_env.arena.tournament.counted_games import CountedGames, DealChunk
from future_energy_env.arena.tournament.dealings import Favour, PairSums, PairTable
from future_energy_env.arena.tournament.ratings import Ratings
from future_energy_env.io.errors import DataError

NEAREST = 20  # places up and down that `finished_ahead` covers in a field over `MOST_PAIRED`
MOST_PAIRED = 100  # the largest field with figures for every pair; beyond it two seldom meet
_WIN_SHARE, _SCORE = range(2)  # the rows of `_fractions`


@dataclass(frozen=True)
class Standing:
    """One entrant's figures. "The ranked figure" is win share or, in solo play, mean score."""

    name: str
    games: int
    win_share: Estimate | None  # of the games that it sat in; None in solo play
    score: Estimate
    rating: Estimate | None  # None without a rival
    seconds_per_move: float
    slowest_move: float | None  # known only for a bot in its own process
    forfeits: int
    # The rivals that it beats, after Holm's correction over all pairs and both tests:
    clearly_above: list[str]  # in the ranked figure
    clearly_finishes_ahead_of: list[str]  # in order of finish, when they meet
    clearly_ahead_of: list[str]  # by either test, unless the other says the opposite
    lead: Estimate | None  # over the next entrant, in the ranked figure
    place: int  # from 1; shared by those who are equal in the ranked figure


@dataclass(frozen=True)
class Standings:
    """The entrants from best to worst, and what happened between them."""

    seats: int
    deals: int
    games: int
    fair_share: float  # the win share of an entrant among equals
    entrants: list[Standing]
    deals_to_settle: int | None  # that would tell the first two apart, if these do not
    finished_ahead: dict[str, dict[str, Estimate]]  # by entrant, then rival
    pairs: list[PairTable]
    forfeits: list[Forfeits]
    ordered_by: str  # "win_share", or solo "score"; ties are listed by rating, then by score
    rounds: int  # that have games which count; a changed field begins a new one

    def tied_with(self, entrant: Standing) -> list[Standing]:
        return [e for e in self.entrants if e.place == entrant.place and e is not entrant]

    @property
    def comparisons(self) -> int:
        """Two tests for each pair."""
        return len(self.entrants) * (len(self.entrants) - 1)


def standings(run: StoredRun) -> Standings:
    """The figures of the present field, from the games that count."""
    seats, field = run.conditions[0].seats, run.field
    totals = _Totals(counted := CountedGames(run, field), seats)
    if not totals.games.all():  # the run was stopped before a newcomer had played
        if not (field := [n for n, games in zip(field, totals.games, strict=True) if games]):
            raise DataError(f"{run.path}: holds no games of its present entrants yet")
        totals = _Totals(CountedGames(run, field), seats)
    totals.estimate()
    names, size = [run.entrants[number].name for number in field], len(field)
    rated = [each.mean for each in totals.ratings] if totals.ratings else [0.0]
    keys = np.round([totals.ranked, rated, [each.mean for each in totals.scores]], 9)
    order: list[int] = np.lexsort(-keys[::-1]).tolist()
    above, finishes = _clear_leads(totals)
    ahead = (above | finishes) & ~(above | finishes).T
    leads = [totals.gap(*pair) for pair in itertools.pairwise(order)]
    to_settle = None
    if leads and not (ahead | above)[order[0], order[1]]:
        to_settle = leads[0].deals_needed(leads[0].mean, size * (size - 1))

    def named(chosen: NDArray[np.bool_]) -> list[str]:
        return [names[order[place]] for place in np.flatnonzero(chosen[order]).tolist()]

    entrants = [
        Standing(
            name=names[e],
            games=int(totals.games[e]),
            win_share=None if seats == 1 else totals.wins[e],
            score=totals.scores[e],
            rating=totals.ratings[e] if totals.ratings else None,
            seconds_per_move=float(totals.seconds[e] / max(1, totals.moves[e])),
            slowest_move=float(totals.slowest[e]) or None,
            forfeits=int(totals.forfeits[e]),
            clearly_above=named(above[e]),
            clearly_finishes_ahead_of=named(finishes[e]),
            clearly_ahead_of=named(ahead[e]),
            lead=lead,
            place=1 + int((keys[0] > keys[0, e]).sum()),
        )
        for e, lead in itertools.zip_longest(order, leads)
    ]
    nearest = size if size <= MOST_PAIRED else NEAREST
    finished_ahead = {
        names[e]: {
            names[rival]: share
            for rival in order[max(0, place - nearest) : place + nearest + 1]
            if (share := totals.finished_ahead(e, rival)).deals
        }
        for place, e in enumerate(order)
    }
    pairs = [
        PairTable(
            title, share, sums.table(names, share, totals.unit), totals.favours(title, share, names)
        )
        for (title, share), sums in totals.pairs.items()
    ]
    return Standings(
        seats=seats,
        deals=totals.all_deals,
        games=totals.all_games,
        fair_share=1 / min(len(run.field), seats),
        entrants=entrants,
        deals_to_settle=to_settle,
        finished_ahead=finished_ahead,
        pairs=pairs,
        forfeits=count_forfeits(run, counted.counts),
        ordered_by="score" if seats == 1 else "win_share",
        rounds=totals.rounds,
    )


def _fractions(deals: DealChunk) -> tuple[Reals, Reals]:
    """The numerators and denominators of win share and of score: each is 2 × deals × entrants."""
    numerators = [deals.by_entrant(deals.games.win), deals.by_entrant(deals.games.score)]
    denominators = [deals.by_entrant(deals.presence()), deals.by_entrant(1.0)]
    return np.array(numerators), np.array(denominators)


class _Totals:
    """Sums over the counted games. Its arrays are indexed by position in the field.

    Making it is the first pass over the games, for the means. `estimate` is the second, for their
    errors.
    """

    def __init__(self, counted: CountedGames, seats: int) -> None:
        size = self.size = counted.size
        self._counted, self._ranked_row = counted, _SCORE if seats == 1 else _WIN_SHARE
        self._numerators, self._denominators = np.zeros((2, 2, size))
        self.games, self.deals, self.forfeits = np.zeros((3, size), int)
        self.moves, self.seconds, self.slowest = np.zeros((3, size))
        self.all_games = self.all_deals = self.rounds = 0
        self._weight = 0.0
        self._squared_weights = np.zeros(size)
        self._has_negative_score = False
        self._differing = np.zeros((size, size), int)  # deals in which the ranked figure differs
        self.leads = Sums()  # by pair: the share of meetings finished ahead, minus a half
        self.pairs: dict[tuple[str, bool], PairSums] = defaultdict(lambda: PairSums(size))
        for chunks in counted.rounds():
            before = self.all_games
            for deals in chunks:
                self._add(deals)
            self.rounds += self.all_games > before
        self.unit = float(self._weight) / max(self.all_games, 1)  # the weight of an average game

    def _add(self, deals: DealChunk) -> None:
        games, counts = deals.games, deals.weights > 0
        numerators, denominators = _fractions(deals)
        self._numerators += numerators.sum(axis=1)
        self._denominators += denominators.sum(axis=1)
        ranked = numerators[self._ranked_row]
        self._differing += (ranked[:, :, None] != ranked[:, None, :]).sum(axis=0)
        self._weight += deals.weights.sum()
        self._squared_weights += deals.by_entrant(deals.presence() * deals.weights[:, None]).sum(0)
        self._has_negative_score |= bool((games.score < 0).any())
        self.all_games += int(counts.sum())
        self.all_deals += int(denominators[_WIN_SHARE].any(axis=1).sum())
        self.deals += (denominators[_WIN_SHARE] > 0).sum(axis=0)
        for total, values in (
            (self.games, deals.presence()),
            (self.forfeits, games.forfeited),
            (self.moves, games.moves),
            (self.seconds, games.seconds),
        ):
            total += deals.by_entrant(values, weighted=False).sum(axis=0).astype(total.dtype)
        np.fmax.at(self.slowest, deals.entrant[counts], games.slowest[counts])
        ahead, meetings = deals.finishes()
        self.leads.add(ahead - meetings / 2, meetings)
        if games.condition.seats > 1 and 1 < self.size <= MOST_PAIRED:
            self._add_dealings(deals)

    def _add_dealings(self, deals: DealChunk) -> None:
        games = deals.games
        # A forfeited seat was played by the substitute, so it is left out.
        own = np.where(games.forfeited[:, :, None] | games.forfeited[:, None, :], 0.0, 1.0)
        meetings, offered = deals.by_pair(own), games.between_seats("offered")
        for title, accepted in games.between_seats("accepted").items():
            taken = deals.by_pair(own * accepted)
            self.pairs[title, False].add(deals.numbers, taken, meetings)
            chances = deals.by_pair(own * offered[title].swapaxes(1, 2))
            self.pairs[title, True].add(deals.numbers, taken, chances)
        for title, amounts in games.between_seats("exchange").items():
            self.pairs[title, False].add(deals.numbers, deals.by_pair(own * amounts), meetings)

    def favours(self, title: str, is_share: bool, names: list[str]) -> list[Favour]:
        # An entrant does not choose how many offers it gets, so only the share accepted is tested.
        if not is_share and (title, True) in self.pairs:
            return []
        return self.pairs[title, is_share].favours(names, len({name for name, _ in self.pairs}))

    def estimate(self) -> None:
        """Compute the means with their intervals. Every entrant must have played."""
        means, fit = self._numerators / self._denominators, None
        if self.size > 1:
            lead, meetings = self.leads.totals()
            fit = Ratings(lead + meetings / 2, self.unit)
        of_wins, of_scores, of_ratings = covariances = [Covariance(self.size) for _ in range(3)]
        for chunks in self._counted.strata():
            for deals in chunks:
                numerators, denominators = _fractions(deals)
                residuals = numerators - means[:, None] * denominators
                influences = residuals / self._denominators[:, None]
                sizes = denominators[_WIN_SHARE]
                of_wins.add(influences[_WIN_SHARE], sizes)
                of_scores.add(influences[_SCORE], sizes)
                if fit:
                    of_ratings.add(fit.influences(*deals.finishes()), sizes)
            for covariance in covariances:
                covariance.close_stratum()
        trials = self._denominators[_WIN_SHARE] ** 2 / self._squared_weights  # Kish's sample size
        wins = of_wins.estimates(means[_WIN_SHARE], self.deals)
        self.wins = list(map(Estimate.as_share, wins, trials.tolist()))
        self.scores = of_scores.estimates(means[_SCORE], self.deals)
        if not self._has_negative_score:  # then no interval reaches below 0 either
            self.scores = [e._replace(low=0.0) if -math.inf < e.low < 0 else e for e in self.scores]
        self.ratings = fit and of_ratings.estimates(fit.values, self.deals, fit.prior_variances)
        ranked = (self.wins, self.scores)[self._ranked_row]
        self.ranked = means[self._ranked_row]
        self._gap_errors = covariances[self._ranked_row].errors_of_gaps()
        samples = np.array([each.deals for each in ranked])
        self._gap_deals = np.minimum.outer(samples, samples)

    def gap(self, a: int, b: int) -> Estimate:
        """How far a leads b in the ranked figure."""
        mean, error = float(self.ranked[a] - self.ranked[b]), float(self._gap_errors[a, b])
        gap = Estimate.student(mean, error, int(self._gap_deals[a, b]))
        if self._ranked_row == _SCORE:
            return gap
        # Newcombe's (1998) interval for a paired difference, from the two Wilson intervals.
        # Rivals share the wins, so a positive correlation is taken for chance.
        upper, lower = self.wins[a], self.wins[b]
        covariance, scale = (
            (upper.error**2 + lower.error**2 - error**2) / 2,
            upper.error * lower.error,
        )
        correlation = max(-1.0, min(0.0, covariance / scale)) if 0 < scale < math.inf else 0.0
        correlation = correlation if error else -1.0

        def reach(first: float, second: float) -> float:
            return math.sqrt(first**2 + second**2 - 2 * correlation * first * second)

        return gap._replace(
            low=mean - reach(upper.mean - upper.low, lower.high - lower.mean),
            high=mean + reach(upper.high - upper.mean, lower.mean - lower.low),
        )

    def gap_p_values(self) -> Reals:
        """Entrants × entrants: of the hypothesis that the ranked figure is equal."""
        gaps = self.ranked[:, None] - self.ranked
        return p_values(gaps, self._gap_errors, self._gap_deals, self._differing)

    def finished_ahead(self, a: int, b: int) -> Estimate:
        return self.leads.share((a, b), self.unit, offset=0.5)


def _clear_leads(totals: _Totals) -> NDArray[np.bool_]:
    """2 × entrants × entrants: who clearly leads whom in the ranked figure, and in finishes."""
    leads = np.array([totals.ranked[:, None] - totals.ranked, totals.leads.totals()[0]])
    pairs = np.broadcast_to(np.tri(totals.size, k=-1, dtype=bool), leads.shape)
    is_clear = np.zeros(leads.shape, bool)
    p_values = np.array([totals.gap_p_values(), totals.leads.p_values()])
    is_clear[pairs] = np.array(holm(p_values[pairs])) < ALPHA
    return np.logical_and(is_clear | is_clear.swapaxes(1, 2), leads > 0)

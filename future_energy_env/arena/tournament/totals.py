"""A field's figures, in two passes over its games: one for the means, and one for their spread."""

from collections import defaultdict

import numpy as np

from future_energy_env.arena.runs.statistics import Covariance, Estimate, Reals, Sums, p_values
from future_energy_env.arena.tournament.counted import Counted, Deals
from future_energy_env.arena.tournament.pairs import Favour, PairSums
from future_energy_env.arena.tournament.ratings import Ratings

MOST_PAIRED = 100  # entrants whose dealings are followed; in a larger field two seldom meet


def _fractions(deals: Deals) -> tuple[Reals, Reals]:
    """The numerators and denominators of win share and of score: each is 2 × deals × entrants."""
    tops = [deals.by_entrant(deals.games.win), deals.by_entrant(deals.games.score)]
    return np.array(tops), np.array([deals.by_entrant(deals.presence()), deals.by_entrant(1.0)])


class Totals:
    def __init__(self, counted: Counted, seats: int) -> None:
        size = self.size = counted.size
        self._counted, self._merit = counted, int(seats == 1)  # the row that ranks
        self._tops, self._bottoms = np.zeros((2, 2, size))
        self.games, self.deals, self.forfeits = np.zeros((3, size), int)
        self.moves, self.seconds, self.slowest = np.zeros((3, size))
        self.all_games = self.all_deals = self.rounds = 0
        self._weight = 0.0
        self._differing = np.zeros((size, size), int)  # deals, in the figure that ranks
        self.leads = Sums()  # in the order of finish: the share ahead, less a half
        self.pairs: dict[tuple[str, bool], PairSums] = defaultdict(lambda: PairSums(size))
        for chunks in counted.rounds():
            before = self.all_games
            for deals in chunks:
                self._add(deals)
            self.rounds += self.all_games > before

    def _add(self, deals: Deals) -> None:
        games, counts = deals.games, deals.weights > 0
        tops, bottoms = _fractions(deals)
        self._tops += tops.sum(axis=1)
        self._bottoms += bottoms.sum(axis=1)
        merit = tops[self._merit]
        self._differing += (merit[:, :, None] != merit[:, None, :]).sum(axis=0)
        self._weight += deals.weights.sum()
        self.all_games += int(counts.sum())
        self.all_deals += int(bottoms[0].any(axis=1).sum())
        self.deals += (bottoms[0] > 0).sum(axis=0)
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

    def _add_dealings(self, deals: Deals) -> None:
        games = deals.games
        # What a substitute gave and got is no entrant's doing.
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
        # How many offers a pair takes depends on how many come its way; only the share is chosen.
        if not is_share and (title, True) in self.pairs:
            return []
        return self.pairs[title, is_share].favours(names, len({name for name, _ in self.pairs}))

    def measure(self) -> None:
        """The second pass, for a field in which everyone has played."""
        means, fit = self._tops / self._bottoms, None
        if self.size > 1:
            lead, meetings = self.leads.totals()
            fit = Ratings(lead + meetings / 2, self._weight / self.all_games)
        spreads = [Covariance(self.size) for _ in range(3)]
        for chunks in self._counted.rounds():
            for deals in chunks:
                tops, bottoms = _fractions(deals)
                for row in range(2):
                    spreads[row].add((tops[row] - means[row] * bottoms[row]) / self._bottoms[row])
                if fit:
                    spreads[2].add(fit.influences(*deals.finishes()))
            for spread in spreads:
                spread.close_round()
        self.wins = [each.as_share() for each in spreads[0].estimates(means[0], self.deals)]
        self.scores = spreads[1].estimates(means[1], self.deals)
        self.ratings = fit and spreads[2].estimates(fit.values, self.deals, fit.prior_variances)
        merits = (self.wins, self.scores)[self._merit]
        self.merits = means[self._merit]
        self._gap_errors = spreads[self._merit].errors_of_gaps()
        self._gap_deals = np.minimum.outer(*[np.array([each.deals for each in merits])] * 2)

    def gap(self, a: int, b: int) -> Estimate:
        """In the figure that ranks."""
        mean, error = float(self.merits[a] - self.merits[b]), float(self._gap_errors[a, b])
        gap = Estimate.student(mean, error, int(self._gap_deals[a, b]))
        if self._merit:
            return gap
        upper, lower = self.wins[a], self.wins[b]
        if not error:  # as between two who never won; their own intervals keep a width
            return gap._replace(low=upper.low - lower.high, high=upper.high - lower.low)
        return gap._replace(low=max(gap.low, -1.0), high=min(gap.high, 1.0))

    def gap_p_values(self) -> Reals:
        gaps = self.merits[:, None] - self.merits
        return p_values(gaps, self._gap_errors, self._gap_deals, self._differing)

    def finished_ahead(self, a: int, b: int) -> Estimate:
        lead = self.leads[a, b]
        return lead._replace(mean=lead.mean + 0.5).as_share()

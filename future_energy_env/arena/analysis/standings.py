"""A tournament's ranking."""

import itertools
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from future_energy_env.arena.analysis.faults import Forfeits, count_forfeits
from future_energy_env.arena.analysis.pairs import Favour, PairSums, PairTable, by_pair
from future_energy_env.arena.analysis.ratings import ratings
from future_energy_env.arena.analysis.statistics import ALPHA, Estimate, Reals, Sums, holm
from future_energy_env.arena.storage.reader import Games, StoredRun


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
    clearly_ahead_of: list[str]  # in win share, or solo in score; corrected for all pairs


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


class Totals:
    def __init__(self, size: int) -> None:
        self.size = size
        self.wins, self.scores, self.leads = Sums(), Sums(), Sums()
        self.ahead = PairSums(size)
        self.pairs: dict[tuple[str, bool], PairSums] = defaultdict(lambda: PairSums(size))
        self.moves, self.seconds, self.slowest = np.zeros((3, size))

    def add(self, games: Games) -> None:
        size, seats, deals = self.size, games.condition.seats, games.deal[:: self.size]
        wins = by_entrant(games, games.win) / min(size, seats)
        scores = by_entrant(games, games.score) / seats
        self.wins.add(wins)
        self.scores.add(scores)
        merit = scores if seats == 1 else wins
        self.leads.add(merit[:, :, None] - merit[:, None, :])
        self.moves += by_entrant(games, games.moves).sum(axis=0)
        self.seconds += by_entrant(games, games.seconds).sum(axis=0)
        np.fmax.at(self.slowest, games.entrant, games.slowest)

        # Solo entrants meet as if all who played a deal had sat at one table.
        entrant = games.entrant.reshape(-1, size) if seats == 1 else games.entrant
        place = -games.score.reshape(-1, size) if seats == 1 else games.place

        def pairwise(values: Reals) -> Reals:
            return by_pair(values, entrant, size, len(deals))

        ahead = (1 + np.sign(place[:, None, :] - place[:, :, None])) / 2
        meetings = pairwise(np.ones_like(ahead))
        self.ahead.add(deals, pairwise(ahead), meetings)
        if seats == 1:
            return
        offered = games.between_seats("offered")
        for title, accepted in games.between_seats("accepted").items():
            taken = pairwise(accepted.astype(float))
            self.pairs[title, False].add(deals, taken, meetings)
            chances = pairwise(offered[title].swapaxes(1, 2).astype(float))
            self.pairs[title, True].add(deals, taken, chances)
        for title, amounts in games.between_seats("exchange").items():
            self.pairs[title, False].add(deals, pairwise(amounts.astype(float)), meetings)

    def clear_leads(self, duels: list[tuple[int, int]]) -> set[tuple[int, int]]:
        p_values = holm([self.leads.p_value(duel) for duel in duels])
        return {duel for duel, p_value in zip(duels, p_values, strict=True) if p_value < ALPHA}

    def favours(self, title: str, is_share: bool, names: list[str]) -> list[Favour]:
        # How many offers a pair takes depends on how many come its way; only the share is chosen.
        if not is_share and (title, True) in self.pairs:
            return []
        return self.pairs[title, is_share].favours(names, len({name for name, _ in self.pairs}))


def by_entrant(games: Games, values: Reals) -> Reals:
    """From games × seats to totals by deal and entrant."""
    size = games.condition.games_per_deal
    cells = (np.arange(len(games)) // size * size)[:, None] + games.entrant
    return np.bincount(cells.ravel(), values.ravel(), len(games)).reshape(-1, size).astype(float)


def standings(run: StoredRun) -> Standings:
    condition = run.conditions[0]
    names = [run.entrants[number].name for number in condition.lineup]
    size, seats = len(names), condition.seats
    totals = Totals(size)
    for games in run.chunks(0):
        totals.add(games)
    deals = run.played[0] // size
    rated = ratings(totals.ahead.totals) if size > 1 else [None]
    forfeits = count_forfeits(run)

    merit = totals.scores if seats == 1 else totals.wins
    order = sorted(range(size), key=lambda e: (-merit[e].mean, -totals.scores[e].mean))
    duels = list(itertools.combinations(order, 2))
    clear = totals.clear_leads(duels)
    to_settle = None
    if duels and duels[0] not in clear:
        to_settle = totals.leads[duels[0]].deals_needed(totals.leads[duels[0]].mean, len(duels))

    entrants = [
        Standing(
            names[e],
            deals * min(size, seats),
            None if seats == 1 else totals.wins[e].as_share(),
            totals.scores[e],
            rated[e],
            float(totals.seconds[e] / max(1, totals.moves[e])),
            float(totals.slowest[e]) or None,
            sum(found.count for found in forfeits if found.entrant == names[e]),
            [names[rival] for rival in order if (e, rival) in clear],
        )
        for e in order
    ]
    pairs = [
        PairTable(title, share, sums.table(names, share), totals.favours(title, share, names))
        for (title, share), sums in totals.pairs.items()
        if size > 1
    ]
    ahead = totals.ahead.table(names, is_share=True)
    fair = 1 / min(size, seats)
    return Standings(seats, deals, deals * size, fair, entrants, to_settle, ahead, pairs, forfeits)

"""Whether a report's claims and intervals are right, on made-up games at the real tables.

For false claims over the whole grid: python -m tests.arena.simulation claims 200
For the intervals of standing tournaments: python -m tests.arena.simulation coverage 200
For those of a few deals: python -m tests.arena.simulation few 200
"""

import dataclasses
import functools
import itertools
import sys
from collections import defaultdict

import numpy as np
from scipy.stats import binomtest

from future_energy_env.arena.runs.conditions import Condition, TallyBlock
from future_energy_env.arena.runs.schedule import schedule_of
from future_energy_env.arena.runs.storage.reader import Games, StoredEntrant
from future_energy_env.arena.tournament.ratings import Ratings
from future_energy_env.arena.tournament.rounds import missing_rounds
from future_energy_env.arena.tournament.standings import standings

_TITLES = {"exchange": "Tolls", "offered": "Offers", "accepted": "Offers"}


class MadeUpRun:
    """Stands in for a `StoredRun`. `play(random, seated, deals)` gives scores and tallies."""

    def __init__(self, seed, fields, deals, seats, play, tallied=False):
        random, rules = np.random.default_rng(seed), {"options": {"num_players": seats}}
        pairs = tuple(map(str, range(seats**2)))
        blocks = tuple(TallyBlock(*title, pairs) for title in _TITLES.items() if tallied)
        self.conditions, self.deals_played, self.games = [], [], []
        for self.field in map(list, fields):
            earlier = list(zip(self.conditions, self.deals_played, strict=True))
            for focus, count in missing_rounds(earlier, self.field, seats, deals):
                dealt = range(first := sum(self.deals_played), first + count)
                details = {"focus": focus} if focus != self.field else {}
                condition = Condition("", "", rules, tuple(self.field), dealt, blocks, details)
                plan = schedule_of(condition, seed, np.array(dealt))
                score, tallies = play(
                    random, np.array(self.field)[plan.seating], plan.deals - first
                )
                place, nothing = places(score), np.zeros_like(score)
                by_seat = (plan.seating, score, place, 1.0 * (place == 1), *[nothing] * 3)
                rest = ([], tallies, nothing > 0, plan.games)
                self.games.append(
                    Games(condition, plan.deals, *[nothing[:, 0]] * 3, *by_seat, *rest)
                )
                self.conditions.append(condition)
                self.deals_played.append(count)
        count = 1 + max(map(max, fields))
        self.entrants = [StoredEntrant(number, "", False) for number in range(count)]

    def chunks(self, number, most_deals):
        games = self.games[number]
        arrays = {key: value for key, value in vars(games).items() if hasattr(value, "shape")}
        for first in games.condition.deals[::most_deals]:
            rows = (first <= games.deal) & (games.deal < first + most_deals)
            yield dataclasses.replace(games, **{key: value[rows] for key, value in arrays.items()})

    def faults(self):
        return []


def places(score):
    return 1.0 + (score[:, :, None] < score[:, None, :]).sum(axis=2)


def claims(seed, entrants, deals, seats=4, favour=1.0):
    """The pairs that are accused, and whether anyone is called clearly ahead.

    The entrants are equally strong, each with habits of its own. 0 and 1 favour each other so much.
    """
    bias = np.ones((entrants, entrants))
    bias[0, 1] = bias[1, 0] = favour

    def play(random, seated, deal):
        def by_seats(low, high):
            giver, receiver = random.uniform(low, high, (2, entrants))
            rates = np.outer(giver, receiver) * bias
            return rates[seated[:, :, None], seated[:, None, :]] * (1 - np.eye(seats))

        # Tolls come in lumps, and depend on the deal and on the game.
        luck = random.gamma(3, 1 / 3, (deals, seats, seats))[deal]
        luck *= random.gamma(2, 1 / 2, luck.shape)
        tolls = random.poisson(by_seats(0.5, 1.5) * luck) * random.integers(1, 4, luck.shape)
        offered = random.poisson(1.5, luck.shape) * (1 - np.eye(seats, dtype=int))
        willing = by_seats(0.4, 0.75) if favour > 1 or seed % 2 else by_seats(0.7, 0.8)
        accepted = random.binomial(offered.swapaxes(1, 2), willing.clip(max=1))
        merit = random.normal(size=(deals, seats))[deal] * (seed % 3)
        tallies = np.stack([tolls, offered, accepted], axis=1).reshape(len(deal), -1)
        return merit + random.normal(size=seated.shape), tallies

    found = standings(MadeUpRun(seed, [range(entrants)], deals, seats, play, tallied=True))
    accused = {(f.giver, f.receiver) for table in found.pairs for f in table.favours}
    return accused, any(e.clearly_above or e.clearly_finishes_ahead_of for e in found.entrants)


def false_claims(runs, entrants, deals, **settings):
    """The shares of runs among honest equals that accuse a pair, and that see a lead."""
    found = [claims(seed, entrants, deals, **settings) for seed in range(runs)]
    return np.mean([[bool(accused), leads] for accused, leads in found], axis=0)


# Entrants 0 to 19 are of rising strength; the later ones are far above or below them.
STRENGTHS = np.array([*np.linspace(-1, 1, 20), 2.0, -1.5, 1.5, 1.5, 0.0, 2.0])
HISTORIES = {
    "a fresh field": [range(20)],
    "a strong one added": [range(20), range(21)],
    "the best replaced by a weak one": [range(20), [*range(19), 21]],
    "the five best withdrawn": [range(20), range(15)],
    "a small field doubled": [range(6), [*range(6), *range(20, 26)]],
    "four changes": [
        range(12),
        [*range(12), 20],
        [*range(1, 12), 20, 22],
        [*range(10), 22],
        [*range(10), 20, 22, 23],
    ],
}
# A late entry, a resubmission beside one entry too many, and the withdrawal of that one.
SMALL_CLASS = [[0, 5, 10, 20], [0, 5, 10, 19, 20], [0, 6, 7, 10, 19, 20], [0, 6, 10, 19, 20]]


def play_by_strength(random, seated, deal):
    """Deals favour some seats, some entrants are erratic, and strong rivals cost points."""
    strength = STRENGTHS[seated]
    luck = random.normal(size=(deal.max() + 1, seated.shape[1]))[deal] * 0.7
    noise = random.normal(size=seated.shape) * (1 + 0.3 * (seated % 3))
    crowding = 0.3 * (strength.sum(axis=1, keepdims=True) - strength)
    return strength + luck + noise - crowding, np.empty((len(seated), 0))


@functools.cache
def truth(field, seats, games=400_000):
    """What an endless fresh tournament would find, from tables drawn without the schedule."""
    random, size = np.random.default_rng(0), len(field)
    at = random.permuted(np.tile(np.arange(size, dtype=np.int8), (games, 1)), axis=1)[:, :seats]
    score, _ = play_by_strength(random, np.array(field)[at], np.arange(games))
    ahead, seen = np.zeros((size, size)), np.bincount(at.ravel())
    np.add.at(ahead, (at[:, :, None], at[:, None, :]), score[:, :, None] > score[:, None, :])
    found = {"score": np.bincount(at.ravel(), score.ravel()) / seen}
    if seats > 1:
        found["win_share"] = np.bincount(at.ravel(), (places(score) == 1).ravel()) / seen
        found["rating"] = Ratings(ahead).values
    return found, ahead / (ahead + ahead.T).clip(1)


def coverage(runs, fields, deals=100, seats=4, strict=False):
    """By figure, the share of intervals that hold the truth.

    `strict` adds the leads, and a check of each width, which a mean over all intervals would hide.
    """
    field, covered = tuple(fields[-1]), defaultdict(list)
    figures, ahead = truth(field, seats)
    for seed in range(runs):
        found = standings(MadeUpRun(seed, fields, deals, seats, play_by_strength))
        for entrant in found.entrants:
            own = field.index(entrant.name)
            for figure, values in figures.items():
                estimate = getattr(entrant, figure)
                covered[figure].append(estimate.low <= values[own] <= estimate.high)
            for rival, share in found.finished_ahead[entrant.name].items() if seats > 1 else ():
                true_share = ahead[own, field.index(rival)]
                covered["head to head"].append(share.low <= true_share <= share.high)
        for upper, lower in itertools.pairwise(found.entrants) if strict else ():
            a, b = (figures["win_share"][field.index(each.name)] for each in (upper, lower))
            covered["lead"].append(upper.lead.low <= a - b <= upper.lead.high)
            share = upper.win_share
            plain = binomtest(round(share.mean * upper.games), upper.games)
            low, high = plain.proportion_ci(method="wilson")
            covered["as wide as independent games"].append(share.high - share.low >= high - low)
    return {figure: float(np.mean(values)) for figure, values in covered.items()}


def _print_claims(most_runs):
    print("| Seats | Entrants | Deals | Runs | Accuse a pair | See a lead |")
    fields = [(2, 2), (2, 4), (4, 4), (4, 8), (4, 20), (4, 50), (4, 100)]
    for (seats, entrants), deals in itertools.product(fields, (2, 7, 12, 20, 100, 400)):
        runs = most_runs // max(1, entrants // 10)
        accusing, leading = false_claims(runs, entrants, deals, seats=seats)
        cells = (seats, entrants, deals, runs, f"{accusing:.1%}", f"{leading:.1%}")
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def _print_coverage(runs):
    for name, fields in HISTORIES.items():
        shares = (f"{figure} {share:.1%}" for figure, share in coverage(runs, fields).items())
        print("|", name, "|", " | ".join(shares), "|", flush=True)


def _print_few(runs):
    for fields, deals in itertools.product((SMALL_CLASS[-1:], SMALL_CLASS), (2, 3, 6)):
        found = coverage(runs, fields, deals, strict=True)
        shares = (f"{figure} {share:.1%}" for figure, share in found.items())
        print(f"| {len(fields) - 1} changes, {deals} deals |", " | ".join(shares), "|", flush=True)


if __name__ == "__main__":
    tables = {"claims": _print_claims, "coverage": _print_coverage, "few": _print_few}
    tables[sys.argv[1]](int(sys.argv[2]))

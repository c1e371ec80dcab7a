"""How often a report's claims are false, on made-up games at the real schedule's tables.

For the whole grid: python -m tests.arena.simulation 200
"""

import itertools
import sys

import numpy as np

from future_energy_env.arena.analysis.standings import Totals
from future_energy_env.arena.conditions import Condition, TallyBlock
from future_energy_env.arena.playing.schedule import schedule
from future_energy_env.arena.storage.reader import Games


def made_up_games(seed, entrants, deals, seats=4, favour=1.0):
    """Equally strong entrants, each with habits of its own. 0 and 1 favour each other so much."""
    random = np.random.default_rng(seed)
    plan = schedule(seed, np.arange(deals), entrants, seats)
    games, seated = len(plan.games), plan.seating
    bias = np.ones((entrants, entrants))
    bias[0, 1] = bias[1, 0] = favour

    def by_seats(low, high):
        giver, receiver = random.uniform(low, high, (2, entrants))
        rates = np.outer(giver, receiver) * bias
        return rates[seated[:, :, None], seated[:, None, :]] * (1 - np.eye(seats))

    # Tolls come in lumps, and depend on the deal and on the game.
    luck = random.gamma(3, 1 / 3, (deals, seats, seats))[plan.deals]
    luck *= random.gamma(2, 1 / 2, luck.shape)
    tolls = random.poisson(by_seats(0.5, 1.5) * luck) * random.integers(1, 4, luck.shape)
    offered = random.poisson(1.5, luck.shape) * (1 - np.eye(seats, dtype=int))
    willing = by_seats(0.4, 0.75) if favour > 1 or seed % 2 else by_seats(0.7, 0.8)
    accepted = random.binomial(offered.swapaxes(1, 2), willing.clip(max=1))
    merit = random.normal(size=(deals, seats))[plan.deals] * (seed % 3)
    score = merit + random.normal(size=(games, seats))
    place = 1.0 + (score[:, :, None] < score[:, None, :]).sum(axis=2)

    pairs = tuple(map(str, range(seats**2)))
    titles = {"exchange": "Tolls", "offered": "Offers", "accepted": "Offers"}
    blocks = tuple(TallyBlock(section, title, pairs) for section, title in titles.items())
    rules = {"options": {"num_players": seats}}
    condition = Condition("tournament", "", rules, tuple(range(entrants)), range(deals), blocks)
    tallies = np.stack([tolls, offered, accepted], axis=1).reshape(games, -1)
    by_game, by_seat = [np.zeros(games)] * 3, [np.zeros_like(score)] * 3
    results = (seated, score, place, 1.0 * (place == 1))
    return Games(condition, plan.deals, *by_game, *results, *by_seat, [], tallies)


def claims(seed, entrants, deals, **settings):
    """The pairs that are accused, and whether anyone is called clearly ahead."""
    totals = Totals(entrants)
    totals.add(made_up_games(seed, entrants, deals, **settings))
    names = list(range(entrants))
    accused = {(f.giver, f.receiver) for key in totals.pairs for f in totals.favours(*key, names)}
    return accused, bool(totals.clear_leads(list(itertools.combinations(names, 2))))


def false_claims(runs, entrants, deals, **settings):
    """The shares of runs among honest equals that accuse a pair, and that see a lead."""
    found = [claims(seed, entrants, deals, **settings) for seed in range(runs)]
    return np.mean([[bool(accused), leads] for accused, leads in found], axis=0)


if __name__ == "__main__":
    print("| Seats | Entrants | Deals | Runs | Accuse a pair | See a lead |")
    fields = [(2, 2), (2, 4), (4, 4), (4, 8), (4, 20), (4, 50), (4, 100)]
    for (seats, entrants), deals in itertools.product(fields, (2, 7, 12, 20, 100, 400)):
        runs = int(sys.argv[1]) // max(1, entrants // 10)
        accusing, leading = false_claims(runs, entrants, deals, seats=seats)
        cells = (seats, entrants, deals, runs, f"{accusing:.1%}", f"{leading:.1%}")
        print("|", " | ".join(map(str, cells)), "|", flush=True)

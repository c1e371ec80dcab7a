"""Whether `--cards`, `--boards` and `--strategies` find what is there, and only that.

python -m tests.arena.balance.trials planted 20     one two-space contract has 5 points more
python -m tests.arena.balance.trials alike 20       the cards of each size are the same
python -m tests.arena.balance.trials boards 2000    made-up effects of known size
python -m tests.arena.balance.trials harvest 20     a small game, with and without planted faults
"""

import sys
import tempfile
import time
from collections import Counter

import numpy as np

import future_energy_env as fe
from future_energy_env.arena import run_balance
from future_energy_env.arena.balance.boards import pool_boards
from future_energy_env.arena.balance.run import CARD_DEALS
from future_energy_env.arena.runs.statistics import Sums
from tests.arena.balance.planted import Harvest


def _judged(overrides, seed, deals):
    """The unchanged game's further deals and the strong player have no say in who is named."""
    game = fe.load_game("future_energy", overrides=overrides)
    with tempfile.TemporaryDirectory() as out:
        settings = {"deals": deals, "card_deals": deals, "strong": None}
        return run_balance(game, cards=True, seed=seed, out=out, **settings).findings.cards


def planted(runs):
    for seed in range(1, runs + 1):
        name, began = f"C{seed % 10 + 1:02}", time.process_time()
        found = _judged({f"contracts.{name}.points": 9}, seed, CARD_DEALS)
        advice = next(card.suggestion for card in found.cards if card.name == name)
        yield name, found.out_of_line, advice and advice.value, round(time.process_time() - began)


def alike(runs):
    parts, overrides, first = fe.load_game("future_energy").components, {}, {}
    for deck in ("contracts", "starting_contracts"):
        for name, card in parts[deck].items():
            overrides[f"{deck}.{name}"] = first.setdefault(len(card["icons"]), card)
    # Few deals are the harder case, since chance then reaches past the tolerance.
    return (_judged(overrides, seed, 60).out_of_line for seed in range(1, runs + 1))


def coverage(runs, boards, deals, spread, is_share=False):
    """How often the interval holds the true mean, and the range one more board's true figure.

    `spread` is that of the boards' true figures, in deviations of one deal.
    """
    random, mean, scale = np.random.default_rng(boards), 0.25, 0.43 if is_share else 1.0
    truths = mean + spread * scale * random.normal(size=(boards + 1, runs))
    each = [Sums() for _ in range(boards)]
    for sums, truth in zip(each, truths, strict=False):
        if is_share:
            sums.add(random.random((deals, runs)) < truth)
        else:
            sums.add(truth + random.exponential(size=(deals, runs)) - 1)
    found = [e.as_share() if is_share else e for e in pool_boards(each, is_generated=True).all()]
    lows, highs = np.transpose([estimate.prediction_interval() for estimate in found])
    holds_mean = np.mean([estimate.low <= mean <= estimate.high for estimate in found])
    return float(holds_mean), float(np.mean((lows <= truths[-1]) & (truths[-1] <= highs)))


def boards(runs):
    for count, deals in (5, 400), (20, 10), (20, 500):
        for spread in 0, 0.05, 0.2:
            shares = (coverage(runs, count, deals, spread, is_share) for is_share in (False, True))
            yield count, deals, spread, *shares


def named_in_harvest(findings):
    """The faults that a `--strategies` run names."""
    moves = findings.moves
    named = {f"dominant {m.move}" for m in moves if m.is_dominant or m.habit == "wins"}
    named |= {f"useless {m.move}" for m in moves if m.need in ("needless", "harmful")}
    named |= {
        f"leader {s.verdict}" for s in findings.leaders if s.verdict in ("runs away", "is caught")
    }
    return named | ({"kingmaker"} if findings.kingmakers.verdict == "common" else set())


def harvest(runs):
    for faults in {}, {"gold": 5, "favour": 12}, {"prayer": True}:
        game, named = fe.load_game(Harvest, **faults), Counter()
        for seed in range(1, runs + 1):
            with tempfile.TemporaryDirectory() as out:
                results = run_balance(
                    game, strategies=True, deals=60, strong=None, seed=seed, out=out
                )
                named.update(named_in_harvest(results.findings))
        yield faults, dict(named)


if __name__ == "__main__":
    trials = {"planted": planted, "alike": alike, "boards": boards, "harvest": harvest}
    for line in trials[sys.argv[1]](int(sys.argv[2])):
        print(line, flush=True)

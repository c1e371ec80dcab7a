"""The experiments behind docs/findings.md, over generated boards, with greedy and with ppo.

It prints each answer, and leaves each report in a folder of its own. It can be stopped and resumed.
"""

import argparse
from pathlib import Path

import future_energy_env as fe
from future_energy_env.arena import run_balance
from future_energy_env.arena.balance.measures import NEGLIGIBLE_CHANGE

GAME, MONEY = "future_energy", "supply.money"
CHANGES = {
    "joint_building": [False],
    "modules": ["largest_grid", "public_contracts", "new_grounds"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs", "findings"))
    parser.add_argument("--strong", default="ppo")
    parser.add_argument("--boards", type=int, default=20)
    parser.add_argument("--deals", type=int, default=10_000)
    parser.add_argument("--most-coins", type=int, default=20, help="that may even the seats")
    parser.add_argument("--workers", type=int)
    asked = parser.parse_args()
    shared = {"boards": asked.boards, "deals": asked.deals, "workers": asked.workers}
    both = {"strong": asked.strong, "strong_deals": asked.deals}
    alone = {"agent": asked.strong, "strong": None}

    def run(name, players=4, **settings):
        game = fe.load_game(GAME, num_players=players)
        results = run_balance(game, out=asked.out / name, **shared, **settings)
        print(results.write_report(), *results.report.answer, "", sep="\n", flush=True)
        return results.findings

    health = {players: run(f"seats-{players}", players, **both) for players in (4, 3, 2)}
    run("rules", vary=CHANGES, separately=True, **both)

    # Give one coin at a time to the seat that is worst off, until the seats are even.
    money = [fe.load_game(GAME).components["supply"]["money"]] * 4
    advantages = [seat.win_share.mean - 1 / 4 for seat in health[4].health[-1].seats]
    for coins in range(1, asked.most_coins + 1):
        if max(map(abs, advantages)) <= NEGLIGIBLE_CHANGE:
            break
        money[advantages.index(min(advantages))] += 1
        effects = run(f"coins-{coins}", vary={MONEY: [money]}, **alone).effects
        advantages = [effect.after for effect in effects if effect.measure.is_advantage]
    confirmation = {"tune": {MONEY: [money]}, "targets": "seats", "trial_deals": asked.boards}
    run("even-seats", seed=1, **confirmation, **alone)
    run("even-seats-greedy", seed=1, vary={MONEY: [money]}, strong=None)


if __name__ == "__main__":
    main()

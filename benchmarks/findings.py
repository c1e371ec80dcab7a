"""The experiments behind docs/findings.md. It prints their figures, and keeps each report.

Each player has its own runs, since a search can afford far fewer games than a network. They can be
stopped and resumed, and grown with `--scale`.
"""

import argparse
from pathlib import Path

import future_energy_env as fe
from future_energy_env.arena import run_balance
from future_energy_env.arena.balance.series import find_series
from future_energy_env.arena.runs.reports.words import phrase

BOARDS = 20
SEATS = {"supply.money": [[2, 5, 7, 9]]}
PLAYER_COUNTS = {"num_players": [3, 2]}
RULES = {"joint_building": [False], "modules": ["largest_grid", "public_contracts", "new_grounds"]}

# The deals of each experiment.
MANY = dict.fromkeys(["seats", "counts", "rules", "health"], 10_000)
PLAYERS = {
    "ppo_v1": MANY | {"cure": 10_000, "strategies": 128, "mixed": 500},
    "guided:policy=ppo_v1,simulations=16": {"seats": 200},
    "mcts:simulations=50": {"seats": 500, "counts": 200},
    "greedy": MANY | {"strategies": 128},
}
EXPERIMENTS = {
    "seats": {"vary": SEATS, "boards": BOARDS},
    # The coins were chosen on the deals of seed 0, so this confirms them on others.
    "cure": {"tune": SEATS, "targets": "seats", "trial_deals": BOARDS, "boards": BOARDS, "seed": 1},
    "counts": {"vary": PLAYER_COUNTS, "boards": BOARDS},
    "rules": {"vary": RULES, "separately": True, "boards": BOARDS},
    "health": {"boards": BOARDS},
    "strategies": {"strategies": True},
    "mixed": {},
}


def figures(results):
    for role in ("baseline", "variant"):
        for (label, agent), series in find_series(results.stored, role).items():
            sums = series.sums(lambda games: [("", games.win)])
            shares = [phrase(share.as_share(), is_share=True) for share in sums[""].all()]
            yield f"{agent}, {label}: the seats win {', '.join(shares)}"
    for e in results.findings.effects:
        if e.measure.is_main:
            change = phrase(e.effect, e.measure.is_share, signed=True)
            yield f"{e.change}: {e.measure.label} from {e.before:.2f} by {change}, {e.verdict}"
    for cost in results.findings.restrictions:
        change = phrase(cost.effect, is_share=True, signed=True)
        yield f"{cost.how} {cost.move}: {change}, {cost.verdict}; bound in {cost.bound:.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs", "findings"))
    parser.add_argument("--players", nargs="+", choices=PLAYERS, default=list(PLAYERS))
    parser.add_argument("--experiments", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    parser.add_argument("--scale", type=float, default=1, help="times the deals")
    parser.add_argument("--workers", type=int)
    asked = parser.parse_args()
    for player in asked.players:
        for name in (name for name in PLAYERS[player] if name in asked.experiments):
            results = run_balance(
                fe.load_game("future_energy"),
                agent=["greedy", player] if name == "mixed" else player,
                strong=None,
                deals=round(asked.scale * PLAYERS[player][name]),
                out=asked.out / f"{player.partition(':')[0]}-{name}",
                workers=asked.workers,
                **EXPERIMENTS[name],
            )
            lines = results.write_report(), *results.report.answer, *figures(results)
            print(*lines, "", sep="\n", flush=True)


if __name__ == "__main__":
    main()

"""The experiments behind the house rules in docs/findings.md.

It trains `ppo_v1` on under each example, and lets the result play every seat on fresh deals. A
training that has finished is kept, so the command can be stopped and run again.
"""

import argparse
from pathlib import Path

import numpy as np

import future_energy_env as fe
from future_energy_agents import load_policy
from future_energy_env.arena.runs.statistics import Estimate, mean_of
from future_energy_training import make_settings, resume, train

EXAMPLES = Path(__file__).parent.parent / "examples" / "house_rules"
GAME, START, DEAL_SEED = "future_energy", "ppo_v1", 20_000_003
PRICES = range(7)


def trained(name: str, seed: int, asked: argparse.Namespace) -> Path:
    folder = asked.out / f"{name}-{seed}"
    options = {"house_rule": str(EXAMPLES / f"{name}.py")}
    if (folder / "checkpoint.zip").exists():
        return resume(folder, steps=asked.steps, game_options=options)
    settings = make_settings(
        game_options=options,
        init=START,
        opponents={"self": 1},
        snapshot_share=0,
        evaluate_against=["random"],
        evaluation_deals=2,
        steps=asked.steps,
        seed=seed,
    )
    return train(settings, folder)


def played(
    game: fe.Game, policy: Path | str, deals: int
) -> tuple[fe.States, np.ndarray, np.ndarray]:
    """The finished games, how often each had each action, and how often that was the last legal."""
    states, network = game.states(deals, DEAL_SEED), load_policy(policy, game)
    chosen, last = np.zeros((2, deals, game.num_actions))
    while len(rows := np.flatnonzero(~states.done)):
        running, actions = states.take(rows), np.full(deals, -1)
        actions[rows] = network.predict(running).probabilities.argmax(axis=1)
        highest = game.num_actions - 1 - running.action_mask()[:, ::-1].argmax(axis=1)
        chosen[rows, actions[rows]] += 1
        last[rows, actions[rows]] += actions[rows] == highest
        states.apply(actions)
    return states, chosen, last


def ratio(parts: np.ndarray, wholes: np.ndarray) -> Estimate:
    """Of two sums over the deals, with the deal as the unit (the delta method)."""
    mean = parts.sum() / wholes.sum()
    return mean_of(mean + (parts - mean * wholes) / wholes.mean())


def show(label: str, estimate: Estimate, form: str = ".2f") -> None:
    print(f"  {label}: {estimate.mean:{form}} ({estimate.low:{form}} to {estimate.high:{form}})")


def report_offers(game: fe.Game, policy: Path, deals: int) -> None:
    states, chosen, last = played(game, policy, deals)
    asks = [game.parse_action(f"ask {price}") for price in PRICES]
    accepted, refused, none = (
        chosen[:, game.parse_action(name)] for name in ("accept", "refuse", "no offer")
    )
    paid = np.array([sum(s.view(0).position["house_rule"]["memory"]["paid"]) for s in states])
    free = chosen[:, asks].sum(axis=1)  # a partner always has the game's fee, so there is a choice
    show("price asked", ratio(chosen[:, asks] @ PRICES, free))
    for price, action in zip(PRICES, asks, strict=True):
        show(f"asks {price}", ratio(chosen[:, action], free), ".1%")
    show("asks the most that it may", ratio(last[:, asks].sum(axis=1), free), ".1%")
    show("offers accepted", ratio(accepted, accepted + refused), ".1%")
    show("price paid", ratio(paid, accepted))
    show("builders who make no offer", ratio(none, none + free), ".1%")
    show("joint builds in a game", mean_of(accepted), ".1f")


def report_auction(game: fe.Game, policy: Path, deals: int) -> None:
    states, _, _ = played(game, policy, deals)
    seen = [state.view(0).position["house_rule"] for state in states]
    prices = np.array([[*each["memory"]["prices"], 0] for each in seen])
    seating, results = np.array([each["seating"] for each in seen]), states.results()
    wins = np.take_along_axis(results.win_shares, seating, axis=1)
    earned = np.take_along_axis(results.scores, seating, axis=1) + prices
    for seat in range(game.num_players):
        show(f"seat {seat + 1}, price", mean_of(prices[:, seat].astype(float)))
        show(
            f"seat {seat + 1}, earns more than the last",
            mean_of(1.0 * earned[:, seat] - earned[:, -1]),
        )
        show(f"seat {seat + 1}, win share", mean_of(wins[:, seat]), ".1%")


def main() -> None:
    reports = {"offers": report_offers, "auction": report_auction}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", nargs="+", choices=list(reports), default=list(reports))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], help="a training for each")
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--deals", type=int, default=500)
    parser.add_argument("--out", type=Path, default=Path("runs", "house_findings"))
    asked = parser.parse_args()
    for name in asked.rules:
        game = fe.load_game(GAME, house_rule=EXAMPLES / f"{name}.py")
        for seed in asked.seeds:
            policy = trained(name, seed, asked)
            print(f"{name}, seed {seed}, after {asked.steps:,} steps", flush=True)
            reports[name](game, policy, asked.deals)


if __name__ == "__main__":
    main()

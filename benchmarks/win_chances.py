"""How well a policy's `win_chances` foretell its games against itself.

    python benchmarks/win_chances.py [POLICY] [GAME]

They are held against a forecast from the round and the scores, which is fitted on other games.
"""

import sys

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

import future_energy_env as fe
from future_energy_agents import load_policy

SEED, GAMES = 16_180, 2000


def self_play(policy, seed):
    """For every decision: the chances, the round, the scores, and who won in the end."""
    states, parts = policy.game.states(GAMES, seed=seed), []
    while len(rows := np.flatnonzero(~states.done)):
        guess, actions = policy.predict(live := states.take(rows)), np.full(GAMES, -1)
        parts.append((guess.win_chances, live.round, live.scores(), rows))
        actions[rows] = guess.probabilities.argmax(1)
        states.apply(actions)
    *columns, games = map(np.concatenate, zip(*parts, strict=True))
    winners = states.winners()
    return *columns, (winners / winners.sum(1, keepdims=True))[games]


def fitted_forecast(rounds, scores, wins):
    """For each round, a softmax of the scores, with a weight for them and a bias for each seat."""
    last = int(np.quantile(rounds, 0.99))

    def logs(numbers, scores):
        return log_softmax(numbers[0] * scores + numbers[1:], axis=1)

    def fit(here):
        def loss(numbers):
            return -(wins[here] * logs(numbers, scores[here])).sum(1).mean()

        return minimize(loss, np.zeros(1 + wins.shape[1])).x

    fits = {r: fit(rounds.clip(max=last) == r) for r in np.unique(rounds.clip(max=last))}

    def forecast(rounds, scores):
        chances = np.empty(scores.shape)
        for number, numbers in fits.items():
            here = rounds.clip(max=last) == number
            chances[here] = np.exp(logs(numbers, scores[here]))
        return chances

    return forecast


def main(name="ppo", game="future_energy"):
    policy = load_policy(name, fe.load_game(game, num_players=4))
    plain = fitted_forecast(*self_play(policy, SEED + 1)[1:])
    chances, rounds, scores, wins = self_play(policy, SEED)
    print("| Tenth | Forecasts | Their mean | Won |\n|---|--:|--:|--:|")
    for tenth in range(10):
        here = (10 * chances).astype(int).clip(max=9) == tenth
        cells = f"{here.sum():,} | {chances[here].mean():.1%} | {wins[here].mean():.1%}"
        print(f"| {10 * tenth}–{10 * tenth + 10}% | {cells} |")
    for label, each in ("win_chances", chances), ("round and scores", plain(rounds, scores)):
        print(f"Brier score of {label}: {((each - wins) ** 2).sum(1).mean():.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])

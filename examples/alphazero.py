"""A small AlphaZero: search plays itself, and a network learns its choices and the outcomes.

python examples/alphazero.py [--minutes 1.5] [--game future_energy] [--players 4]
"""

import argparse
import collections
import time

import numpy as np
import torch
from torch import nn

import future_energy_env as fe
from future_energy_agents import SearchAgent
from future_energy_env.arena import evaluate

WIDTH = 64
SIMULATIONS = 12
# Of the decisions; the policy alone plays the rest. A game has only one outcome to learn values
# from, so many cheap games teach more than a few that are searched throughout.
SEARCHED = 1 / 12
REMEMBERED = 4  # generations of games that are learnt from
BATCH = 128
REUSE = 6  # how often a decision is learnt from, on average
POINTS = 20  # of margin, for a value of 1
FEW_ROWS = 6


class Network(nn.Module):
    """From what the mover sees: a logit for each action, and the mover's final margin.

    It reads long blocks, such as the sites, as their mean row, and scores an action by the row
    that it concerns. A network that could tell each site apart would learn its few games by heart.
    """

    def __init__(self, game):
        super().__init__()
        self.blocks, self.groups = game.observation_layout, game.action_layout.groups
        size = self.summary(torch.zeros(1, game.observation_size)).shape[1]
        scaled = nn.BatchNorm1d(size, eps=1e-4, affine=False)
        self.body = nn.Sequential(scaled, nn.Linear(size, WIDTH), nn.ReLU())
        self.value = nn.Linear(WIDTH, 1)
        self.by_kind = nn.ModuleList(nn.Linear(WIDTH, group.variants) for group in self.groups)
        self.by_row = nn.ModuleDict(
            (group.kind, nn.Linear(self.blocks[group.block].width, group.variants))
            for group in self.groups
            if group.block
        )
        self.eval()

    def summary(self, observations):
        blocks = (block.of(observations) for block in self.blocks.values())
        return torch.cat([b.mean(1) if b.shape[1] > FEW_ROWS else b.flatten(1) for b in blocks], 1)

    def forward(self, observations, masks):
        observations, logits = torch.as_tensor(observations), []
        hidden = self.body(self.summary(observations))
        for group, by_kind in zip(self.groups, self.by_kind, strict=True):
            scores = by_kind(hidden)[:, None]
            if group.block:
                scores = scores + self.by_row[group.kind](self.blocks[group.block].of(observations))
            logits.append(scores.flatten(1))
        legal = torch.cat(logits, 1).masked_fill(torch.as_tensor(masks) == 0, -1e9)
        return legal, self.value(hidden).squeeze(1)


def with_noise(logits):
    """Gumbel noise: the best few of these are a sample of the policy."""
    return logits - torch.rand_like(logits).clamp(min=1e-9).log().neg().log()


def searcher(network, simulations, explores=False):
    @torch.no_grad()
    def priors_and_values(leaves):
        logits, values = network(leaves.observation(), leaves.action_mask())
        priors = (with_noise(logits) if explores else logits).softmax(1)
        return priors.numpy(), POINTS * values.numpy()

    return SearchAgent(priors_and_values, simulations=simulations, rounds=0)


@torch.no_grad()
def self_play(game, network, games, rng):
    """For each searched decision: the observation, the mask, its shares and the final margin."""
    agent = searcher(network, SIMULATIONS, explores=True)
    states, steps = game.states(games, seed=rng.integers(2**63)), []
    while len(rows := np.flatnonzero(~states.done)):
        live, actions = states.take(rows), np.full(games, -1)
        seen = live.observation(), live.action_mask()
        if rng.random() < SEARCHED or not steps:
            found = agent.analyse(live, seed=rng.integers(2**63))
            steps.append((rows, live.player, *seen, found.shares.astype(np.float32)))
            actions[rows] = found.action
        else:
            actions[rows] = with_noise(network(*seen)[0]).argmax(1).numpy()
        states.apply(actions)
    rows, seats, *lessons = map(np.concatenate, zip(*steps, strict=True))
    return *lessons, states.payoffs()[rows, seats] / POINTS


def learn(network, optimiser, memory, rng):
    """Returns the mean loss."""
    columns, losses = [np.concatenate(column) for column in zip(*memory, strict=True)], []
    network.train()
    for _ in range(1 + REUSE * len(memory[-1][0]) // BATCH):
        rows = rng.integers(len(columns[0]), size=BATCH)
        observations, masks, shares, margins = (torch.as_tensor(each[rows]) for each in columns)
        logits, values = network(observations, masks)
        loss = nn.functional.cross_entropy(logits, shares) + (values - margins).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    network.eval()
    return np.mean(losses)


def report(when, game, network, simulations, deals):
    """With one simulation the network plays alone, which shows what it has learnt."""
    result = evaluate(game, searcher(network, simulations), against="random", deals=deals)
    share = "{:.1%} ({:.1%} to {:.1%})".format(*result.win_share)
    print(f"{when}: wins {share} against random, scores {result.score.mean:.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=1.5, help="of CPU time, on one core")
    parser.add_argument("--game", default="future_energy")
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--games", type=int, default=128, help="in each generation")
    parser.add_argument("--deals", type=int, default=25, help="for the test before and after")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(arguments.seed)
    rng = np.random.default_rng(arguments.seed)

    game = fe.load_game(arguments.game, num_players=arguments.players, reward="margin")
    network = Network(game)
    optimiser = torch.optim.AdamW(network.parameters(), 3e-3, weight_decay=0.1, foreach=True)
    memory = collections.deque(maxlen=REMEMBERED)
    report("Untrained, alone", game, network, 1, arguments.deals)
    played, began = 0, time.process_time()
    while (minutes := (time.process_time() - began) / 60) < arguments.minutes or not played:
        memory.append(self_play(game, network, arguments.games, rng))
        played += arguments.games
        print(f"{played} games: loss {learn(network, optimiser, memory, rng):.3f}", flush=True)
    for how, simulations in ("alone", 1), ("with search", SIMULATIONS):
        report(f"After {minutes:.1f} minutes, {how}", game, network, simulations, arguments.deals)


if __name__ == "__main__":
    main()

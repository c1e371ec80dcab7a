"""Behaviour cloning: a small network learns a dataset's moves, and then plays against random.

future-energy dataset greedy --deals 200 --seed 1 --out games.parquet
python examples/clone_policy.py games.parquet
"""

import argparse
import json

import numpy as np
import pyarrow.parquet as pq
import torch

import future_energy_env as fe
from future_energy_env.arena import evaluate

WIDTH, BATCH = 128, 256


def game_of(dataset):
    header = json.loads(dataset.schema_arrow.metadata[b"future_energy_env"])
    settings = {key: header[key] for key in ("components", "observe_rules") if key in header}
    return fe.load_game(header["game"], **settings, **header["options"])


def lessons(dataset, part):
    """One row group: observations, masks, and the shares or else the action as a target."""
    rows = dataset.read_row_group(part)

    def tensor(name):
        flat = rows[name].combine_chunks().flatten().to_numpy()
        return torch.tensor(flat).reshape(len(rows), -1)

    masks, actions = tensor("action_mask"), torch.tensor(rows["action"].to_numpy())
    targets = torch.nn.functional.one_hot(actions, masks.shape[1]).float()
    if "shares" in rows.column_names:
        shares = tensor("shares")
        targets = torch.where(shares.isnan(), targets, shares)
    return tensor("observation"), masks, targets


class Clone(fe.Agent):
    def __init__(self, game, observations):
        # Many features hardly vary, so they are standardised by a sample.
        self.mean, self.spread = observations.mean(0), observations.std(0).clamp(min=0.2)
        self.network = torch.nn.Sequential(
            torch.nn.Linear(game.observation_size, WIDTH),
            torch.nn.LayerNorm(WIDTH),
            torch.nn.ReLU(),
            torch.nn.Linear(WIDTH, game.num_actions),
        )

    def logits(self, observations, masks):
        logits = self.network((torch.as_tensor(observations) - self.mean) / self.spread)
        return logits.masked_fill(torch.as_tensor(masks) == 0, -1e9)

    @torch.no_grad()
    def act_batch(self, views):
        return self.logits(views.observation, views.action_mask).argmax(-1).numpy()

    def act(self, view):
        return int(self.act_batch(view))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset", help="a Parquet file from `future-energy dataset`")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--deals", type=int, default=100, help="for the test")
    parser.add_argument("--seed", type=int, default=0, help="of the test; not the dataset's")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    dataset = pq.ParquetFile(arguments.dataset)
    game = game_of(dataset)
    clone = Clone(game, lessons(dataset, 0)[0])
    optimiser = torch.optim.Adam(clone.network.parameters(), 2e-3)
    for epoch in range(arguments.epochs):
        losses = []
        for part in torch.randperm(dataset.num_row_groups).tolist():  # so memory stays flat
            observations, masks, targets = lessons(dataset, part)
            for rows in torch.randperm(len(masks)).split(BATCH):
                logits = clone.logits(observations[rows], masks[rows])
                loss = torch.nn.functional.cross_entropy(logits, targets[rows])
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                losses.append(loss.item())
        print(f"Epoch {epoch + 1}: loss {np.mean(losses):.3f}")
    result = evaluate(game, clone, against="random", deals=arguments.deals, seed=arguments.seed)
    print(f"The clone scores {result.score.mean:.1f} in {result.games} games.")
    if result.win_share:
        print("It wins {:.1%} ({:.1%} to {:.1%}) against random.".format(*result.win_share))


if __name__ == "__main__":
    main()

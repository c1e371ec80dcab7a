"""Self-play PPO with attention over the game's entities, in one file, in the manner of CleanRL.

python examples/attention_ppo.py --steps 600000

It ends with a benchmark score. The lines that touch the environment are marked "glue".
"""

import argparse
import time

import torch
from torch import nn
from torch.nn import functional

import future_energy_env as fe
from future_energy_env.arena import run_benchmark
from future_energy_training import SelfPlayCollector, export_policy


def parse_arguments(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--game", default="future_energy")
    add("--steps", type=int, default=600_000, help="decisions to learn from")
    add("--rollout", type=int, default=4096, help="decisions in each update")
    add("--minibatch", type=int, default=256)
    add("--epochs", type=int, default=1)
    add("--learning-rate", type=float, default=2e-3, help="it falls to zero")
    add("--clip", type=float, default=0.2)
    add("--entropy", type=float, default=0.03, help="the weight of the bonus; it falls to zero")
    add("--value-weight", type=float, default=3.0)
    add("--seed", type=int, default=0)
    add("--device", default="cpu")
    add("--out", default="attention.onnx")
    add("--quick", action="store_true", help="score it on the quick suite")
    return parser.parse_args(arguments)


class Network(nn.Module):
    """A token for each entity. Queries attend over them (Perceiver; Jaegle et al., 2021), and
    each action points at its entity (Pointer Networks; Vinyals et al., 2015)."""

    def __init__(self, blocks, groups, width=32, queries=8, hidden=128):
        super().__init__()
        self.blocks, self.groups, self.width = blocks, groups, width
        sizes = {name: len(block.feature_names) for name, block in blocks.items()}
        self.embed = nn.ModuleDict(
            (name, nn.Linear(sizes[name] + sum(map(sizes.get, block.references.values())), width))
            for name, block in blocks.items()
        )
        players = blocks["player"].count * sizes["player"]
        self.overview = nn.Linear(sizes["global"] + players, hidden)
        self.ask = nn.Linear(hidden, queries * width)
        self.answer = nn.Linear(queries * width, hidden)
        self.norm = nn.LayerNorm(hidden)
        self.mix = nn.Linear(hidden, hidden)
        self.heads = nn.ModuleList(
            nn.Linear(hidden, group.variants * (width if group.block else 1)) for group in groups
        )
        self.value = nn.Linear(hidden, 1)
        for layer in self.embed.values():
            nn.init.normal_(layer.weight, std=0.5)  # features are few, and mostly zero
        for layer in (*self.heads, self.value):  # begin with a uniform policy
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)

    def tokens(self, name, entities):
        """Each row's own features, joined with those of the rows that it refers to."""
        parts = [entities[name].features]
        for column, target in self.blocks[name].references.items():
            table = functional.pad(entities[target].features, (0, 0, 1, 0))  # a row for "none"
            rows = entities[name].references[column][..., None] + 1
            parts.append(table.gather(1, rows.expand(-1, -1, table.shape[2])))
        return self.embed[name](torch.cat(parts, 2)).relu()

    def forward(self, observations):
        entities = self.blocks.entities(observations)  # glue
        tokens = {name: self.tokens(name, entities) for name in entities}
        keys = torch.cat(list(tokens.values()), 1)
        exists = torch.cat([each.exists for each in entities.values()], 1)

        overview = [entities[name].features.flatten(1) for name in ("global", "player")]
        state = self.overview(torch.cat(overview, 1)).relu()
        queries = self.ask(state).unflatten(1, (-1, self.width))
        attention = (queries @ keys.mT).masked_fill(~exists[:, None], -1e9).softmax(2)
        state = self.norm(state + self.answer((attention @ keys).flatten(1)))
        state = (state + self.mix(state)).relu()

        logits = []
        for group, head in zip(self.groups, self.heads, strict=True):
            scores = head(state) / 4
            if group.block:
                scores = tokens[group.block] @ scores.unflatten(1, (self.width, -1)) / 2
            logits.append(scores.flatten(1))
        return torch.cat(logits, 1), self.value(state)[:, 0] / 4


def update(network, optimizer, steps, entropy_weight, args):
    """PPO's clipped update (Schulman et al., 2017) on one rollout."""
    for _ in range(args.epochs):
        for rows in torch.randperm(len(steps.actions), device=args.device).split(args.minibatch):
            logits, values = network(steps.observations[rows])
            log_probs = logits.masked_fill(~steps.masks[rows], -1e9).log_softmax(1)
            taken = log_probs.gather(1, steps.actions[rows, None])[:, 0]
            ratio = (taken - steps.log_probs[rows]).exp()

            advantages = steps.advantages[rows]
            advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
            clipped = ratio.clamp(1 - args.clip, 1 + args.clip)
            policy_loss = -torch.min(ratio * advantages, clipped * advantages).mean()
            value_loss = functional.mse_loss(values, steps.returns[rows])
            entropy = -(log_probs.exp() * log_probs).sum(1).mean()

            optimizer.zero_grad()
            (policy_loss + args.value_weight * value_loss - entropy_weight * entropy).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()


def main():
    args = parse_arguments()
    torch.manual_seed(args.seed)
    game = fe.load_game(args.game)  # glue
    collector = SelfPlayCollector(game, args.rollout, seed=args.seed, device=args.device)  # glue
    network = Network(game.observation_layout, game.action_layout.groups).to(args.device)  # glue
    optimizer = torch.optim.Adam(network.parameters(), args.learning_rate, eps=1e-5, fused=True)

    for done in range(0, args.steps, args.rollout):
        remaining = 1 - done / args.steps
        optimizer.param_groups[0]["lr"] = args.learning_rate * remaining
        steps = collector.collect(network)  # glue
        update(network, optimizer, steps, args.entropy * remaining, args)
        score = collector.metrics["game/score"]  # glue
        print(f"{done:>9,} steps, {time.process_time():4.0f} CPU seconds: mean score {score:.1f}")

    export_policy(network, args.out, game=game)  # glue
    print(run_benchmark(args.out, args.game, quick=args.quick))  # glue


if __name__ == "__main__":
    main()

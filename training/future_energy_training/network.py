"""A policy and value network made from a game's layouts alone.

Tiles and cards lie differently in each deal, so nothing is learnt for "the tile on site 7". A trunk
reads the small blocks whole and the large ones as sums over their rows. Each action is then scored
from its own row, the rows which that one refers to, and the trunk, by weights that all rows share.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from future_energy_env.core.layouts import ActionLayout, Block, ObservationLayout

_MOST_ROWS_READ_WHOLE = 8
_LEAST_DEVIATION = 0.15  # keeps rare features from being blown up

Tables = dict[str, Tensor]


class LegalScores(NamedTuple):
    """One entry for each legal action of each sample."""

    samples: Tensor
    actions: Tensor
    logits: Tensor


class _Head(nn.Module):
    """Scores the actions that concern one block."""

    def __init__(self, layout: ObservationLayout, block: Block, trunk: int, width: int) -> None:
        super().__init__()
        self.block = block
        self.references = [
            (block.features.index(feature), layout[target])
            for feature, target in block.references.items()
        ]
        features = block.width + sum(target.width for _, target in self.references)
        self.rows = nn.Linear(features, width)
        self.context = nn.Linear(trunk, 2 * width)
        nn.init.normal_(self.rows.weight, std=2 / features**0.5)
        nn.init.normal_(self.context.weight, std=0.1 / trunk**0.5)

    def encode(self, tables: Tables, samples: Tensor, parts: Tensor) -> Tensor:
        def look_up(block: Block, numbers: Tensor) -> Tensor:
            return functional.embedding(samples * (block.count + 1) + numbers, tables[block.name])

        own = look_up(self.block, parts + 1)
        referred = [
            look_up(target, (own[..., column] * target.count + 0.5).long())
            for column, target in self.references
        ]
        encoded: Tensor = self.rows(torch.cat([own, *referred], -1) if referred else own)
        return encoded


class LayoutNetwork(nn.Module):
    mean: Tensor
    scale: Tensor
    part_of: Tensor
    kind_of: Tensor

    def __init__(
        self, observations: ObservationLayout, actions: ActionLayout, trunk: int, head: int
    ) -> None:
        super().__init__()
        self.layout = observations
        self.num_actions = len(actions)
        self.whole = [b for b in observations.values() if b.count <= _MOST_ROWS_READ_WHOLE]
        self.summed = [b for b in observations.values() if b.count > _MOST_ROWS_READ_WHOLE]
        inputs = sum(block.count * block.width for block in self.whole)
        for block in self.summed:
            first, second = torch.triu_indices(block.width, block.width)
            self.register_buffer(f"pairs_{block.name}", first * block.width + second, False)
            inputs += len(first)
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("scale", torch.ones(inputs))
        self.entry = nn.Linear(inputs, trunk)
        self.middle = nn.Linear(trunk, trunk)
        self.value = nn.Sequential(
            nn.Linear(trunk, trunk // 2), nn.ReLU(), nn.Linear(trunk // 2, 1)
        )

        infos = [actions[action] for action in range(len(actions))]
        self.blocks = list(dict.fromkeys(group.block for group in actions.groups if group.block))
        self.heads = nn.ModuleList(
            _Head(observations, observations[name], trunk, head) for name in self.blocks
        )
        for name in [*self.blocks, None]:
            members = [action for action, info in enumerate(infos) if info.block == name]
            self.register_buffer(f"actions_{name}", torch.tensor(members, dtype=torch.long), False)
        self.plain = nn.Linear(trunk, max(1, len(self._actions_of(None))))
        nn.init.normal_(self.plain.weight, std=0.01 / trunk**0.5)

        kinds = list(dict.fromkeys((info.kind, info.variant) for info in infos))
        self.register_buffer("part_of", torch.tensor([info.part for info in infos]), False)
        kind_of = torch.tensor([kinds.index((info.kind, info.variant)) for info in infos])
        self.register_buffer("kind_of", kind_of, False)
        self.kinds = nn.Parameter(0.5 * torch.randn(len(kinds), head))
        # For what the observation leaves out because it never changes, such as how central a link is.
        self.identities = nn.Parameter(torch.zeros(len(actions), head))

    def _actions_of(self, block: str | None) -> Tensor:
        return self.get_buffer(f"actions_{block}")

    def summary(self, observation: Tensor) -> Tensor:
        """The trunk's input: for a large block, each product of two features summed over rows."""
        parts = [observation[:, block.offset : block.stop] for block in self.whole]
        for block in self.summed:
            rows = observation[:, block.offset : block.stop].unflatten(
                1, (block.count, block.width)
            )
            products = torch.bmm(rows.transpose(1, 2), rows).flatten(1)
            parts.append(products.index_select(1, self.get_buffer(f"pairs_{block.name}")))
        return torch.cat(parts, 1)

    @torch.no_grad()
    def calibrate(self, observations: Tensor) -> None:
        """Centre and scale the trunk's input, once, on typical positions."""
        summary = self.summary(observations)
        self.mean.copy_(summary.mean(0))
        self.scale.copy_(0.5 / summary.std(0).clamp(min=_LEAST_DEVIATION))

    def trunk(self, observation: Tensor) -> Tensor:
        hidden = self.entry((self.summary(observation) - self.mean) * self.scale).relu()
        trunk: Tensor = hidden + self.middle(hidden).relu()
        return trunk

    def _tables(self, observation: Tensor, head: _Head, tables: Tables) -> Tables:
        """Add the blocks that the head reads, each sample's rows after one of zeros."""
        for block in (head.block, *(target for _, target in head.references)):
            if block.name not in tables:
                padded = functional.pad(observation[:, block.offset : block.stop], (block.width, 0))
                tables[block.name] = padded.reshape(-1, block.width)
        return tables

    def _embeddings(self) -> Tensor:
        return self.kinds.index_select(0, self.kind_of) + self.identities

    def score_legal(self, observation: Tensor, trunk: Tensor, mask: Tensor) -> LegalScores:
        """Only the legal actions' logits, which in training is a small part of the work."""
        embeddings, tables, found = self._embeddings(), {}, []
        samples, actions = mask.nonzero(as_tuple=True)
        for name, head in zip(self.blocks, self.heads, strict=True):
            assert isinstance(head, _Head)
            chosen = self._membership(name)[actions].nonzero().squeeze(1)
            if len(chosen):
                own_samples, own_actions = samples[chosen], actions[chosen]
                self._tables(observation, head, tables)
                rows = head.encode(tables, own_samples, self.part_of[own_actions])
                shift, query = head.context(trunk).chunk(2, 1)
                hidden = rows + embeddings.index_select(0, own_actions)
                hidden = (hidden + shift.index_select(0, own_samples)).relu()
                logits = (hidden * query.index_select(0, own_samples)).sum(1)
                found.append((own_samples, own_actions, logits))
        plain = self._actions_of(None)
        own_samples, places = mask[:, plain].nonzero(as_tuple=True)
        found.append((own_samples, plain[places], self.plain(trunk)[own_samples, places]))
        return LegalScores(*(torch.cat(column) for column in zip(*found, strict=True)))

    def _membership(self, block: str) -> Tensor:
        members = self._actions_of(block)
        return members.new_zeros(self.num_actions, dtype=torch.bool).index_fill_(0, members, True)

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        """Every action's logit, unmasked, and the value: the form that is exported."""
        trunk, embeddings, tables = self.trunk(observation), self._embeddings(), {}
        samples = torch.arange(observation.shape[0], device=observation.device)[:, None]
        logits = []
        for name, head in zip(self.blocks, self.heads, strict=True):
            assert isinstance(head, _Head)
            actions = self._actions_of(name)
            parts = torch.arange(head.block.count, device=observation.device)[None]
            rows = head.encode(self._tables(observation, head, tables), samples, parts)
            shift, query = head.context(trunk).chunk(2, 1)
            hidden = (rows + shift[:, None]).index_select(1, self.part_of[actions])
            hidden = (hidden + embeddings[actions]).relu()
            logits.append(torch.bmm(hidden, query[:, :, None]).squeeze(2))
        logits.append(self.plain(trunk))
        order = torch.cat([self._actions_of(name) for name in [*self.blocks, None]]).argsort()
        return torch.cat(logits, 1).index_select(1, order), self.value(trunk).squeeze(1)

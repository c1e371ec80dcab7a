"""A policy and value network made from a game's layouts alone.

Tiles and cards lie differently in each deal, so nothing is learnt for "the tile on site 7". A trunk
reads the small blocks whole and the large ones as sums over their rows. Each action is then scored
from its own row, the rows which that one refers to, and the trunk, by weights that all rows share.
"""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from future_energy_env.core.jit import vectors
from future_energy_env.core.jit.unit import Unit
from future_energy_env.core.kit.layouts import ActionLayout, Block, ObservationLayout
from future_energy_training import kernels
from future_energy_training.kernels import Plan, Span

_MOST_ROWS_READ_WHOLE = 8
_LEAST_DEVIATION = 0.15  # keeps rare features from being blown up


class LegalScores(NamedTuple):
    """One entry for each legal action of each sample, in the order of the mask."""

    samples: Tensor
    actions: Tensor
    logits: Tensor


@dataclass(frozen=True)
class _Head:
    """The actions that concern one block, and where their weights and context lie."""

    block: Block
    references: list[tuple[int, Block]]  # a column, and the block that it refers to
    actions: list[int]
    weights: slice
    context: slice


@functools.cache
def _kernels(head_width: int) -> Unit:
    bindings = {"HEAD_WIDTH": head_width, "vectors": vectors.for_width(head_width)}
    return Unit(f"network{head_width}", kernels.__name__, {}, [], bindings)


def _spans(blocks: list[tuple[int, Block]]) -> Any:
    rows = [(block.offset, block.count, block.width, column) for column, block in blocks]
    return np.array(rows, np.int64).reshape(-1, len(Span))


def _rows(block: Block, observation: Tensor) -> Tensor:
    return torch.unflatten(observation[:, block.offset : block.stop], 1, (block.count, block.width))


class _CompiledScores(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, weights: Tensor, embeddings: Tensor, contexts: Tensor, inputs: Any
    ) -> Any:
        pairs, width = len(inputs[1]), weights.shape[1]
        hidden = np.empty((pairs if any(ctx.needs_input_grad) else 1, width), np.float32)
        logits = np.empty(pairs, np.float32)
        arrays = [tensor.detach().numpy() for tensor in (weights, embeddings, contexts)]
        _kernels(width).score(*inputs, *arrays, hidden, logits)
        ctx.kept = inputs, arrays, hidden
        return torch.from_numpy(logits)

    @staticmethod
    def backward(ctx: Any, of_logits: Tensor) -> Any:
        inputs, arrays, hidden = ctx.kept
        width, gradients = hidden.shape[1], [np.zeros_like(array) for array in arrays]
        incoming, spare = of_logits.contiguous().numpy(), np.empty((2, width), np.float32)
        _kernels(width).add_gradients(*inputs, arrays[2], hidden, incoming, *gradients, spare)
        return *map(torch.from_numpy, gradients), None


class LayoutNetwork(nn.Module):
    mean: Tensor
    scale: Tensor
    kind_of: Tensor

    def __init__(
        self, observations: ObservationLayout, actions: ActionLayout, trunk: int, head: int
    ) -> None:
        super().__init__()
        self.observation_size, self.num_actions = observations.size, len(actions)
        self.head_width = head
        self.whole = [b for b in observations.values() if b.count <= _MOST_ROWS_READ_WHOLE]
        self.summed = [b for b in observations.values() if b.count > _MOST_ROWS_READ_WHOLE]
        self.infos = [actions[action] for action in range(len(actions))]
        self.heads = self._make_heads(observations)
        self.plain = [action for action, info in enumerate(self.infos) if info.block is None]
        self._make_tables()

        inputs = sum(block.count * block.width for block in self.whole)
        inputs += sum(block.width * (block.width + 1) // 2 for block in self.summed)
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("scale", torch.ones(inputs))
        self.entry = nn.Linear(inputs, trunk)
        self.middle = nn.Linear(trunk, trunk)
        self.value = nn.Sequential(
            nn.Linear(trunk, trunk // 2), nn.ReLU(), nn.Linear(trunk // 2, 1)
        )
        # For each head a shift and a query; then the logits of the actions that have no row.
        self.context = nn.Linear(trunk, 2 * head * len(self.heads) + len(self.plain))
        nn.init.normal_(self.context.weight, std=0.1 / trunk**0.5)
        sizes = [each.weights.stop - each.weights.start for each in self.heads]
        if max(sizes, default=0) >= kernels.MAX_INPUTS:
            raise ValueError(
                f"a row, with those it refers to, must be under {kernels.MAX_INPUTS} wide"
            )
        blocks = [2 * torch.randn(size, head) / size**0.5 for size in sizes]
        self.weights = nn.Parameter(torch.cat([torch.empty(0, head), *blocks]))

        kinds = list(dict.fromkeys((info.kind, info.variant) for info in self.infos))
        kind_of = [kinds.index((info.kind, info.variant)) for info in self.infos]
        self.register_buffer("kind_of", torch.tensor(kind_of), persistent=False)
        self.kinds = nn.Parameter(0.5 * torch.randn(len(kinds), head))
        # For what no feature says because it never changes, such as how central a link is.
        self.identities = nn.Parameter(torch.zeros(len(actions), head))

    def _make_heads(self, observations: ObservationLayout) -> list[_Head]:
        heads: list[_Head] = []
        for name in dict.fromkeys(info.block for info in self.infos if info.block):
            block = observations[name]
            references = [
                (block.features.index(feature), observations[target])
                for feature, target in block.references.items()
            ]
            first = heads[-1].weights.stop if heads else 0
            weights = slice(first, first + block.width + sum(b.width for _, b in references))
            context = slice(
                2 * self.head_width * len(heads), 2 * self.head_width * (len(heads) + 1)
            )
            actions = [action for action, info in enumerate(self.infos) if info.block == name]
            heads.append(_Head(block, references, actions, weights, context))
        return heads

    def _make_tables(self) -> None:
        """The same structure, for the kernels."""
        self.plans = np.zeros((self.num_actions, len(Plan)), np.int64)
        references: list[tuple[int, Block]] = []
        for head in self.heads:
            span = len(references), len(references) + len(head.references)
            references += head.references
            for action in head.actions:
                row = head.block.offset + self.infos[action].part * head.block.width
                self.plans[action] = (
                    head.context.start,
                    head.weights.start,
                    row,
                    head.block.width,
                    *span,
                )
        first_plain = 2 * self.head_width * len(self.heads)
        self.plans[self.plain, Plan.CONTEXT] = first_plain + np.arange(len(self.plain))
        self.references = _spans(references)
        self.block_spans = [_spans([(0, b) for b in kind]) for kind in (self.whole, self.summed)]

    def summary(self, observation: Tensor) -> Tensor:
        """The trunk's input: for a large block, each product of two features summed over rows."""
        parts = [observation[:, block.offset : block.stop] for block in self.whole]
        for block in self.summed:
            rows = _rows(block, observation)
            pairs = [
                high * block.width + low for high in range(block.width) for low in range(high + 1)
            ]
            parts.append(torch.bmm(rows.transpose(1, 2), rows).flatten(1)[:, pairs])
        return torch.cat(parts, 1)

    @torch.no_grad()
    def calibrate(self, observations: Tensor) -> None:
        """Centre and scale the trunk's input, once, on typical positions."""
        summary = self.summary(observations)
        self.mean.copy_(summary.mean(0))
        self.scale.copy_(0.5 / summary.std(0).clamp(min=_LEAST_DEVIATION))

    def _trunk(self, scaled: Tensor) -> Tensor:
        hidden = self.entry(scaled).relu()
        trunk: Tensor = hidden + self.middle(hidden).relu()
        return trunk

    def _embeddings(self) -> Tensor:
        return self.kinds.index_select(0, self.kind_of) + self.identities

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        """Every action's logit, unmasked, and the value: the form that is exported."""
        trunk = self._trunk((self.summary(observation) - self.mean) * self.scale)
        contexts, embeddings, logits = self.context(trunk), self._embeddings(), []
        for head in self.heads:
            own = _rows(head.block, observation)
            parts = [own]
            for column, target in head.references:
                table = functional.pad(_rows(target, observation), (0, 0, 1, 0))
                samples = torch.arange(observation.shape[0], device=observation.device)[:, None]
                numbers = (
                    samples * (target.count + 1) + (own[..., column] * target.count + 0.5).long()
                )
                parts.append(functional.embedding(numbers, table.flatten(0, 1)))
            shift, query = contexts[:, head.context].chunk(2, 1)
            hidden = torch.cat(parts, 2) @ self.weights[head.weights] + shift[:, None]
            hidden = hidden[:, [self.infos[action].part for action in head.actions]]
            logits.append(
                torch.bmm((hidden + embeddings[head.actions]).relu(), query[:, :, None])[..., 0]
            )
        logits.append(contexts[:, 2 * self.head_width * len(self.heads) :])
        order = np.argsort([action for head in self.heads for action in head.actions] + self.plain)
        return torch.cat(logits, 1)[:, order.tolist()], self.value(trunk)[:, 0]

    def score_legal(self, observation: Tensor, mask: Tensor) -> tuple[LegalScores, Tensor]:
        """The legal actions' logits, which on a CPU are all that is worked out, and the value."""
        if observation.shape[1:] != (self.observation_size,) or mask.shape != (
            len(observation),
            self.num_actions,
        ):
            raise ValueError(f"observations {observation.shape} or masks {mask.shape} do not fit")
        if observation.device.type != "cpu" or observation.requires_grad:
            logits, value = self(observation)
            samples, actions = mask.nonzero(as_tuple=True)
            return LegalScores(samples, actions, logits[samples, actions]), value
        array = np.require(observation.numpy(), np.float32, ("C", "W"))
        scaled = np.empty((len(array), len(self.mean)), np.float32)
        spare = np.zeros(self.observation_size + vectors.TILE**2, np.float32)
        scaling = self.mean.numpy(), self.scale.numpy()
        _kernels(self.head_width).summarise(array, *self.block_spans, *scaling, spare, scaled)
        trunk = self._trunk(torch.from_numpy(scaled))
        pairs = np.divmod(np.flatnonzero(mask.numpy().astype(bool, copy=False)), self.num_actions)
        inputs = array, *pairs, self.plans, self.references
        logits = _CompiledScores.apply(  # type: ignore[no-untyped-call]
            self.weights, self._embeddings(), self.context(trunk), inputs
        )
        scores = LegalScores(torch.from_numpy(pairs[0]), torch.from_numpy(pairs[1]), logits)
        return scores, self.value(trunk)[:, 0]

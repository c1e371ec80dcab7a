"""Our policy and value network in torch. `Structure` describes it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from future_energy_agents.ppo.structure import Structure, kernels_for
from future_energy_env.core.kit.layouts import ActionLayout, Block, ObservationLayout
from future_energy_training import gradients

_LEAST_DEVIATION = 0.15  # keeps rare features from being blown up


class LegalScores(NamedTuple):
    """One entry for each legal action of each sample, in the order of the mask."""

    samples: Tensor
    actions: Tensor
    logits: Tensor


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
        kernels_for(width).score(*inputs, *arrays, hidden, logits)
        ctx.kept = inputs, arrays, hidden
        return torch.from_numpy(logits)

    @staticmethod
    def backward(ctx: Any, of_logits: Tensor) -> Any:
        inputs, arrays, hidden = ctx.kept
        width, results = hidden.shape[1], [np.zeros_like(array) for array in arrays]
        incoming, spare = of_logits.contiguous().numpy(), np.empty((2, width), np.float32)
        add_gradients = kernels_for(width, gradients.__name__).add_gradients
        add_gradients(*inputs, arrays[2], hidden, incoming, *results, spare)
        return *map(torch.from_numpy, results), None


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
        self.structure = structure = Structure(observations, actions, head)
        inputs = structure.summary_size
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("scale", torch.ones(inputs))
        self.entry = nn.Linear(inputs, trunk)
        self.middle = nn.Linear(trunk, trunk)
        self.value = nn.Sequential(
            nn.Linear(trunk, trunk // 2), nn.ReLU(), nn.Linear(trunk // 2, 1)
        )
        self.context = nn.Linear(trunk, structure.context_size)
        nn.init.normal_(self.context.weight, std=0.1 / trunk**0.5)
        sizes = [each.weights.stop - each.weights.start for each in structure.heads]
        if max(sizes, default=0) >= gradients.MAX_INPUTS:
            raise ValueError(
                f"a row, with those it refers to, must be under {gradients.MAX_INPUTS} wide"
            )
        blocks = [2 * torch.randn(size, head) / size**0.5 for size in sizes]
        self.weights = nn.Parameter(torch.cat([torch.empty(0, head), *blocks]))

        kinds = list(dict.fromkeys((info.kind, info.variant) for info in structure.infos))
        kind_of = [kinds.index((info.kind, info.variant)) for info in structure.infos]
        self.register_buffer("kind_of", torch.tensor(kind_of), persistent=False)
        self.kinds = nn.Parameter(0.5 * torch.randn(len(kinds), head))
        # For what no feature says because it never changes, such as how central a link is.
        self.identities = nn.Parameter(torch.zeros(len(actions), head))

    def take_weights(self, arrays: Mapping[str, Any]) -> None:
        """Become the network that a `CompiledNetwork` has these arrays of."""
        state = {name: torch.tensor(array) for name, array in arrays.items()}
        state["identities"], state["kinds"] = state.pop("embeddings"), torch.zeros_like(self.kinds)
        self.load_state_dict(state)

    def summary(self, observation: Tensor) -> Tensor:
        """The trunk's input: for a large block, each product of two features summed over rows."""
        parts = [observation[:, block.offset : block.stop] for block in self.structure.whole]
        for block in self.structure.summed:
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
        structure = self.structure
        trunk = self._trunk((self.summary(observation) - self.mean) * self.scale)
        contexts, embeddings, logits = self.context(trunk), self._embeddings(), []
        for head in structure.heads:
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
            hidden = hidden[:, [structure.infos[action].part for action in head.actions]]
            logits.append(
                torch.bmm((hidden + embeddings[head.actions]).relu(), query[:, :, None])[..., 0]
            )
        logits.append(contexts[:, structure.first_plain :])
        order = np.argsort([a for head in structure.heads for a in head.actions] + structure.plain)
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
        scaled = self.structure.summarise(array, self.mean.numpy(), self.scale.numpy())
        trunk = self._trunk(torch.from_numpy(scaled))
        pairs = np.divmod(np.flatnonzero(mask.numpy().astype(bool, copy=False)), self.num_actions)
        inputs = array, *pairs, self.structure.plans, self.structure.references
        logits = _CompiledScores.apply(  # type: ignore[no-untyped-call]
            self.weights, self._embeddings(), self.context(trunk), inputs
        )
        scores = LegalScores(torch.from_numpy(pairs[0]), torch.from_numpy(pairs[1]), logits)
        return scores, self.value(trunk)[:, 0]

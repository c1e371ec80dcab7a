"""Our policy and value network in torch. The agents' `policy/structure.py` describes its design.

It computes one function in three ways: `forward` scores all actions, for export; `score_legal`
scores only the legal ones, in compiled kernels on a CPU and in plain torch on a GPU.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from future_energy_agents.policy.kernels import MAX_INPUTS
from future_energy_agents.policy.structure import Head, Structure, kernels_for
from future_energy_env.core.layouts import ActionLayout, Block, ObservationLayout
from future_energy_training.network import gradients

_LEAST_DEVIATION = 0.15  # keeps rare features from being blown up
_RULE_SCALE = 3.0  # a doubled price then moves its input by about a half
_WIN_UNITS = 64


class LegalLogits(NamedTuple):
    """One entry for each legal action of each sample, in the order of the mask."""

    samples: Tensor
    actions: Tensor
    logits: Tensor


def _rows(block: Block, observation: Tensor) -> Tensor:
    return torch.unflatten(observation[:, block.offset : block.stop], 1, (block.count, block.width))


def _suits_kernels(observation: Tensor) -> bool:
    return observation.is_cpu and not observation.requires_grad


def _as_array(observation: Tensor) -> Any:
    return np.require(observation.numpy(), np.float32, ("C", "W"))


class _CompiledHeads(torch.autograd.Function):
    """The action heads on a CPU. `inputs` are the kernels' arguments that need no gradient."""

    @staticmethod
    def forward(
        ctx: Any, weights: Tensor, embeddings: Tensor, contexts: Tensor, inputs: Any
    ) -> Any:
        logits, width = np.empty(len(inputs[1]), np.float32), weights.shape[1]
        arrays = [tensor.detach().numpy() for tensor in (weights, embeddings, contexts)]
        kernels_for(width).score(*inputs, *arrays, np.empty(width, np.float32), logits)
        ctx.inputs = inputs
        ctx.save_for_backward(weights, embeddings, contexts)
        return torch.from_numpy(logits)

    @staticmethod
    def backward(ctx: Any, grad_logits: Tensor) -> Any:
        arrays = [tensor.detach().numpy() for tensor in ctx.saved_tensors]
        width, results = arrays[0].shape[1], [np.zeros_like(array) for array in arrays]
        incoming, spare = grad_logits.contiguous().numpy(), np.empty((3, width), np.float32)
        add_gradients = kernels_for(width, gradients.__name__).add_gradients
        add_gradients(*ctx.inputs, *arrays, incoming, *results, spare)
        return *map(torch.from_numpy, results), None


class LayoutNetwork(nn.Module):
    in_bfloat16 = False  # whether `score_legal` runs the trunk in that precision
    mean: Tensor
    scale: Tensor
    kind_of: Tensor
    embeddings: Tensor | None  # `kinds` and `identities` added up, in a copy for export

    def __init__(
        self,
        observations: ObservationLayout,
        actions: ActionLayout,
        trunk: int,
        head: int,
        rules: Sequence[str] = (),
        seats: int = 0,
    ) -> None:
        """`rules` name the inputs after the observation. `seats` adds an output of win chances."""
        super().__init__()
        self.structure = structure = Structure(observations, actions, head, rules)
        self.observation_size, self.num_actions = structure.observation_size, len(actions)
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
        if max(sizes, default=0) >= MAX_INPUTS:
            raise ValueError(f"a row, with those it refers to, must be under {MAX_INPUTS} wide")
        blocks = [2 * torch.randn(size, head) / size**0.5 for size in sizes]
        self.weights = nn.Parameter(torch.cat([torch.empty(0, head), *blocks]))

        kinds = list(dict.fromkeys((info.kind, info.variant) for info in structure.infos))
        kind_of = [kinds.index((info.kind, info.variant)) for info in structure.infos]
        self.register_buffer("kind_of", torch.tensor(kind_of), persistent=False)
        self.kinds = nn.Parameter(0.5 * torch.randn(len(kinds), head))
        # For what no feature says because it never changes, such as how central a link is.
        self.identities = nn.Parameter(torch.zeros(len(actions), head))
        self.register_buffer("embeddings", None)
        self.win = None
        if seats:
            first = nn.Linear(structure.whole_size + trunk, _WIN_UNITS)
            self.win = nn.Sequential(first, nn.ReLU(), nn.Linear(_WIN_UNITS, seats))

    @torch.no_grad()
    def arrays(self) -> dict[str, Any]:
        """A copy of the weights, as `CompiledNetwork` takes them."""
        state = {**self.state_dict(), "embeddings": self._embeddings()}
        return {name: tensor.cpu().numpy().copy() for name, tensor in state.items()}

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

    @torch.no_grad()
    def centre_rules(self, usual: Any) -> None:
        """Make the rule inputs zero under the usual rules, however rarely others are met."""
        self.mean[self.structure.rule_columns] = torch.tensor(usual)
        self.scale[self.structure.rule_columns] = _RULE_SCALE

    def _trunk(self, scaled: Tensor) -> Tensor:
        hidden = self.entry(scaled).relu()
        trunk: Tensor = hidden + self.middle(hidden).relu()
        return trunk

    def merge_embeddings(self) -> None:
        """Fix the actions' embeddings as one tensor, which is how a policy file names them."""
        self.embeddings = self._embeddings().detach()

    def _embeddings(self) -> Tensor:
        if self.embeddings is not None:
            return self.embeddings
        return self.kinds.index_select(0, self.kind_of) + self.identities

    def _scaled(self, observation: Tensor) -> Tensor:
        return (self.summary(observation) - self.mean) * self.scale

    def _scaled_quickly(self, observation: Tensor) -> Tensor:
        """As `_scaled`, but compiled where it can be. No exporter could follow that."""
        if not _suits_kernels(observation):
            return self._scaled(observation)
        arrays = _as_array(observation), self.mean.numpy(), self.scale.numpy()
        return torch.from_numpy(self.structure.summarise(*arrays))

    def _win_head(self, scaled: Tensor, trunk: Tensor) -> Tensor:
        assert self.win is not None
        logits: Tensor = self.win(torch.cat([scaled[:, : self.structure.whole_size], trunk], 1))
        return logits

    def win_logits(self, observation: Tensor) -> Tensor:
        """Each seat's logit of winning, from the observer on. No gradient reaches the trunk."""
        with torch.no_grad():
            trunk = self._trunk(scaled := self._scaled_quickly(observation))
        return self._win_head(scaled, trunk)

    def forward(self, observation: Tensor) -> tuple[Tensor, ...]:
        """As it is exported: all actions' logits, unmasked, the value, and any win chances."""
        structure = self.structure
        trunk = self._trunk(scaled := self._scaled(observation))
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
        chances = [self._win_head(scaled, trunk).softmax(1)] if self.win else []
        return torch.cat(logits, 1)[:, order.tolist()], self.value(trunk)[:, 0], *chances

    def score_legal(self, observation: Tensor, mask: Tensor) -> tuple[LegalLogits, Tensor]:
        """The logits of the legal actions alone, and each sample's value."""
        if observation.shape[1:] != (self.observation_size,) or mask.shape != (
            len(observation),
            self.num_actions,
        ):
            raise ValueError(f"observations {observation.shape} or masks {mask.shape} do not fit")
        scaled = self._scaled_quickly(observation)
        precision: Any = torch.autocast(observation.device.type, torch.bfloat16, self.in_bfloat16)
        with precision:
            trunk = self._trunk(scaled)
            contexts, units = self.context(trunk).float(), self.value[0](trunk).float()
        heads = self._compiled_heads if _suits_kernels(observation) else self._torch_heads
        return heads(observation, mask, contexts), self.value[2](units.relu())[:, 0]

    def _compiled_heads(self, observation: Tensor, mask: Tensor, contexts: Tensor) -> LegalLogits:
        pairs = np.divmod(np.flatnonzero(mask.numpy().astype(bool, copy=False)), self.num_actions)
        inputs = _as_array(observation), *pairs, self.structure.plans, self.structure.references
        logits = _CompiledHeads.apply(  # type: ignore[no-untyped-call]
            self.weights, self._embeddings(), contexts, inputs
        )
        return LegalLogits(torch.from_numpy(pairs[0]), torch.from_numpy(pairs[1]), logits)

    def _torch_heads(self, observation: Tensor, mask: Tensor, contexts: Tensor) -> LegalLogits:
        structure, embeddings, parts = self.structure, self._embeddings(), []
        for head in structure.heads:
            samples, actions, features = self._legal_features(head, observation, mask)
            shift, query = (
                half.index_select(0, samples) for half in contexts[:, head.context].chunk(2, 1)
            )
            bias = shift + embeddings.index_select(0, actions)
            hidden = torch.addmm(bias, features, self.weights[head.weights]).relu()
            parts.append((samples, actions, (hidden * query).sum(1)))
        plain = torch.tensor(structure.plain, dtype=torch.long, device=mask.device)
        is_legal = mask[:, plain].bool()
        samples, numbers = is_legal.nonzero(as_tuple=True)
        logits = contexts[:, structure.first_plain :].masked_select(is_legal)
        parts.append((samples, plain[numbers], logits))
        samples, actions, logits = map(torch.cat, zip(*parts, strict=True))
        order = (samples * self.num_actions + actions).argsort()
        return LegalLogits(samples[order], actions[order], logits.index_select(0, order))

    def _legal_features(self, head: Head, observation: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        """For each legal action of a head: the sample, the action, and the rows that it reads."""
        rows = [self.structure.infos[action].part for action in head.actions]
        actions, own_rows = torch.tensor([head.actions, rows], device=mask.device)
        samples, numbers = mask[:, actions].nonzero(as_tuple=True)
        features = [own := _rows(head.block, observation)[samples, own_rows[numbers]]]
        for column, target in head.references:
            row = (own[:, column] * target.count + 0.5).long()  # counted from 1; 0 refers to none
            features.append(_rows(target, observation)[samples, row - 1] * (row > 0)[:, None])
        return samples, actions[numbers], torch.cat(features, 1)


def score_legal(network: nn.Module, inputs: Tensor, mask: Tensor) -> tuple[LegalLogits, Tensor]:
    """As `LayoutNetwork.score_legal`, for ours or for any other that gives logits and values."""
    if isinstance(network, LayoutNetwork):
        return network.score_legal(inputs, mask)
    logits, value = network(inputs)[:2]
    samples, actions = mask.nonzero(as_tuple=True)
    return LegalLogits(samples, actions, logits[samples, actions]), value.reshape(-1)

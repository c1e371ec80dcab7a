"""The shape of our network, which follows from a game's layouts alone.

Tiles and cards lie differently in each deal, so nothing is learnt for "the tile on site 7". A trunk
reads the small blocks whole and the large ones as sums over their rows. Each action is then scored
from its own row, the rows which that one refers to, and the trunk, by weights that all rows share.
An optional head reads each seat's chance of winning off the trunk and the small blocks.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.policy import kernels
from future_energy_agents.policy.inputs import input_layout
from future_energy_agents.policy.kernels import ActionColumn, BlockColumn
from future_energy_env.compiled.jit import vectors
from future_energy_env.compiled.jit.unit import Unit
from future_energy_env.core.layouts import ActionLayout, Block, ObservationLayout

_MAX_ROWS_READ_WHOLE = 8


@functools.cache
def kernels_for(head_width: int, template: str = kernels.__name__) -> Unit:
    """A template's kernels, compiled for one head width so that their loops unroll."""
    bindings = {"HEAD_WIDTH": head_width, "vectors": vectors.for_width(head_width)}
    owner = f"network{head_width}"
    return Unit(owner, template, {}, bindings=bindings)


@dataclass(frozen=True)
class Head:
    """An action head: the actions on one block's rows, and its slices of weights and context."""

    block: Block
    references: list[tuple[int, Block]]  # a column, and the block that it refers to
    actions: list[int]
    weights: slice
    context: slice


def _block_table(blocks: list[tuple[int, Block]]) -> NDArray[np.int64]:
    """A row of `BlockColumn`s for each block."""
    rows = [(block.offset, block.count, block.width, column) for column, block in blocks]
    return np.array(rows, np.int64).reshape(-1, len(BlockColumn))


class Structure:
    """The sizes and index tables that the torch network and the compiled one share."""

    def __init__(
        self,
        observations: ObservationLayout,
        actions: ActionLayout,
        head_width: int,
        rules: Sequence[str] = (),
    ) -> None:
        observations, self.rules = input_layout(observations, rules), tuple(rules)
        self.observation_size, self.head_width = observations.size, head_width
        self.whole = [b for b in observations.values() if b.count <= _MAX_ROWS_READ_WHOLE]
        self.summed = [b for b in observations.values() if b.count > _MAX_ROWS_READ_WHOLE]
        self.infos = [actions[action] for action in range(len(actions))]
        self.heads = self._make_heads(observations)
        self.plain = [action for action, info in enumerate(self.infos) if info.block is None]
        self.whole_size = sum(block.count * block.width for block in self.whole)
        self.rule_columns = slice(self.whole_size - len(rules), self.whole_size)
        sums = sum(block.width * (block.width + 1) // 2 for block in self.summed)
        self.summary_size = self.whole_size + sums
        # The context has a shift and a query for each head, then the logits of the plain actions.
        self.first_plain = 2 * head_width * len(self.heads)
        self.context_size = self.first_plain + len(self.plain)
        self._make_tables()

    def _make_heads(self, observations: ObservationLayout) -> list[Head]:
        heads: list[Head] = []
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
            heads.append(Head(block, references, actions, weights, context))
        return heads

    def _make_tables(self) -> None:
        """The heads and blocks as integer tables, which is how the kernels take them."""
        self.plans = np.zeros((len(self.infos), len(ActionColumn)), np.int64)
        references: list[tuple[int, Block]] = []
        for head in self.heads:
            span = len(references), len(references) + len(head.references)
            references += head.references
            for action in head.actions:
                row = head.block.offset + self.infos[action].part * head.block.width
                starts = head.context.start, head.weights.start, row
                self.plans[action] = *starts, head.block.width, *span
        self.plans[self.plain, ActionColumn.CONTEXT] = self.first_plain + np.arange(len(self.plain))
        self.references = _block_table(references)
        self.blocks = [_block_table([(0, b) for b in kind]) for kind in (self.whole, self.summed)]

    def summarise(self, observations: Any, mean: Any, scale: Any) -> NDArray[np.float32]:
        """The trunk's input: for a large block, each product of two features summed over rows."""
        summary = np.empty((len(observations), self.summary_size), np.float32)
        spare = np.zeros(self.observation_size + vectors.TILE**2, np.float32)
        summarise = kernels_for(self.head_width).summarise
        summarise(observations, *self.blocks, mean, scale, spare, summary)
        return summary

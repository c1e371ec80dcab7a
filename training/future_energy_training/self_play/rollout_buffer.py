"""Where steps wait between being played and being learnt from, on the learner's device."""

from collections.abc import Generator, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from torch import Tensor

from future_energy_training.network.parallel import Map

Rollout = dict[str, Tensor]  # columns with a row for each step; `games.Played` lists them

_HEADROOM = 1.3
_ROWS_TO_A_THREAD = 512
_OF_A_MINIBATCH = "actions", "values", "log_probs", "advantages", "returns", "masks"


def _take_rows(source: Tensor, rows: Tensor, out: Tensor, run: Map) -> Tensor:
    """`out[:] = source[rows]`, in threads where that pays."""
    if run is map or not out.is_cpu or out.dim() == 1:
        return torch.index_select(source, 0, rows, out=out)
    parts = rows.split(_ROWS_TO_A_THREAD), out.split(_ROWS_TO_A_THREAD)  # type: ignore[no-untyped-call]
    list(run(lambda some, place: torch.index_select(source, 0, some, out=place), *parts))
    return out


class StepQueue:
    """First in, first out. Its memory is used again, since fresh pages cost more than filling."""

    def __init__(self, expected: int, device: torch.device) -> None:
        self._columns: Rollout = {}
        self._capacity, self._device, self.size = int(_HEADROOM * expected), device, 0

    def append(self, columns: Mapping[str, NDArray[Any]], order: NDArray[Any], run: Map) -> None:
        """Add the rows of these columns, in that order."""
        end = self.size + len(order)
        if end > self._capacity:
            self._capacity, kept, self._columns = int(_HEADROOM * end), self.first(self.size), {}
            for name, column in kept.items():
                self._column(name, column)[: self.size] = column
        rows = torch.from_numpy(order).to(self._device)
        for name, values in columns.items():
            source = torch.from_numpy(values).to(self._device)
            _take_rows(source, rows, self._column(name, source)[self.size : end], run)
        self.size = end

    def _column(self, name: str, like: Tensor) -> Tensor:
        if name not in self._columns:
            self._columns[name] = like.new_empty((self._capacity, *like.shape[1:]))
        return self._columns[name]

    def first(self, count: int) -> Rollout:
        """Not copies."""
        return {name: column[:count] for name, column in self._columns.items()}

    def drop(self, count: int) -> None:
        self.size -= count
        for column in self._columns.values() if count else ():
            rest = column[count : count + self.size]
            column[: self.size] = rest.clone() if self.size > count else rest


class RolloutBuffer(MaskableRolloutBuffer):
    """Serves a finished rollout to `MaskablePPO.train`, in shuffled minibatches."""

    _minibatch = torch.empty(0)

    def reset(self) -> None:
        """There is nothing to allocate: the collector owns the memory."""

    def hold(self, rollout: Rollout, run: Map) -> None:
        self._rollout, self._run = rollout, run
        # For the explained variance, which Stable-Baselines3 logs.
        self.values, self.returns = (rollout[name].cpu().numpy() for name in ("values", "returns"))

    def get(  # type: ignore[override]
        self, batch_size: int | None = None
    ) -> Generator[MaskableRolloutBufferSamples, None, None]:
        inputs = self._rollout["inputs"]
        if len(self._minibatch) != (batch_size := batch_size or len(inputs)):
            self._minibatch = inputs.new_empty((batch_size, inputs.shape[1]))
        for rows in shuffled(torch.arange(len(inputs), device=inputs.device), batch_size):
            yield MaskableRolloutBufferSamples(
                _take_rows(inputs, rows, self._minibatch[: len(rows)], self._run),
                *(self._rollout[name].index_select(0, rows) for name in _OF_A_MINIBATCH),
            )


def shuffled(rows: Tensor, batch_size: int) -> tuple[Tensor, ...]:
    """Those row numbers in minibatches. NumPy shuffles them, so the device makes no difference."""
    order = torch.from_numpy(np.random.permutation(len(rows))).to(rows.device)
    return tuple(rows[order].split(batch_size)) if len(rows) else ()  # type: ignore[no-untyped-call]

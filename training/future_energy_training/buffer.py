"""A rollout buffer that copies each large observation once in, and once out."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples


class LeanRolloutBuffer(MaskableRolloutBuffer):
    """The stock one allocates and transposes all its observations again for every update."""

    _room = torch.empty(0)

    def reset(self) -> None:
        if not hasattr(self, "observations"):
            super().reset()
            self.action_masks = self.action_masks.astype(bool)
        self.pos, self.full = 0, False

    def get(  # type: ignore[override]
        self, batch_size: int | None = None
    ) -> Generator[MaskableRolloutBufferSamples, None, None]:
        size = self.buffer_size * self.n_envs

        def flat(array: Any, *shape: int) -> torch.Tensor:
            return torch.from_numpy(array.reshape(size, *shape))

        columns = (
            flat(self.observations, -1),
            flat(self.actions, -1),
            *map(flat, (self.values, self.log_probs, self.advantages, self.returns)),
            flat(self.action_masks, -1),
        )
        # Fresh memory for each minibatch would cost more than filling it.
        if len(self._room) != (batch_size := batch_size or size):
            self._room = torch.empty(batch_size, columns[0].shape[1])
        for chosen in torch.split(torch.from_numpy(np.random.permutation(size)), batch_size):
            parts = [torch.index_select(columns[0], 0, chosen, out=self._room[: len(chosen)])]
            parts += [column.index_select(0, chosen) for column in columns[1:]]
            yield MaskableRolloutBufferSamples(*(part.to(self.device) for part in parts))

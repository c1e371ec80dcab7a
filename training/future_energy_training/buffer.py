"""A rollout buffer that copies each large observation once in, and once out."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples


class LeanRolloutBuffer(MaskableRolloutBuffer):
    """The stock one allocates and transposes all its observations again for every update."""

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
        for chosen in torch.split(
            torch.from_numpy(np.random.permutation(size)), batch_size or size
        ):
            yield MaskableRolloutBufferSamples(
                *(column.index_select(0, chosen).to(self.device) for column in columns)
            )

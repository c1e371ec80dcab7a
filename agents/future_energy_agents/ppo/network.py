"""Our network without torch or onnxruntime, scoring only the legal actions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.ppo.structure import Structure, kernels_for
from future_energy_env.core.jit.vectors import BLOCK_LANES, BLOCK_ROWS

Floats = NDArray[np.float32]

_LAYERS = ("entry", "middle", "context", "value.0", "value.2")
TRUNK_ARRAYS = ("mean", "scale", *(f"{n}.{part}" for n in _LAYERS for part in ("weight", "bias")))


def _aligned(array: Any) -> Floats:
    """A copy that begins on a cache line, so that no vector is read from two."""
    room = np.empty(array.size + 16, np.float32)
    copy = room[-room.ctypes.data % 64 // 4 :][: array.size].reshape(array.shape)
    copy[...] = array
    return copy


class CompiledNetwork:
    """A row's result is the same to the last bit whatever is beside it, which no BLAS promises.

    `arrays` has those of `TRUNK_ARRAYS`, the heads' `weights` and the actions' `embeddings`.
    """

    def __init__(self, structure: Structure, arrays: Mapping[str, Floats]) -> None:
        self.structure, self.arrays = structure, arrays
        self._kernels = kernels_for(structure.head_width)
        self._heads = _aligned(arrays["weights"]), _aligned(arrays["embeddings"])
        self._scaling = np.zeros_like(arrays["mean"]), np.array(arrays["scale"])
        self._layers = {}
        for name in _LAYERS:
            weight, bias = arrays[f"{name}.weight"], arrays[f"{name}.bias"]
            if name == "entry":  # so that zeros stay zeros, which are skipped
                bias = bias - weight.astype(float) @ (arrays["mean"] * arrays["scale"])
            table = np.pad(np.column_stack([weight, bias]), ((0, -len(bias) % BLOCK_LANES), (0, 0)))
            tiles = table.reshape(-1, BLOCK_LANES, table.shape[1]).transpose(0, 2, 1)
            self._layers[name] = _aligned(tiles)

    def _layer(self, name: str, inputs: Floats, least: float = 0.0) -> Floats:
        tiles = self._layers[name]
        out = np.empty((len(inputs), len(tiles) * BLOCK_LANES), np.float32)
        spare = np.empty(tiles.shape[1], np.int64), np.empty(BLOCK_ROWS * BLOCK_LANES, np.float32)
        self._kernels.multiply(inputs, tiles, least, *spare, out)
        return out

    def score_legal(self, observations: Floats, rows: Any, actions: Any) -> tuple[Floats, Floats]:
        """The logit of each of these pairs, and each row's value. Nothing is checked."""
        structure = self.structure
        hidden = self._layer("entry", structure.summarise(observations, *self._scaling))
        trunk = hidden + self._layer("middle", hidden)
        values = self._layer("value.2", self._layer("value.0", trunk), -np.inf)[:, 0]
        contexts = self._layer("context", trunk, -np.inf)
        logits = np.empty(len(rows), np.float32)
        spare = np.empty((1, structure.head_width), np.float32)
        pairs = observations, rows, actions, structure.plans, structure.references
        self._kernels.score(*pairs, *self._heads, contexts, spare, logits)
        return logits, values

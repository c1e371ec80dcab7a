"""Our network without torch or onnxruntime, scoring only the legal actions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.ppo.structure import Structure, kernels_for
from future_energy_env.compiled.jit.vectors import BLOCK_LANES, BLOCK_ROWS

Floats = NDArray[np.float32]

_LAYERS = ("entry", "middle", "context", "value.0", "value.2")
_WIN_LAYERS = ("win.0", "win.2")
TRUNK_ARRAYS = ("mean", "scale", *(f"{n}.{part}" for n in _LAYERS for part in ("weight", "bias")))
WIN_ARRAYS = tuple(f"{name}.{part}" for name in _WIN_LAYERS for part in ("weight", "bias"))


def _aligned(array: Any) -> Floats:
    """A copy that begins on a cache line, so that no vector is read from two."""
    room = np.empty(array.size + 16, np.float32)
    copy = room[-room.ctypes.data % 64 // 4 :][: array.size].reshape(array.shape)
    copy[...] = array
    return copy


class CompiledNetwork:
    """A row's result is the same to the last bit whatever is beside it, which no BLAS promises.

    `arrays` has those of `TRUNK_ARRAYS`, the heads' `weights`, the actions' `embeddings`, and
    perhaps those of `WIN_ARRAYS`.
    """

    def __init__(self, structure: Structure, arrays: Mapping[str, Floats]) -> None:
        self.structure, self.arrays = structure, arrays
        self._kernels = kernels_for(structure.head_width)
        self._heads = _aligned(arrays["weights"]), _aligned(arrays["embeddings"])
        self._scaling = np.zeros_like(arrays["mean"]), np.array(arrays["scale"])
        self._layers = {}
        self.forecasts = WIN_ARRAYS[0] in arrays
        # Taken off the biases, so that zeros stay zeros, which are skipped.
        centre = arrays["mean"] * arrays["scale"]
        centres = {"entry": centre, "win.0": centre[: structure.whole_size]}
        for name in _LAYERS + _WIN_LAYERS * self.forecasts:
            weight, bias = arrays[f"{name}.weight"], arrays[f"{name}.bias"]
            if name in centres:
                bias = bias - weight[:, : len(centres[name])].astype(float) @ centres[name]
            table = np.pad(np.column_stack([weight, bias]), ((0, -len(bias) % BLOCK_LANES), (0, 0)))
            tiles = table.reshape(-1, BLOCK_LANES, table.shape[1]).transpose(0, 2, 1)
            self._layers[name] = _aligned(tiles)

    def _layer(self, name: str, inputs: Floats, least: float = 0.0) -> Floats:
        tiles = self._layers[name]
        out = np.empty((len(inputs), len(tiles) * BLOCK_LANES), np.float32)
        spare = np.empty(tiles.shape[1], np.int64), np.empty(BLOCK_ROWS * BLOCK_LANES, np.float32)
        self._kernels.multiply(inputs, tiles, least, *spare, out)
        return out

    def score_legal(
        self, inputs: Floats, rows: Any, actions: Any, with_chances: bool = False
    ) -> tuple[Floats, Floats, Floats | None]:
        """Each of these pairs' logit, and each row's value and win chances. Nothing is checked."""
        structure = self.structure
        summary = structure.summarise(inputs, *self._scaling)
        hidden = self._layer("entry", summary)
        trunk = hidden + self._layer("middle", hidden)
        values = self._layer("value.2", self._layer("value.0", trunk), -np.inf)[:, 0]
        contexts = self._layer("context", trunk, -np.inf)
        logits = np.empty(len(rows), np.float32)
        spare = np.empty(structure.head_width, np.float32)
        pairs = inputs, rows, actions, structure.plans, structure.references
        self._kernels.score(*pairs, *self._heads, contexts, spare, logits)
        if not (with_chances and self.forecasts):
            return logits, values, None
        read = np.hstack([summary[:, : structure.whole_size], trunk])
        leads = self._layer("win.2", self._layer("win.0", read), -np.inf)
        leads = leads[:, : len(self.arrays["win.2.bias"])]
        weights = np.exp(leads - leads.max(1, keepdims=True))
        return logits, values, weights / weights.sum(1, keepdims=True)

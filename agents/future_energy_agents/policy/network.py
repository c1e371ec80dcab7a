"""Our network without torch or onnxruntime, scoring only the legal actions."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.policy.incremental import CHUNK
from future_energy_agents.policy.kernels import MAX_INPUTS
from future_energy_agents.policy.structure import Structure, kernels_for
from future_energy_env.compiled.jit.vectors import BLOCK_LANES, BLOCK_ROWS
from future_energy_env.core.layouts import ActionLayout, ObservationLayout

Floats = NDArray[np.float32]

_LAYERS = ("entry", "middle", "context", "value.0", "value.2")
_WIN_LAYERS = ("win.0", "win.2")
TRUNK_ARRAYS = ("mean", "scale", *(f"{n}.{part}" for n in _LAYERS for part in ("weight", "bias")))
WIN_ARRAYS = tuple(f"{name}.{part}" for name in _WIN_LAYERS for part in ("weight", "bias"))


def aligned(array: Any) -> Floats:
    """A copy that begins on a cache line, so that no vector is read from two."""
    buffer = np.empty(array.size + 16, np.float32)
    copy = buffer[-buffer.ctypes.data % 64 // 4 :][: array.size].reshape(array.shape)
    copy[...] = array
    return copy


class CompiledNetwork:
    """Our network's forward pass on the CPU, in our own kernels.

    A row's result is the same to the last bit in any batch, which no BLAS promises. `arrays` holds
    `TRUNK_ARRAYS`, the heads' `weights`, the actions' `embeddings`, and optionally `WIN_ARRAYS`.
    """

    def __init__(self, structure: Structure, arrays: Mapping[str, Floats]) -> None:
        self.structure, self.arrays = structure, arrays
        self._kernels = kernels_for(structure.head_width)
        self._heads = aligned(arrays["weights"]), aligned(arrays["embeddings"])
        self._scaling = np.zeros_like(arrays["mean"]), np.array(arrays["scale"])
        self.forecasts = WIN_ARRAYS[0] in arrays
        names = _LAYERS + _WIN_LAYERS * self.forecasts
        self._layers = {name: self._tiles(name, BLOCK_LANES) for name in names}

    def _tiles(self, name: str, lanes: int) -> Floats:
        """A layer as tiles × (inputs, then bias) × that many outputs."""
        weight, bias = self.arrays[f"{name}.weight"], self.arrays[f"{name}.bias"]
        # Centring is folded into the biases, so that zero inputs stay zero and can be skipped.
        centre = self.arrays["mean"] * self.arrays["scale"]
        centres = {"entry": centre, "win.0": centre[: self.structure.whole_size]}
        if name in centres:
            bias = bias - weight[:, : len(centres[name])].astype(float) @ centres[name]
        table = np.pad(np.column_stack([weight, bias]), ((0, -len(bias) % lanes), (0, 0)))
        return aligned(table.reshape(-1, lanes, table.shape[1]).transpose(0, 2, 1))

    @functools.cached_property
    def incremental_tables(self) -> tuple[NDArray[Any], ...]:
        """All that a kernel needs to run this network with the layers of `incremental.py`."""
        structure, names = self.structure, ("entry", "middle", "value.0", "value.2", "context")
        layers = (self._tiles(name, CHUNK) for name in names)
        heads = structure.plans, structure.references, *self._heads
        return *structure.blocks, *self._scaling, *layers, *heads

    def _layer(self, name: str, inputs: Floats, floor: float = 0.0) -> Floats:
        """A linear layer whose outputs are raised to `floor`: by default, a ReLU."""
        tiles = self._layers[name]
        out = np.empty((len(inputs), len(tiles) * BLOCK_LANES), np.float32)
        spare = np.empty(tiles.shape[1], np.int64), np.empty(BLOCK_ROWS * BLOCK_LANES, np.float32)
        self._kernels.multiply(inputs, tiles, floor, *spare, out)
        return out

    def score_legal(
        self, inputs: Floats, rows: Any, actions: Any, with_chances: bool = False
    ) -> tuple[Floats, Floats, Floats | None]:
        """Each (row, action) pair's logit, and each row's value and win chances. Unchecked."""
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
        win_logits = self._layer("win.2", self._layer("win.0", read), -np.inf)
        win_logits = win_logits[:, : len(self.arrays["win.2.bias"])]
        weights = np.exp(win_logits - win_logits.max(1, keepdims=True))
        return logits, values, weights / weights.sum(1, keepdims=True)


def network_from(
    arrays: Mapping[str, Floats],
    observations: ObservationLayout,
    actions: ActionLayout,
    rules: Sequence[str],
    with_chances: bool,
) -> CompiledNetwork | None:
    """The network that these named weights make. None if a name or a shape is not ours."""
    names = (*TRUNK_ARRAYS, *WIN_ARRAYS * with_chances, "weights", "embeddings")
    if not all(name in arrays and arrays[name].dtype == np.float32 for name in names):
        return None
    if arrays["weights"].ndim != 2 or not (head := arrays["weights"].shape[1]):
        return None
    structure = Structure(observations, actions, head, rules)
    inputs = structure.summary_size
    trunk, value = arrays["entry.bias"].size, arrays["value.0.bias"].size
    layers = [(trunk, inputs), (trunk, trunk), (structure.context_size, trunk)]
    layers += [(value, trunk), (1, value)]
    if with_chances:
        units = arrays["win.0.bias"].size
        layers += [(units, structure.whole_size + trunk), (arrays["win.2.bias"].size, units)]
    head_inputs = [each.weights.stop - each.weights.start for each in structure.heads]
    if max(head_inputs, default=0) > MAX_INPUTS:
        return None
    shapes = [(inputs,), (inputs,), *(shape for layer in layers for shape in (layer, layer[:1]))]
    shapes += [(sum(head_inputs), head), (len(actions), head)]
    if [arrays[name].shape for name in names] != shapes:
        return None
    return CompiledNetwork(structure, {name: arrays[name] for name in names})

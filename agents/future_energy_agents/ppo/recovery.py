"""Getting our network's weights back out of a policy file."""

from collections.abc import Callable
from typing import Any

import numpy as np

from future_energy_agents.ppo.network import TRUNK_ARRAYS, CompiledNetwork, Floats
from future_energy_agents.ppo.structure import Structure
from future_energy_env.core.kit.ruleset import Ruleset

_PROBES = 4
_ROUNDING = 1e-4  # of the largest result


def _head_tensors(graph: Any) -> list[tuple[str, str]]:
    """The names of each head's weights and embeddings, which the exporter slices and renames.

    A head is `relu(take(rows @ weights + shift) + embeddings) @ query`.
    """
    makers = {output: node for node in graph.node for output in node.output}
    found = []
    for node in graph.node:
        chain = [node]
        while chain[-1].input and (maker := makers.get(chain[-1].input[0])):
            chain.append(maker)
            if maker.op_type == "MatMul":
                if [link.op_type for link in chain[:3]] == ["MatMul", "Relu", "Add"]:
                    found.append((maker.input[1], chain[2].input[1]))
                break
    return found


def _fits(arrays: dict[str, Floats], structure: Structure) -> bool:
    trunk, half = arrays["entry.bias"].size, arrays["value.0.bias"].size
    inputs = structure.summary_size
    layers = (trunk, inputs), (trunk, trunk), (structure.context_size, trunk), (half, trunk)
    shapes = [(inputs,), (inputs,), *(s for both in (*layers, (1, half)) for s in (both, both[:1]))]
    return [arrays[name].shape for name in TRUNK_ARRAYS] == shapes


def recover_network(
    content: bytes, ruleset: type[Ruleset], run: Callable[[bytes, list[str], Floats], list[Any]]
) -> CompiledNetwork | None:
    """None unless the file holds our network, and the compiled one computes just what it does.

    `run` gives the named tensors of a model for some observations.
    """
    import onnx  # slow to import

    model = onnx.load_from_string(content)
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    names = [name for pair in _head_tensors(model.graph) for name in pair]
    if not names or not set(TRUNK_ARRAYS) <= set(stored):
        return None
    arrays = {name: onnx.numpy_helper.to_array(stored[name]) for name in TRUNK_ARRAYS}
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in dict.fromkeys(names))
    layouts = ruleset.observation_layout, ruleset.action_layout
    probes = np.random.default_rng(0).random((_PROBES, layouts[0].size), np.float32) ** 4
    logits, values, *tensors = run(model.SerializeToString(), ["logits", "value", *names], probes)
    structure = Structure(*layouts, width := tensors[0].shape[-1])
    sizes = [n for h in structure.heads for n in (h.weights.stop - h.weights.start, len(h.actions))]
    if (
        [tensor.shape for tensor in tensors] != [(size, width) for size in sizes]
        or any(array.dtype != np.float32 for array in (*arrays.values(), *tensors))
        or not _fits(arrays, structure)
    ):
        return None
    arrays["weights"] = np.concatenate(tensors[::2])
    arrays["embeddings"] = np.zeros((len(layouts[1]), width), np.float32)
    for head, embeddings in zip(structure.heads, tensors[1::2], strict=True):
        arrays["embeddings"][head.actions] = embeddings
    network = CompiledNetwork(structure, arrays)
    ours = network.score_legal(probes, *np.divmod(np.arange(logits.size), len(layouts[1])))
    for found, wanted in zip(ours, (logits.ravel(), values.ravel()), strict=True):
        slack = _ROUNDING * (1 + np.abs(wanted).max())
        if found.shape != wanted.shape or not (np.abs(found - wanted) <= slack).all():
            return None
    return network

"""Getting our network's weights back out of a policy file."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from future_energy_agents.ppo.network import TRUNK_ARRAYS, WIN_ARRAYS, CompiledNetwork, Floats
from future_energy_agents.ppo.structure import Structure
from future_energy_env.core.ruleset import Ruleset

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
    layers = [(trunk, inputs), (trunk, trunk), (structure.context_size, trunk), (half, trunk)]
    layers.append((1, half))
    if "win.0.bias" in arrays:
        units = arrays["win.0.bias"].size
        layers += [(units, structure.whole_size + trunk), (arrays["win.2.bias"].size, units)]
    shapes = [(inputs,), (inputs,), *(shape for both in layers for shape in (both, both[:1]))]
    return [array.shape for array in arrays.values()] == shapes


def probes_for(size: int) -> Floats:
    """Inputs on which two networks that differ will disagree."""
    return np.random.default_rng(0).random((_PROBES, size), np.float32) ** 4


def agree(found: Floats, wanted: Floats) -> bool:
    slack = _ROUNDING * (1 + np.abs(wanted).max())
    return found.size == wanted.size and (np.abs(found.ravel() - wanted.ravel()) <= slack).all()


def stored_arrays(content: bytes) -> dict[str, Floats]:
    import onnx  # slow to import

    tensors = onnx.load_from_string(content).graph.initializer
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors}


def recover_network(
    content: bytes,
    ruleset: type[Ruleset],
    rules: Sequence[str],
    outputs: Sequence[str],
    run: Callable[[bytes, list[str], Floats], list[Any]],
) -> CompiledNetwork | None:
    """None unless the file holds our network, and the compiled one computes just what it does.

    `outputs` are the logits, the value and perhaps the win chances. `run` gives the named
    tensors of a model for some inputs.
    """
    import onnx  # slow to import

    model = onnx.load_from_string(content)
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    names = [name for pair in _head_tensors(model.graph) for name in pair]
    needed = TRUNK_ARRAYS + WIN_ARRAYS * (len(outputs) == 3)
    if not names or not set(needed) <= set(stored):
        return None
    arrays = {name: onnx.numpy_helper.to_array(stored[name]) for name in needed}
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in dict.fromkeys(names))
    layouts = ruleset.observation_layout, ruleset.action_layout
    probes = probes_for(layouts[0].size + len(rules))
    results = run(model.SerializeToString(), [*outputs, *names], probes)
    wanted, tensors = results[: len(outputs)], results[len(outputs) :]
    structure = Structure(*layouts, width := tensors[0].shape[-1], rules)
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
    pairs = np.divmod(np.arange(_PROBES * len(layouts[1])), len(layouts[1]))
    ours: Any = network.score_legal(probes, *pairs, with_chances=True)
    return network if all(map(agree, ours, wanted)) else None

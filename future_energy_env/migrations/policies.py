"""Policy files of format 1, which releases 0.1 and 0.2 wrote. `ppo_v0` and `ppo_v1` are such."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ANY_CHECKSUM = re.compile(rb"sha256:[0-9a-f]{64}")
_POINTS_SCALE = 0.05  # by which the trainer of 0.1 multiplied rewards in points


def has_first_release_checksum(content: bytes) -> bool:
    """Release 0.1 wrote the checksum over everything in the file that looked like one."""
    blank = _ANY_CHECKSUM.sub(b"sha256:" + b"0" * 64, content)
    checksum = b"sha256:" + hashlib.sha256(blank).hexdigest().encode()
    return _ANY_CHECKSUM.sub(checksum, blank) == content


def upgrade_header(header: Mapping[str, Any]) -> dict[str, Any]:
    """Give a header of release 0.1 the `value_unit` that its training settings imply."""
    if "value_unit" in header:
        return dict(header)
    # In that release `rules` can only have been a key of the user's own provenance.
    upgraded = {key: value for key, value in header.items() if key != "rules"}
    settings = header.get("settings")
    options = settings.get("game_options") if isinstance(settings, dict) else None
    # Discounted values have no unit.
    if isinstance(settings, dict) and isinstance(options, dict) and settings.get("gamma") == 1:
        default = "score" if options.get("num_players") == 1 else "margin"
        reward = settings.get("reward") or options.get("reward") or default
        scale = _POINTS_SCALE if reward in ("margin", "score") else 1.0
        upgraded["value_unit"] = {"reward": reward, "scale": scale}
    return upgraded


def head_weights(
    model: Any,
    action_blocks: Sequence[str | None],
    evaluate: Callable[[bytes, list[str]], list[NDArray[Any]]],
) -> dict[str, NDArray[Any]]:
    """The action heads' `weights` and `embeddings`, which the old exporter sliced and renamed.

    Empty if the graph has no such heads.

    Args:
        model: The parsed ONNX model. Outputs are added to it.
        action_blocks: For each action, the observation block that its head reads, if any.
        evaluate: Runs a serialised model, and returns the named tensors.
    """
    names = _head_tensor_names(model.graph)
    heads = list(dict.fromkeys(filter(None, action_blocks)))
    if not names or len(names) != 2 * len(heads):
        return {}
    for name in dict.fromkeys(names):
        model.graph.output.add(name=name)
    tensors = evaluate(model.SerializeToString(), names)
    if any(each.ndim != 2 or each.shape[1:] != tensors[0].shape[1:] for each in tensors):
        return {}
    embeddings = np.zeros((len(action_blocks), tensors[0].shape[1]), tensors[1].dtype)
    for head, rows in zip(heads, tensors[1::2], strict=True):
        actions = [action for action, block in enumerate(action_blocks) if block == head]
        if len(actions) != len(rows):
            return {}
        embeddings[actions] = rows
    return {"weights": np.concatenate(tensors[::2]), "embeddings": embeddings}


def _head_tensor_names(graph: Any) -> list[str]:
    """Each head's weights, then its embeddings.

    A head is recognised as `relu(take(rows @ weights + shift) + embeddings) @ query`.
    """
    producers = {output: node for node in graph.node for output in node.output}
    names: list[str] = []
    for node in graph.node:
        chain = [node]
        while chain[-1].input and (producer := producers.get(chain[-1].input[0])):
            chain.append(producer)
            if producer.op_type == "MatMul":
                if [link.op_type for link in chain[:3]] == ["MatMul", "Relu", "Add"]:
                    names += producer.input[1], chain[2].input[1]
                break
    return names

"""Writing a trained network as one ONNX file, which plays without torch."""

import contextlib
import copy
import io
import logging
import warnings
from collections.abc import Mapping
from typing import Any

import torch

from future_energy_agents.ppo.policy_file import INPUT, OUTPUTS, metadata_for, seal
from future_energy_env.core.input.files import PathLike, replacing
from future_energy_training.policy import LayoutPolicy


def export_policy(
    policy: LayoutPolicy, path: PathLike, provenance: Mapping[str, Any] | None = None
) -> None:
    """`provenance` is stored with it, such as the settings and the time that made it."""
    network = copy.deepcopy(policy.network).cpu().eval()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network,
            (torch.zeros(2, network.observation_size),),
            input_names=[INPUT],
            output_names=list(OUTPUTS),
            dynamic_shapes=({0: "batch"},),
            external_data=False,
            dynamo=True,
        )
    assert program is not None
    model = program.model_proto
    # The exporter notes each node's source file, which would ship the trainer's paths.
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info]
    for part in parts:
        del part.metadata_props[:]
    for key, value in metadata_for(policy.game_id, provenance or {}).items():
        model.metadata_props.add(key=key, value=value)
    with replacing(path) as temporary:
        temporary.write_bytes(seal(model.SerializeToString()))

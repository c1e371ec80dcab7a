"""Writing a trained network as one ONNX file, which plays without torch."""

import contextlib
import io
import logging
import warnings
from collections.abc import Mapping
from typing import Any

import torch
from onnxscript.optimizer import remove_unused_nodes
from stable_baselines3.common.base_class import BaseAlgorithm

from future_energy_agents.policy.checksum import with_checksum
from future_energy_agents.policy.file import INPUT, OUTPUTS, WIN_CHANCES, metadata_for
from future_energy_env.io.files import PathLike, replacing
from future_energy_training.models import network_of, unit_of_values
from future_energy_training.network import LayoutNetwork
from future_energy_training.policy import LayoutPolicy


def export_policy(
    policy: LayoutPolicy | BaseAlgorithm,
    path: PathLike,
    provenance: Mapping[str, Any] | None = None,
    reward: str | None = None,
    reward_scale: float = 1.0,
) -> None:
    """Export a `LayoutPolicy`, or a whole MaskablePPO, PPO or A2C model with any such policy.

    Args:
        provenance: Stored with it, such as the settings and the time that made it.
        reward: The kind of reward that its values predict, undiscounted, which a search must know.
            A whole model on a `SelfPlayVecEnv` tells this itself.
        reward_scale: What that reward was multiplied by.
    """
    ruleset, rules, network = network_of(policy)
    unit = unit_of_values(policy) if reward is None else (reward, reward_scale)
    metadata = metadata_for(ruleset.game_id(), provenance or {}, *unit, rules)
    if isinstance(network, LayoutNetwork):
        network.merge_embeddings()
    inputs = torch.zeros(2, ruleset.observation_layout.size + len(rules))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network,
            (inputs,),
            input_names=[INPUT],
            output_names=[*OUTPUTS, WIN_CHANCES][: len(network(inputs))],
            dynamic_shapes=({0: "batch"},),
            external_data=False,
            dynamo=True,
            optimize=False,  # it would slice, merge and rename the weights, which are read by name
        )
    assert program is not None
    remove_unused_nodes(program.model)
    model = program.model_proto
    # The exporter notes each node's source file, which would ship the trainer's paths.
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info]
    for part in parts:
        del part.metadata_props[:]
    for key, value in metadata.items():
        model.metadata_props.add(key=key, value=value)
    with replacing(path) as temporary:
        temporary.write_bytes(with_checksum(model.SerializeToString()))

"""Writing a trained network as one ONNX file, which plays without torch."""

import contextlib
import copy
import io
import logging
import warnings
from collections.abc import Mapping
from typing import Any

import torch
from onnxscript.optimizer import remove_unused_nodes
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from torch import nn

from future_energy_agents.policy.checksum import with_checksum
from future_energy_agents.policy.file import INPUT, OUTPUTS, WIN_CHANCES, metadata_for
from future_energy_env import OptionError
from future_energy_env.core.house_rules.rule import Additions
from future_energy_env.core.house_rules.ruleset import additions_of
from future_energy_env.core.registry import find_ruleset
from future_energy_env.core.ruleset import Ruleset
from future_energy_env.io.files import PathLike, replacing
from future_energy_training.network.custom import require_independent_rows
from future_energy_training.network.layout import LayoutNetwork
from future_energy_training.sb3.policy import ActorCritic, LayoutPolicy, game_for, network_in
from future_energy_training.sb3.vec_env import SelfPlayVecEnv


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
    ruleset, rules, additions, network = _network_of(policy)
    unit = _unit_of_values(policy) if reward is None else (reward, reward_scale)
    metadata = metadata_for(ruleset.game_id(), provenance or {}, *unit, rules, additions)
    if isinstance(network, LayoutNetwork):
        network.merge_embeddings()
    inputs = torch.zeros(2, ruleset.observation_layout.size + additions.features + len(rules))
    require_independent_rows(network, inputs.shape[1])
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


def _network_of(model: object) -> tuple[type[Ruleset], tuple[str, ...], Additions, nn.Module]:
    """The game, the rules and additions that it reads, and a copy of its network on the CPU."""
    policy = model.policy if isinstance(model, BaseAlgorithm) else model
    if isinstance(policy, LayoutPolicy):
        network = copy.deepcopy(policy.network).cpu().eval()
        return find_ruleset(policy.game_id), policy.rules, policy.additions, network
    if not isinstance(policy, ActorCritic) or isinstance(policy, RecurrentActorCriticPolicy):
        raise OptionError(
            f"expected a MaskablePPO, PPO or A2C model, or a LayoutPolicy, not {_name(model)}"
        )
    if not isinstance(model, BaseAlgorithm):
        raise OptionError(
            f"give the whole model rather than its {_name(model)}: "
            "only the model knows whether its observations were normalised"
        )
    _refuse_normalised(model)
    run = vars(model).get("run_progress", {})  # if `train` made it
    additions = Additions.from_data(run.get("house_rule"))
    if isinstance(model.env, SelfPlayVecEnv):
        additions = additions_of(model.env.get_attr("game")[0])
    both = policy.observation_space, policy.action_space
    ruleset, rules = game_for(*both, None, run.get("rules", ()), additions)
    return ruleset, rules, additions, copy.deepcopy(network_in(policy)).cpu().eval()


def _unit_of_values(model: object) -> tuple[str | None, float]:
    """The kind of reward and its scale. A wrapper may change rewards, and a discount blurs them."""
    env = getattr(model, "env", None)
    if isinstance(env, SelfPlayVecEnv) and getattr(model, "gamma", None) == 1:
        return env.reward_unit()
    return None, 1.0


def _name(model: object) -> str:
    return type(model).__name__


def _refuse_normalised(model: BaseAlgorithm) -> None:
    wrapper = model.get_vec_normalize_env()
    # A loaded model has no environment, but keeps this trace of one.
    if wrapper.norm_obs if wrapper else model._last_original_obs is not None:
        raise OptionError(
            "the model was trained under VecNormalize, but a policy file is given plain "
            "observations; train with norm_obs=False, and load the model with that environment"
        )

"""Writing a trained network as one ONNX file, which plays without torch."""

import contextlib
import copy
import io
import keyword
import logging
import warnings
from collections.abc import Mapping
from typing import Any

import torch
from onnxscript.optimizer import remove_unused_nodes
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import BasePolicy
from torch import nn

from future_energy_agents.policy.checksum import with_checksum
from future_energy_agents.policy.file import (
    INPUT,
    OUTPUTS,
    WIN_CHANCES,
    PolicyFile,
    agree,
    metadata_for,
    probes_for,
)
from future_energy_env import Game, OptionError
from future_energy_env.core.house_rules.rule import Additions
from future_energy_env.core.house_rules.ruleset import additions_of
from future_energy_env.core.plain.flat import FlatGame
from future_energy_env.io.files import PathLike, replacing
from future_energy_training.network.custom import checked_copy, require_independent_rows
from future_energy_training.network.layout import LayoutNetwork
from future_energy_training.sb3.policy import (
    ActorCritic,
    LayoutPolicy,
    Layouts,
    game_for,
    network_in,
)
from future_energy_training.sb3.vec_env import SelfPlayVecEnv


def export_policy(
    policy: nn.Module | BaseAlgorithm,
    path: PathLike,
    provenance: Mapping[str, Any] | None = None,
    reward: str | None = None,
    reward_scale: float = 1.0,
    *,
    game: Game | None = None,
) -> None:
    """Write a policy file. One that would not play as the network does is refused, and not written.

    Args:
        policy: Any torch module from a batch of observations to all actions' logits and a value.
            Or a `LayoutPolicy`, or a whole MaskablePPO, PPO or A2C model with any such policy.
        provenance: Stored with it, such as the settings and the time that made it.
        reward: The kind of reward that its values predict, undiscounted, which a search must know.
            A whole model on a `SelfPlayVecEnv` tells this itself.
        reward_scale: What that reward was multiplied by.
        game: The game whose observations a module reads. A Stable-Baselines3 model needs it
            only for your own game or house rule.
    """
    if not isinstance(game, Game | None):
        raise OptionError(f"game: expected what load_game returns, not {game!r:.60}")
    if isinstance(policy, nn.Module) and not isinstance(policy, BasePolicy):
        if game is None:
            raise OptionError(f"give the game that your {_name(policy)} plays, as game=")
        game_id, additions, size = game.name, additions_of(game), game.observation_size
        rules = game.rule_names if game.observe_rules else ()
        network = checked_copy(policy, size, game.num_actions, len(rules))
    else:
        ruleset, rules, additions, network = _network_of(policy, game)
        game_id = ruleset.game_id()
        size = ruleset.observation_layout.size + additions.features + len(rules)
    unit = _unit_of_values(policy) if reward is None else (reward, reward_scale)
    metadata = metadata_for(game_id, provenance or {}, *unit, rules, additions)
    if isinstance(network, LayoutNetwork):
        network.merge_embeddings()
    require_independent_rows(network, size)
    content = _as_onnx(network, size, metadata)
    file, probes = PolicyFile(path, content), probes_for(size)
    if game is not None:
        file.check_fits(game)
    if not agree(file.logits(probes), network(torch.from_numpy(probes))[0].detach().numpy()):
        raise OptionError("network: exported, it gives other logits; use only torch's operations")
    with replacing(path) as temporary:
        temporary.write_bytes(content)


class _Unnamed(nn.Module):
    """Hides a network's names from the exporter, which writes them into Python code.

    It would fail on a keyword, such as the block "global" as a key of a `ModuleDict`.
    """

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.forward = lambda observation: network.forward(observation)


def _as_onnx(network: nn.Module, size: int, metadata: Mapping[str, str]) -> bytes:
    inputs, quiet = torch.zeros(2, size), io.StringIO()
    if any(keyword.iskeyword(part) for name in network.state_dict() for part in name.split(".")):
        network = _Unnamed(network.requires_grad_(False)).eval()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(), contextlib.redirect_stdout(quiet):
        warnings.simplefilter("ignore")
        try:
            with contextlib.redirect_stderr(quiet):
                program = torch.onnx.export(
                    network,
                    (inputs,),
                    input_names=[INPUT],
                    output_names=[*OUTPUTS, WIN_CHANCES][: len(network(inputs))],
                    dynamic_shapes=({0: "batch"},),
                    external_data=False,
                    dynamo=True,
                    optimize=False,  # it would merge and rename the weights, which are read by name
                )
        except torch.onnx.OnnxExporterError as error:
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise OptionError(
                f"network: torch cannot export it to ONNX: {cause:.300}. It must not branch on its "
                "inputs' values, or pass them to NumPy"
            ) from error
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
    return with_checksum(model.SerializeToString())


def _network_of(
    model: object, game: Game | None
) -> tuple[Layouts, tuple[str, ...], Additions, nn.Module]:
    """The game, the rules and additions that it reads, and a copy of its network on the CPU."""
    policy = model.policy if isinstance(model, BaseAlgorithm) else model
    if isinstance(policy, LayoutPolicy):
        network = copy.deepcopy(policy.network).cpu().eval()
        return policy.layouts, policy.rules, policy.additions, network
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
        game = model.env.get_attr("game")[0]
    flat, rules = None, run.get("rules", ())
    if game is not None:
        flat, additions = FlatGame.of(game), additions_of(game)
        rules = rules or (game.rule_names if flat and game.observe_rules else ())
    both = policy.observation_space, policy.action_space
    ruleset, rules = game_for(*both, flat, rules, additions)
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

"""A run's first model: ours, "MlpPolicy" or a user's module; new, or with a file's weights."""

import copy
import importlib.util
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import nn

from future_energy_agents.policy import PolicySource
from future_energy_agents.policy.file import PolicyFile
from future_energy_agents.policy.inputs import rule_values
from future_energy_agents.ppo.settings import LAYOUT, MLP, TrainingSettings
from future_energy_env import OptionError
from future_energy_training.buffer import LeanRolloutBuffer
from future_energy_training.imitation import calibrate
from future_energy_training.inheriting import inherit, inherit_by_name, mlp_layers
from future_energy_training.learner import Learner, ppo_arguments
from future_energy_training.network import LayoutNetwork
from future_energy_training.policy import LayoutPolicy
from future_energy_training.variants import Variants

# The defaults for a new network would wash a trained one's habits out.
GENTLER = {"learning_rate": 4e-4, "entropy": 0.03}


class _Spaces(gymnasium.Env[Any, Any]):
    """All that the model needs of an environment, since we gather its steps for it."""

    def __init__(self, observations: spaces.Box, actions: spaces.Space[Any]) -> None:
        self.observation_space, self.action_space = observations, actions


def first_policy(settings: TrainingSettings) -> PolicyFile | None:
    if settings.init is None:
        return None
    return PolicySource(settings.init).file_for(settings.make_game())


def fitted_to_init(settings: TrainingSettings) -> TrainingSettings:
    """With the kind of network and the widths of `init`, and gentler defaults."""
    if (file := first_policy(settings)) is None:
        return settings
    given, found = settings.model_fields_set, {}
    if file.network:
        found = {
            "network": LAYOUT,
            "trunk_width": len(file.network.arrays["entry.bias"]),
            "head_width": file.network.structure.head_width,
        }
    elif mlp_layers(file):
        found = {"network": MLP}
    changes = {key: value for key, value in (found | GENTLER).items() if key not in given}
    return settings.model_copy(update=changes)


def new_learner(
    settings: TrainingSettings, variants: Variants, device: str, seed: int, module: nn.Module | None
) -> Learner:
    game, file = variants.base, first_policy(settings)
    wanted = variants.rules_to_read() | set(file.rules if file else ())
    rules = tuple(name for name in game.rule_names if name in wanted) if wanted else ()
    size = type(game.ruleset).observation_layout.size + len(rules)
    both = spaces.Box(0.0, 1.0, (size,), np.float32), spaces.Discrete(game.num_actions)
    keys = "game", "trunk_width", "head_width", "optimizer"
    arguments: dict[str, Any] = {key: getattr(settings, key) for key in keys} | {"rules": rules}
    if settings.network == MLP:
        arguments = {"net_arch": (file and mlp_layers(file)) or [settings.trunk_width] * 2}
    elif settings.network == LAYOUT:
        arguments["win_chances"] = True
    else:
        made = _class_named(settings.network)(size, game.num_actions) if module is None else module
        arguments["network"] = _checked(copy.deepcopy(made).cpu(), size, game.num_actions)
    model = MaskablePPO(
        MLP if settings.network == MLP else LayoutPolicy,
        DummyVecEnv([lambda: _Spaces(*both)] * settings.num_envs),
        rollout_buffer_class=LeanRolloutBuffer,
        policy_kwargs=arguments,
        device=device,
        **ppo_arguments(settings),
    )
    learner = Learner(model, rules, settings)
    if isinstance(network := learner.network, LayoutNetwork):
        if file is None:
            calibrate(network, variants.listed, seed)
        network.centre_rules(rule_values(game, rules))
        if file:
            inherit(network, file, str(settings.init))
    elif file:
        inherit_by_name(network, rules, file)
    return learner


def _class_named(network: str) -> Any:
    """Its module is registered nowhere, so checkpoints and workers get the class itself."""
    path, _, name = network.rpartition(":")
    spec = importlib.util.spec_from_file_location("your_network", Path(path).expanduser())
    if spec is None or spec.loader is None:
        raise OptionError(
            f"network: expected {LAYOUT}, {MLP} or FILE.py:Class, not {network!r:.80}; "
            "a module that was given as an object must be given again"
        )
    try:
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return getattr(module, name)
    except Exception as error:
        raise OptionError(f"network: {network}: {type(error).__name__}: {error}") from error


def _checked(network: Any, size: int, actions: int) -> nn.Module:
    if not isinstance(network, nn.Module) or not any(p.requires_grad for p in network.parameters()):
        raise OptionError(f"network: expected a torch module with weights, not {network!r:.60}")
    wanted = f"must map rows of {size} inputs to {actions} logits and one value each"
    try:
        outputs = network.eval()(torch.zeros(2, size))
        shapes = [tuple(each.shape) for each in outputs]
    except Exception as error:
        raise OptionError(f"network: it {wanted}, but: {error}") from error
    if shapes not in ([(2, actions), (2,)], [(2, actions), (2, 1)]):
        raise OptionError(f"network: it {wanted}, but for two rows it gives {shapes}")
    return network

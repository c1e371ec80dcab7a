"""A run's first model: ours, "MlpPolicy" or a user's module; new, or with a file's weights."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import nn

from future_energy_agents.policy import PolicySource
from future_energy_agents.policy.file import PolicyFile
from future_energy_agents.policy.inputs import rule_values
from future_energy_env import OptionError
from future_energy_env.core.house_rules.ruleset import additions_of
from future_energy_env.core.plain.flat import FlatGame
from future_energy_training.network.custom import check_network, checked_copy, load_class
from future_energy_training.network.layout import LayoutNetwork
from future_energy_training.network.warm_start import mlp_layers, warm_start, warm_start_by_name
from future_energy_training.runs.imitation import calibrate
from future_energy_training.sb3.policy import LayoutPolicy
from future_energy_training.self_play.learner import Learner, ppo_arguments
from future_energy_training.self_play.variants import Variants
from future_energy_training.settings import LAYOUT, MLP, TrainingSettings

# Defaults with `init`. With higher ones, a trained network forgets more than a short run wins back.
LOW_RATES: dict[str, Any] = {"learning_rate": 1e-4, "entropy": 0.005, "final_entropy": 0.005}
# For a trained network that must find new moves: a house rule's answers, or a rival's weakness.
EXPLORING_RATES = {"learning_rate": 4e-4, "entropy": 0.03}


class _Spaces(gymnasium.Env[Any, Any]):
    """All that the model needs of an environment, since our collector plays for it."""

    def __init__(self, observations: spaces.Box, actions: spaces.Space[Any]) -> None:
        self.observation_space, self.action_space = observations, actions


def init_file(settings: TrainingSettings) -> PolicyFile | None:
    if settings.init is None:
        return None
    return PolicySource(settings.init).file_for(settings.make_game())


def fitted_to_init(settings: TrainingSettings) -> TrainingSettings:
    """With the kind of network and the widths of `init`, and the defaults of a warm start."""
    if (file := init_file(settings)) is None:
        return settings
    given, found = settings.model_fields_set, dict[str, Any]()
    if file.network:
        found = {
            "network": LAYOUT,
            "trunk_width": len(file.network.arrays["entry.bias"]),
            "head_width": file.network.structure.head_width,
        }
    elif mlp_layers(file):
        found = {"network": MLP}
    has_new_actions = additions_of(settings.make_game()).actions != file.additions.actions
    found |= EXPLORING_RATES if has_new_actions else LOW_RATES
    changes = {key: value for key, value in found.items() if key not in given}
    return settings.model_copy(update=changes)


def new_learner(
    settings: TrainingSettings, variants: Variants, device: str, seed: int, module: nn.Module | None
) -> Learner:
    game, file = variants.base, init_file(settings)
    wanted = variants.rules_to_read() | set(file.rules if file else ())
    rules = tuple(name for name in game.rule_names if name in wanted) if wanted else ()
    size = game.ruleset.observation_layout.size + len(rules)
    both = spaces.Box(0.0, 1.0, (size,), np.float32), spaces.Discrete(game.num_actions)
    keys, flat = ("trunk_width", "head_width", "optimizer"), FlatGame.of(game)
    arguments: dict[str, Any] = {key: getattr(settings, key) for key in keys} | {"rules": rules}
    arguments["game"] = list(flat) if flat else str(game.name)
    arguments |= {"house_rule": additions.to_data()} if any(additions := additions_of(game)) else {}
    if settings.network == MLP:
        arguments = {"net_arch": (file and mlp_layers(file)) or [settings.trunk_width] * 2}
    elif settings.network == LAYOUT:
        arguments["win_chances"] = True
    else:
        made = load_class(settings.network)(size, game.num_actions) if module is None else module
        check_network(made, size, game.num_actions, len(rules))
        arguments["network"] = checked_copy(made, size, game.num_actions, len(rules))
    model = MaskablePPO(
        MLP if settings.network == MLP else LayoutPolicy,
        DummyVecEnv([lambda: _Spaces(*both)] * settings.num_envs),
        policy_kwargs=arguments,
        device=device,
        **ppo_arguments(settings),
    )
    learner = Learner(model, rules, settings)
    if isinstance(network := learner.network, LayoutNetwork):
        if file is None:
            calibrate(network, variants.listed, settings, seed)
        network.centre_rules(rule_values(game, rules))
        if file:
            warm_start(network, file, str(settings.init))
    elif file and file.additions != additions:
        raise OptionError(f"{settings.init}: only our network can take in a house rule's additions")
    elif file:
        warm_start_by_name(network, rules, file)
    return learner

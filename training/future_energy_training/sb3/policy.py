"""`LayoutNetwork`, or a user's own, as a MaskablePPO policy."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import (
    MaskableCategorical,
    MaskableCategoricalDistribution,
)
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from torch import Tensor, nn

from future_energy_env import Game, OptionError, game_ids, load_game
from future_energy_env.core.house_rules.rule import Additions
from future_energy_env.core.house_rules.ruleset import additions_of
from future_energy_env.core.plain.flat import FlatGame
from future_energy_env.core.plain.ruleset import PlainRuleset
from future_energy_env.core.registry import find_ruleset
from future_energy_env.core.ruleset import Ruleset
from future_energy_env.io.errors import unknown
from future_energy_training.network.distribution import (
    LegalDistribution,
    distribution_of,
    mask_for,
    require_a_choice,
)
from future_energy_training.network.layout import LayoutNetwork, score_legal
from future_energy_training.network.muon import MuonWithAdam
from future_energy_training.network.parallel import Map, in_shards
from future_energy_training.settings import OPTIMIZERS

ActorCritic = ActorCriticPolicy | MaskableActorCriticPolicy
Layouts = type[Ruleset] | FlatGame

# Muon's steps. The heads read few and small features, so their weights are larger.
_TRUNK_STEP, _HEAD_STEP = 0.8, 2.4
_ROUNDING = 1e-3
_ARGUMENTS = (
    "game",
    "trunk_width",
    "head_width",
    "optimizer",
    "optimizer_class",
    "optimizer_kwargs",
    "rules",
    "win_chances",
    "network",
    "house_rule",
)


def _layouts_of(game: str | FlatGame) -> Layouts:
    if isinstance(game, FlatGame):
        return game
    ruleset = find_ruleset(game)
    return (issubclass(ruleset, PlainRuleset) and FlatGame.of(load_game(game))) or ruleset


def game_for(
    observations: spaces.Space[Any],
    actions: spaces.Space[Any],
    game: str | FlatGame | None = None,
    rules: Sequence[str] = (),
    additions: Additions = Additions(),  # noqa: B008 (it never changes)
) -> tuple[Layouts, tuple[str, ...]]:
    """The game whose learner has these spaces, and the rules that end its observations."""
    for ruleset in map(_layouts_of, [game] if game else game_ids()):
        if actions == spaces.Discrete(len(ruleset.action_layout) + len(additions.actions)):
            own = ruleset.observation_layout.size + additions.features
            if observations.shape != (own + len(rules),) and not (rules or ruleset is game):
                rules = load_game(ruleset.game_id()).rule_names  # as with `observe_rules`
            if observations.shape == (own + len(rules),):
                return ruleset, tuple(rules)
    raise OptionError(
        f"{f'{game} does not have' if game else 'no game has'} the spaces "
        f"{observations!r:.80} and {actions!r:.40}; use no wrapper that changes them, and for "
        "your own game or a house rule give the Game itself as game"
    )


def _is_being_traced() -> bool:
    """Whether an exporter is running us. It would record our kernels' results as constants."""
    return bool(torch.jit.is_tracing() or torch.compiler.is_compiling())  # type: ignore[attr-defined, no-untyped-call]


def _unscaled(observation: PyTorchObs) -> Tensor:
    """Refuse rescaled observations: the network reads some features as row numbers."""
    assert isinstance(observation, Tensor)
    if observation.numel() and not _is_being_traced():
        least, most = map(float, observation.detach().aminmax())
        if not -_ROUNDING <= least <= most <= 1 + _ROUNDING:
            raise OptionError(
                f"LayoutPolicy needs the game's own observations, which lie in [0, 1], but these "
                f"run from {least:.3g} to {most:.3g}; give VecNormalize norm_obs=False, and use "
                "no other wrapper that changes them"
            )
    return observation.float()


class LayoutPolicy(MaskableActorCriticPolicy):
    """Use as `MaskablePPO(LayoutPolicy, env)`. The arguments from `game` on are `policy_kwargs`.

    Args:
        game: By default the one that has the environment's spaces. For your own game or a house
            rule, give the `Game` itself.
        optimizer: "adam" or "muon". `optimizer_class` names any other of torch's instead.
        rules: The names of the rules that end an observation; by default none, or all.
        win_chances: Whether to have that output, which only `train` teaches.
        network: A module to use instead of ours, which gives all actions' logits and a value.
        house_rule: What that game's house rule adds to the spaces. A saved model keeps this.
    """

    __module__ = "future_energy_training"  # saved models name the public path
    _run: Map | None = None

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        game: str | Game | Sequence[Any] | None = None,
        trunk_width: int = 128,
        head_width: int = 64,
        optimizer: str = "adam",
        optimizer_class: type[torch.optim.Optimizer] | None = None,
        optimizer_kwargs: dict[str, Any] | None = None,
        rules: Sequence[str] = (),
        win_chances: bool = False,
        network: nn.Module | None = None,
        house_rule: dict[str, Any] | None = None,
        **others: Any,
    ) -> None:
        if "use_sde" in others:  # which the algorithms without masks always pass
            raise OptionError("LayoutPolicy is for sb3-contrib's MaskablePPO, which passes masks")
        if others:
            raise OptionError(unknown("argument of LayoutPolicy", next(iter(others)), _ARGUMENTS))
        if optimizer_class and optimizer != "adam":
            raise OptionError("give optimizer or optimizer_class, not both")
        if optimizer not in OPTIMIZERS:
            raise OptionError(f"optimizer must be {' or '.join(OPTIMIZERS)}, not {optimizer!r}")
        if isinstance(game, Game):
            if game.observe_rules and not rules:
                rules = game.rule_names
            flat, house_rule = FlatGame.of(game), additions_of(game).to_data()
            game = list(flat) if flat else game.name
        self.additions = Additions.from_data(house_rule)
        self._arguments: dict[str, Any] = {
            "game": game,
            "trunk_width": trunk_width,
            "head_width": head_width,
            "optimizer": optimizer,
            "optimizer_class": optimizer_class,
            "optimizer_kwargs": optimizer_kwargs,
            "rules": rules,
            "win_chances": win_chances,
            "network": network,
            "house_rule": house_rule,
        }
        known = game if isinstance(game, str | None) else FlatGame(*game)
        ruleset, self.rules = game_for(
            observation_space, action_space, known, rules, self.additions
        )
        self.layouts = ruleset
        self.game_id = ruleset.game_id()
        self._num_actions = len(ruleset.action_layout) + len(self.additions.actions)
        self._widths = trunk_width, head_width
        super().__init__(observation_space, action_space, lr_schedule)

    def _build(self, lr_schedule: Schedule) -> None:
        ruleset = self.layouts
        layouts = self.additions.extend(ruleset.observation_layout, ruleset.action_layout)
        seats = max(ruleset.player_counts) if self._arguments["win_chances"] else 0
        if (network := self._arguments["network"]) is None:
            network = LayoutNetwork(*layouts, *self._widths, self.rules, seats)
        self.network: nn.Module = network
        chosen = {"lr": lr_schedule(1), **(self._arguments["optimizer_kwargs"] or {})}
        if kind := self._arguments["optimizer_class"]:
            self.optimizer = kind(self.parameters(), **chosen)
            return
        step_sizes: dict[Tensor, float] = {}
        if self._arguments["optimizer"] == "muon" and isinstance(network, LayoutNetwork):
            layers = network.entry, network.middle, network.value[0], network.context
            step_sizes = {layer.get_parameter("weight"): _TRUNK_STEP for layer in layers}
            step_sizes[network.weights] = _HEAD_STEP
        adam = {"eps": 1e-5, "fused": True, **chosen}
        self.optimizer = MuonWithAdam(self.parameters(), step_sizes, **adam)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {
            "observation_space": self.observation_space,
            "action_space": self.action_space,
            "lr_schedule": self._dummy_schedule,
            **self._arguments,
        }

    def _over_all_actions(
        self, obs: Tensor, masks: Any
    ) -> tuple[MaskableCategoricalDistribution, Tensor]:
        """sb3-contrib's own distribution, in plain torch. It is slower, and can be exported."""
        logits, values = self.network(obs.float().clamp(0, 1))[:2]
        distribution = MaskableCategoricalDistribution(self._num_actions)
        # torch's checks branch on values, which no exporter can follow.
        checks = False if _is_being_traced() else None
        distribution.distribution = MaskableCategorical(logits=logits, validate_args=checks)
        if masks is not None:
            mask = mask_for(obs, masks)
            if not _is_being_traced():
                require_a_choice(mask.sum(1))
            distribution.apply_masking(mask)
        return distribution, values.reshape(-1, 1)

    def _distribution(
        self, obs: Tensor, masks: Any
    ) -> tuple[LegalDistribution | MaskableCategoricalDistribution, Tensor]:
        if _is_being_traced():
            return self._over_all_actions(obs, masks)
        if masks is None:
            warnings.warn(
                "Without action_masks the policy chooses among all actions, and most are illegal",
                stacklevel=2,
            )
            return self._over_all_actions(obs, None)
        return distribution_of(self.network, _unscaled(obs), masks)

    def get_distribution(
        self, obs: PyTorchObs, action_masks: Any = None
    ) -> MaskableCategoricalDistribution:
        return self._over_all_actions(_unscaled(obs), action_masks)[0]

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._distribution(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        if self._run is None:
            return self._evaluate(obs, actions, action_masks)
        found: tuple[Tensor, Tensor, Tensor] = in_shards(
            self._evaluate, (obs, actions, action_masks), self.network.parameters(), self._run
        )
        return found

    def _evaluate(self, obs: Tensor, actions: Tensor, masks: Any) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._distribution(obs, masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    @contextlib.contextmanager
    def _in_threads(self, run: Map) -> Iterator[None]:
        """Meanwhile minibatches and the optimiser's matrices are spread over that `map`."""
        optimizer: Any = self.optimizer
        self._run = optimizer.run = run
        try:
            yield
        finally:
            self._run, optimizer.run = None, map

    def predict_values(self, obs: PyTorchObs) -> Tensor:
        obs = _unscaled(obs)
        if _is_being_traced():
            return self._over_all_actions(obs, None)[1]
        no_actions = obs.new_zeros((len(obs), self._num_actions), dtype=torch.bool)
        return score_legal(self.network, obs, no_actions)[1][:, None]

    def _predict(  # type: ignore[override]
        self, observation: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> Tensor:
        return self._distribution(observation, action_masks)[0].get_actions(deterministic)

    def __getattr__(self, name: str) -> Any:
        if name in ("mlp_extractor", "action_net", "value_net"):
            raise AttributeError(
                f"LayoutPolicy has no {name}; its network maps observations to logits and values"
            )
        return super().__getattr__(name)


class _StockNetwork(nn.Module):
    """The network of one of Stable-Baselines3's own policies, with `LayoutNetwork`'s outputs."""

    def __init__(self, policy: ActorCritic) -> None:
        super().__init__()
        self.actor_features = policy.pi_features_extractor
        self.critic_features = policy.vf_features_extractor
        self.middle = policy.mlp_extractor
        self.logits, self.value = policy.action_net, policy.value_net

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        actor = self.middle.forward_actor(self.actor_features(observation))
        critic = self.middle.forward_critic(self.critic_features(observation))
        return self.logits(actor), self.value(critic)[:, 0]


def network_in(policy: ActorCritic) -> nn.Module:
    """Maps observations to unmasked logits and values, with the policy's own weights."""
    return policy.network if isinstance(policy, LayoutPolicy) else _StockNetwork(policy)

"""The network inside one of Stable-Baselines3's models, or the reason why there is none to use."""

import copy

from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor, nn

from future_energy_env import OptionError
from future_energy_env.core.registry import find_ruleset
from future_energy_env.core.ruleset import Ruleset
from future_energy_training.policy import LayoutPolicy, game_for
from future_energy_training.vec_env import SelfPlayVecEnv

ActorCritic = ActorCriticPolicy | MaskableActorCriticPolicy


class _OrdinaryNetwork(nn.Module):
    """Such as that of "MlpPolicy", with the outputs of `LayoutNetwork`."""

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
    return policy.network if isinstance(policy, LayoutPolicy) else _OrdinaryNetwork(policy)


def network_of(model: object) -> tuple[type[Ruleset], tuple[str, ...], nn.Module]:
    """The game, the rules that it reads, and a copy of its network on the CPU."""
    policy = model.policy if isinstance(model, BaseAlgorithm) else model
    if isinstance(policy, LayoutPolicy):
        network = copy.deepcopy(policy.network).cpu().eval()
        return find_ruleset(policy.game_id), policy.rules, network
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
    rules = vars(model).get("run_progress", {}).get("rules", ())  # if `train` made it
    ruleset, rules = game_for(policy.observation_space, policy.action_space, None, rules)
    return ruleset, rules, copy.deepcopy(_OrdinaryNetwork(policy)).cpu().eval()


def unit_of_values(model: object) -> tuple[str | None, float]:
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

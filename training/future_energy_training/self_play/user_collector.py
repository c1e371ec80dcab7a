"""`SelfPlayCollector`: the trainer's collector, for a training loop of the user's own."""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from future_energy_env import Game, OptionError
from future_energy_env.io.checks import check_whole
from future_energy_training.network.custom import check_network
from future_energy_training.network.device import device_for
from future_energy_training.self_play.collector import Collector
from future_energy_training.self_play.league import League
from future_energy_training.self_play.snapshot import Snapshot
from future_energy_training.self_play.variants import Variants
from future_energy_training.self_play.workers import Workers
from future_energy_training.settings import (
    GAE_LAMBDA,
    MOST_SAMPLES,
    SELF,
    make_settings,
    settings_of_game,
)


class Steps(NamedTuple):
    """What `SelfPlayCollector.collect` returns: tensors with a row for each decision."""

    observations: Tensor
    """What the seat to move saw."""
    masks: Tensor
    """Booleans: its legal actions."""
    actions: Tensor
    """The action that was drawn from the network's softmax over those."""
    log_probs: Tensor
    """The logarithm of that action's probability."""
    values: Tensor
    """The network's value."""
    advantages: Tensor
    """By GAE, along the decisions of that one seat."""
    returns: Tensor
    """The advantage plus the value: the target for the value."""


class SelfPlayCollector:
    """Plays a torch module in many games at once, and returns its seats' steps with advantages.

    A transition runs from a seat's decision to that same seat's next, and games are played to
    their ends. Their steps beyond one rollout begin the next.

    Args:
        steps: The decisions in each rollout.
        opponents: An agent's name, or several with weights. "self" is the network in every seat,
            and its snapshots once there are some.
        reward: By default the game's, but "margin" in place of the default "win", as in `train`.
        seed: Of the deals, the opponents and the sampled actions.
        device: Where the steps are put. The network plays on its own device.

    Attributes:
        reward: The kind of reward that is learnt.
        reward_scale: What it is multiplied by, to bring points to about the size of a win.
        metrics: Means over the latest games, named as `train` logs them.
    """

    def __init__(
        self,
        game: Game,
        steps: int = 8192,
        opponents: str | Mapping[str, float] = SELF,
        *,
        reward: str | None = None,
        gamma: float = 1.0,
        gae_lambda: float = GAE_LAMBDA,
        seed: int = 0,
        device: str | torch.device = "cpu",
    ) -> None:
        size = {"num_envs": check_whole("steps", steps, 1, MOST_SAMPLES), "rollout_steps": 1}
        self._settings = settings = make_settings(
            **settings_of_game(game, reward),
            opponents={opponents: 1} if isinstance(opponents, str) else opponents,
            gamma=gamma,
            gae_lambda=gae_lambda,
            seed=seed,
        ).model_copy(update=size)
        settings.check_agents()
        self._game, self._rules = game, game.rule_names if game.observe_rules else ()
        self.reward, self.reward_scale = settings.training_reward(), settings.scale()
        self.metrics: dict[str, float] = {}
        self._snapshots: deque[Snapshot] = deque(maxlen=settings.pool_size)
        self._checked: nn.Module | None = None
        league, place = League(settings.opponents, {}, {}), torch.device(device_for(str(device)))
        self._collector = Collector(settings, Variants(settings), league, seed, Workers(), place)

    def collect(self, network: nn.Module) -> Steps:
        """The next rollout. The network maps observations to all actions' logits and a value."""
        rollout = self._collector.collect(self._snapshot_of(network), is_last=False)
        self.metrics = self._collector.metrics()
        return Steps._make(rollout[name].clone() for name in ("inputs", *Steps._fields[1:]))

    def add_snapshot(self, network: nn.Module) -> None:
        """Make a frozen copy of the network an opponent. The latest ten share half of "self"."""
        if SELF not in (opponents := self._settings.opponents):
            raise OptionError(f"snapshots share the weight of {SELF!r}; add it to the opponents")
        self._snapshots.append(self._snapshot_of(network))
        named = {f"snapshot {number}": each for number, each in enumerate(self._snapshots)}
        self._collector.league = League(opponents, named, {})

    def _snapshot_of(self, network: nn.Module) -> Snapshot:
        if network is not self._checked:
            game = self._game
            check_network(network, game.observation_size, game.num_actions, len(self._rules))
            self._checked = network
        return Snapshot(network, self._rules)

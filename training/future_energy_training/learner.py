"""A Stable-Baselines3 model, and how it is updated from the decisions that we gather for it."""

import contextlib
import io
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule, LinearSchedule
from torch import Tensor
from torch.nn import functional

from future_energy_agents.ppo.settings import SELF, TrainingSettings
from future_energy_training.frozen import Frozen
from future_energy_training.models import network_in
from future_energy_training.network import LayoutNetwork
from future_energy_training.policy import distribution_of
from future_energy_training.practice import Practice
from future_energy_training.samples import Columns

_FINAL_RATE = 0.05  # of the learning rate, at the end
# A game's positions share one outcome, so a few of them teach the win chances as much as all.
_FORECAST_SHARE, _FORECAST_BATCH = 0.2, 256


def ppo_arguments(settings: TrainingSettings) -> dict[str, Any]:
    rate = settings.learning_rate
    return {
        "learning_rate": LinearSchedule(rate, _FINAL_RATE * rate, 1.0),
        "n_steps": settings.rollout_steps,
        "batch_size": settings.batch_size,
        "n_epochs": settings.epochs,
        "gamma": settings.gamma,
        "gae_lambda": settings.gae_lambda,
        "clip_range": settings.clip_range,
        "vf_coef": settings.value_weight,
    }


class Learner:
    def __init__(
        self, model: MaskablePPO, rules: tuple[str, ...], settings: TrainingSettings
    ) -> None:
        self.model, self.rules, self._settings = model, rules, settings
        self.network = network_in(model.policy)
        if isinstance(self.network, LayoutNetwork):
            self.network.in_bfloat16 = settings.bfloat16

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def frozen(self) -> Frozen:
        return Frozen(self.network, self.rules)

    @contextlib.contextmanager
    def forecasting(self, is_wanted: bool) -> Iterator[None]:
        """Unless it is wanted, our network meanwhile has no output for the win chances."""
        if is_wanted or not isinstance(network := self.network, LayoutNetwork):
            yield
            return
        head, network.win = network.win, None
        try:
            yield
        finally:
            network.win = head

    def fork(self, settings: TrainingSettings) -> "Learner":
        """A copy that counts its own steps, and keeps no log."""
        self.model.save(content := io.BytesIO())
        content.seek(0)
        model = MaskablePPO.load(content, device=self.model.device, **ppo_arguments(settings))
        model.num_timesteps = 0
        model.set_logger(Logger(None, []))
        return Learner(model, self.rules, settings)

    def learn(self, practice: Practice, until: int, progress: Callable[[], object]) -> None:
        model, settings = self.model, self._settings
        while self.steps < until:
            began, done = time.perf_counter(), self.steps / settings.steps
            rate = settings.learning_rate * (1 - done * (1 - _FINAL_RATE))
            model.lr_schedule = ConstantSchedule(rate)
            model.ent_coef = settings.entropy + done * (settings.final_entropy - settings.entropy)
            columns = practice.gather(self.frozen())
            if settings.search_simulations:
                self._follow_the_search(columns)
            else:
                self._step_ppo(columns)
            self._learn_win_chances(columns)
            model.num_timesteps += (size := len(columns["actions"]))
            payoffs = np.concatenate([tally.payoffs for tally in practice.tallies])
            model.logger.record("rollout/ep_rew_mean", settings.scale() * payoffs.mean())
            model.logger.record("time/fps", size / (time.perf_counter() - began))
            model.logger.dump(self.steps)
            progress()

    def _step_ppo(self, columns: Columns) -> None:
        buffer = self.model.rollout_buffer
        renamed = {"observations": columns["inputs"], "action_masks": columns["masks"]}
        for name in (*renamed, "actions", "values", "log_probs", "advantages", "returns"):
            setattr(buffer, name, (columns | renamed)[name])
        self.model.train()

    def _follow_the_search(self, columns: Columns) -> None:
        model, size, losses = self.model, self._settings.batch_size, []
        model.policy.set_training_mode(True)
        for group in model.policy.optimizer.param_groups:
            group["lr"] = model.lr_schedule(1)
        for _ in range(model.n_epochs):
            order = np.random.permutation(len(columns["actions"]))
            for chosen in np.split(order, range(size, len(order), size)):
                names = "inputs", "masks", "shares", "returns"
                inputs, masks, shares, returns = (self._tensor(columns[n][chosen]) for n in names)
                distribution, values = distribution_of(self.network, inputs, masks)
                losses.append(distribution.cross_entropy(shares).mean())
                self._step(losses[-1] + model.vf_coef * functional.mse_loss(values[:, 0], returns))
        model.logger.record("train/search_loss", torch.stack(losses).mean().item())

    def _learn_win_chances(self, columns: Columns) -> None:
        """From games among equals, if there are any, since it cannot see who its rivals are."""
        network = self.network
        if not isinstance(network, LayoutNetwork) or network.win is None:
            return
        is_telling = columns["is_self_play"] | (SELF not in self._settings.opponents)
        places = np.random.permutation(np.flatnonzero(is_telling))
        places = places[: int(np.ceil(_FORECAST_SHARE * len(places)))]
        for first in range(0, len(places), _FORECAST_BATCH):
            chosen = places[first : first + _FORECAST_BATCH]
            inputs, wins = (self._tensor(columns[name][chosen]) for name in ("inputs", "wins"))
            self._step(loss := functional.cross_entropy(network.forecast(inputs), wins))
            self.model.logger.record_mean("train/win_loss", loss.item())

    def _tensor(self, array: Any) -> Tensor:
        return torch.as_tensor(array, device=self.model.device)

    def _step(self, loss: Tensor) -> None:
        """Only the weights that the loss depends on move."""
        policy = self.model.policy
        policy.optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(policy.parameters(), self.model.max_grad_norm)
        policy.optimizer.step()

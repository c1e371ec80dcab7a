"""The learner: a Stable-Baselines3 model, and the loop that updates it from collected rollouts."""

import contextlib
import io
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule, LinearSchedule
from torch import Tensor
from torch.nn import functional

from future_energy_training.network.device import may_use_bfloat16
from future_energy_training.network.distribution import distribution_of
from future_energy_training.network.layout import LayoutNetwork, score_legal
from future_energy_training.network.parallel import Map
from future_energy_training.sb3.policy import LayoutPolicy, network_in
from future_energy_training.self_play.collector import Collector
from future_energy_training.self_play.rollout_buffer import Rollout, RolloutBuffer, shuffled
from future_energy_training.self_play.snapshot import Snapshot
from future_energy_training.settings import SELF, TrainingSettings

Metrics = dict[str, float]

_FINAL_RATE = 0.05  # of the learning rate, at the end of a run
# A game's positions share one outcome, so a fifth of them teach the win chances as much as all.
_WIN_SHARE, _LEAST_WIN_BATCH = 0.2, 256
_REFIT_RATE, _REFIT_BATCH = 1e-3, 256


def ppo_arguments(settings: TrainingSettings) -> dict[str, Any]:
    """For making or loading a `MaskablePPO`."""
    rate = settings.learning_rate
    return {
        "learning_rate": LinearSchedule(rate, _FINAL_RATE * rate, 1.0),
        "n_steps": settings.rollout_steps,
        "batch_size": settings.batch_size,
        "n_epochs": settings.epochs,
        "gamma": settings.gamma,
        "gae_lambda": settings.gae_lambda,  # only stored: `gae.py` estimates the advantages
        "clip_range": settings.clip_range,
        "vf_coef": settings.value_weight,
        "rollout_buffer_class": RolloutBuffer,
    }


class Learner:
    """A model, the names of the rule numbers that it reads, and how it is to learn."""

    def __init__(
        self, model: MaskablePPO, rules: tuple[str, ...], settings: TrainingSettings
    ) -> None:
        self.model, self.rules, self._settings = model, rules, settings
        self.network = network_in(model.policy)
        if isinstance(self.network, LayoutNetwork):
            self.network.in_bfloat16 = settings.bfloat16 and may_use_bfloat16(model.device)

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def snapshot(self) -> Snapshot:
        return Snapshot(self.network, self.rules)

    def fork(self, settings: TrainingSettings) -> "Learner":
        """A copy that counts its own steps."""
        self.model.save(content := io.BytesIO())
        content.seek(0)
        model = MaskablePPO.load(content, device=self.model.device, **ppo_arguments(settings))
        model.num_timesteps = 0
        return Learner(model, self.rules, settings)

    def learn(
        self, collector: Collector, until: int, report: Callable[[Metrics], object], run: Map
    ) -> None:
        """Collect and update until that many steps are done, and `report` each update.

        `run` maps over the CPU's threads.
        """
        model, settings = self.model, self._settings
        while self.steps < until:
            model.set_logger(Logger(None, []))  # it only gathers Stable-Baselines3's figures
            began, done = time.perf_counter(), self.steps / settings.steps
            rate = settings.learning_rate * (1 - done * (1 - _FINAL_RATE))
            model.lr_schedule = ConstantSchedule(rate)
            model.ent_coef = settings.entropy + done * (settings.final_entropy - settings.entropy)
            rollout = collector.collect(self.snapshot(), self.steps + collector.size >= until, run)
            collected = time.perf_counter()
            with self._spread_over(run):
                if settings.search_simulations:
                    self._imitate_search(rollout)
                else:
                    self._update_by_ppo(rollout, run)
            self._learn_win_chances(rollout)
            model.num_timesteps += collector.size
            ended = time.perf_counter()
            metrics = {key: float(value) for key, value in model.logger.name_to_value.items()}
            metrics["time/fps"] = collector.size / (ended - began)
            metrics["time/update_share"] = (ended - collected) / (ended - began)
            report(collector.metrics() | metrics)

    def _spread_over(self, run: Map) -> contextlib.AbstractContextManager[None]:
        """Only our own network is known to be safe in threads, and to draw no random numbers."""
        policy = self.model.policy
        is_ours = isinstance(self.network, LayoutNetwork) and self.model.device.type == "cpu"
        if is_ours and isinstance(policy, LayoutPolicy):
            return policy._in_threads(run)
        return contextlib.nullcontext()

    def _update_by_ppo(self, rollout: Rollout, run: Map) -> None:
        buffer: Any = self.model.rollout_buffer
        buffer.hold(rollout, run)
        self.model.train()

    def _imitate_search(self, rollout: Rollout) -> None:
        """Expert iteration (Anthony et al., 2017): fit the policy to the search's visit shares."""
        model, losses = self.model, []
        model.policy.set_training_mode(True)
        for group in model.policy.optimizer.param_groups:
            group["lr"] = model.lr_schedule(1)
        names = "inputs", "masks", "shares", "returns"
        assert model.batch_size is not None
        for _ in range(model.n_epochs):
            for inputs, masks, shares, returns in _minibatches(rollout, names, model.batch_size):
                distribution, values = distribution_of(self.network, inputs, masks)
                losses.append(distribution.cross_entropy(shares).mean())
                self._step(losses[-1] + model.vf_coef * functional.mse_loss(values[:, 0], returns))
        model.logger.record("train/search_loss", torch.stack(losses).mean().item())

    def _learn_win_chances(self, rollout: Rollout) -> None:
        """From games among equals, if there are any, since it cannot see who its rivals are."""
        network = self.network
        if not isinstance(network, LayoutNetwork) or network.win is None:
            return
        rows = (rollout["is_self_play"] | (SELF not in self._settings.opponents)).nonzero()[:, 0]
        batch_size = max(_LEAST_WIN_BATCH, self._settings.batch_size // 4)
        for sample in shuffled(rows, int(_WIN_SHARE * len(rows)) + 1)[:1]:
            for chosen in sample.split(batch_size):  # type: ignore[no-untyped-call]
                logits = network.win_logits(rollout["inputs"].index_select(0, chosen))
                self._step(loss := functional.cross_entropy(logits, rollout["wins"][chosen]))
                self.model.logger.record_mean("train/win_loss", loss.item())

    def _step(self, loss: Tensor) -> None:
        """Only the weights that the loss depends on move."""
        policy = self.model.policy
        policy.optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(policy.parameters(), self.model.max_grad_norm)
        policy.optimizer.step()

    def refit_values(self, collector: Collector, rollouts: int) -> bool:
        """Teach the value output another reward, from the policy's own games, before PPO uses it.

        The policy stays as it is. False if no weight serves the value alone, so nothing was done.
        """
        self.model.policy.set_training_mode(False)
        if not (weights := self._weights_of_the_value_alone()):
            return False
        optimizer, snapshot = torch.optim.Adam(weights, _REFIT_RATE), self.snapshot()
        for number in range(1, rollouts + 1):
            rollout = collector.collect(snapshot, number == rollouts)
            if number == 1:
                self._reset_value_output(float(rollout["returns"].mean()))
            names = "inputs", "masks", "returns"
            for inputs, masks, returns in _minibatches(rollout, names, _REFIT_BATCH):
                values = score_legal(self.network, inputs, torch.zeros_like(masks))[1]
                optimizer.zero_grad()
                functional.mse_loss(values, returns).backward(inputs=weights)  # type: ignore[no-untyped-call]
                optimizer.step()
        return True

    def _weights_of_the_value_alone(self) -> list[Tensor]:
        weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        shape: Any = self.model.observation_space.shape
        outputs = self.network(torch.zeros(2, *shape, device=self.model.device))
        of_logits, of_value = (
            torch.autograd.grad(output.sum(), weights, retain_graph=True, allow_unused=True)
            for output in outputs[:2]
        )
        uses = zip(weights, of_logits, of_value, strict=True)
        return [weight for weight, logits, value in uses if logits is None and value is not None]

    @torch.no_grad()
    def _reset_value_output(self, mean: float) -> None:
        """Where we know which layer that is. A user's network unlearns the old values instead."""
        layer: Any = getattr(self.model.policy, "value_net", None)
        layer = self.network.value[2] if isinstance(self.network, LayoutNetwork) else layer
        if layer is not None:
            layer.weight.zero_()
            layer.bias.fill_(mean)


def _minibatches(rollout: Rollout, names: tuple[str, ...], size: int) -> Iterator[list[Tensor]]:
    actions = rollout["actions"]
    for rows in shuffled(torch.arange(len(actions), device=actions.device), size):
        yield [rollout[name].index_select(0, rows) for name in names]

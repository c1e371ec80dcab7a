"""One run in one folder, from its settings to an ONNX policy."""

import copy
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.utils import set_random_seed
from torch import nn

from future_energy_agents.policy.file import PolicyFile
from future_energy_env.core.house_rules.ruleset import additions_of
from future_energy_env.core.seeds import child_seed
from future_energy_env.migrations.training import progress_of_checkpoint, version_in_stored_run
from future_energy_training.network.device import device_for
from future_energy_training.network.layout import LayoutNetwork
from future_energy_training.runs.curve import measure, metrics_of
from future_energy_training.runs.folder import RunFolder
from future_energy_training.runs.imitation import imitate
from future_energy_training.runs.new_learner import EXPLORING_RATES, init_file, new_learner
from future_energy_training.sb3.export import export_policy
from future_energy_training.self_play.collector import Collector
from future_energy_training.self_play.league import League, cross_table
from future_energy_training.self_play.learner import Learner, Metrics, ppo_arguments
from future_energy_training.self_play.snapshot import Snapshot
from future_energy_training.self_play.variants import Variants
from future_energy_training.self_play.workers import Workers
from future_energy_training.settings import TrainingSettings, with_version

# Children of the run's seed. Each use has its own, so evaluation never meets a training deal.
_IMITATION, _EVALUATION, _TRAINING, _EXPLOITING, _REFITTING = range(1 << 40, (1 << 40) + 5)
# Refitting the values to another reward: at most so many rollouts, of whole games' returns.
_REFIT_ROLLOUTS = 16
_REFIT = {"num_envs": 512, "rollout_steps": 16, "gae_lambda": 1.0, "search_simulations": 0}
_PROVENANCE_KEYS = ("settings", "steps", "cpu_seconds")


class Run:
    """`prepare`, then `advance` until it `is_done`, then `export`.

    What follows a checkpoint depends on that alone, so stopping and resuming changes no result.
    `show` is told the steps done, those imitated included, and `on_metrics` each update.

    Attributes:
        progress: What a checkpoint stores beside the model. `snapshots` and `exploiters` list
            steps, and `league` the results against each rival. `unit` is the reward and scale that
            the values have been taught, and `forecasts` whether the win chances have been.
    """

    learner: Learner

    def __init__(
        self,
        settings: TrainingSettings,
        folder: RunFolder,
        workers: Workers,
        show: Callable[[int], object],
        on_metrics: Callable[[Metrics], object],
    ) -> None:
        self.on_metrics = on_metrics
        self.settings, self.folder, self._workers, self._show = settings, folder, workers, show
        self._device, self._variants = device_for(settings.device), Variants(settings)
        lists = "snapshots", "exploiters", "evaluations", "league", "rules", "before"
        self.progress: dict[str, Any] = {key: [] for key in lists} | {"seconds": 0.0}

    @property
    def is_done(self) -> bool:
        return self.learner.steps >= self.settings.steps

    def prepare(self, module: nn.Module | None = None) -> None:
        torch.set_num_threads(self.settings.threads)
        self.load() if self.folder.checkpoint.exists() else self._begin(module)

    def _begin(self, module: nn.Module | None) -> None:
        settings, began = self.settings, self._workers.cpu_seconds()
        seed = self._seed(_IMITATION, 0)
        self.learner = learner = new_learner(settings, self._variants, self._device, seed, module)
        file = init_file(settings)
        self.progress |= {"rules": learner.rules, "before": _earlier_runs(file)}
        self.progress["house_rule"] = additions_of(self._variants.base).to_data()
        kept = None if settings.imitation_steps else file
        self.progress["unit"] = kept.unit_of_values if kept else self._unit()
        self.progress["forecasts"] = bool(file and file.network and file.network.forecasts)
        if settings.imitation_steps:
            imitate(learner.network, learner.rules, settings, seed, self._show)
        self._checkpoint(began)

    def load(self) -> None:
        settings = self.settings
        model, progress = self.folder.load_checkpoint(
            self._device, n_envs=settings.num_envs, **ppo_arguments(settings)
        )
        self.progress = progress_of_checkpoint(
            progress, self._unit(), lambda name: with_version(name, version_in_stored_run)
        )
        self.learner = Learner(model, tuple(self.progress["rules"]), settings)
        self._league_snapshots()  # a damaged one fails now, before the settings are replaced

    def advance(self) -> None:
        """Train up to the next checkpoint."""
        settings, learner, began = self.settings, self.learner, self._workers.cpu_seconds()
        self._adapt_values()
        since = learner.steps - max(self.progress["exploiters"], default=0)
        if 0 < settings.exploiter_every <= since:
            self._train_exploiter()
        history = self.progress["league"]
        before = history[-1]["results"] if history else {}
        league = League(
            settings.opponents, self._league_snapshots(), before, settings.snapshot_share
        )
        until = min(settings.steps, learner.steps + settings.checkpoint_every)
        last: Metrics = {}

        def report(metrics: Metrics) -> None:
            self.folder.log.write(metrics, learner.steps)
            last.update({"steps": learner.steps} | metrics)
            if learner.steps < until:  # the last update waits for its evaluation
                self.on_metrics({"steps": learner.steps} | metrics)
            self.report()

        with self._workers.threads() as run:
            learner.learn(self._collector(settings, league, _TRAINING), until, report, run)
        self.progress["forecasts"] |= any(game.num_players > 1 for game in self._variants.listed)
        history.append({"steps": learner.steps, "results": league.results})
        self.on_metrics(last | self._checkpoint(began))

    def export(self) -> None:
        settings, learner, folder = self.settings, self.learner, self.folder
        self._save_results()
        folder.draw_league(cross_table(self.progress["league"]))
        provenance = _provenance(settings, learner.steps, self.progress)
        exported: Any = learner.model
        if isinstance(learner.network, LayoutNetwork) and not self.progress["forecasts"]:
            exported = copy.deepcopy(exported.policy)
            exported.network.win = None  # an output that was never taught must not be offered
        export_policy(
            exported, folder.policy, provenance, *self.progress["unit"], game=self._variants.base
        )

    def _adapt_values(self) -> None:
        """If the values have been taught another reward than this run's, refit them first."""
        unit = self._unit()
        if unit[0] is not None and tuple(self.progress["unit"]) != unit:
            own = self.settings.model_copy(update=_REFIT)
            league = League(own.opponents, {}, {})
            collector = self._collector(own, league, _REFITTING)
            rollouts = min(_REFIT_ROLLOUTS, math.ceil(own.steps / collector.size))
            if not self.learner.refit_values(collector, rollouts):
                unit = None, 1.0
        self.progress["unit"] = unit

    def _unit(self) -> tuple[str | None, float]:
        """The reward and scale that these settings teach. Discounted or mixed values have none."""
        kinds = {game.reward for game in self._variants.listed}
        is_known = self.settings.gamma == len(kinds) == 1
        return (kinds.pop(), self.settings.scale()) if is_known else (None, 1.0)

    def report(self) -> None:
        self._show(self.settings.imitation_steps + self.learner.steps)

    def _seed(self, use: int, steps: int) -> int:
        """The seed for that use. Also seeds torch, and NumPy, which shuffles the minibatches."""
        seed = child_seed(child_seed(self.settings.seed, use), steps)
        set_random_seed(seed % 2**32)
        return seed

    def _collector(self, settings: TrainingSettings, league: League, use: int) -> Collector:
        seed = self._seed(use, self.learner.steps)
        device = self.learner.model.device
        return Collector(settings, self._variants, league, seed, self._workers, device)

    def members(self) -> list[tuple[str, int]]:
        """The kind and the steps of each stored network that is in the league."""
        latest = slice(-self.settings.pool_size, None)
        kinds = "snapshot", "exploiter"
        return [(kind, steps) for kind in kinds for steps in self.progress[f"{kind}s"][latest]]

    def _league_snapshots(self) -> dict[str, Snapshot]:
        network, snapshots = copy.deepcopy(self.learner.network), {}
        for kind, steps in self.members():
            self.folder.load_snapshot(network, kind, steps)
            snapshots[f"{kind} {steps:,}"] = Snapshot(network, self.learner.rules)
        return snapshots

    def _train_exploiter(self) -> None:
        """Train a copy only against the learner as it stands, and add it to the league."""
        settings, steps = self.settings, self.settings.exploiter_steps
        changes = {key: min(most, getattr(settings, key)) for key, most in EXPLORING_RATES.items()}
        own = settings.model_copy(update={**changes, "steps": steps, "search_simulations": 0})
        exploiter = self.learner.fork(own)
        league = League({"learner": 1.0}, {"learner": self.learner.snapshot()}, {})
        collector = self._collector(own, league, _EXPLOITING)
        with self._workers.threads() as run:
            exploiter.learn(collector, steps, lambda _: self.report(), run)
        self.folder.save_snapshot(exploiter.network, "exploiter", self.learner.steps)
        self.progress["exploiters"].append(self.learner.steps)

    def _checkpoint(self, began: float) -> Metrics:
        """Store a snapshot, the curve's next points and the checkpoint. Returns those points."""
        settings, learner, folder = self.settings, self.learner, self.folder
        folder.save_snapshot(learner.network, "snapshot", learner.steps)
        self.progress["snapshots"].append(learner.steps)
        seed, metrics = child_seed(settings.seed, _EVALUATION), Metrics()
        for point in measure(learner.snapshot(), settings, self._variants, seed, self._workers):
            self.progress["evaluations"].append({"steps": learner.steps, **point})
            metrics |= metrics_of(point)
        folder.log.write(metrics, learner.steps)
        self.progress["seconds"] += self._workers.cpu_seconds() - began
        folder.save_checkpoint(learner.model, self.progress)
        folder.has_learnt |= bool(learner.steps or settings.imitation_steps)
        self._save_results()
        return metrics

    def _save_results(self) -> None:
        self.folder.save_results(self.progress["evaluations"], cross_table(self.progress["league"]))


def _provenance(settings: TrainingSettings, steps: int, progress: dict[str, Any]) -> dict[str, Any]:
    """For the policy file. Without components, which are bulky, or `init`'s private folder."""
    bulky = {"components"}
    left_out: Any = {"game_options": bulky, "variants": {"__all__": {"options": bulky}}}
    stored = settings.model_dump(mode="json", exclude=left_out)
    stored["init"] = settings.init and Path(settings.init).name
    seconds, before = round(progress["seconds"]), progress["before"]
    return {"settings": stored, "steps": steps, "cpu_seconds": seconds, "before": before}


def _earlier_runs(file: PolicyFile | None) -> list[Any]:
    """The runs that made a policy, from the first on, as far as its file tells."""
    header = file.header if file else {}
    earlier = header["before"] if isinstance(header.get("before"), list) else []
    latest = {key: header[key] for key in _PROVENANCE_KEYS if key in header}
    return [*earlier, latest] if latest else earlier

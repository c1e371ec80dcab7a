"""One run in one folder, from its settings to an ONNX policy."""

from collections.abc import Callable
from typing import Any

import torch
from stable_baselines3.common.utils import set_random_seed
from torch import nn

from future_energy_agents.ppo.settings import TrainingSettings
from future_energy_env import OptionError
from future_energy_env.core.seeds import child_seed
from future_energy_training.curve import measure
from future_energy_training.export import export_policy
from future_energy_training.folder import RunFolder
from future_energy_training.frozen import Frozen
from future_energy_training.helpers import Helpers
from future_energy_training.imitation import imitate
from future_energy_training.league import League, cross_table
from future_energy_training.learner import Learner, ppo_arguments
from future_energy_training.practice import Practice
from future_energy_training.provenance import forerunners, provenance_of
from future_energy_training.starting import GENTLER, first_policy, new_learner
from future_energy_training.variants import Variants

# Children of the run's seed. Each use has its own, so evaluation never meets a training deal.
_IMITATION, _EVALUATION, _TRAINING, _EXPLOITING = range(1 << 40, (1 << 40) + 4)


def device_for(name: str) -> str:
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(1, device=name)
    except (RuntimeError, AssertionError, ImportError) as error:
        problem = str(error).splitlines()[0][:200]
        raise OptionError(f"device {name!r} cannot be used ({problem}); try cpu") from None
    return name


class Run:
    """`prepare`, then `advance` until it `is_done`, then `export`.

    What follows a checkpoint depends on that alone, so stopping and resuming changes no result.
    `show` is told the steps done, those imitated included.
    """

    learner: Learner

    def __init__(
        self,
        settings: TrainingSettings,
        folder: RunFolder,
        helpers: Helpers,
        show: Callable[[int], object],
    ) -> None:
        self.settings, self.folder, self._helpers, self._show = settings, folder, helpers, show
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
        settings, began = self.settings, self._helpers.clock()
        seed = self._seed(_IMITATION, 0)
        self.learner = learner = new_learner(settings, self._variants, self._device, seed, module)
        file = first_policy(settings)
        self.progress |= {"rules": learner.rules, "before": forerunners(file)}
        # What the outputs other than the logits have been taught, which the policy file must tell.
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
        self.progress |= {"unit": self._unit(), "forecasts": True} | progress
        self.learner = Learner(model, tuple(self.progress["rules"]), settings)
        for name in sorted(self._variants.rules_to_read() - set(self.learner.rules)):
            raise OptionError(f"the run's network does not read {name}; start anew, with init")
        self._past()  # fails now, rather than when the settings have been replaced

    def advance(self) -> None:
        """Train up to the next checkpoint."""
        settings, learner, began = self.settings, self.learner, self._helpers.clock()
        learner.model.set_logger(self.folder.logger)
        since = learner.steps - max(self.progress["exploiters"], default=0)
        if 0 < settings.exploiter_every <= since:
            self._train_exploiter()
        legs = self.progress["league"]
        league = League(settings.opponents, self._past(), legs[-1]["results"] if legs else {})
        practice = self._practice(settings, league, _TRAINING)
        until = min(settings.steps, learner.steps + settings.checkpoint_every)
        learner.learn(practice, until, self.report)
        self.progress["unit"] = self._unit()
        self.progress["forecasts"] |= any(game.num_players > 1 for game in self._variants.listed)
        legs.append({"steps": learner.steps, "results": league.results})
        self._checkpoint(began)

    def export(self) -> None:
        settings, learner, folder = self.settings, self.learner, self.folder
        self._save_results()
        folder.draw_league(cross_table(self.progress["league"]))
        told = learner.steps, self.progress["seconds"], self.progress["before"]
        provenance = provenance_of(settings, *told)
        with learner.forecasting(self.progress["forecasts"]):
            export_policy(learner.model, folder.policy, provenance, *self.progress["unit"])

    def _unit(self) -> tuple[str | None, float]:
        """Of the values that these settings teach. Discounted or mixed ones have none."""
        kinds = {game.reward for game in self._variants.listed}
        is_known = self.settings.gamma == len(kinds) == 1
        return (kinds.pop(), self.settings.scale()) if is_known else (None, 1.0)

    def report(self) -> None:
        self._show(self.settings.imitation_steps + self.learner.steps)

    def _seed(self, use: int, steps: int) -> int:
        """Also seeds torch and NumPy, which shuffle the minibatches."""
        seed = child_seed(child_seed(self.settings.seed, use), steps)
        set_random_seed(seed % 2**32)
        return seed

    def _practice(self, settings: TrainingSettings, league: League, use: int) -> Practice:
        seed = self._seed(use, self.learner.steps)
        return Practice(settings, self._variants, league, seed, self._helpers)

    def members(self) -> list[tuple[str, int]]:
        """The kind and the steps of each stored network that is in the league."""
        latest = slice(-self.settings.pool_size, None)
        kinds = "snapshot", "exploiter"
        return [(kind, steps) for kind in kinds for steps in self.progress[f"{kind}s"][latest]]

    def _past(self) -> dict[str, Frozen]:
        past = {}
        for kind, steps in self.members():
            past[f"{kind} {steps:,}"] = frozen = self.learner.frozen()
            self.folder.load_snapshot(frozen.network, kind, steps)
        return past

    def _train_exploiter(self) -> None:
        """A copy that studies nothing but how to beat a table of the learner as it stands."""
        settings, steps = self.settings, self.settings.exploiter_steps
        changes = {key: min(most, getattr(settings, key)) for key, most in GENTLER.items()}
        own = settings.model_copy(update={**changes, "steps": steps, "search_simulations": 0})
        exploiter = self.learner.fork(own)
        league = League({"learner": 1.0}, {"learner": self.learner.frozen()}, {})
        exploiter.learn(self._practice(own, league, _EXPLOITING), steps, self.report)
        self.folder.save_snapshot(exploiter.network, "exploiter", self.learner.steps)
        self.progress["exploiters"].append(self.learner.steps)

    def _checkpoint(self, began: float) -> None:
        """Also the moment for a new snapshot and the learning curve's next points."""
        settings, learner, folder = self.settings, self.learner, self.folder
        folder.save_snapshot(learner.network, "snapshot", learner.steps)
        self.progress["snapshots"].append(learner.steps)
        seed = child_seed(settings.seed, _EVALUATION)
        for point in measure(learner.frozen(), settings, self._variants, seed, self._helpers):
            self.progress["evaluations"].append({"steps": learner.steps, **point})
            folder.log_point(self.progress["evaluations"][-1])
        self.progress["seconds"] += self._helpers.clock() - began
        folder.save_checkpoint(learner.model, self.progress)
        folder.has_learnt |= bool(learner.steps or settings.imitation_steps)
        self._save_results()

    def _save_results(self) -> None:
        self.folder.save_results(self.progress["evaluations"], cross_table(self.progress["league"]))

"""`train` and `resume`: a run for each seed and stage, here or spread over workers."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from torch import nn

from future_energy_env import OptionError
from future_energy_env.arena.runs.pool import WorkerPool
from future_energy_env.io.files import PathLike, read_json
from future_energy_training.network.device import device_for
from future_energy_training.runs.curve import mean_curve
from future_energy_training.runs.folder import Files, RunFolder
from future_energy_training.runs.new_learner import fitted_to_init
from future_energy_training.runs.run import Run
from future_energy_training.self_play.learner import Metrics
from future_energy_training.self_play.variants import Variants
from future_energy_training.self_play.workers import Workers
from future_energy_training.settings import TrainingSettings, changed_settings

# Called with the steps done so far, imitation included, and the steps in all.
Progress = Callable[[int, int], object]
OnMetrics = Callable[[Metrics], object]

_OF_POLICY = ("game", "network", "trunk_width", "head_width", "optimizer")
_FIXED_ON_RESUME = (*_OF_POLICY, "seed", "seeds", "init", "teacher", "imitation_steps")
_OF_THE_MACHINE = {"device", "threads", "bfloat16"}


def train(
    settings: TrainingSettings,
    out: PathLike,
    progress: Progress | None = None,
    *,
    network: nn.Module | None = None,
    on_metrics: OnMetrics | None = None,
    workers: int | None = None,
    ray: str | None = None,
) -> Path:
    """Train in a new folder. Returns the path of the policy; of several seeds, the first one's.

    Args:
        progress: Called with the steps done and the steps planned.
        network: A torch module from observations to all actions' logits and a value. A copy learns.
        on_metrics: Called after each update with a dict of numbers, for any tracker. `steps` counts
            on through the stages, and an update that ends at a checkpoint has its evaluation too.
        workers: Cores for the seeds or, with one seed, for its games and its updates.
        ray: The address of a Ray cluster, for seeds, searched games and evaluations.
            Neither changes any result.
    """
    if network is not None:
        settings = settings.model_copy(update={"network": type(network).__name__})
    settings, folder = _checked(fitted_to_init(settings)), RunFolder(out)
    with _open_workers(workers, ray) as pool:
        all_runs = _AllRuns(settings, folder, pool, progress, on_metrics)
        with folder.new_run([each for stage in all_runs.folders for each in stage]):
            folder.save_settings(settings)
            return all_runs.finish(network)


def resume(
    out: PathLike,
    progress: Progress | None = None,
    *,
    on_metrics: OnMetrics | None = None,
    workers: int | None = None,
    ray: str | None = None,
    **changes: Any,
) -> Path:
    """Go on from a run's last checkpoint, with any settings changed, such as more `steps`.

    Name your own game again, as `game=`, and a house rule in `game_options`. They must be unedited.
    """
    folder = RunFolder(out)
    before = folder.load_settings(changes)
    settings = _checked(changed_settings(before, changes))
    with folder.locked(), _open_workers(workers, ray) as pool:
        all_runs = _AllRuns(settings, folder, pool, progress, on_metrics)
        all_runs.refuse_changes(before)
        return all_runs.finish(None)


def _checked(settings: TrainingSettings) -> TrainingSettings:
    settings = settings.self_contained()
    stages = settings.each_stage()
    for last, stage in zip([stages[0], *stages], stages, strict=False):
        device_for(stage.device)
        Variants(stage)
        stage.check_agents()
        if stage.trunk_width < last.trunk_width or stage.head_width < last.head_width:
            raise OptionError("stages: a network's widths can only grow")
    return settings


@contextlib.contextmanager
def _open_workers(workers: int | None, ray: str | None) -> Iterator[Workers]:
    with WorkerPool(workers, ray) as pool:
        pool.connect()
        yield Workers(pool, 1 if ray else workers or 1)


def _advance_in_worker(task: tuple[TrainingSettings, Files]) -> tuple[Files, list[Metrics]]:
    """Advance one seed's run by a checkpoint. Returns the changed files and the metrics.

    Its files travel with the task, since a cluster's nodes need share no disk.
    """
    settings, files = task
    with tempfile.TemporaryDirectory(prefix="future-energy-") as scratch:
        folder = RunFolder(scratch)
        folder.unpack(files)
        metrics: list[Metrics] = []
        run = Run(settings, folder, Workers(), lambda steps: None, metrics.append)
        run.prepare()
        run.advance()
        changed = {name: new for name, new in folder.pack().items() if new != files.get(name)}
        return changed, metrics


class _AllRuns:
    """All the runs of one call of `train`: one for each stage and seed."""

    def __init__(
        self,
        settings: TrainingSettings,
        top: RunFolder,
        workers: Workers,
        progress: Progress | None,
        on_metrics: OnMetrics | None,
    ) -> None:
        if not (on_metrics is None or callable(on_metrics)):
            raise OptionError(f"on_metrics: expected a function, not {on_metrics!r:.60}")
        self._settings, self._top, self._workers = settings, top, workers
        self._on_metrics = on_metrics
        # By stage, and then by seed.
        self._stages = list(zip(*map(settings.each_stage, range(settings.seeds)), strict=True))
        self._places = [
            top.within(f"stage-{number + 1}") if settings.stages else top
            for number in range(len(self._stages))
        ]
        seeds = range(settings.seed, settings.seed + settings.seeds)
        self.folders = [
            [place.within(f"seed-{seed}") for seed in seeds] if len(seeds) > 1 else [place]
            for place in self._places
        ]
        self._progress, self._done = progress, dict[Path, int]()
        self._before: TrainingSettings | None = None  # the resumed stage's, as they were stored
        self._total = sum(p.imitation_steps + p.steps for plans in self._stages for p in plans)

    def _current_stage(self) -> int:
        """The number of the last stage that has begun."""
        begun = [any(folder.checkpoint.exists() for folder in each) for each in self.folders]
        return max((number for number, has in enumerate(begun) if has), default=0)

    def refuse_changes(self, before: TrainingSettings) -> None:
        """Refuse, on resuming, the changes that would contradict what has been learnt."""
        if len(self._settings.stages) < len(before.stages):
            raise OptionError("stages can be added on resuming, but not taken away")
        if self._settings.stages and not before.stages:
            raise OptionError("a run without stages cannot get any; start anew, with init")
        current, earlier = self._current_stage(), before.each_stage()
        pairs = [(before, self._settings), (earlier[current], self._stages[current][0])]
        for old, new, key in ((*pair, key) for pair in pairs for key in _FIXED_ON_RESUME):
            if getattr(old, key) != getattr(new, key):
                raise OptionError(f"{key} cannot change on resuming; it is {getattr(old, key)!r}")
        for number in range(current):
            both = earlier[number], self._stages[number][0]
            old_data, new_data = (each.model_dump(exclude=_OF_THE_MACHINE) for each in both)
            if old_data != new_data:
                raise OptionError(f"stage {number + 1} is over, so its settings cannot change")
        self._before = earlier[current]

    def finish(self, module: nn.Module | None) -> Path:
        current = self._current_stage()
        for number, (plans, folders) in enumerate(zip(self._stages, self.folders, strict=True)):
            if number < current:
                for plan, folder in zip(plans, folders, strict=True):
                    self._done[folder.path] = plan.imitation_steps + plan.steps
                continue
            inits = [str(f.policy) for f in self.folders[number - 1]] if number else None
            runs = []
            for seed, (plan, folder) in enumerate(zip(plans, folders, strict=True)):
                plan = plan.model_copy(update={"init": inits[seed]}) if inits else plan
                runs.append(self._prepared(plan, folder, module, self._tracker(number, seed)))
            self._before = None
            self._top.save_settings(self._settings)
            self._advance_all(runs)
            for run in runs:
                run.export()
            if len(runs) > 1:
                curves = [read_json(folder.evaluations) for folder in folders]
                self._places[number].save_results(mean_curve(curves))
        if self._settings.stages:
            self._top.copy_results_of(self._places[-1])
        return self._top.policy if len(self.folders[-1]) == 1 else self.folders[-1][0].policy

    def _tracker(self, stage: int, seed: int) -> OnMetrics:
        """Tells the user's function which run an update belongs to."""
        earlier = sum(plans[seed].whole_steps() for plans in self._stages[:stage])
        place = {"seed": self._settings.seed + seed, "stage": stage + 1}

        def track(metrics: Metrics) -> None:
            if self._on_metrics:
                self._on_metrics(metrics | place | {"steps": earlier + metrics["steps"]})

        return track

    def _prepared(
        self,
        settings: TrainingSettings,
        folder: RunFolder,
        module: nn.Module | None,
        on_metrics: OnMetrics,
    ) -> Run:
        def show(steps: int) -> None:
            self._done[folder.path] = steps
            if self._progress:
                self._progress(sum(self._done.values()), self._total)

        run = Run(settings, folder, self._workers, show, on_metrics)
        run.prepare(module)
        before = self._before
        if before is not None:
            added = Variants(settings).rules_to_read() - Variants(before).rules_to_read()
            for name in sorted(added - set(run.learner.rules)):
                raise OptionError(f"the run's network does not read {name}; start anew, with init")
        if (before and before.steps) != settings.steps < run.learner.steps:
            raise OptionError(
                f"steps counts the whole run, which has made {run.learner.steps}; "
                "give more to go on, or that many to end it there"
            )
        if folder is not self._top:
            folder.save_settings(settings)
        run.report()
        return run

    def _advance_all(self, runs: list[Run]) -> None:
        while unfinished := [run for run in runs if not run.is_done]:
            if len(unfinished) == 1 or not self._workers.is_parallel:
                for run in unfinished:
                    run.advance()
                continue
            tasks = [(run.settings, run.folder.pack(run.members())) for run in unfinished]
            for run, (files, updates) in zip(
                unfinished, self._workers.start(_advance_in_worker, tasks), strict=True
            ):
                run.folder.unpack(files)
                run.folder.has_learnt = True
                run.load()
                for metrics in updates:
                    run.on_metrics(metrics)
                run.report()

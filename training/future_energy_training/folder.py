"""A run's folder: its settings, checkpoint, snapshots and learning curve."""

import contextlib
import io
import os
import pickle
import shutil
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import filelock
import torch
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from future_energy_agents.ppo.settings import TrainingSettings, make_settings
from future_energy_env import DataError, OptionError
from future_energy_env.core.input.files import (
    PathLike,
    blaming,
    check_format,
    replacing,
    write_json,
    write_text,
)
from future_energy_training.log import ScalarLog
from future_energy_training.network import LayoutNetwork

CHECKPOINT_FORMAT = 1
_DAMAGE = (OSError, ValueError, KeyError, RuntimeError, EOFError, AssertionError)


def _write_bytes(path: Path, content: io.BytesIO) -> None:
    """torch reports a failed write as a fault of its own, so it is never given a file."""
    with replacing(path) as temporary:
        temporary.write_bytes(content.getbuffer())


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser()
        self.settings_file = self.path / "settings.toml"
        self.checkpoint = self.path / "checkpoint.zip"
        self.policy = self.path / "policy.onnx"
        self._snapshots, self._logs = self.path / "snapshots", self.path / "tensorboard"
        self.evaluations = self.path / "evaluations.json"
        self._curve = self.path / "learning_curve.png"
        self._lock = self.path / ".lock"

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        lock = filelock.FileLock(self._lock, blocking=False)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            raise DataError(f"{self.path}: another process is training in this folder") from None
        except OSError as error:
            raise DataError(f"{self.path}: cannot be written: {error.strerror}") from None
        try:
            yield
        finally:
            lock.release()

    @contextlib.contextmanager
    def new_run(self, is_worth_keeping: Callable[[], bool]) -> Iterator[None]:
        """Lock the folder. If the run then fails with nothing learnt, leave it as it was found."""
        folders = [path for path in (self.path, *self.path.parents) if not os.path.lexists(path)]
        try:
            with self.locked():
                if self.settings_file.exists():
                    raise OptionError(
                        f"{self.path} already holds a run; resume it, or choose another folder"
                    )
                for path in filter(Path.exists, (self.checkpoint, self.policy)):
                    raise OptionError(f"{path} would be replaced; choose another folder")
                parts = self._curve, self.evaluations, self._logs, self._snapshots, self.checkpoint
                made = [path for path in (*parts, self.settings_file) if not os.path.lexists(path)]
                try:
                    yield
                except Exception:
                    for path in () if is_worth_keeping() else (*made, self._lock):
                        with contextlib.suppress(OSError):
                            shutil.rmtree(path) if path.is_dir() else path.unlink()
                    raise
        except Exception:
            for folder in folders:
                with contextlib.suppress(OSError):
                    folder.rmdir()  # only if it is empty
            raise

    def save_settings(self, settings: TrainingSettings) -> None:
        write_text(self.settings_file, settings.to_toml())

    def logger(self) -> Logger:
        return Logger(str(self._logs), [ScalarLog(self._logs)])

    def load_settings(self, **changes: Any) -> TrainingSettings:
        if not self.settings_file.exists():
            raise DataError(f"{self.path}: no run to resume; it has no {self.settings_file.name}")
        return make_settings(self.settings_file, **changes)

    def save_checkpoint(self, model: MaskablePPO, progress: dict[str, Any]) -> None:
        """One file holds the weights, the optimiser and the progress, so they always agree."""
        vars(model)["run_progress"] = {
            "kind": "checkpoint",
            "format": CHECKPOINT_FORMAT,
            **progress,
        }
        content = io.BytesIO()
        model.save(content, exclude=["_last_obs", "ep_info_buffer", "ep_success_buffer"])
        _write_bytes(self.checkpoint, content)

    def load_checkpoint(self, env: VecEnv, device: str, **settings: Any) -> MaskablePPO:
        try:
            model = MaskablePPO.load(self.checkpoint, env, device, **settings)
        except (*_DAMAGE, zipfile.BadZipFile, pickle.UnpicklingError) as error:
            raise DataError(f"{self.checkpoint}: damaged, or of other settings: {error}") from None
        with blaming(self.checkpoint):
            check_format(vars(model).get("run_progress"), "checkpoint", CHECKPOINT_FORMAT)
        return model

    def _snapshot(self, steps: int) -> Path:
        return self._snapshots / f"{steps:012d}.pt"

    def save_snapshot(self, network: LayoutNetwork, steps: int) -> None:
        content = io.BytesIO()
        torch.save(network.state_dict(), content)
        _write_bytes(self._snapshot(steps), content)

    def load_snapshot(self, network: LayoutNetwork, steps: int) -> None:
        path = self._snapshot(steps)
        try:
            network.load_state_dict(torch.load(path, "cpu", weights_only=True))
        except (*_DAMAGE, pickle.UnpicklingError) as error:
            raise DataError(f"{path}: missing or damaged: {error}") from None

    def save_curve(self, evaluations: list[dict[str, Any]]) -> None:
        write_json(self.evaluations, evaluations)
        is_solo = evaluations[0]["win_share"] is None
        # The score shows learning long before the first wins come.
        labels = {"score": "Mean score"} | ({} if is_solo else {"win_share": "Win share"})
        figure = Figure(figsize=(5.5 * len(labels), 4), layout="constrained")
        panels = figure.subplots(1, len(labels), squeeze=False)[0]
        for axes, (key, label) in zip(panels, labels.items(), strict=True):
            for rival in dict.fromkeys(", ".join(point["against"]) for point in evaluations):
                points = [point for point in evaluations if ", ".join(point["against"]) == rival]
                steps = [point["steps"] for point in points]
                mean, low, high = ([p[key][end] for p in points] for end in ("mean", "low", "high"))
                name = "solo" if is_solo else f"against {rival}".replace("$", r"\$")
                axes.plot(steps, mean, marker=".", label=name)
                axes.fill_between(steps, low, high, alpha=0.2)
            if key == "win_share":
                axes.axhline(evaluations[0]["fair_share"], color="grey", ls=":", label="fair share")
                axes.set_ylim(0, 1)
            axes.set(xlabel="Steps", ylabel=f"{label}, with its 95% interval")
            axes.legend()
        with replacing(self._curve) as temporary:
            figure.savefig(temporary, dpi=110)

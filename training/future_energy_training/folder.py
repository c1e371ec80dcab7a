"""A run's folder: its settings, checkpoint, snapshots and learning curve."""

import contextlib
import pickle
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import tomlkit
import torch
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecEnv

from future_energy_agents.ppo.settings import TrainingSettings, make_settings
from future_energy_env import DataError
from future_energy_env.core.input.files import (
    PathLike,
    blaming,
    check_format,
    replacing,
    write_json,
    write_text,
)
from future_energy_training.network import LayoutNetwork

CHECKPOINT_FORMAT = 1
_DAMAGE = (OSError, ValueError, KeyError, RuntimeError, EOFError, AssertionError)


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser()
        self.settings_file = self.path / "settings.toml"
        self.checkpoint = self.path / "checkpoint.zip"
        self.policy = self.path / "policy.onnx"

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        lock = filelock.FileLock(self.path / ".lock", blocking=False)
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

    def save_settings(self, settings: TrainingSettings) -> None:
        write_text(
            self.settings_file, tomlkit.dumps(settings.model_dump(mode="json", exclude_none=True))
        )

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
        with replacing(self.checkpoint) as temporary:
            model.save(temporary, exclude=["_last_obs", "ep_info_buffer", "ep_success_buffer"])

    def load_checkpoint(self, env: VecEnv, device: str, **settings: Any) -> MaskablePPO:
        try:
            model = MaskablePPO.load(self.checkpoint, env, device, **settings)
        except (*_DAMAGE, zipfile.BadZipFile, pickle.UnpicklingError) as error:
            raise DataError(f"{self.checkpoint}: damaged, or of other settings: {error}") from None
        with blaming(self.checkpoint):
            check_format(vars(model).get("run_progress"), "checkpoint", CHECKPOINT_FORMAT)
        return model

    def _snapshot(self, steps: int) -> Path:
        return self.path / "snapshots" / f"{steps:012d}.pt"

    def save_snapshot(self, network: LayoutNetwork, steps: int) -> None:
        with replacing(self._snapshot(steps)) as temporary:
            torch.save(network.state_dict(), temporary)

    def load_snapshot(self, network: LayoutNetwork, steps: int) -> None:
        path = self._snapshot(steps)
        try:
            network.load_state_dict(torch.load(path, "cpu", weights_only=True))
        except (*_DAMAGE, pickle.UnpicklingError) as error:
            raise DataError(f"{path}: missing or damaged: {error}") from None

    def save_curve(self, evaluations: list[dict[str, Any]]) -> None:
        write_json(self.path / "evaluations.json", evaluations)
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
        with replacing(self.path / "learning_curve.png") as temporary:
            figure.savefig(temporary, dpi=110)

"""A run's folder: its settings, checkpoint, snapshots, learning curve and TensorBoard log."""

import contextlib
import functools
import io
import os
import pickle
import shutil
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO
from tensorboard.compat.proto.event_pb2 import Event  # type: ignore[import-untyped]
from tensorboard.compat.proto.summary_pb2 import Summary  # type: ignore[import-untyped]
from tensorboard.summary.writer.record_writer import RecordWriter  # type: ignore[import-untyped]
from torch import nn

from future_energy_env import DataError, OptionError
from future_energy_env.io.files import (
    PathLike,
    check_format,
    errors_from,
    replacing,
    write_json,
    write_text,
)
from future_energy_env.io.locks import exclusive_use
from future_energy_env.migrations.training import version_in_stored_run
from future_energy_training.runs.curve import Point, cross_table_chart, learning_curve
from future_energy_training.settings import (
    TrainingSettings,
    stored_settings,
)

CHECKPOINT_FORMAT = 1
_DAMAGE = (OSError, ValueError, KeyError, RuntimeError, EOFError, AssertionError)

Files = dict[str, bytes]  # by their paths within a folder


def _write_bytes(path: Path, content: bytes) -> None:
    """torch saves to memory first, since its own error for a failed write names no cause."""
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def _draw(path: Path, figure: Figure) -> None:
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=110)


class ScalarLog:
    """Writes TensorBoard events. The stock writer's thread prints a traceback on a full disk."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"events.out.tfevents.{time.time():.6f}.{os.getpid()}"
        self._append(file_version="brain.Event:2")

    def write(self, metrics: Mapping[str, float], step: int) -> None:
        values = [{"tag": key, "simple_value": value} for key, value in metrics.items()]
        self._append(step=step, summary=Summary(value=values))

    def _append(self, **fields: Any) -> None:
        record = io.BytesIO()
        RecordWriter(record).write(Event(wall_time=time.time(), **fields).SerializeToString())
        try:
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("ab") as file:
                file.write(record.getbuffer())
        except OSError as error:
            raise DataError(f"{self._path}: cannot be written: {error.strerror}") from None


class RunFolder:
    """The paths of a run, and all reading and writing of them.

    Args:
        check_lock: Raises if the lock on an outer folder has been lost.
    """

    def __init__(self, path: PathLike, check_lock: Callable[[], None] = lambda: None) -> None:
        self._check_lock = check_lock
        self.path = Path(path).expanduser()
        self.settings_file = self.path / "settings.toml"
        self.checkpoint = self.path / "checkpoint.zip"
        self.policy = self.path / "policy.onnx"
        self._snapshots, self._logs = self.path / "snapshots", self.path / "tensorboard"
        self.evaluations = self.path / "evaluations.json"
        self._curve = self.path / "learning_curve.png"
        self._league, self._league_chart = self.path / "league.json", self.path / "league.png"
        self._lock = self.path / ".lock"
        self.has_learnt = False  # whether a checkpoint holds work that must not be deleted

    def within(self, name: str) -> "RunFolder":
        return RunFolder(self.path / name, lambda: self._check_lock())

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        refusal = "another process is training in this folder"
        with exclusive_use(self.path, self._lock, refusal) as self._check_lock:
            yield

    @contextlib.contextmanager
    def new_run(self, runs: Sequence["RunFolder"]) -> Iterator[None]:
        """Lock the folder. If its runs then fail with nothing learnt, leave it as it was found."""
        folders = [path for path in (self.path, *self.path.parents) if not os.path.lexists(path)]
        try:
            with self.locked():
                if self.settings_file.exists():
                    raise OptionError(
                        f"{self.path} already holds a run; resume it, or choose another folder"
                    )
                models = [path for run in (self, *runs) for path in (run.checkpoint, run.policy)]
                for path in filter(Path.exists, models):
                    raise OptionError(f"{path} would be replaced; choose another folder")
                parts = self._curve, self.evaluations, self._logs, self._snapshots, self.checkpoint
                inner = [path for run in runs for path in (run.path, run.path.parent)]
                own = *parts, self._league, self.settings_file, *inner
                made = [path for path in own if not os.path.lexists(path)]
                try:
                    yield
                except Exception:
                    for path in () if any(run.has_learnt for run in runs) else (*made, self._lock):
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

    @functools.cached_property
    def log(self) -> ScalarLog:
        return ScalarLog(self._logs)

    def load_settings(self, changes: Mapping[str, Any]) -> TrainingSettings:
        """The run's settings. `changes` are not applied, but name the user's own rules."""
        if not self.settings_file.exists():
            raise DataError(f"{self.path}: no run to resume; it has no {self.settings_file.name}")
        return stored_settings(self.settings_file, changes).with_versions(version_in_stored_run)

    def save_checkpoint(self, model: MaskablePPO, progress: dict[str, Any]) -> None:
        """One file holds the weights, the optimiser and the progress, so they always agree."""
        vars(model)["run_progress"] = {
            "kind": "checkpoint",
            "format": CHECKPOINT_FORMAT,
            **progress,
        }
        content = io.BytesIO()
        unused = ["_last_obs", "ep_info_buffer", "ep_success_buffer", "rollout_buffer_class"]
        model.save(content, exclude=unused)
        self._check_lock()
        _write_bytes(self.checkpoint, content.getvalue())

    def load_checkpoint(self, device: str, **settings: Any) -> tuple[MaskablePPO, dict[str, Any]]:
        try:
            model = MaskablePPO.load(self.checkpoint, None, device, **settings)
        except (*_DAMAGE, zipfile.BadZipFile, pickle.UnpicklingError) as error:
            raise DataError(f"{self.checkpoint}: damaged, or of other settings: {error}") from None
        with errors_from(self.checkpoint):
            check_format(vars(model).get("run_progress"), "checkpoint", CHECKPOINT_FORMAT)
        return model, vars(model)["run_progress"]

    def _snapshot(self, kind: str, steps: int) -> Path:
        return self._snapshots / f"{steps:012d}{'' if kind == 'snapshot' else f'.{kind}'}.pt"

    def save_snapshot(self, network: nn.Module, kind: str, steps: int) -> None:
        torch.save(network.state_dict(), content := io.BytesIO())
        self._check_lock()
        _write_bytes(self._snapshot(kind, steps), content.getvalue())

    def load_snapshot(self, network: nn.Module, kind: str, steps: int) -> None:
        path = self._snapshot(kind, steps)
        try:
            network.load_state_dict(torch.load(path, "cpu", weights_only=True))
        except (*_DAMAGE, pickle.UnpicklingError) as error:
            raise DataError(f"{path}: missing or damaged: {error}") from None

    def save_results(self, points: list[Point], league: Sequence[dict[str, Any]] = ()) -> None:
        write_json(self.evaluations, points)
        _draw(self._curve, learning_curve(points))
        if any(row["rivals"] for row in league):
            write_json(self._league, league)

    def draw_league(self, league: list[dict[str, Any]]) -> None:
        if any(row["rivals"] for row in league):
            _draw(self._league_chart, cross_table_chart(league))

    def copy_results_of(self, other: "RunFolder") -> None:
        for path in filter(Path.exists, (other.evaluations, other._curve, other.policy)):
            _write_bytes(self.path / path.name, path.read_bytes())

    def pack(self, members: Sequence[tuple[str, int]] | None = None) -> Files:
        """All files, or just what a run with these members in its league needs to go on."""
        paths = [path for path in self.path.rglob("*") if path.is_file()]
        if members is not None:
            paths = [self.checkpoint, *(self._snapshot(*member) for member in members)]
        return {path.relative_to(self.path).as_posix(): path.read_bytes() for path in paths}

    def unpack(self, files: Files) -> None:
        """Snapshots first, so that the checkpoint never names one that is missing."""
        self._check_lock()
        for name in sorted(files, key=lambda name: (not name.endswith(".pt"), name)):
            _write_bytes(self.path / name, files[name])

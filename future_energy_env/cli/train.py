"""`future-energy train`"""

import contextlib
import inspect
import itertools
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import typer

import future_energy_training
from future_energy_agents.policy.file import PolicyFile
from future_energy_env.arena.runs.reports.words import joined
from future_energy_env.cli import common, runs
from future_energy_env.core.registry import game_named
from future_energy_env.io.errors import OptionError, require_extra
from future_energy_env.io.files import read_json
from future_energy_env.io.schema import parse_settings
from future_energy_training.settings import (
    SELF,
    TrainingSettings,
    changed_settings,
    make_settings,
    stored_settings,
)

_IN_FILES_ONLY = ("format", "game_options", "variants", "ranges", "stages", "evaluate_against")
_NOT_FLAGS = (*_IN_FILES_ONLY, "game", "opponents", "seed")


def training_package() -> ModuleType:
    """The trainer, or an error with the install line if its extra is missing."""
    require_extra("train", "Training", "torch", "sb3_contrib", "tensorboard", "onnxscript")
    return future_energy_training


def fresh_folder(name: str) -> Path:
    folders = (Path("runs") / f"{name}-{number}" for number in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())


@contextlib.contextmanager
def training_progress(out: Path) -> Iterator[Callable[[int, int], None]]:
    print(f"Training in {out}", file=sys.stderr)
    try:
        with common.progress_bar("Steps") as show:
            yield lambda done, total: show(min(done, total), total)
    except KeyboardInterrupt:
        print(f"Stopped. To go on: future-energy train --resume --out {out}", file=sys.stderr)
        if (out.expanduser() / "checkpoint.zip").exists() and (points := _evaluations(out, -1)):
            ending = f"To end with the last checkpoint's policy, add --steps {points[0]['steps']}"
            print(ending, file=sys.stderr)
        raise


def _evaluations(out: Path, checkpoint: int) -> list[dict[str, Any]]:
    """The points of the run's first checkpoint (0) or its last (-1)."""
    path = out.expanduser() / "evaluations.json"
    points = read_json(path) if path.exists() else []
    return [point for point in points if point["steps"] == points[checkpoint]["steps"]]


def _tell_of_checkpoint(metrics: dict[str, float]) -> None:
    """A line that also reaches a log file, where no progress bar is drawn."""
    if key := next((key for key in metrics if key.startswith("evaluation/score/")), None):
        told = f"Checkpoint at {metrics['steps']:,} steps: mean score {metrics[key]:.1f}"
        if (share := metrics.get(key.replace("/score/", "/win_share/", 1))) is not None:
            told += f", {share:.1%} against {key.removeprefix('evaluation/score/')}"
        print(told, file=sys.stderr)


def _in_words(point: dict[str, Any]) -> str:
    when = f"After {point['steps']:,} steps" if point["steps"] else "At the start"
    told = f"{when} its mean score is {point['score']['mean']:.1f} points"
    if "unseen_boards" in point:
        told += f" on {point['unseen_boards']} boards that it never met"
    if share := point["win_share"]:
        told += f", and it wins {share['mean']:.1%} against {', '.join(point['against'])}"
    over = f" of {point['seeds']} seeds" if "seeds" in point else ""
    return f"{told}, in {point['games']:,} games{over}."


def _how_it_was_made(file: PolicyFile, settings: TrainingSettings) -> str:
    """What a paper must say of a run: its steps, its compute and its opponents."""
    runs = [*file.header["before"], file.header][-max(1, len(settings.stages)) :]
    steps, seconds = (sum(run[key] for run in runs) for key in ("steps", "cpu_seconds"))
    rivals = dict.fromkeys(name for run in runs for name in run["settings"]["opponents"])
    against = joined(["itself" if name == SELF else name for name in rivals])
    told = f"It trained for {steps:,} steps and {seconds:,} CPU seconds"
    return f"{told}, against {against}." if settings.make_game().num_players > 1 else f"{told}."


def train(
    config: Annotated[Path | None, typer.Option(help="Settings in TOML; flags go over it.")] = None,
    out: Annotated[Path | None, typer.Option(help="The run's folder.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    against: Annotated[
        list[str] | None,
        typer.Option(
            help="An opponent, or 'self' for the learner and its earlier snapshots. "
            "Repeat one for more weight.",
            show_default="self and greedy",
        ),
    ] = None,
    game: Annotated[
        str | None,
        typer.Option(
            callback=lambda name: name and game_named(name),
            help="The game, by name or as FILE.py:Class.",
        ),
    ] = None,
    players: common.Players = None,
    components: common.ComponentFile = None,
    settings: common.Settings = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same run.")] = None,
    workers: runs.Workers = None,
    ray: runs.Ray = None,
    as_json: common.AsJson = False,
    **flags: Any,
) -> None:
    """Train MaskablePPO by self-play, ending with an ONNX policy."""
    if resume and out is None:
        raise OptionError("--resume needs --out, with the run's folder")
    if resume and config is not None:
        raise OptionError("--resume takes its settings from the run's folder, not from --config")
    changes = {k: v for k, v in {**flags, "game": game, "seed": seed}.items() if v is not None}
    if against:
        changes["opponents"] = {name: against.count(name) for name in against}
    if resume and out and out.expanduser().is_dir():
        given = stored_settings(out / "settings.toml", changes | parse_settings(settings))
    else:
        given = make_settings(config)
    name = game_named(game or given.game)
    changes["game_options"] = common.game_arguments(name, players, components, settings)
    checked = changed_settings(given, changes)
    training, folder = training_package(), out or fresh_folder(checked.make_game().ruleset.name)
    how = {"workers": workers, "ray": ray, "on_metrics": _tell_of_checkpoint}
    with training_progress(folder) as progress:
        if resume:
            policy = training.resume(folder, progress, **how, **changes)
        else:
            policy = training.train(checked, folder, progress, **how)
    points = _evaluations(folder, -1)
    others = "; the other seeds' are in the folders beside it" if checked.seeds > 1 else ""
    lines = [f"The policy is {policy}{others}", _how_it_was_made(PolicyFile(policy), checked)]
    first = [] if checked.stages else _evaluations(folder, 0)  # a last stage starts from a policy
    readable = "\n".join([*lines, *map(_in_words, points if first == points else first + points)])
    common.report({"policy": str(policy), "evaluations": points}, readable, as_json)


def _with_settings_as_flags(command: Callable[..., None]) -> inspect.Signature:
    *declared, _ = inspect.signature(command).parameters.values()
    for name, field in TrainingSettings.model_fields.items():
        if name not in _NOT_FLAGS:
            kind = str if field.default is None else type(field.default)
            option = typer.Option(
                help=field.description,
                show_default=field.default is not None and str(field.default),
                rich_help_panel="Settings",
            )
            annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
            keyword = inspect.Parameter.KEYWORD_ONLY
            declared.append(inspect.Parameter(name, keyword, default=None, annotation=annotation))
    return inspect.Signature(declared)


train.__signature__ = _with_settings_as_flags(train)  # type: ignore[attr-defined]

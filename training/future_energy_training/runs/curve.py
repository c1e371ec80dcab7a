"""Learning curves: measuring a checkpoint, averaging over seeds, and the charts of a run."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from future_energy_env import Game
from future_energy_env.arena.evaluation.match import Match, Outcomes, mean_interval
from future_energy_env.core.seeds import child_seeds
from future_energy_env.io.checks import Numbers
from future_energy_training.self_play.snapshot import Snapshot, SnapshotAgent
from future_energy_training.self_play.variants import Variants
from future_energy_training.self_play.workers import Workers
from future_energy_training.settings import TrainingSettings

Point = dict[str, Any]

_DEALS_PER_TASK = 64
_MOST_ROWS = 16  # of the league's cross-table; the latest are shown


def _play(task: tuple[Game, Snapshot, str, Numbers]) -> Outcomes:
    game, snapshot, rival, seeds = task
    return Match(game, SnapshotAgent(snapshot), rival).play(seeds)


def measure(
    snapshot: Snapshot, settings: TrainingSettings, variants: Variants, seed: int, workers: Workers
) -> Iterator[Point]:
    """A checkpoint's points: each rival in the base game, and the first on any unseen boards."""
    base, rivals = variants.base, settings.evaluate_against
    trials = [(rival, [base]) for rival in rivals[: 1 if base.num_players == 1 else None]]
    trials += [(rivals[0], variants.unseen)] if variants.unseen else []
    seeds = child_seeds(seed, np.arange(settings.evaluation_deals))
    started = []  # all at once, to keep the workers busy
    for rival, games in trials:
        tasks = [
            (game, snapshot, rival, share[first : first + _DEALS_PER_TASK])
            for game, share in zip(games, np.array_split(seeds, len(games)), strict=True)
            for first in range(0, len(share), _DEALS_PER_TASK)
        ]
        started.append(workers.start(_play, tasks))
    for (rival, games), outcomes in zip(trials, started, strict=True):
        result = Match(base, SnapshotAgent(snapshot), rival).summarise(list(outcomes))
        yield result.to_dict() | ({} if games[0] is base else {"unseen_boards": len(games)})


def metrics_of(point: Point) -> dict[str, float]:
    """A point, as it is logged."""
    rival = "".join(point["against"]) or "solo"
    name = f"{rival}/unseen_boards" if "unseen_boards" in point else rival
    keys = filter(point.get, ("score", "win_share"))
    return {f"evaluation/{key}/{name}": point[key]["mean"] for key in keys}


def line_of(point: Point) -> str:
    """The name of the curve that a point is on."""
    name = f"against {', '.join(point['against'])}" if point["against"] else "solo"
    return f"{name}, on unseen boards" if "unseen_boards" in point else name


def mean_curve(curves: list[list[Point]]) -> list[Point]:
    """The mean of the points that all seeds' curves have, with intervals over the seeds."""
    found: dict[tuple[int, str], list[Point]] = {}
    for point in (point for curve in curves for point in curve):
        found.setdefault((point["steps"], line_of(point)), []).append(point)
    means: list[Point] = []
    for points in (points for points in found.values() if len(points) == len(curves)):
        mean: Point = points[0] | {"seeds": len(points), "rating": None}
        mean |= {key: sum(point[key] for point in points) for key in ("deals", "games")}
        for key in filter(mean.get, ("score", "win_share")):
            mean[key] = mean_interval([point[key]["mean"] for point in points])._asdict()
        if share := mean["win_share"]:
            share |= {"low": max(share["low"], 0.0), "high": min(share["high"], 1.0)}
        means.append(mean)
    return means


def _without_math(text: str) -> str:
    return text.replace("$", r"\$")


def learning_curve(points: list[Point]) -> Figure:
    # The score shows learning long before the first wins come.
    labels = {"score": "Mean score"} | ({"win_share": "Win share"} if points[0]["against"] else {})
    over = f" over {points[0]['seeds']} seeds" if "seeds" in points[0] else ""
    figure = Figure(figsize=(5.5 * len(labels), 4), layout="constrained")
    panels = figure.subplots(1, len(labels), squeeze=False)[0]
    for axes, (key, label) in zip(panels, labels.items(), strict=True):
        for name in dict.fromkeys(map(line_of, points)):
            line = [point for point in points if line_of(point) == name and point[key]]
            steps = [point["steps"] for point in line]
            mean, low, high = ([p[key][end] for p in line] for end in ("mean", "low", "high"))
            axes.plot(steps, mean, marker=".", label=_without_math(name))
            axes.fill_between(steps, low, high, alpha=0.2)
        if key == "win_share":
            axes.axhline(points[0]["fair_share"], color="grey", ls=":", label="fair share")
            axes.set_ylim(0, 1)
        axes.set(xlabel="Steps", ylabel=f"{label}, with its 95% interval{over}")
        axes.legend()
    return figure


def cross_table_chart(rows: list[dict[str, Any]]) -> Figure:
    rows = rows[-_MOST_ROWS:]
    names = sorted({name for row in rows for name in row["rivals"]}, key=lambda n: (len(n), n))
    shares = np.full((len(rows), len(names)), np.nan)
    size = 3 + 0.45 * len(names), 2.8 + 0.3 * len(rows)
    axes = (figure := Figure(figsize=(max(6, size[0]), size[1]), layout="constrained")).subplots()
    for y, row in enumerate(rows):
        for name, result in row["rivals"].items():
            shares[y, x := names.index(name)] = result["learner_ahead"]
            axes.text(x, y, f"{100 * shares[y, x]:.0f}", ha="center", va="center", fontsize=9)
    axes.imshow(shares, cmap="RdBu", vmin=-0.4, vmax=1.4, aspect="auto")
    axes.set_xticks(
        range(len(names)), [_without_math(n[-30:]) for n in names], rotation=45, ha="right"
    )
    axes.set_yticks(range(len(rows)), [f"{row['steps']:,}" for row in rows])
    axes.set(title="How often the learner ended ahead of each rival, in %", ylabel="Steps")
    return figure

"""A checkpoint's points on the learning curve, and the mean curve of several seeds."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from future_energy_agents.ppo.settings import TrainingSettings
from future_energy_env import Game
from future_energy_env.arena.evaluation.match import Match, Outcomes, mean_interval
from future_energy_env.core.seeds import child_seeds
from future_energy_env.io.checks import Numbers
from future_energy_training.frozen import Frozen, FrozenAgent
from future_energy_training.helpers import Helpers
from future_energy_training.variants import Variants

Point = dict[str, Any]

_DEALS_A_TASK = 64


def _play(task: tuple[Game, Frozen, str, Numbers]) -> Outcomes:
    game, frozen, rival, seeds = task
    return Match(game, FrozenAgent(frozen), rival).play(seeds)


def measure(
    frozen: Frozen, settings: TrainingSettings, variants: Variants, seed: int, helpers: Helpers
) -> Iterator[Point]:
    """Against each rival in the base game, and against the first on any unseen boards."""
    base, rivals = variants.base, settings.evaluate_against
    trials = [(rival, [base]) for rival in rivals[: 1 if base.num_players == 1 else None]]
    trials += [(rivals[0], variants.unseen)] if variants.unseen else []
    seeds = child_seeds(seed, np.arange(settings.evaluation_deals))
    for rival, games in trials:
        tasks = [
            (game, frozen, rival, share[first : first + _DEALS_A_TASK])
            for game, share in zip(games, np.array_split(seeds, len(games)), strict=True)
            for first in range(0, len(share), _DEALS_A_TASK)
        ]
        result = Match(base, FrozenAgent(frozen), rival).summarise(list(helpers.map(_play, tasks)))
        yield result.to_dict() | ({} if games[0] is base else {"unseen_boards": len(games)})


def line_of(point: Point) -> str:
    """The name of the curve that a point is on."""
    name = f"against {', '.join(point['against'])}" if point["against"] else "solo"
    return f"{name}, on unseen boards" if "unseen_boards" in point else name


def mean_curve(curves: list[list[Point]]) -> list[Point]:
    """Of the points that all have. Its intervals are over the seeds."""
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

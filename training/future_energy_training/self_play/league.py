"""Whom the learner meets: named agents, its own snapshots, and exploiters of those.

Rivals that beat it are drawn more often, as in the prioritised fictitious self-play of AlphaStar
(Vinyals et al., 2019).
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from future_energy_training.self_play.snapshot import Snapshot
from future_energy_training.settings import SELF

# No rival is dropped altogether, or the learner might forget unnoticed how to beat it.
_LEAST_PRIORITY = 0.05
_PRIOR_GAMES = 10

Results = dict[str, dict[str, float]]  # by rival: the `games`, and in how many it ended `ahead`


class League:
    """The weight of `SELF` is split between the learner in all seats and its `snapshots`.

    Args:
        before: The results between the last two checkpoints.
        snapshot_share: The snapshots' part of that weight.
    """

    def __init__(
        self,
        opponents: Mapping[str, float],
        snapshots: Mapping[str, Snapshot],
        before: Results,
        snapshot_share: float = 0.5,
    ) -> None:
        self._weights: dict[str, float] = dict(opponents)
        if SELF in opponents:
            of_snapshots = opponents[SELF] * snapshot_share
            self._weights[SELF] -= of_snapshots
            self._weights |= dict.fromkeys(snapshots, of_snapshots / max(1, len(snapshots)))
        self._snapshots, self._before = snapshots, before
        self.has_self_play = SELF in opponents
        self.results: Results = {}

    def draw(self, rng: np.random.Generator) -> str:
        weights = np.array([w * self._priority(name) for name, w in self._weights.items()])
        return list(self._weights)[rng.choice(len(weights), p=weights / weights.sum())]

    def rival(self, name: str) -> str | Snapshot | None:
        """None stands for the learner itself."""
        return None if name == SELF else self._snapshots.get(name, name)

    def record(self, name: str, games: int, ahead: float) -> None:
        if name != SELF:
            tally = self.results.setdefault(name, {"games": 0, "ahead": 0.0})
            tally["games"] += games
            tally["ahead"] += ahead

    def _priority(self, name: str) -> float:
        """How often, lately, a seat of that rival has ended ahead of one of the learner's."""
        tallies = [results[name] for results in (self._before, self.results) if name in results]
        ahead, games = (sum(tally[key] for tally in tallies) for key in ("ahead", "games"))
        return max(_LEAST_PRIORITY, (ahead + _PRIOR_GAMES / 2) / (games + _PRIOR_GAMES))


def cross_table(checkpoints: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A row for each checkpoint, with the learner's results in the games since the one before."""
    return [
        {
            "steps": checkpoint["steps"],
            "rivals": {
                name: {"games": each["games"], "learner_ahead": 1 - each["ahead"] / each["games"]}
                for name, each in checkpoint["results"].items()
            },
        }
        for checkpoint in checkpoints
    ]

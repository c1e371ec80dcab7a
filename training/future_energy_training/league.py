"""Whom the learner meets: named agents, its own snapshots, and exploiters of those."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from future_energy_agents.ppo.settings import SELF
from future_energy_training.frozen import Frozen

# Nobody is dropped altogether, or the learner might forget how to beat them unnoticed.
_LEAST_HARDNESS = 0.05
_PRIOR_GAMES = 10

Rival = str | Frozen
Results = dict[str, dict[str, float]]  # by rival: the games, and how many of them it was ahead in


class League:
    """Of the weight of `SELF`, half is the learner in all seats, and half goes to `past`."""

    def __init__(
        self, opponents: Mapping[str, float], past: Mapping[str, Frozen], before: Results
    ) -> None:
        self._weights: dict[str, float] = dict(opponents)
        if SELF in opponents:
            self._weights[SELF] = opponents[SELF] / 2
            self._weights |= dict.fromkeys(past, opponents[SELF] / 2 / max(1, len(past)))
        self._past, self._before = past, before
        self.has_self_play = SELF in opponents
        self.results: Results = {}

    def draw(self, rng: np.random.Generator) -> str:
        weights = np.array([w * self._hardness(name) for name, w in self._weights.items()])
        return list(self._weights)[rng.choice(len(weights), p=weights / weights.sum())]

    def rival(self, name: str) -> Rival | None:
        return None if name == SELF else self._past.get(name, name)

    def record(self, name: str, games: int, ahead: float) -> None:
        if name != SELF:
            tally = self.results.setdefault(name, {"games": 0, "ahead": 0.0})
            tally["games"] += games
            tally["ahead"] += ahead

    def _hardness(self, name: str) -> float:
        """How often, of late, a seat of that rival has ended ahead of one of the learner's."""
        tallies = [results[name] for results in (self._before, self.results) if name in results]
        ahead, games = (sum(tally[key] for tally in tallies) for key in ("ahead", "games"))
        return max(_LEAST_HARDNESS, (ahead + _PRIOR_GAMES / 2) / (games + _PRIOR_GAMES))


def cross_table(legs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A row for each checkpoint, with the learner's results in the games since the last one."""
    return [
        {
            "steps": leg["steps"],
            "rivals": {
                name: {"games": each["games"], "learner_ahead": 1 - each["ahead"] / each["games"]}
                for name, each in leg["results"].items()
            },
        }
        for leg in legs
    ]

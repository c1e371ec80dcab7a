"""Greedy for Future Energy. Ratings and values are in points."""

from future_energy_agents.greedy.future_energy.evaluation import evaluate
from future_energy_agents.greedy.future_energy.rating import rate

TEMPERATURE = 1.0
SPREAD = 5.0
ROLLOUT = 24  # about a round and a half

__all__ = ["ROLLOUT", "SPREAD", "TEMPERATURE", "evaluate", "rate"]

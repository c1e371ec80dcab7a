"""Greedy for Power Grid. Ratings are in Elektro, and values in cities powered at the end."""

from future_energy_agents.greedy.power_grid.evaluation import evaluate
from future_energy_agents.greedy.power_grid.rating import rate

TEMPERATURE = 4.0
SPREAD = 0.8

__all__ = ["SPREAD", "TEMPERATURE", "evaluate", "rate"]

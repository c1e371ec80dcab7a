"""Greedy's heuristic for Power Grid. Ratings are in Elektro, values in cities powered at the end.

`rating.py` rates actions and `evaluation.py` positions. `plants.py` has the auction.
"""

from future_energy_agents.greedy.power_grid.evaluation import evaluate
from future_energy_agents.greedy.power_grid.rating import rate

TEMPERATURE = 4.0
SPREAD = 0.8
# A round is some 55 small decisions, and a move shows its worth only after the next income.
ROLLOUT = 60
SIMULATIONS = 200

__all__ = ["ROLLOUT", "SIMULATIONS", "SPREAD", "TEMPERATURE", "evaluate", "rate"]

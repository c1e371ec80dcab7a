"""Greedy's heuristic for Powerline: advance the lines that can be finished, and stop in time.

`rating.py` rates actions and `evaluation.py` positions. Both are in points.
"""

from future_energy_agents.greedy.powerline.evaluation import evaluate
from future_energy_agents.greedy.powerline.rating import rate

TEMPERATURE = 1.0
SPREAD = 8.0
SIMULATIONS = 200  # a plan has few choices, so more simulations gain nothing

__all__ = ["SIMULATIONS", "SPREAD", "TEMPERATURE", "evaluate", "rate"]

"""Greedy's heuristic for Future Energy. Ratings and values are in points.

`rating.py` rates actions and `evaluation.py` positions. Both build on `worth.py` and `lines.py`.
"""

from future_energy_agents.greedy.future_energy.evaluation import evaluate
from future_energy_agents.greedy.future_energy.rating import rate

TEMPERATURE = 1.0
SPREAD = 5.0
ROLLOUT = 24  # about a round and a half

__all__ = ["ROLLOUT", "SPREAD", "TEMPERATURE", "evaluate", "rate"]

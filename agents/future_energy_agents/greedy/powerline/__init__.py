"""Powerline's heuristic: advance the lines that can still be finished, and stop in good time."""

from future_energy_agents.greedy.powerline.rating import rate
from future_energy_agents.greedy.powerline.value import evaluate

TEMPERATURE = 1.0
SPREAD = 8.0
SIMULATIONS = 200  # a plan has few choices, and more gain nothing

__all__ = ["SIMULATIONS", "SPREAD", "TEMPERATURE", "evaluate", "rate"]

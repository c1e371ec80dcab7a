"""The reference agents, and their parts. `future_energy_env.make_agent` finds agents by name."""

from future_energy_agents.ppo.policy import Policy, Prediction, load_policy
from future_energy_agents.search import Analysis, SearchAgent

__all__ = ["Analysis", "Policy", "Prediction", "SearchAgent", "load_policy"]

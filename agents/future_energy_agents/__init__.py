"""The reference agents, and their parts. `future_energy_env.make_agent` finds agents by name."""

from future_energy_agents.policy import Policy, Prediction, load_policy
from future_energy_agents.review import review_record
from future_energy_agents.search import Analysis, SearchAgent
from future_energy_env.core.reviews import Review, Verdict

__all__ = [
    "Analysis",
    "Policy",
    "Prediction",
    "Review",
    "SearchAgent",
    "Verdict",
    "load_policy",
    "review_record",
]

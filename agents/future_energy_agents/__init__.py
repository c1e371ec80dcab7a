"""The reference agents. `future_energy_env.make_agent` finds them by name.

Each agent has a module of its name: `random`, `greedy`, `mcts`, `ppo`, `guided` and `ismcts`.
`policy/` runs trained networks, `search/` is the rollout search behind `guided`, and `review/`
judges recorded games. To write an agent that decides many games at once, start at `batches.py`.
"""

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

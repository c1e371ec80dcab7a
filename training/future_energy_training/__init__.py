"""Training MaskablePPO by self-play. Needs the `train` extra."""

from future_energy_agents.ppo.settings import TrainingSettings, make_settings
from future_energy_training.export import export_policy
from future_energy_training.policy import LayoutPolicy
from future_energy_training.run import resume, train
from future_energy_training.vec_env import SelfPlayVecEnv

__all__ = [
    "LayoutPolicy",
    "SelfPlayVecEnv",
    "TrainingSettings",
    "export_policy",
    "make_settings",
    "resume",
    "train",
]

"""Training MaskablePPO by self-play. Needs the `train` extra."""

from future_energy_agents.ppo.settings import TrainingSettings, make_settings
from future_energy_training.exploiting import Exploitation, exploit
from future_energy_training.export import export_policy
from future_energy_training.policy import LayoutPolicy
from future_energy_training.retraining import Retraining
from future_energy_training.series import resume, train
from future_energy_training.vec_env import SelfPlayVecEnv

__all__ = [
    "Exploitation",
    "LayoutPolicy",
    "Retraining",
    "SelfPlayVecEnv",
    "TrainingSettings",
    "exploit",
    "export_policy",
    "make_settings",
    "resume",
    "train",
]

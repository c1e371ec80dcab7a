"""Training policies by self-play. All but the settings needs the `train` extra.

Start at `runs/train.py`. `settings.py` says what a run can be told, `runs/` manages runs and their
folders, `self_play/` collects games and learns from them, `network/` is the torch network, and
`sb3/` is what meets Stable-Baselines3.
"""

import pkgutil
from typing import TYPE_CHECKING, Any

from future_energy_training.settings import TrainingSettings, make_settings

if TYPE_CHECKING:
    from future_energy_training.runs.exploit import Exploitation, exploit
    from future_energy_training.runs.retraining import Retraining
    from future_energy_training.runs.train import resume, train
    from future_energy_training.sb3.export import export_policy
    from future_energy_training.sb3.policy import LayoutPolicy
    from future_energy_training.sb3.vec_env import SelfPlayVecEnv
    from future_energy_training.self_play.user_collector import SelfPlayCollector, Steps

__all__ = [
    "Exploitation",
    "LayoutPolicy",
    "Retraining",
    "SelfPlayCollector",
    "SelfPlayVecEnv",
    "Steps",
    "TrainingSettings",
    "exploit",
    "export_policy",
    "make_settings",
    "resume",
    "train",
]

# Imported on first use, so that the command's `--help` can list the settings without torch.
_MODULE_OF = {
    "Exploitation": "runs.exploit",
    "LayoutPolicy": "sb3.policy",
    "Retraining": "runs.retraining",
    "SelfPlayCollector": "self_play.user_collector",
    "SelfPlayVecEnv": "sb3.vec_env",
    "Steps": "self_play.user_collector",
    "exploit": "runs.exploit",
    "export_policy": "sb3.export",
    "resume": "runs.train",
    "train": "runs.train",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"{__name__}.{_MODULE_OF[name]}:{name}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

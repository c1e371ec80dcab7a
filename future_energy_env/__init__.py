"""Reinforcement-learning environments for Future Energy, Power Grid and Powerline."""

from types import ModuleType

from future_energy_env.core.agent import Agent
from future_energy_env.core.batch import Batch, Playouts, Step
from future_energy_env.core.checking import check_game
from future_energy_env.core.game import Game
from future_energy_env.core.history import Event
from future_energy_env.core.house_rules.position import RuleState
from future_energy_env.core.house_rules.rule import HouseRule
from future_energy_env.core.plain.rules import GameRules
from future_energy_env.core.records import Record, load_record, load_state
from future_energy_env.core.registry import game_ids, generate_components, load_game
from future_energy_env.core.specs import make_agent
from future_energy_env.core.state import State, View
from future_energy_env.core.states import States, ViewBatch
from future_energy_env.envs.registration import aec_env, gym_env, register_environments
from future_energy_env.io.errors import (
    AgentError,
    DataError,
    IllegalActionError,
    InputError,
    MissingExtraError,
    OptionError,
    RuleError,
)
from future_energy_env.migrations import pickles as _old_pickles

__version__ = "0.3.0"

__all__ = [
    "Agent",
    "AgentError",
    "Batch",
    "DataError",
    "Event",
    "Game",
    "GameRules",
    "HouseRule",
    "IllegalActionError",
    "InputError",
    "MissingExtraError",
    "OptionError",
    "Playouts",
    "Record",
    "RuleError",
    "RuleState",
    "State",
    "States",
    "Step",
    "View",
    "ViewBatch",
    "aec_env",
    "check_game",
    "game_ids",
    "generate_components",
    "gym_env",
    "load_game",
    "load_record",
    "load_state",
    "make_agent",
]

_old_pickles.install()
_families = register_environments(__name__)


def __getattr__(name: str) -> ModuleType:
    """Each game's PettingZoo module, such as `future_energy_v0`."""
    if name not in _families:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _families[name]

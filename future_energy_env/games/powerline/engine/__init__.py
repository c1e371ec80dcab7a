"""Powerline's compiled rules. The compile cache is keyed on every file in this folder."""

from future_energy_env.games.powerline.engine.deal import resample, set_up
from future_energy_env.games.powerline.engine.decisions import list_legal, play
from future_energy_env.games.powerline.engine.observation import observe
from future_energy_env.games.powerline.engine.records import Position, Rules

__all__ = ["Position", "Rules", "list_legal", "observe", "play", "resample", "set_up"]

"""Future Energy's compiled rules. The compile cache is keyed on every file in this folder."""

from future_energy_env.games.future_energy.engine.deal import resample, set_up
from future_energy_env.games.future_energy.engine.decisions import list_legal, play
from future_energy_env.games.future_energy.engine.observation import observe
from future_energy_env.games.future_energy.engine.records import Position, Rules

__all__ = ["Position", "Rules", "list_legal", "observe", "play", "resample", "set_up"]

"""Power Grid's compiled rules. The compile cache is keyed on every file in this folder."""

from future_energy_env.games.power_grid.engine.deal import resample, set_up
from future_energy_env.games.power_grid.engine.decisions import list_legal, play
from future_energy_env.games.power_grid.engine.observation import observe
from future_energy_env.games.power_grid.engine.records import Position, Rules

__all__ = ["Position", "Rules", "list_legal", "observe", "play", "resample", "set_up"]

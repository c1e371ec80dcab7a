"""Powerline's rules, compiled by Numba.

Start at `planning.py`, where a seat places its workers. `rounds.py` builds the plans once all are
ready, and `scoring.py` has the points. `records.py` declares the state.
"""

from future_energy_env.games.powerline.engine.deal import resample, set_up
from future_energy_env.games.powerline.engine.decisions import list_legal, play
from future_energy_env.games.powerline.engine.observation import observe
from future_energy_env.games.powerline.engine.records import Position, Rules

__all__ = ["Position", "Rules", "list_legal", "observe", "play", "resample", "set_up"]

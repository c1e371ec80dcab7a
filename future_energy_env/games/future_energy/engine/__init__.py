"""Future Energy's rules, compiled by Numba.

Start at `decisions.py`, which lists the legal actions and plays one. `turns.py` has the order of
play, and a turn goes through `planning.py`, `routes.py` and `tiles.py`. `records.py` declares the
state.
"""

from future_energy_env.games.future_energy.engine.deal import resample, set_up
from future_energy_env.games.future_energy.engine.decisions import list_legal, play
from future_energy_env.games.future_energy.engine.observation import observe
from future_energy_env.games.future_energy.engine.records import Position, Rules

__all__ = ["Position", "Rules", "list_legal", "observe", "play", "resample", "set_up"]

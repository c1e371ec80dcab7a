"""Power Grid's rules, compiled by Numba.

Start at `decisions.py`, which lists the legal actions and plays one. `rounds.py` has the order of
play, and a round goes through `auction.py`, `fuel.py`, `network.py` and `power.py`. `records.py`
declares the state.

"The summary" is a French summary of the rules, which differs from the published ones in places.
`setup/options.py` has an option for each difference.
"""

from future_energy_env.games.power_grid.engine.deal import resample, set_up
from future_energy_env.games.power_grid.engine.decisions import list_legal, play
from future_energy_env.games.power_grid.engine.observation import observe
from future_energy_env.games.power_grid.engine.records import Position, Rules

__all__ = ["Position", "Rules", "list_legal", "observe", "play", "resample", "set_up"]

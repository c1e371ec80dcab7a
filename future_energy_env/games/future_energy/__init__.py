"""Future Energy, for 2 to 4 players, with its three modules. Start at `ruleset.py`."""

"""Power Grid, for 2 to 6 players, with the German and US maps. Start at `ruleset.py`."""

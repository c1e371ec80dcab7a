"""Powerline, for 1 to 6 players who plan at the same time. Start at `ruleset.py`."""

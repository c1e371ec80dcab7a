"""Games in plain Python. Start at `rules.py`, the class that a user writes.

`backend.py` plays it and `ruleset.py` names and shows it. `checks.py` plays it for `check_game`,
and `secrets.py` looks for leaked secrets.
"""

"""Games in plain Python. Start at `rules.py`, the class that a user writes.

`backend.py` plays it and `ruleset.py` names and shows it. `checks.py` is `check_game`, with its
search for leaked secrets in `secrets.py`.
"""

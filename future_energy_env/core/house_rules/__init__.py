"""House rules: changes to a compiled game, written in plain Python. Start with `rule.py`.

`backend.py` plays the game one decision at a time, and calls the rule between them. `position.py`
has what it keeps, and the `State` that the rule is given. `ruleset.py` presents the two as one
game, with `seating.py` for players who have changed places.
"""

"""How the game is shown to people and reported on.

`narration.py` words actions and events, `text.py` and `drawing/` show a position, `rules_text.py`
explains the rules, `guide.py` serves the browser table, and `balance_hooks.py` serves reports.
"""

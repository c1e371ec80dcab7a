"""The least that a compiled game needs. Start at `engine.py`."""

MOST_TAKEN = 3
MOST_STONES = 1000

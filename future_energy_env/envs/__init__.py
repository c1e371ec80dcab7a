"""PettingZoo, Gymnasium and OpenSpiel adapters, written once for all games.

Start at `aec.py`, PettingZoo's turn-based environment; `parallel.py` is its simultaneous one.
Gymnasium's are `single.py` and `vector.py`, which both play the opponents through `seats.py`.
`registration.py` gives each game its names in those libraries.
"""

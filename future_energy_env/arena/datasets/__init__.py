"""Games as data for imitation and offline learning. Start at `writing.write_dataset`.

`playing.py` has the agents play, on any workers. `decisions.py` replays those games into a row for
each decision. `writing.py` stores the rows as Parquet, and `episodes.py` as Minari episodes.
"""

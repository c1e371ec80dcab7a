"""Whole training runs. Start at `train.py`, which makes a `run.py` for each seed and stage.

`new_learner.py` and `imitation.py` begin a run, `curve.py` measures it, and `folder.py` stores it.
`exploit.py` and `retraining.py` are runs for one purpose.
"""

"""What meets Stable-Baselines3, in our trainer and in users' own scripts.

`policy.py` makes our network a MaskablePPO policy, and `export.py` writes a model as a policy file.
`vec_env.py` is for users' scripts alone: our trainer collects its games in `self_play/`.
"""

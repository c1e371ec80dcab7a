"""The training loop: collect a rollout, then update the network. Start at `learner.py`.

`collector.py` decides which games to play, from `variants.py` and `league.py`, and hands them to
`workers.py`. `games.py` plays them with a `snapshot.py` of the network. `gae.py` is the advantage
estimator. `rollout_buffer.py` holds the steps until Stable-Baselines3 has learnt from them.
`counts.py` counts what happened in the games. `user_collector.py` serves users' own loops.
"""

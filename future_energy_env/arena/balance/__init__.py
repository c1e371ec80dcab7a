"""Balance experiments: is a game fair, and what does a change to its rules do?

**To add a measure to the reports, edit `measures.py`.** Nothing else needs to change.

Playing starts at `run.run_balance`. `experiment` checks the request and lists the games to play,
`variants` makes the changed rules, `players` chooses who plays, and `tallies` counts what happens.

Analysis starts at `findings.analyse`, which reads the stored games. Each question has a module:
`health`, `effects`, `cards`, `agents`, `boards` and `tuning`. They return figures, never text.

`reports/` turns those figures into sentences, tables and charts, in modules of the same names.
"""

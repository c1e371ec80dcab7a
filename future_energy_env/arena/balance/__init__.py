"""Balance experiments: is a game fair, and what does a change to its rules do?

**To add a measure to the reports, edit `measures.py`.** Nothing else needs to change.

Playing starts at `run.run_balance`, which checks the request. `variants` makes the changed rules,
`players` chooses who plays, `experiment` lists games, `playing` has them played in order, and
`play/` is what the workers do with them.

Analysis starts at `findings.analyse`, which reads the stored games through `series`. Each question
has a module: `health`, `effects`, `cards`, `strategies`, `style`, `leaders`, `mixed_tables`,
`agents`, `boards` and `tuning`. They return figures, never text.

`reports/` turns those figures into sentences, tables and charts, in modules of the same names.
"""

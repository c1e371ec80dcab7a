"""What tournaments, balance experiments, evaluation and datasets share. It imports none of them.

A *run* plays *conditions* (rules and a line-up, on some deals) and keeps the games in one file.
Start with `run.py`:

Playing:    `run` takes `options` and hands tasks to the `pool`. There a `worker` seats the
            `players` by the `schedule`, plays, and counts events with `tallies`.
Storing:    `storage/` is the results file. `provenance` is what a result needs to be repeated.
Reporting:  `statistics`, `reports/`, and `results`, the base of what the user gets back.
"""

"""The results file, an SQLite database. Start with `schema.py`, its format.

`writer` adds games, and `roster` matches entrants when a run resumes. `reader` reads games for
analysis, and `export` turns them into CSV or Parquet. `database` opens the file for all of them.
"""

"""Everything that reads what an earlier release stored, and nothing else.

Each module serves one format, and turns its old form into today's. The reader of that format calls
it. `tests/migrations` opens the samples that each release made.
"""

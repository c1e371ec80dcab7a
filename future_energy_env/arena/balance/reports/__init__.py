"""The text, tables and charts of a balance report. Start at `summary.balance_report`.

Each module puts one part of `Findings` into words: a `*_answer` function returns its sentences for
the top of the report, and a `*_sections` function the detail below. No figure is worked out here,
and a new measure needs no change here: see `../measures.py`.
"""

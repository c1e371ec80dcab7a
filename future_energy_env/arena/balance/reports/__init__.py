"""The text, tables and charts of a balance report. Start at `summary.balance_report`.

Each module puts one part of `Findings` into words: a `*_answer` function returns its headline,
sentences and chart for the top of the report, and a `*_sections` function the detail below. They
get the game's own nouns from `wording`, and `stories` chooses what to say of a variant. A new
measure needs no change here: see `../measures.py`.
"""

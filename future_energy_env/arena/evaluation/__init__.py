"""How strong agents are. Start at `match.evaluate`, which plays each deal from every seat.

`benchmark.py` plays the frozen scenarios of `suites/`, and `crossplay.py` each agent against each
other, ranked by `nash.py`. Both play their matches through `fixtures.py`, which resumes them.
"""

"""Kernel templates: modules that `Unit` copies and compiles for each game or agent.

A global that is only annotated, such as `engine: Any`, is bound for each copy. The layers are
`entry_points.py` (a game's own rules), `decisions.py` (one game), and `kernels.py` (what Python
calls).
"""

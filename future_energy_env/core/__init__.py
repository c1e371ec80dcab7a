"""What every game shares. It names no game, and reaches the rules only through a `Backend`.

Start with `game.py` and `state.py`. A file imports only those listed after it:

- loading, saving and checking: `reviews`, `records`, `component_files`, `checking`, `registry`
- users' own rules: `house_rules` change a built-in game, and `plain` plays one written in Python
- `game`: the `Game` that users hold, which makes states and batches
- playing with agents: `restrictions`, `deciders`, `runner`, `copies`, `specs`, `agent`
- games in progress: `batch`, `states`, `restoring`, `forfeits`, `state`
- describing a game: `picture`, `text`, `history`, `definition`, `rule_vector`
- what a game supplies: `ruleset`, `balance_hooks`, `backend`, `layouts`
- boards and cards: `inventory_picture`, `inventory`, `boards`
- helpers: `user_rules`, `seeds`, `splitmix`, `threads`, `pickling`
"""

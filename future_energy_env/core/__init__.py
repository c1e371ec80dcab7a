"""What every game shares. It names no game, and reaches the rules only through a `Backend`.

Start with `game.py` and `state.py`. A file imports only those listed after it:

- loading and saving: `reviews`, `records`, `component_files`, `registry`
- `game`: the `Game` that users hold, which makes states and batches
- playing with agents: `deciders`, `runner`, `copies`, `specs`, `agent`
- games in progress: `batch`, `states`, `restoring`, `forfeits`, `state`
- describing a game: `picture`, `text`, `history`, `definition`, `rule_vector`
- what a game supplies: `ruleset`, `balance_hooks`, `backend`, `layouts`, `boards`
- helpers: `seeds`, `splitmix`, `threads`, `pickling`
"""

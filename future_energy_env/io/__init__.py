"""Reading, checking and writing files and users' input. It knows no game.

- `errors`: the exceptions that bad input raises. `checks`: arguments that are numbers or arrays.
- `files`: reading text, TOML and JSON (parsed by `notations`), and atomic writes. `locks` and
  `signals` keep writers apart, and clean up after one that is killed.
- `schema`: validation with pydantic, and KEY=VALUE settings. `shapes` describes a schema's types.
- `components`: a game's component file, with `per_seat` amounts, as TOML or in `workbooks`.
- `installed`: which modules are installed, and which are the user's own. `user_files` runs those.

Start with `files` for a new stored format, and with `components` for a game's data.
"""

"""A second, slow model of Future Energy, written from the rules without sight of the engine.

The model is `board`, `table`, `deal`, `routes`, `effects`, `planning`, `building`, `cards`,
`scoring` and `game`; none of them imports the package under test. Each step of a turn is a
generator that yields a `Decision` and is sent the name of the chosen move. The other modules play
the model and the engine side by side: `python -m tests.games.future_energy.reference`.
"""

"""Running other people's code: bots given as a file, a folder or a zip.

Start at `entrants`, which turns what a user names into an `Entrant`, and `confinement`, which
gives it its limits. `decider` then plays it through `programs` (any language, with `simulation`
for its lookahead) or `hosting` (a Python class); both use `process`, and `sandbox` where it is
confined. Outside tournaments, `loading` makes such a bot an ordinary `Agent` in the user's own
process.
"""

"""Running other people's code: bots given as a file, a folder or a zip. Start at `entrants`.

Entering:    `entrants` turns what a user names into an `Entrant`, with its `fingerprints`.
             `folders` and `unpacking` copy a folder or zip, and `transfer` sends files elsewhere.
Limits:      `confinement` decides who gets the `limits` and the `sandbox`.
Playing:     `decider` plays a bot through `programs` (any language, with `simulation` for its
             lookahead) or through `hosting` and `host` (a Python class). Both start a `process`,
             which has a `supervisor` and whose `memory` is watched. `diagnosis` explains faults.
No limits:   `loading` makes a bot an ordinary `Agent` in the user's own process, and `debugging`
             reruns one there.
"""

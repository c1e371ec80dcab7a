"""What a worker does with a balance experiment's games. Start with `tallies.BalanceTallier`.

`replays` plays finished games again, in full or from some move on. `course` counts how they went,
`restricted` plays them on under a restriction, and `endgames` tries a loser's other moves.
"""

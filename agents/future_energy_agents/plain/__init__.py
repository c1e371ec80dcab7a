"""How `greedy` and `mcts` play a `GameRules`, which has no compiled heuristic.

Both start from a position whose secrets have been redrawn, and draw further worlds from that.
"""

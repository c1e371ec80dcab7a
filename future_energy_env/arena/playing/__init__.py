"""Playing a run's games: who sits where, bots in their own processes, and workers."""

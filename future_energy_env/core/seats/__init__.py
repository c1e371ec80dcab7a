"""Who plays: agents, their names, the deciders that ask them, and the runner."""

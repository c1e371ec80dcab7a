"""Power Grid, the original edition, for 2 to 6 players."""

"""From stored games to figures with intervals, in memory that does not grow with the run."""

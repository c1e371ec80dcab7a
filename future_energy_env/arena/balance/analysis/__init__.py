"""From stored games to figures with intervals. Only `cards` needs more memory for more games."""

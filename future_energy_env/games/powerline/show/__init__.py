"""The game in words, pictures and reports."""

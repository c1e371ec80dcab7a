"""The results file: its format, writing it, reading it and exporting it."""

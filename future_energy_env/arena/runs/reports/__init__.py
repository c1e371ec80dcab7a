"""Findings in words, tables and plots, for a browser or a terminal."""

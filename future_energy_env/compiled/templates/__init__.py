"""Kernels written once, and compiled for each game or policy."""

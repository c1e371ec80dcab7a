"""Compiling with Numba. No other folder uses Numba's or llvmlite's internals."""

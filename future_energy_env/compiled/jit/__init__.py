"""Compiling with Numba. No other folder imports Numba or llvmlite.

Start at `declare.py` for `@rule` and `@kernel`, and at `unit.py` for how a game's kernels are
compiled and linked. `cache.py` and `digest.py` are the compile cache. `bits.py`, `columns.py`,
`tables.py`, `memory.py` and `vectors.py` are intrinsics that rules may call.

`cache.py`, `pipeline.py` and `unit.py` use parts of Numba that are not its public interface, each
with the gain that justifies it. That is why pyproject.toml bounds Numba's version.
"""

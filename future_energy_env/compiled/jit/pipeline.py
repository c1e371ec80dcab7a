"""Two changes to how Numba compiles rules. Both reach into its internals."""

import contextlib
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.np import arrayobj


class RulePipeline(Compiler):  # type: ignore[misc]
    """Compiles a rule only as far as LLVM IR, for kernels to inline.

    Numba would optimise each rule with all that it calls, and make machine code that never runs.
    With that, Future Energy's first start takes 1.9 times as long.
    """

    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = _LinkOnlyLibrary(codegen, function.__qualname__)
        return super().compile_extra(function)


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    # Python never calls a compiled rule, so there is no environment to register for it.
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        """Left to the kernel, which sees all of its rules at once."""

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


@contextlib.contextmanager
def without_wraparound() -> Iterator[None]:
    """Compile array accesses without the test for a negative index, as Cython's option does.

    That test slows playouts by 6 to 7%, and a batch by 4 to 12%. Without it, `NUMBA_BOUNDSCHECK=1`
    also catches an index of NONE, which would otherwise read the last item in silence.
    This patches Numba for the block. The caller holds its compiler lock, so nobody else sees it.
    """
    usual = arrayobj.fix_integer_index

    def plain(context: Any, builder: Any, kind: Any, index: Any, size: Any) -> Any:
        # Numba's own helpers are kept for other callers too. Those are the ones that may allocate.
        if context.enable_nrt:
            return usual(context, builder, kind, index, size)
        return context.cast(builder, index, kind, types.intp)

    arrayobj.fix_integer_index = plain
    try:
        yield
    finally:
        arrayobj.fix_integer_index = usual

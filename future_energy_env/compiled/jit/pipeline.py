"""Changes to how Numba compiles rules. All of them reach into its internals.

Most shorten a first start. A share in brackets is what Future Energy's would add without that one.
"""

import contextlib
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from llvmlite import ir
from llvmlite.binding import create_new_function_pass_manager
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typed_passes import NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes
from numba.np import arrayobj

_NEEDLESS_PASSES = InlineClosureLikes, NopythonRewrites


class RulePipeline(Compiler):  # type: ignore[misc]
    """Compiles a rule only as far as LLVM IR, for kernels to inline (90%).

    Numba would optimise each rule with all that it calls, and make machine code that never runs.
    """

    def compile_extra(self, function: Any) -> Any:
        library = _LinkOnlyLibrary if self._has_long_loops() else _ShortLoopLibrary
        self.state.library = library(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)

    def _has_long_loops(self) -> bool:
        """Whether the rule is `vectorised`, or takes floats and no record, as a network's does."""
        items = [kind.dtype if isinstance(kind, types.Array) else kind for kind in self.state.args]
        has_record = any(isinstance(item, types.Record) for item in items)
        return bool(self.state.flags.fastmath) or (types.float32 in items and not has_record)

    def define_pipelines(self) -> list[Any]:
        """Without the passes for closures and array expressions, which no rule has (5%)."""
        (manager,) = super().define_pipelines()
        manager.passes = [each for each in manager.passes if each[0] not in _NEEDLESS_PASSES]
        manager.finalize()
        return [manager]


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


class _ShortLoopLibrary(_LinkOnlyLibrary):
    """For a game's rules, whose loops run over a few seats or cards (over 10%)."""

    def add_ir_module(self, module: ir.Module) -> None:
        """Mark each loop as short, or LLVM would add wide and unrolled copies for long runs."""
        hints = [
            module.add_metadata(["llvm.loop.unroll.runtime.disable"]),
            module.add_metadata(["llvm.loop.isvectorized", ir.IntType(32)(1)]),
        ]
        for function in module.functions:
            passed = set()
            for block in function.blocks:
                passed.add(block)
                jump = block.terminator
                if any(isinstance(to, ir.Block) and to in passed for to in jump.operands):
                    loop = ir.MDValue(module, [], str(len(module.metadata)))
                    loop.operands = (loop, *hints)
                    jump.set_metadata("llvm.loop", loop)
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """Only enough to make the module small. The kernel optimises it in full."""
        module.data_layout = self._codegen._data_layout
        builder, passes = self._codegen._pass_builder(), create_new_function_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        for function in module.functions:
            if not function.is_declaration:
                passes.run(function, builder)


@contextlib.contextmanager
def patched_numba() -> Iterator[None]:
    """Patch Numba for the block. The caller holds its compiler lock, so nobody else sees that."""
    usual_index, usual_repr = arrayobj.fix_integer_index, types.Record.__repr__

    def without_wraparound(context: Any, builder: Any, kind: Any, index: Any, size: Any) -> Any:
        """An array access without the test for a negative index, as with Cython's option.

        That test slows playouts by 6 to 7%, and a batch by 4 to 12%. Without it,
        `NUMBA_BOUNDSCHECK=1` also catches an index of NONE, which would read the last item.
        """
        # Numba's own helpers are kept for other callers too. Those are the ones that may allocate.
        if context.enable_nrt:
            return usual_index(context, builder, kind, index, size)
        return context.cast(builder, index, kind, types.intp)

    def brief_repr(record: Any) -> str:
        """Numba would list all of a record's fields for each pass and each overload tried (9%)."""
        return f"Record(..., {next(reversed(record.fields))})"

    arrayobj.fix_integer_index, types.Record.__repr__ = without_wraparound, brief_repr
    try:
        yield
    finally:
        arrayobj.fix_integer_index, types.Record.__repr__ = usual_index, usual_repr

"""How rules are compiled: to LLVM IR only, for kernels to link in, and with plain indexes.

Numba would optimise each rule with all that it calls and make machine code of it, which is never
run. Like the cache, this reaches into Numba's internals, which is why its version is pinned.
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
from numba.np import arrayobj


def _hint_at_branches(module: ir.Module) -> None:
    """Tell LLVM that a game's loops are short, and its branches hard to guess.

    It would give each loop a wide form for long runs, and turn choices of a value into jumps.
    """
    hints = [
        module.add_metadata(["llvm.loop.unroll.runtime.disable"]),
        module.add_metadata(["llvm.loop.isvectorized", ir.IntType(32)(1)]),
    ]
    for function in module.functions:
        passed = set()
        for block in function.blocks:
            passed.add(block)
            jump = block.terminator
            if isinstance(jump, ir.ConditionalBranch):
                jump.set_metadata("unpredictable", module.add_metadata([]))
            if any(isinstance(to, ir.Block) and to in passed for to in jump.operands):
                loop = ir.MDValue(module, [], str(len(module.metadata)))
                loop.operands = (loop, *hints)
                jump.set_metadata("llvm.loop", loop)


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    # Python never calls a rule, so there is no environment to register for it.
    codegen = SimpleNamespace(set_env=lambda name, environment: None)
    has_short_loops = True

    def add_ir_module(self, module: ir.Module) -> None:
        if self.has_short_loops:
            _hint_at_branches(module)
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """Only enough to make the module small."""
        module.data_layout = self._codegen._data_layout
        builder, passes = self._codegen._pass_builder(), create_new_function_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        for function in module.functions:
            if not function.is_declaration:
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        """Left to the kernel, which sees all of its rules at once."""

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class RulePipeline(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = _LinkOnlyLibrary(codegen, function.__qualname__)
        self.state.library.has_short_loops = not self.state.flags.fastmath
        return super().compile_extra(function)


@contextlib.contextmanager
def without_wraparound() -> Iterator[None]:
    """What is compiled meanwhile counts no index from the end. Testing for that costs a tenth.

    The caller holds Numba's compiler lock, so nobody else's code is touched.
    """
    usual = arrayobj.fix_integer_index

    def plain(context: Any, builder: Any, kind: Any, index: Any, size: Any) -> Any:
        # Numba keeps its own helpers for later callers, apart by whether they may allocate.
        if context.enable_nrt:
            return usual(context, builder, kind, index, size)
        return context.cast(builder, index, kind, types.intp)

    arrayobj.fix_integer_index = plain
    try:
        yield
    finally:
        arrayobj.fix_integer_index = usual

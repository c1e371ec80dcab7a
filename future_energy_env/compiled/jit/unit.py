"""Compiling a template's kernels for one game or agent, and linking them to other such units."""

import contextlib
import functools
import importlib.util
import os
import subprocess
import sys
import types
from collections.abc import Callable, Iterator, Mapping
from typing import Any, get_args, get_type_hints

import llvmlite.binding
import numba
import numpy as np
from numba.core import cgutils
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin

from future_energy_env.compiled.jit.cache import compile_cached, create_folder
from future_energy_env.compiled.jit.declare import INTERPRETED
from future_energy_env.compiled.jit.digest import code_digest
from future_energy_env.compiled.jit.interpreted import interpret

_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}
_type_of = functools.cache(numba.from_dtype)
_layout_of = functools.cache(repr)


class Unit:
    """A fresh copy of a template module. Each `@kernel` is an attribute, compiled at first use.

    Args:
        owner: The game, or game and agent, as `future_energy_v0.greedy`.
        template: The name of the module to copy.
        records: The dtypes that the kernels' annotations name.
        bindings: Globals of the copy: modules of rules, or other units' `linked()`.
    """

    def __init__(
        self,
        owner: str,
        template: str,
        records: Mapping[str, np.dtype[Any]],
        bindings: Mapping[str, object] | None = None,
    ) -> None:
        spec = importlib.util.find_spec(template)
        assert spec is not None and spec.origin is not None and spec.loader is not None
        self._owner = owner
        self._records = records
        name = f"_future_energy_unit_{owner}_{template.rpartition('.')[2]}".replace(".", "_")
        self._module = types.ModuleType(name)
        namespace = vars(self._module)
        namespace.update(bindings or {}, __file__=spec.origin)
        exec(spec.loader.get_code(template), namespace)  # type: ignore[attr-defined]
        kernels = tuple(namespace[kernel] for kernel in self.kernel_names())
        self._digest = code_digest(kernels, tuple(map(_layout_of, records.values())))
        # Machine code is named for its module, and Numba imports that by name when it loads.
        self._module.__name__ = f"{name}_{self._digest}"
        sys.modules[self._module.__name__] = self._module
        for value in namespace.values():
            if isinstance(value, types.FunctionType) and value.__globals__ is namespace:
                value.__module__ = self._module.__name__
        self._linked: types.ModuleType | None = None

    def __getattr__(self, name: str) -> Callable[..., Any]:
        function = None if name.startswith("_") else getattr(self._module, name, None)
        if function is None or not hasattr(function, "is_kernel"):
            raise AttributeError(name)
        hints = get_type_hints(function, include_extras=True)
        takes = [hint for key, hint in hints.items() if key != "return"]
        if INTERPRETED:
            dispatcher = interpret(function, takes)
        else:
            signature = tuple(map(self._numba_type, takes))
            dispatcher = compile_cached(function, signature, self._owner, self._digest)
        setattr(self, name, dispatcher)
        return dispatcher

    def _numba_type(self, hint: Any) -> Any:
        if hint in _SCALARS:
            return _SCALARS[hint]
        _, item, *dimensions = get_args(hint)
        element = _type_of(self._records[item] if item in self._records else np.dtype(item))
        if not dimensions:
            return element
        return numba.types.Array(element, dimensions[0], "C", readonly=item == "rules")

    @functools.cached_property
    def unchecked(self) -> Any:
        """The kernels without Numba's dispatch on the types of their arguments.

        Only for arrays that the caller has made itself: one of the wrong type would be misread.
        With the dispatch, an AEC loop takes 15% longer and a `State` loop 23%.
        """
        return self if INTERPRETED else _Unchecked(self)

    def kernel_names(self) -> list[str]:
        return [name for name, each in vars(self._module).items() if hasattr(each, "is_kernel")]

    @contextlib.contextmanager
    def helped_by(self, code: str) -> Iterator[None]:
        """If none of this unit is cached, run `code` in a second process to compile part of it.

        That only saves time: whatever the process leaves undone is compiled here.
        """
        cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
        with contextlib.ExitStack() as stack:
            is_possible = not INTERPRETED and (len(cores) if cores else os.cpu_count() or 1) > 1
            if is_possible and sys.executable and create_folder(self._owner, self._digest):
                with contextlib.suppress(OSError):
                    helper = subprocess.Popen(
                        [sys.executable, "-c", f"import sys; sys.path[:] = sys.argv[1:]; {code}"]
                        + [str(path) for path in sys.path],
                        stdin=subprocess.DEVNULL,
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL,
                    )
                    stack.callback(stack.enter_context(helper).kill)
            yield

    def linked(self) -> types.ModuleType:
        """A module of all the kernels, which other units' compiled code can call by symbol.

        Calling them as Numba does would copy the game into every caller, and would need the LLVM IR
        that the cache leaves out.
        """
        if self._linked is None:
            linked = types.ModuleType(f"{self._module.__name__}_linked")
            for name in self.kernel_names():
                kernel, symbol = getattr(self, name), f"{linked.__name__}_{name}"
                setattr(linked, name, kernel if INTERPRETED else _link(kernel, symbol))
            self._linked = linked
        return self._linked


class _Unchecked:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit

    def __getattr__(self, name: str) -> Any:
        (compiled,) = getattr(self._unit, name).overloads.values()
        setattr(self, name, compiled.entry_point)
        return compiled.entry_point


def _link(dispatcher: Any, symbol: str) -> Callable[..., Any]:
    """A function that compiled code calls as the kernel's machine code, without inlining it."""
    (result,) = dispatcher.overloads.values()
    address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
    llvmlite.binding.add_symbol(symbol, address)

    def stand_in(*arguments: Any) -> Any:
        return dispatcher(*arguments)

    def emit_call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, returns, takes = context.call_conv, signature.return_type, signature.args
        function_type = convention.get_function_type(returns, takes)
        callee = cgutils.get_or_insert_function(builder.module, function_type, symbol)
        status, value = convention.call_function(builder, callee, returns, takes, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return value

    template = type(symbol, (ConcreteTemplate,), {"key": stand_in, "cases": [result.signature]})
    infer_global(stand_in, numba.types.Function(template))
    lower_builtin(stand_in, *result.signature.args)(emit_call)
    return stand_in

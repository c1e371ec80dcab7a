"""One agent object in several seats: who has the object itself, and how the others get copies."""

import contextlib
import copy
import functools
import sys
import types
import weakref
from collections import OrderedDict
from collections.abc import Collection, Iterator
from typing import Any, Self

import numpy as np

from future_energy_env.core.agent import Agent
from future_energy_env.io.installed import is_installed_class

# Classes go by package and name, so that none of them has to be imported.
# These hold weights, or what only training uses. Playing does not change them.
_SHARED = {
    ("torch", "Parameter"),
    ("torch", "Optimizer"),
    ("onnxruntime", "Session"),
    ("sklearn", "BaseEstimator"),
    ("xgboost", "Booster"),
    ("lightgbm", "Booster"),
}
_NETWORK, _TENSOR = ("torch", "Module"), ("torch", "Tensor")
_TRAINER = ("stable_baselines3", "BaseAlgorithm")
_PLAIN = (str, bytes, int, float, types.NoneType, np.ndarray, np.generic, np.random.Generator)
_CODE = (type, types.BuiltinFunctionType)


class Claim(weakref.ref[Agent]):
    """Says that `holder` is using an agent object, until it drops the claim or another is made.

    A claim is a weak reference, so it can be found from the agent and yet leaves no trace in it.
    """

    _holder: weakref.ref[Any] | None

    def __new__(cls, agent: Agent, holder: object) -> Self:
        return super().__new__(cls, agent)

    def __init__(self, agent: Agent, holder: object) -> None:
        for earlier in self._on(agent):
            earlier._holder = None
        self._holder = weakref.ref(holder)

    @staticmethod
    def _on(agent: Agent) -> list["Claim"]:
        return [each for each in weakref.getweakrefs(agent) if isinstance(each, Claim)]

    @staticmethod
    def holder_of(agent: Agent) -> Any:
        """Whoever claimed the agent last, or None."""
        return next((each._holder() for each in Claim._on(agent) if each._holder), None)

    def __reduce__(self) -> tuple[Any, ...]:
        return types.NoneType, ()  # a copy of the holder has not claimed anything


class GameIndices(weakref.ref[Agent]):
    """The lowest `size` values of `ViewBatch.game_index` that no other holder uses for an agent.

    Without it, two environments that share an object would mix up its memories of their games.
    Like a `Claim`, it is found from the agent, and ends when its holder drops it.
    """

    def __new__(cls, agent: Agent, size: int, first: int | None = None) -> Self:
        return super().__new__(cls, agent)

    def __init__(self, agent: Agent, size: int, first: int | None = None) -> None:
        self.size, self.first = size, first or 0
        if first is None:
            found = (each for each in weakref.getweakrefs(agent) if isinstance(each, GameIndices))
            for start, stop in sorted((e.first, e.first + e.size) for e in found if e is not self):
                if start < self.first + size:  # the gap before this range is too small
                    self.first = max(self.first, stop)

    def __reduce__(self) -> tuple[Any, ...]:
        return GameIndices, (self(), self.size, self.first)


def copy_agent(agent: Agent) -> Agent:
    """A deep copy that shares only weights, and what cannot be copied.

    A network is copied around its weights, since it may keep a recurrent state.
    """
    memo: dict[int, Any] = {}
    seen: dict[int, Any] = {}  # keeps what `memo` names alive, or another object could take its id
    _fill_memo(agent, memo, seen)
    closures = [each for each in seen.values() if isinstance(each, types.FunctionType)]
    cells = [pair for function in closures for pair in _copy_closure(function, memo)]
    copied = copy.deepcopy(agent, memo)
    for old, new in cells:
        new.cell_contents = copy.deepcopy(old.cell_contents, memo)
    return copied


def _captured(function: types.FunctionType) -> Iterator[tuple[types.CellType, Any]]:
    """The variables of a closure that hold an agent or a network."""
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # the variable is not set
            value = cell.cell_contents
            if isinstance(value, Agent) or not _classes_of(value).isdisjoint([_NETWORK, _TRAINER]):
                yield cell, value


def _copy_closure(
    function: types.FunctionType, memo: dict[int, Any]
) -> list[tuple[types.CellType, types.CellType]]:
    """`deepcopy` shares functions, so `lambda x: net(x)` would play with another seat's network.

    Returns each captured variable with its replacement, which is still to be filled.
    """
    pairs = [(cell, types.CellType()) for cell, _ in _captured(function)]
    new = {id(old): cell for old, cell in pairs}
    closure = tuple(new.get(id(cell), cell) for cell in function.__closure__ or ())
    twin = types.FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, closure
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    memo[id(function)] = functools.update_wrapper(twin, function)
    return pairs


def parts_of(thing: Any) -> list[Any]:
    """What an object is made of, as `copy` and `pickle` see it. Raises if they cannot."""
    if type(thing) is dict:
        return [*thing, *thing.values()]
    if type(thing) in (list, tuple, set, frozenset):
        return list(thing)
    if isinstance(thing, Agent):
        return [thing.__getstate__()]
    reduced = thing.__reduce_ex__(4)
    parts = () if isinstance(reduced, str) else reduced[1:]
    return [list(part) if isinstance(part, Iterator) else part for part in parts]


def _classes_of(thing: Any) -> set[tuple[str, str]]:
    return {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(thing).__mro__}


def _fill_memo(thing: Any, memo: dict[int, Any], seen: dict[int, Any]) -> bool:
    """Put in `deepcopy`'s memo what it must not copy itself.

    Returns whether the thing holds something that cannot be copied.
    """
    if isinstance(thing, _PLAIN + _CODE) or id(thing) in seen:
        return False
    if isinstance(thing, types.FunctionType):
        for _, value in _captured(thing):
            seen[id(thing)] = thing
            _fill_memo(value, memo, seen)
        return False
    if type(thing) in (dict, OrderedDict, set) and not thing:  # each layer of a network has many
        return False
    seen[id(thing)] = thing
    classes = set() if isinstance(thing, Agent) else _classes_of(thing)
    if not classes.isdisjoint(_SHARED):
        memo[id(thing)] = thing
        return False
    if _TENSOR in classes:  # `deepcopy` refuses one that was computed with gradients on
        memo[id(thing)] = thing.detach().clone()
        return False
    if _TRAINER in classes:  # its networks play; its environment, buffers and logger do not
        for part in vars(thing).values():
            if _NETWORK in _classes_of(part):
                _fill_memo(part, memo, seen)
            else:
                memo.setdefault(id(part), part)
        return False
    try:
        if _NETWORK in classes and not _is_script(thing):
            parts = [vars(thing)]
        elif hasattr(thing, "__deepcopy__") and not isinstance(thing, Agent):
            copy.deepcopy(thing, dict(memo))
            return False
        else:
            parts = parts_of(thing)
    except Exception:  # each library refuses in its own way
        pass
    else:
        is_stuck = sum(_fill_memo(part, memo, seen) for part in parts) > 0
        # A library's object that holds a lock or a socket, such as a client, is shared whole.
        # A container, a network or the user's own object is copied around it: it may be a memory.
        is_holder = isinstance(thing, Agent | Collection | types.SimpleNamespace | types.MethodType)
        if not is_stuck or is_holder or _NETWORK in classes or not is_installed_class(type(thing)):
            return is_stuck
    memo[id(thing)] = thing
    return True


def _is_script(network: Any) -> bool:
    """A TorchScript module keeps its attributes in C++, and is copied whole."""
    return isinstance(network, sys.modules["torch"].jit.ScriptModule)

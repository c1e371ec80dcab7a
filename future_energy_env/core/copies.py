"""Copying an agent for a further seat: deeply, but sharing models and what cannot be copied."""

import copy
import types
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from future_energy_env.core.agent import Agent
from future_energy_env.io.installed import is_installed_class

# By package and name, so that none of them has to be imported.
_MODELS = {
    ("torch", "Module"),
    ("stable_baselines3", "BaseAlgorithm"),
    ("onnxruntime", "Session"),
    ("sklearn", "BaseEstimator"),
    ("keras", "Layer"),
    ("flax", "Module"),
    ("xgboost", "Booster"),
    ("lightgbm", "Booster"),
}
_PLAIN = (str, bytes, int, float, types.NoneType, np.ndarray, np.generic, np.random.Generator)
_CODE = (type, types.FunctionType, types.BuiltinFunctionType)


def copy_agent(agent: Agent) -> Agent:
    shared: dict[int, Any] = {}
    _find_shared(agent, shared, {})
    return copy.deepcopy(agent, shared)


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


def _is_model(thing: Any) -> bool:
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(thing).__mro__}
    return not kinds.isdisjoint(_MODELS) and not isinstance(thing, Agent)


def _find_shared(thing: Any, shared: dict[int, Any], seen: dict[int, Any]) -> bool:
    """Returns whether the thing holds something that cannot be copied."""
    if isinstance(thing, _PLAIN + _CODE) or id(thing) in seen:
        return False
    seen[id(thing)] = thing  # kept, or a later object could take its id
    if _is_model(thing):
        shared[id(thing)] = thing
        return False
    try:
        if hasattr(thing, "__deepcopy__") and not isinstance(thing, Agent):
            copy.deepcopy(thing, dict(shared))
            return False
        parts = parts_of(thing)
    except Exception:  # each library refuses in its own way
        pass
    else:
        is_stuck = sum(_find_shared(part, shared, seen) for part in parts) > 0
        # A library's client is shared whole. The user's own holder is not: it may be a memory.
        is_holder = isinstance(thing, Agent | Collection | types.SimpleNamespace | types.MethodType)
        if not is_stuck or is_holder or not is_installed_class(type(thing)):
            return is_stuck
    shared[id(thing)] = thing
    return True

"""Pickling a user's own classes for workers and sandboxes, which cannot import them."""

import contextlib
import functools
import io
import marshal
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from types import CodeType
from typing import Any

import cloudpickle

from future_energy_env.io.installed import is_installed_class

_CACHED_FUNCTION = type(functools.cache(len))
_LOCK = threading.RLock()  # cloudpickle's registry belongs to the whole process


@contextlib.contextmanager
def by_value(modules: Iterable[str]) -> Iterator[None]:
    """Within the block, pickles hold the code of these modules rather than their names."""
    with _LOCK, contextlib.ExitStack() as exits:
        for name in (sys.modules.keys() & modules) - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            exits.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        yield


def dumps(value: Any) -> bytes:
    _Pickler(pickled := io.BytesIO()).dump(value)
    return pickled.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, _CACHED_FUNCTION) and not is_installed_class(thing):
            return _cached_again, (thing.__wrapped__, thing.cache_parameters())
        if isinstance(thing, functools.cached_property):  # it holds a lock in Python 3.11
            return functools.cached_property, (thing.func,), {"attrname": thing.attrname}
        if isinstance(thing, CodeType):  # cloudpickle drops its file's name, which errors give
            return marshal.loads, (marshal.dumps(thing),)
        return super().reducer_override(thing)


def _cached_again(function: Any, parameters: Mapping[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)

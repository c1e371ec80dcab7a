"""Copying, sending and saving the values that a user's rules keep, such as a position.

They may hold instances of the user's own classes, which `pickle` cannot import by name. So each
function takes `RuleCode.classes`.
"""

import collections
import copy
import enum
import fractions
import io
import pickle
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from future_energy_env.io.errors import DataError, RuleError

Classes = Mapping[str, Any]  # the functions too

_ATOMS = frozenset({int, float, str, bool, type(None)})
_TAG = "@"
_MAX_TEXT_ARRAY = 64 << 20  # bytes; a short file could otherwise ask for gigabytes of padding
_FROZEN: Classes = {"tuple": tuple, "frozenset": frozenset}
_CONTAINERS: Classes = {
    kind.__name__: kind
    for kind in (
        *(list, set, dict, bytearray),
        *(collections.deque, collections.Counter, collections.OrderedDict, collections.defaultdict),
    )
}
_FACTORIES = {kind.__name__: kind for kind in (int, float, bool, str, list, set, dict)}


def clone(value: Any, memo: dict[int, Any] | None = None) -> Any:
    """`copy.deepcopy`, but several times as fast for lists and dicts."""
    kind, memo = type(value), {} if memo is None else memo
    if id(value) in memo:
        return memo[id(value)]
    if kind is dict:
        if not _ATOMS.issuperset(map(type, value)):
            return copy.deepcopy(value, memo)
        parts: Iterable[tuple[Any, Any]] = value.items()
    elif kind is list:
        parts = enumerate(value)
    else:
        return copy.deepcopy(value, memo)
    memo[id(value)] = twin = value.copy()
    if _ATOMS.issuperset(map(type, value.values() if kind is dict else value)):
        return twin
    for key, part in parts:
        if type(part) not in _ATOMS:
            twin[key] = clone(part, memo)
    return twin


def to_bytes(value: Any, classes: Classes) -> bytes:
    """For another process of ours. Files use `to_json`."""
    names = {id(kind): name for name, kind in classes.items()}

    class Pickler(pickle.Pickler):
        def persistent_id(self, thing: Any) -> str | None:
            return names.get(id(thing))

    Pickler(raw := io.BytesIO()).dump(value)
    return raw.getvalue()


def from_bytes(raw: bytes, classes: Classes) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, name: Any) -> Any:
            return classes[name]

    return Unpickler(io.BytesIO(raw)).load()


def to_json(value: Any, classes: Classes, keeps_order: bool = True) -> Any:
    """JSON data from which `from_json` makes an equal value.

    What JSON has is kept as it is. Anything else is a table with its type under "@". A list or an
    object that occurs twice is written once, so that it is one object again afterwards. Without
    `keeps_order` the data is only for reading, and leaves out what is there to keep that and order.
    """
    numbers: dict[int, int] = {}
    names = {id(kind): name for name, kind in classes.items()}

    def each(values: Iterable[Any]) -> list[Any]:
        return [write(value) for value in values]

    def write(value: Any) -> Any:
        kind = type(value)
        name = kind.__qualname__
        if kind in _ATOMS:
            return value
        if id(value) in names:
            return {_TAG: "defined", "name": names[id(value)]}
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            return {_TAG: "number", "dtype": value.dtype.str, "value": value.item()}
        if kind is fractions.Fraction:
            return {_TAG: "fraction", "items": list(value.as_integer_ratio())}
        if kind is range:
            return {_TAG: "range", "items": [value.start, value.stop, value.step]}
        if kind is bytes:
            return {_TAG: "bytes", "value": value.hex()}
        is_known = kind in (classes.get(name), _FROZEN.get(name), _CONTAINERS.get(name))
        if not is_known and not (kind is np.ndarray and value.dtype.kind in "biufU"):
            raise RuleError(f"a value of the type {name} cannot be saved; use plain data instead")
        if isinstance(value, enum.Enum):
            return {_TAG: name, "value": write(value.value)}
        if isinstance(value, tuple | frozenset):
            return {_TAG: name, "items": each(_in_order(value))}
        if id(value) in numbers and keeps_order:
            return {_TAG: "same", "number": numbers[id(value)]}
        numbers[id(value)] = len(numbers)
        if kind is list:
            return each(value)
        if kind is np.ndarray:
            described = {"dtype": value.dtype.str, "shape": list(value.shape)}
            return {_TAG: "array", **described, "items": value.ravel().tolist()}
        if kind is dict and all(type(key) is str and key != _TAG for key in value):
            # A program that handles the file may sort the keys, and the rules may rely on order.
            order = {} if list(value) == sorted(value) or not keeps_order else {_TAG: list(value)}
            return {key: write(part) for key, part in value.items()} | order
        written: dict[str, Any] = {_TAG: name}
        if isinstance(value, collections.defaultdict):
            written["default"] = getattr(value.default_factory, "__name__", None)
            if _FACTORIES.get(written["default"]) is not value.default_factory:
                raise RuleError("a defaultdict can be saved only if it makes a built-in type")
        if isinstance(value, collections.deque):
            written["maxlen"] = value.maxlen
        if isinstance(value, dict):
            written["pairs"] = [each(pair) for pair in value.items()]
        elif isinstance(value, tuple(_CONTAINERS.values())):
            written["items"] = each(_in_order(value))
        if name in classes:
            written["fields"] = [[key, write(part)] for key, part in fields_of(value).items()]
        return written

    try:
        return write(value)
    except RecursionError:
        raise RuleError("a value is nested too deeply to be saved; keep it in a list") from None


def _in_order(values: Any) -> Any:
    return sorted(values, key=repr) if isinstance(values, set | frozenset) else values


def fields_of(value: Any) -> dict[str, Any]:
    """An object's attributes, whether it keeps them in a `__dict__` or in slots."""
    state: Any = object.__getstate__(value)
    parts = state if isinstance(state, tuple) else (state,)
    return {key: field for part in parts for key, field in (part or {}).items()}


def from_json(data: Any, classes: Classes) -> Any:
    """The value that `to_json` described. Objects are filled in, without calling a constructor."""
    made: list[Any] = []

    def kept(value: Any) -> Any:
        made.append(value)
        return value

    def read(data: Any) -> Any:
        if isinstance(data, list):
            (items := kept([])).extend(map(read, data))
            return items
        if not isinstance(data, dict):
            return data
        if not isinstance(name := data.get(_TAG, sorted(data)), str):
            # Someone who edits the file may add or remove a key, and leave their order as it is.
            keys = [key for key in dict.fromkeys([*name, *data]) if key in data and key != _TAG]
            (table := kept({})).update((key, read(data[key])) for key in keys)
            return table
        if name in classes or name in _FROZEN or name in _CONTAINERS:
            return instance({**_FROZEN, **_CONTAINERS, **classes}[name], data)
        if name == "defined":
            return classes[data["name"]]
        if name == "same":
            return made[data["number"]]
        if name == "bytes":
            return bytes.fromhex(data["value"])
        if name in ("range", "fraction"):
            return (range if name == "range" else fractions.Fraction)(*map(int, data["items"]))
        if (dtype := np.dtype(data["dtype"])).kind not in "biufU" or dtype.itemsize > 4096:
            raise ValueError(f"an array cannot hold {dtype}")
        if name == "number":
            return dtype.type(data["value"])
        if not 0 < dtype.itemsize * max(1, np.array(data["items"], object).size) <= _MAX_TEXT_ARRAY:
            raise ValueError(f"an array of {dtype} is too large")
        return kept(np.array(data["items"], dtype).reshape(data["shape"]))

    def instance(kind: Any, data: Mapping[str, Any]) -> Any:
        if issubclass(kind, enum.Enum):
            return kind(read(data["value"]))
        bases = (*_FROZEN.values(), *_CONTAINERS.values(), object)
        base: Any = next(each for each in kind.__mro__ if each in bases)
        if base in _FROZEN.values():
            return base.__new__(kind, map(read, data["items"]))
        value = kept(base.__new__(kind))
        if base is collections.defaultdict and data["default"]:
            value.default_factory = _FACTORIES[data["default"]]
        for key, part in data.get("pairs", ()):
            base.__setitem__(value, read(key), read(part))
        if "items" in data:
            limit = [data["maxlen"]] if base is collections.deque else []
            base.__init__(value, list(map(read, data["items"])), *limit)
        for key, part in data.get("fields", ()) if kind in classes.values() else ():
            object.__setattr__(value, key, read(part))
        return value

    try:
        return read(data)
    except Exception as error:  # NumPy and the user's classes can raise anything
        raise DataError(f"position: is damaged ({type(error).__name__}: {error!s:.100})") from None

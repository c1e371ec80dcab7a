"""How training settings are spelt in TOML, which lacks None and some of Python's containers."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import tomlkit

from future_energy_env.io.files import PathLike, read_toml

OPTIONS = ("game_options", "options")  # keys whose values are arguments of `load_game`
_NONE = {"none": True}


def read_settings(file: PathLike) -> dict[str, Any]:
    return {key: _replaced(value, _NONE, None) for key, value in read_toml(file).items()}


def settings_text(settings: dict[str, Any]) -> str:
    data = _replaced(settings, None, _NONE)
    parts = [data, *data["stages"]]
    parts += [variant for part in parts for variant in part.get("variants", [])]
    for options in (part[key] for part in parts for key in OPTIONS if key in part):
        if "overrides" in options:
            # Their order counts, and only an inline table keeps it.
            given, options["overrides"] = options["overrides"], tomlkit.inline_table()
            options["overrides"].update(given)
    return tomlkit.dumps(data)


def as_data(value: Any) -> Any:
    """What `load_game` would take, in the types that a file can hold."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): as_data(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range | set | frozenset):
        return [as_data(each) for each in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _replaced(data: Any, old: Any, new: Any) -> Any:
    if data == old:
        return new
    if isinstance(data, dict):
        return {key: _replaced(value, old, new) for key, value in data.items()}
    return [_replaced(value, old, new) for value in data] if isinstance(data, list) else data


def flattened(table: Any) -> Any:
    """With dotted keys. TOML reads such a key, unless it is quoted, as tables within tables."""
    if not isinstance(table, Mapping):
        return table
    flat: dict[str, Any] = {}
    for key, value in table.items():
        inner = flattened(value) if isinstance(value, Mapping) else None
        flat |= {f"{key}.{name}": each for name, each in inner.items()} if inner else {key: value}
    return flat

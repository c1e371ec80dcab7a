"""Component files: reading one, and changing values in it by dotted keys."""

import copy
import functools
import os
import tomllib
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any, ClassVar, Protocol

from future_energy_env.core.input.errors import DataError, OptionError, unknown
from future_energy_env.core.input.files import PathLike, blaming, check_version, read_toml
from future_energy_env.core.input.schema import Schema, Whole, fold, validate

COMPONENTS_FORMAT = 1

ComponentSource = PathLike | Mapping[str, Any] | None


class BaseComponents(Schema):
    """A game's component file."""

    format: Whole
    game: str


class HasComponents(Protocol):
    """What this file needs to know of a `Ruleset`."""

    components_schema: ClassVar[type[BaseComponents]]
    component_file: ClassVar[Path]

    @classmethod
    def game_id(cls) -> str: ...


def load_components(
    ruleset: type[HasComponents],
    source: ComponentSource,
    overrides: Mapping[str, Any] | None = None,
) -> BaseComponents:
    """The components in a file or a dict, or the shipped ones, with the overrides applied."""
    if source is None:
        components = _shipped(ruleset)
    elif isinstance(source, Mapping):
        with blaming("components"):
            components = _validated(ruleset, source)
    elif isinstance(source, str | os.PathLike):
        data = read_toml(source)
        with blaming(source):
            components = _validated(ruleset, data)
    else:
        raise OptionError(f"components must be a file's path or a dict, not {source!r:.60}")
    if overrides is None:
        return components
    if not isinstance(overrides, Mapping):
        raise OptionError(f'overrides must be a dict like {{"a.b": 2}}, not {overrides!r:.60}')
    data = components.model_dump(mode="json")
    for key, value in overrides.items():
        set_value(data, str(key), copy.deepcopy(value))
    try:
        return _validated(ruleset, data)
    except DataError as error:
        raise OptionError(f"with the overrides: {error}") from None


@functools.cache
def _shipped(ruleset: type[HasComponents]) -> BaseComponents:
    # Known to be UTF-8, so start-up is spared the decoder that users' files need.
    with blaming(ruleset.component_file):
        return _validated(ruleset, tomllib.loads(ruleset.component_file.read_text("utf-8")))


def _validated(ruleset: type[HasComponents], data: Mapping[str, Any]) -> BaseComponents:
    header = {fold(key): value for key, value in data.items()}
    check_version(header.get("format"), COMPONENTS_FORMAT)
    if fold(header.get("game")) != ruleset.game_id():
        raise DataError(f"game: expected {ruleset.game_id()!r}, found {header.get('game')!r:.60}")
    components = validate(ruleset.components_schema, data)
    return components.model_copy(update={"game": ruleset.game_id()})


def set_value(data: Any, dotted_key: str, value: Any, may_add: bool = False) -> None:
    """Set `a.b.2.c` in nested tables and lists. Without `may_add` the last key must exist too."""
    *parents, last = dotted_key.split(".")
    for part in parents:
        data = data[_find(data, part, dotted_key)]
    is_new = may_add and isinstance(data, Mapping) and fold(last) not in map(fold, data)
    data[fold(last) if is_new else _find(data, last, dotted_key)] = value


def _find(data: Any, part: str, dotted_key: str) -> Any:
    keys: list[Any] = []
    if isinstance(data, MutableMapping):
        keys = list(data)
    elif isinstance(data, list):
        keys = list(range(len(data)))
    for key in keys:
        if fold(key) == fold(part):
            return key
    raise OptionError(f"{dotted_key}: {unknown('key', part, keys)}")

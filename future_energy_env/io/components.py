"""Component files: reading one, and changing values in it by dotted keys."""

import contextlib
import copy
import functools
import os
import re
import tomllib
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

from pydantic import model_validator

from future_energy_env.io.component_faults import MOST_FAULTS, all_faults
from future_energy_env.io.errors import DataError, OptionError, unknown
from future_energy_env.io.files import PathLike, check_version, errors_from, read_toml
from future_energy_env.io.per_seat import for_each_seat, per_seat_keys
from future_energy_env.io.schema import Name, Schema, Whole, fold, numbered, validate
from future_energy_env.io.workbooks.cells import is_workbook
from future_energy_env.io.workbooks.reading import Workbook

COMPONENTS_FORMAT = 2
_OTHER_SPREADSHEETS = {
    **dict.fromkeys((".csv", ".tsv"), "a CSV file holds one table, but components need several"),
    **dict.fromkeys(
        (".xls", ".xlsb", ".xlsm", ".fods", ".numbers"), "this kind of workbook is not handled"
    ),
}

ComponentSource = PathLike | Mapping[str, Any] | None


class BaseComponents(Schema):
    """A game's component file."""

    # The tables whose order matters, since action ids, observations and deals depend on it.
    numbered_tables: ClassVar[tuple[str, ...]] = ()

    format: Whole
    game: str
    # Each such table's names in order, since programs that handle JSON and TOML may sort keys.
    numbering: dict[Name, list[Name]] = {}  # noqa: RUF012 (pydantic copies it)

    @model_validator(mode="after")
    def _apply_numbering(self) -> Self:
        """Order each table as `numbering` lists it. If the names differ, keep its own order."""
        table_of = numbered("numbered table", self.numbered_tables)
        listed = {table_of(key, "numbering"): names for key, names in self.numbering.items()}
        tables = {}
        for index, key in enumerate(self.numbered_tables):
            entries, order = list(getattr(self, key).items()), [*map(fold, listed.get(index, ()))]
            if sorted(order) == sorted(fold(name) for name, _ in entries):
                entries.sort(key=lambda entry: order.index(fold(entry[0])))
            tables[key] = dict(entries)
        numbering = {key: list(table) for key, table in tables.items()}
        vars(self).update(tables, format=COMPONENTS_FORMAT, numbering=numbering)
        return self


class HasComponents(Protocol):
    """The part of a `Ruleset` that this module needs."""

    components_schema: ClassVar[type[BaseComponents]]
    component_file: ClassVar[Path | None]

    @classmethod
    def game_id(cls) -> str: ...


def load_components(
    ruleset: type[HasComponents],
    source: ComponentSource,
    overrides: Mapping[str, Any] | None = None,
    seats: int = 0,
) -> BaseComponents:
    """The components in a file or a dict, or the shipped ones, with the overrides applied.

    With the number of `seats`, an override may change one seat's share of a starting amount.
    """
    if source is None:
        components = _shipped(ruleset)
    elif isinstance(source, ruleset.components_schema):
        components = source
    elif isinstance(source, Mapping):
        with errors_from("components"):
            components = _validated(ruleset, source)
    elif isinstance(source, str | os.PathLike):
        components = _from_file(ruleset, source)
    else:
        raise OptionError(f"components must be a file's path or a dict, not {source!r:.60}")
    if overrides is None:
        return components
    if not isinstance(overrides, Mapping):
        raise OptionError(f'overrides must be a dict like {{"a.b": 2}}, not {overrides!r:.60}')
    data = components.model_dump(mode="json", exclude={"numbering"})
    per_seat = per_seat_keys(ruleset.components_schema) if seats else []
    for key, value in overrides.items():
        if tuple(parents := fold(key).split(".")[:-1]) in per_seat:
            table, name = parents
            # An earlier override may have replaced the whole table.
            if isinstance(amounts := data[table], dict) and name in amounts:
                amounts[name] = for_each_seat(f"{table}.{name}", amounts[name], seats)
        set_value(data, str(key), copy.deepcopy(value))
    try:
        components = _validated(ruleset, data)
    except DataError as error:
        raise OptionError(f"with the overrides: {error}") from None
    # Equal amounts become one number again, so that equal games have equal descriptions.
    for table, name in per_seat:
        amount = getattr(getattr(components, table), name)
        if isinstance(amount, list) and amount == amount[:1] * seats:
            vars(getattr(components, table))[name] = amount[0]
    return components


def game_named_in(path: PathLike) -> Any:
    opened = _open(path)
    with errors_from(path):
        return _header(opened).get("game", "")


def refuse_other_spreadsheets(path: PathLike) -> None:
    if (suffix := Path(path).suffix.lower()) in _OTHER_SPREADSHEETS:
        raise DataError(f"{path}: {_OTHER_SPREADSHEETS[suffix]}; use .xlsx or .ods")


def _open(path: PathLike) -> Workbook | dict[str, Any]:
    refuse_other_spreadsheets(path)
    return Workbook(path) if is_workbook(path) else read_toml(path)


def _from_file(ruleset: type[HasComponents], path: PathLike) -> BaseComponents:
    """Its error has a line for each fault in the file."""
    shipped_file(ruleset)  # raises for a game that has no component file
    opened, schema = _open(path), ruleset.components_schema
    book = opened if isinstance(opened, Workbook) else None
    with errors_from(path):
        _check_header(ruleset, opened)
    data = opened.data(schema) if isinstance(opened, Workbook) else opened
    if not (book and book.faults):
        with contextlib.suppress(DataError):
            return _validated(ruleset, data)
    shipped = _shipped(ruleset).model_dump(mode="json")
    if book is None:
        faults = all_faults(schema, data, shipped)
    else:
        faults = book.located(all_faults(schema, data, shipped, book.unread) if data else [])
    lines = [f"{path}: {fault}" for fault in faults[:MOST_FAULTS]]
    if len(faults) > 1:
        # Where the nearest name is given, a list of all the others would only bury it.
        lines = [re.sub(r"\?\); allowed: .*", "?)", line) for line in lines]
        more = ", and there are more" * (len(faults) > MOST_FAULTS)
        lines.append(f"That makes {len(lines)} faults{more}.")
    raise DataError("\n".join(lines))


def shipped_file(ruleset: type[HasComponents]) -> Path:
    """Raises `OptionError` for a game that has no component file."""
    if ruleset.component_file is None:
        raise OptionError(
            f"{ruleset.game_id()} has no component file. To vary a number, make it an option: "
            "an annotated field of the game's class, which --set and --vary then take"
        )
    return ruleset.component_file


@functools.cache
def _shipped(ruleset: type[HasComponents]) -> BaseComponents:
    if ruleset.component_file is None:
        return _validated(ruleset, {"format": COMPONENTS_FORMAT, "game": ruleset.game_id()})
    # It is known to be UTF-8, which saves importing the decoder for users' files at start-up.
    with errors_from(ruleset.component_file):
        return _validated(ruleset, tomllib.loads(ruleset.component_file.read_text("utf-8")))


def _header(data: Workbook | Mapping[str, Any]) -> dict[str, Any]:
    """At least the keys "format" and "game", in lower case, if the data has them."""
    top = data.header() if isinstance(data, Workbook) else data
    return {fold(key): value for key, value in top.items()}


def _check_header(ruleset: type[HasComponents], data: Workbook | Mapping[str, Any]) -> None:
    header = _header(data)
    check_version(header.get("format"), COMPONENTS_FORMAT)
    if fold(header.get("game")) != ruleset.game_id():
        raise DataError(f"game: expected {ruleset.game_id()!r}, found {header.get('game')!r:.60}")


def _validated(ruleset: type[HasComponents], data: Mapping[str, Any]) -> BaseComponents:
    _check_header(ruleset, data)
    components = validate(ruleset.components_schema, data)
    return components.model_copy(update={"game": str(ruleset.game_id())})


def get_value(data: Any, dotted_key: str) -> Any:
    """The value at `a.b.2.c` in nested tables and lists."""
    for part in dotted_key.split("."):
        data = data[_find(data, part, dotted_key)]
    return data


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

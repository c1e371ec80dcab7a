"""Exporting a game's commented component file, and checking an edited one."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import tomlkit

from future_energy_env.core.inventory import Inventory
from future_energy_env.core.registry import find_ruleset, load_game
from future_energy_env.io.components import (
    game_named_in,
    load_components,
    refuse_other_spreadsheets,
    set_value,
    shipped_file,
)
from future_energy_env.io.errors import DataError, OptionError
from future_energy_env.io.files import PathLike, errors_from, write_text
from future_energy_env.io.per_seat import per_seat_keys
from future_energy_env.io.schema import fold
from future_energy_env.io.workbooks.cells import is_workbook
from future_energy_env.io.workbooks.writing import write_workbook

_NUMBERING = """
# The order in which entries are numbered, should a program sort this file's keys. These lists need
# no editing: a table whose names differ from its list is numbered in the order it is written in.
"""


def export_components(game: str, overrides: Mapping[str, Any] | None = None) -> str:
    """The text of the shipped file, with the overrides written in and its comments kept."""
    ruleset = find_ruleset(game)
    text = shipped_file(ruleset).read_text(encoding="utf-8")
    components = _with_overrides(game, overrides)
    if overrides:
        document, per_seat = tomlkit.parse(text), per_seat_keys(ruleset.components_schema)
        for key, value in overrides.items():
            if tuple(path := fold(key).split(".")[:2]) in per_seat:
                key, value = ".".join(path), components[path[0]][path[1]]
            set_value(document, key, _as_toml_item(value), may_add=True)
        text = tomlkit.dumps(document)
    return text + _NUMBERING + tomlkit.dumps({"numbering": components["numbering"]})


def write_components(path: PathLike, game: str, overrides: Mapping[str, Any] | None = None) -> None:
    """Write the components as a workbook or as TOML, according to the file's suffix."""
    refuse_other_spreadsheets(path)
    if not is_workbook(path):
        write_text(path, export_components(game, overrides))
        return
    schema = find_ruleset(game).components_schema
    write_workbook(path, schema, _with_overrides(game, overrides), export_components(game))


def _with_overrides(game: str, overrides: Mapping[str, Any] | None) -> dict[str, Any]:
    """An override of one seat's amount makes a list for the default number of players."""
    ruleset = find_ruleset(game)
    seats = ruleset.options_schema.model_validate({}).num_players
    return load_components(ruleset, None, overrides or None, seats).model_dump(mode="json")


def _as_toml_item(value: Any) -> Any:
    """Formatted as in the shipped files: a list of sites or links has a line for each."""
    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update(value)
        return table
    if isinstance(value, list) and any(isinstance(item, Mapping | list) for item in value):
        rows = tomlkit.array()
        rows.extend(map(_as_toml_item, value))
        return rows.multiline(True)
    return value


class CheckedFile(NamedTuple):
    game: str
    player_counts: list[int]  # that it serves
    inventory: Inventory


def check_components(path: PathLike) -> CheckedFile:
    """What a valid file holds.

    Raises:
        DataError: It names the file and the place of every fault.
    """
    named = game_named_in(path)
    with errors_from(f"{path}: game"):
        ruleset = find_ruleset(named)
    parts = load_components(ruleset, path)
    components = parts.model_dump(mode="json")
    counts, refusal = [], None
    for count in ruleset.player_counts:
        try:
            load_game(ruleset.game_id(), components=components, num_players=count)
        except OptionError as error:
            refusal = error
        except DataError as error:
            raise DataError(f"{path}: {error}") from None
        else:
            counts.append(count)
    if not counts:
        raise DataError(f"{path}: {refusal}")
    take = ruleset.take_inventory
    inventory = take(parts, load_components(ruleset, None)) if take else Inventory()
    return CheckedFile(ruleset.game_id(), counts, inventory)

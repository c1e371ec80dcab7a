"""How settings refer to the user's own game or house rule: by a stamp, which holds its digest."""

from collections.abc import Callable, Mapping
from typing import Any

from future_energy_env.core.house_rules.rule import HOUSE_RULE, HouseRule
from future_energy_env.core.registry import game_from_stamp, game_named
from future_energy_env.core.user_rules.code import CodeText, load_code, names_code, stored_code

_GAME = "game"
_HOW = "--set house_rule=FILE.py:Class, or in game_options"


def _replaced(data: Any, change: Callable[[str, Any], Any]) -> Any:
    """Settings as data, with `change(key, value)` in place of each game and house rule."""
    if isinstance(data, list):
        return [_replaced(each, change) for each in data]
    if not isinstance(data, Mapping):
        return data
    found = {}
    for key, value in data.items():
        if str(key).lower() in (_GAME, HOUSE_RULE):
            found[key] = change(str(key).lower(), value)
        else:
            found[key] = value if key == "components" else _replaced(value, change)
    return found


def stamped(data: Any) -> Any:
    """With each rule that the user names loaded now, so that a later edit to it is noticed."""

    def stamp(key: str, value: Any) -> Any:
        if not names_code(value):
            return value
        if key == HOUSE_RULE:
            return load_code(value, HouseRule).stamp
        name: Any = game_named(value)
        return CodeText(f"{name.partition('@')[0]}@{name.code.digest}", name.code)

    return _replaced(data, stamp)


def unstamped(data: Any, changes: Mapping[str, Any]) -> Any:
    """A stored run's settings, with the code that `changes` name for each of its stamps.

    Raises:
        DataError: They name none, or an edited one.
    """
    named: list[Any] = []
    _replaced(changes, lambda _, value: named.extend([value] * names_code(value)))

    def with_code(key: str, value: Any) -> Any:
        if not names_code(value) and "@" not in str(value):
            return value
        if key == HOUSE_RULE:
            return stored_code(value, named, _HOW).stamp
        name, _, digest = str(value).partition("@")
        return game_from_stamp(name, digest, named)

    return stamped(_replaced(data, with_code))

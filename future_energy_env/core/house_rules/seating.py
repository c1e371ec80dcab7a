"""Turning what a game says of its seats into what it means for the players who sit in them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from future_energy_env.core.house_rules.position import HousePosition
from future_energy_env.core.picture import with_names
from future_energy_env.core.ruleset import Ruleset, seat_name

_T = TypeVar("_T")


def by_player(position: HousePosition, for_each_seat: Sequence[_T]) -> list[_T]:
    seat_of = position.players.index
    return [for_each_seat[seat_of(player)] for player in range(len(for_each_seat))]


def by_seat(position: HousePosition, for_each_player: Sequence[_T]) -> list[_T]:
    return [for_each_player[player] for player in position.players]


def seat_of(position: HousePosition, viewer: int | None) -> int | None:
    return None if viewer is None else position.players.index(viewer)


def renamed(position: HousePosition, text: str) -> str:
    """The text with each "player_0" and its like replaced by whoever sits in that seat."""
    return with_names(text, list(map(seat_name, position.players)))


def renumber(position: HousePosition, ruleset: Ruleset, data: dict[str, Any]) -> None:
    """Change a game's `visible_position`, in place, so that a bot finds itself under its number."""
    for key in ruleset.seat_keys:
        _change(data, key.split("."), lambda seat: None if seat is None else position.players[seat])
    for key in ruleset.keys_by_seat:
        _change(data, key.split("."), lambda values: by_player(position, values))


def _change(data: Any, path: Sequence[str], change: Callable[[Any], Any]) -> None:
    every = data if isinstance(data, dict) else range(len(data))
    for key in every if path[0] == "*" else path[:1]:
        if path[1:]:
            _change(data[key], path[1:], change)
        else:
            data[key] = change(data[key])

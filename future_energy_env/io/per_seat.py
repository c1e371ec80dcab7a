"""A starting amount: one number for all seats, or a list with one for each."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Discriminator, Field, Tag

from future_energy_env.io.errors import OptionError
from future_energy_env.io.schema import UNION_TAGS
from future_energy_env.io.shapes import Hint, shape_of

Number = TypeVar("Number")

_ONE, _MANY = UNION_TAGS

PerSeat = Annotated[
    Annotated[Number, Tag(_ONE)] | Annotated[list[Number], Field(min_length=1), Tag(_MANY)],
    Discriminator(lambda value: _MANY if isinstance(value, list | tuple) else _ONE),
    Hint(for_each_seat=True),
]


def of_seat(amount: int | list[int], seat: int) -> int:
    return amount[seat] if isinstance(amount, list) else amount


def amounts(amount: int | list[int]) -> list[int]:
    """The amounts as a list, for checking a limit that applies to every seat."""
    return amount if isinstance(amount, list) else [amount]


def per_seat_keys(schema: type[BaseModel]) -> list[tuple[str, str]]:
    """The schema's `PerSeat` fields, each as a table and a key, such as ("supply", "money")."""
    return [
        (table, key)
        for table, shape in shape_of(schema).fields.items()
        for key, inner in shape.fields.items()
        if inner.for_each_seat
    ]


def for_each_seat(key: str, amount: Any, seats: int) -> list[Any]:
    """The amount as a list with an entry for each seat."""
    listed = list(amount) if isinstance(amount, list | tuple) else [amount] * seats
    if len(listed) != seats:
        raise OptionError(
            f"{key}: a list of {len(listed)} for {seats} player(s); "
            "give a number for each seat, or one without brackets for all"
        )
    return listed

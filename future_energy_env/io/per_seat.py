"""A starting amount: one number for all seats, or a list with one for each."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Discriminator, Field, Tag

from future_energy_env.io.errors import OptionError
from future_energy_env.io.schema import UNNAMED_PARTS
from future_energy_env.io.shapes import Hint, shape_of

Number = TypeVar("Number")

_ONE, _MANY = UNNAMED_PARTS

PerSeat = Annotated[
    Annotated[Number, Tag(_ONE)] | Annotated[list[Number], Field(min_length=1), Tag(_MANY)],
    Discriminator(lambda value: _MANY if isinstance(value, list | tuple) else _ONE),
    Hint(for_each_seat=True),
]


def of_seat(amount: int | list[int], seat: int) -> int:
    return amount[seat] if isinstance(amount, list) else amount


def amounts(amount: int | list[int]) -> list[int]:
    """Those that occur, for a limit that holds for every seat."""
    return amount if isinstance(amount, list) else [amount]


def per_seat_keys(schema: type[BaseModel]) -> list[tuple[str, str]]:
    """Each by its table and its key."""
    return [
        (table, key)
        for table, shape in shape_of(schema).fields.items()
        for key, inner in shape.fields.items()
        if inner.for_each_seat
    ]


def for_each_seat(key: str, amount: Any, seats: int) -> list[Any]:
    listed = list(amount) if isinstance(amount, list | tuple) else [amount] * seats
    if len(listed) != seats:
        raise OptionError(
            f"{key}: a list of {len(listed)} for {seats} player(s); "
            "give a number for each seat, or one without brackets for all"
        )
    return listed

"""Checks for the numbers that callers hand in, since compiled code makes none."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.core.input.errors import IllegalActionError, OptionError


def as_whole(value: Any) -> int | None:
    """The value as an int if it is an integer of any kind. True and 2.0 are not."""
    try:
        return None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        return None


def check_whole(name: str, value: Any, least: int, most: int) -> int:
    number = as_whole(value)
    if number is None or not least <= number <= most:
        raise OptionError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return number


def check_action(action: Any, num_actions: int) -> int:
    number = as_whole(action)
    if number is None or not 0 <= number < num_actions:
        raise IllegalActionError(
            f"an action must be a whole number from 0 to {num_actions - 1}, not {action!r:.60}"
        )
    return number


def check_actions(actions: Any, size: int) -> NDArray[np.int64]:
    """One integer for each of `size` games. Whether they are legal is for the caller to test."""
    try:
        array = np.asarray(actions)
    except ValueError as error:
        raise IllegalActionError(f"actions must be {size} whole numbers: {error}") from None
    if array.shape != (size,) or array.dtype.kind not in "iu":
        raise IllegalActionError(
            f"actions must be {size} whole numbers, one for each game, "
            f"not an array of shape {array.shape} and type {array.dtype}"
        )
    return np.array(array, dtype=np.int64)

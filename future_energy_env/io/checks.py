"""Checks of callers' numbers and arrays. Compiled code has no bounds checks of its own."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.io.errors import IllegalActionError, OptionError

Numbers = NDArray[np.int64]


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
    except (ValueError, TypeError) as error:
        raise IllegalActionError(f"actions must be {size} whole numbers: {error}") from None
    if array.shape != (size,) or (size and array.dtype.kind not in "iu"):
        raise IllegalActionError(
            f"actions must be {size} whole numbers, one for each game, "
            f"not an array of shape {array.shape} and type {array.dtype}"
        )
    if array.dtype == np.uint64:  # its largest value would otherwise wrap round to -1
        array = np.minimum(array, np.uint64(2**63 - 1))
    return np.array(array, dtype=np.int64)


def is_single(value: Any) -> bool:
    """Whether it is meant as one value rather than a list of them."""
    return not isinstance(value, list | tuple | range) and not getattr(value, "ndim", 0)


def check_numbers(
    name: str, values: Any, least: int, most: int, size: int | None = None
) -> Numbers:
    """A list of whole numbers as a new array. A single number counts as a list of one."""
    wanted = f"{name} must be {'a list of' if size is None else size} whole numbers"
    try:
        array = np.atleast_1d(values)
    except (ValueError, TypeError) as error:
        raise OptionError(f"{wanted}: {error}") from None
    if array.ndim != 1 or size not in (None, len(array)):
        raise OptionError(f"{wanted}, not an array of shape {array.shape}")
    if len(array) and array.dtype.kind not in "iu":
        hint = "; np.flatnonzero turns a mask into numbers" if array.dtype == bool else ""
        raise OptionError(f"{wanted} from {least} to {most}, not of type {array.dtype}{hint}")
    for extreme in (int(array.min()), int(array.max())) if len(array) else ():
        if not least <= extreme <= most:
            raise OptionError(f"{wanted} from {least} to {most}, not {extreme}")
    return np.array(array, dtype=np.int64)


def check_out(out: Any, shape: tuple[int, ...], dtype: type[np.generic]) -> Any:
    """An array that compiled code may fill: `out`, or a new one for None."""
    if out is None:
        return np.empty(shape, dtype)
    if type(out) is not np.ndarray and not isinstance(out, np.memmap):
        found = f"a {type(out).__name__}"
    elif out.shape != shape or out.dtype != dtype:
        found = f"of shape {out.shape} and type {out.dtype}"
    elif not out.flags.carray:
        found = "a read-only or non-contiguous one"
    else:
        return out
    raise OptionError(
        f"out must be a writable C-contiguous array of shape {shape} and type "
        f"{np.dtype(dtype)}, not {found}"
    )

"""The decisions that wait to be learnt from, in arrays that are used again for each update."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Columns = dict[str, NDArray[Any]]

_HEADROOM = 1.3


class Samples:
    """A queue. A column comes into being when it is first written."""

    def __init__(self, expected: int = 0) -> None:
        self._columns: Columns = {}
        self._capacity, self.size = int(_HEADROOM * expected), 0

    def extend(self, count: int) -> slice:
        """Make room for that many more, and say where."""
        added = slice(self.size, self.size + count)
        if added.stop > self._capacity:
            self._capacity, old, self._columns = int(_HEADROOM * added.stop), self.first(), {}
            self.write(slice(self.size), old)
        self.size = added.stop
        return added

    def write(self, places: slice, columns: Mapping[str, NDArray[Any]]) -> None:
        for name, values in columns.items():
            if name not in self._columns:
                self._columns[name] = np.empty((self._capacity, *values.shape[1:]), values.dtype)
            self._columns[name][places] = values

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name]

    def first(self, count: int | None = None) -> Columns:
        """Not copies. By default all that there are."""
        count = self.size if count is None else count
        return {name: column[:count] for name, column in self._columns.items()}

    def drop(self, count: int) -> None:
        for column in self._columns.values():
            column[: self.size - count] = column[count : self.size]
        self.size -= count

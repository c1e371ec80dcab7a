"""Random draws for generated components."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


class Chance:
    """Built on `random()` alone, the one draw that Python promises to keep in later versions."""

    def __init__(self, seed: int) -> None:
        self._next = random.Random(seed).random

    def between(self, least: float, most: float) -> float:
        return least + (most - least) * self._next()

    def whole(self, least: int, most: int) -> int:
        return least + int((most - least + 1) * self._next())

    def one_of(self, items: Sequence[Item]) -> Item:
        return items[self.whole(0, len(items) - 1)]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self._next())

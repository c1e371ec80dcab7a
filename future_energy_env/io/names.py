"""Telling apart players that were given the same name: "Ada", "Ada #2", "Ada #3"."""

import itertools
import re
from collections.abc import Container, Iterator


def numbered(name: str) -> Iterator[str]:
    """The name itself, and then with each number from 2."""
    yield name
    yield from (f"{name} #{number}" for number in itertools.count(2))


def unused_name(name: str, taken: Container[str]) -> str:
    return next(each for each in numbered(name) if each not in taken)


def without_number(name: str) -> str:
    return re.sub(r" #\d+$", "", name)

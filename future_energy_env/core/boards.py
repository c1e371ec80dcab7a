"""Helpers for a game whose board is a graph: checking its links, and generating new boards.

Sites are given by number, and their positions in a picture as complex numbers, x + yj.
"""

import random
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from future_energy_env.io.schema import require

Item = TypeVar("Item")
Link = tuple[int, int]


def check_links(links: Iterable[Link], names: Sequence[str], place: str, site: str) -> None:
    """Refuse a loop or a doubled link. `site` is the game's word for one, such as "city"."""
    seen: set[Link] = set()
    for number, (first, second) in enumerate(links):
        where, link = f"{place}.{number}", f"{names[first]}-{names[second]}"
        require(first != second, where, f"{link} joins a {site} to itself")
        require((first, second) not in seen, where, f"{link} is a duplicate")
        seen |= {(first, second), (second, first)}


def neighbours_among(sites: Iterable[int], links: Iterable[Link]) -> dict[int, set[int]]:
    """The adjacency sets of the subgraph that has only these sites."""
    around: dict[int, set[int]] = {site: set() for site in sites}
    for first, second in links:
        if first in around and second in around:
            around[first].add(second)
            around[second].add(first)
    return around


def distances(neighbours: Mapping[int, set[int]], sources: set[int]) -> dict[int, int]:
    """Breadth-first search: the fewest links from any source to each reachable site."""
    found: dict[int, int] = {}
    frontier, links = sources, 0
    while frontier:
        found |= dict.fromkeys(frontier, links)
        frontier = {there for here in frontier for there in neighbours[here]} - found.keys()
        links += 1
    return found


def is_connected(sites: Iterable[int], links: Iterable[Link]) -> bool:
    """Whether the subgraph that has only these sites is connected."""
    around = neighbours_among(sites, links)
    return len(distances(around, set(list(around)[:1]))) == len(around)


def distance_to_link(point: complex, start: complex, end: complex) -> float:
    """The distance from a point to the line segment between `start` and `end`."""
    along = min(1.0, max(0.0, ((point - start) / (end - start)).real))
    return abs(point - start - along * (end - start))


def cross(a: complex, b: complex, c: complex, d: complex) -> bool:
    """Whether the segments a-b and c-d cross. Sharing an end does not count."""
    first, second = (b - a).conjugate(), (d - c).conjugate()
    return (first * (c - a)).imag * (first * (d - a)).imag < 0 and (second * (a - c)).imag * (
        second * (b - c)
    ).imag < 0


def clear_links(points: Sequence[complex], wanted: Iterable[Link], gap: float) -> list[Link]:
    """Those wanted links that cross no earlier one and keep `gap` away from all other sites."""
    kept: list[tuple[Link, complex, float]] = []
    for first, second in wanted:
        a, b = points[first], points[second]
        middle, half = (a + b) / 2, abs(a - b) / 2
        near_points = (p for p in points if abs(p - middle) < half + gap and p not in (a, b))
        near_links = (link for link, centre, reach in kept if abs(centre - middle) < half + reach)
        if not any(distance_to_link(point, a, b) < gap for point in near_points) and not any(
            cross(a, b, points[c], points[d]) for c, d in near_links
        ):
            kept.append(((first, second), middle, half))
    return [link for link, _, _ in kept]


class StableRandom:
    """Random draws that stay the same in every Python version, so a seed keeps its board.

    Python promises that only for `random()`, so all draws are built on it.
    """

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

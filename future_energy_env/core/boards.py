"""Helpers for a game whose board is a graph: checking its links, and generating new boards.

Sites are given by number, and their positions in a picture as complex numbers, x + yj.
"""

import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from future_energy_env.io.schema import MAX_COORDINATE, Names, fold, refuse

Item = TypeVar("Item")
Link = tuple[int, int]

_LAYOUT_SIZE = 400  # half the width of a board that has no coordinates of its own


def link_faults(
    links: Iterable[Sequence[Any]], sites: Names[int], place: str, noun: str
) -> Iterator[str]:
    """Unknown ends, loops and doubled links. `noun` is the game's word for a site."""
    seen: set[frozenset[str]] = set()
    for number, (first, second, *_) in enumerate(links):
        where, ends = f"{place}.{number}", frozenset(map(fold, (first, second)))
        yield from (fault for end in (first, second) for fault in sites.faults(end, where))
        if len(ends) == 1:
            yield f"{where}: {first}-{second} joins a {noun} to itself"
        elif ends in seen:
            yield f"{where}: {first}-{second} is a duplicate"
        seen.add(ends)


def place_sites(sites: Mapping[str, Any], links: Iterable[Link]) -> None:
    """Fill in `x` and `y` for each site that lacks them. The keys are for errors.

    A whole board gets the layout of Kamada and Kawai (1989). Sites among placed ones get that of
    Fruchterman and Reingold (1991), which can leave the others where they are.
    """
    listed = list(sites.values())
    refuse(
        f"{key}: give both x and y, or neither"
        for key, site in sites.items()
        if math.isnan(site.x) != math.isnan(site.y)
    )
    placed = {n: (site.x, site.y) for n, site in enumerate(listed) if not math.isnan(site.x)}
    if len(placed) == len(listed):
        return
    import networkx  # slow to import

    graph = networkx.empty_graph(len(listed))
    graph.add_edges_from(links)
    known = np.array([*placed.values()]).reshape(-1, 2)
    if len(placed) > 1 and (size := np.ptp(known, axis=0).max()):
        # The library's steps suit a unit square.
        start = dict(zip(placed, (known - known.min(axis=0)) / size, strict=True))
        found = networkx.spring_layout(graph, 0.4 / math.sqrt(len(listed)), start, placed, seed=0)
        points = {site: at * size + known.min(axis=0) for site, at in found.items()}
    else:
        found = networkx.kamada_kawai_layout(graph, scale=_LAYOUT_SIZE)
        points, placed = {site: at + _LAYOUT_SIZE for site, at in found.items()}, {}
    for number in points.keys() - placed.keys():
        x, y = np.clip(points[number], -MAX_COORDINATE, MAX_COORDINATE).round(1).tolist()
        vars(listed[number]).update(x=x, y=y)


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

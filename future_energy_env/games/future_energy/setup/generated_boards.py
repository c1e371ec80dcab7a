"""Generating a random stand-in board: positions, then links, regions, closed sites and names.

A position is a complex number, x + yj.
"""

import cmath
import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from future_energy_env.core.boards import (
    Link,
    StableRandom,
    clear_links,
    cross,
    is_connected,
    neighbours_among,
)
from future_energy_env.games.future_energy.engine.terms import START

_START_LINKS = 8
_LINKS_A_SITE = (1.85, 2.15)
_COMPASS = ("East", "Southeast", "South", "Southwest", "West", "Northwest", "North", "Northeast")

# In the file's units, on a sheet of 1000 by 800. These leave room for tiles, lines and names.
_CORNERS = (45 + 45j, 955 + 755j)
_CLOSEST_SITES = 98
_LONGEST_LINK = 200
_CLEARANCE = 48  # between a link and the sites that it passes

_PLACING_TRIES = 4000
_DIVIDING_TRIES = 30
_NAME_ROWS = 6


def draw_board(shipped: dict[str, Any], rng: StableRandom) -> dict[str, Any]:
    """A board with as many sites, regions and closed sites as the shipped one."""
    count, num_regions = len(shipped["sites"]), len(shipped["regions"])
    closed_each = sum(site["closed"] for site in shipped["sites"]) // num_regions
    while True:
        if not (places := _scatter(count, rng)):
            continue
        links = _all_links(places, rng)
        for _ in range(_DIVIDING_TRIES):
            regions = _divide(places, links, num_regions, rng)
            closed = _close(places, links, regions, closed_each, rng) if regions else set()
            if regions and len(closed) == closed_each * num_regions:
                wanted = round(count * rng.between(*_LINKS_A_SITE))
                if kept := _thin(links, regions, closed, wanted, rng):
                    return _named(shipped, places, kept, regions, closed)
                break


def _scatter(count: int, rng: StableRandom) -> list[complex] | None:
    """Place the start, a ring of sites around it, and the rest between a few seas; or None."""
    low, high = _CORNERS

    def anywhere() -> complex:
        return complex(rng.between(low.real, high.real), rng.between(low.imag, high.imag))

    def beside(place: complex, least: float, most: float, turn: float) -> complex:
        spot = place + cmath.rect(rng.between(least, most), math.tau * turn)
        return complex(round(spot.real), round(spot.imag))

    start, turn = beside((low + high) / 2, 0, 110, rng.between(0, 1)), rng.between(0, 1)
    ring = [
        beside(start, 130, 160, turn + (spoke + rng.between(-0.1, 0.1)) / _START_LINKS)
        for spoke in range(_START_LINKS)
    ]
    if any(abs(a - b) < _CLOSEST_SITES for a, b in combinations(ring, 2)):
        return None
    seas = [(anywhere(), rng.between(70, 150)) for _ in range(rng.whole(1, 4))]
    places = [start, *ring]
    for _ in range(_PLACING_TRIES):
        spot = beside(rng.one_of(places), _CLOSEST_SITES, 135, rng.between(0, 1))
        if (
            low.real <= spot.real <= high.real
            and low.imag <= spot.imag <= high.imag
            and all(abs(spot - place) >= _CLOSEST_SITES for place in places)
            and all(abs(spot - sea) >= radius for sea, radius in seas)
            and sum(abs(spot - place) < 0.85 * _LONGEST_LINK for place in places) >= 2
        ):
            places.append(spot)
            if len(places) > count:
                return places
    return None


def _all_links(places: Sequence[complex], rng: StableRandom) -> list[Link]:
    """As many links as fit without crossing: the start's first, then the shortest, roughly."""
    lengths = {
        (first, second): abs(places[first] - places[second]) * rng.between(1, 1.3)
        for first, second in combinations(range(1, len(places)), 2)
        if abs(places[first] - places[second]) <= _LONGEST_LINK
    }
    spokes = [(START, site) for site in range(1, _START_LINKS + 1)]
    return clear_links(places, [*spokes, *sorted(lengths, key=lengths.__getitem__)], _CLEARANCE)


def _divide(
    places: Sequence[complex], links: list[Link], count: int, rng: StableRandom
) -> list[list[int]] | None:
    """Split the sites into equal, connected regions, each grown from the edge of what is left."""
    left = list(range(1, len(places)))
    around, size, regions = neighbours_among(left, links), len(left) // count, []
    while left:
        heading = cmath.rect(1, rng.between(0, math.tau))
        region = [max(left, key=lambda site: (places[site] * heading).real)]
        left.remove(region[0])
        while len(region) < size:
            centre = sum(places[site] for site in [region[0], *region]) / (len(region) + 1)
            if not (beside := [site for site in left if not around[site].isdisjoint(region)]):
                return None
            region.append(min(beside, key=lambda site: abs(places[site] - centre)))
            left.remove(region[-1])
        regions.append(sorted(region))
    return regions


def _close(
    places: Sequence[complex],
    links: list[Link],
    regions: list[list[int]],
    each: int,
    rng: StableRandom,
) -> set[int]:
    """Choose up to `each` sites on each region's rim whose closing leaves the board playable."""

    def is_on_rim(site: int) -> bool:
        outside = places[site] + 9 * (places[site] - places[START])
        return not any(cross(places[site], outside, places[a], places[b]) for a, b in links)

    closed: set[int] = set()
    for number, region in enumerate(regions, 1):
        for site in rng.shuffled(region):
            if (
                len(closed) < each * number
                and site > _START_LINKS
                and is_on_rim(site)
                and _is_well_connected(links, regions, closed | {site})
            ):
                closed.add(site)
        if len(closed) < each * number:
            break
    return closed


def _is_well_connected(links: list[Link], regions: list[list[int]], closed: set[int]) -> bool:
    """Whether the open board and each of its regions are connected, with no dead end."""
    parts = [[site for site in region if site not in closed] for region in regions]
    sites = [START, *(site for part in parts for site in part)]
    ends = Counter(end for link in links if closed.isdisjoint(link) for end in link)
    return all(ends[site] >= 2 for site in sites) and all(
        is_connected(part, links) for part in (*parts, sites)
    )


def _thin(
    links: list[Link], regions: list[list[int]], closed: set[int], wanted: int, rng: StableRandom
) -> list[Link] | None:
    """Remove random links until `wanted` are left. None if the board would become unplayable."""

    def is_playable(kept: list[Link]) -> bool:
        return _is_well_connected(kept, regions, set()) and (
            not closed or _is_well_connected(kept, regions, closed)
        )

    if not is_playable(links):
        return None
    for spare in rng.shuffled(link for link in links if START not in link):
        if len(links) > wanted and is_playable(rest := [link for link in links if link != spare]):
            links = rest
    return links if len(links) == wanted else None


def _named(
    shipped: dict[str, Any],
    places: Sequence[complex],
    links: list[Link],
    regions: list[list[int]],
    closed: set[int],
) -> dict[str, Any]:
    """The board as component data.

    Each site gets the name of the shipped site in about the same place, and each region is named
    for its compass direction.
    """
    known = _reading_order([complex(site["x"], site["y"]) for site in shipped["sites"]])
    names = {START: shipped["start"]["name"]}
    for site, namesake in zip(_reading_order(places[1:]), known, strict=True):
        names[site + 1] = shipped["sites"][namesake]["name"]

    centre, titles = sum(places) / len(places), list[str]()
    for region in regions:
        bearing = sum(places[site] - centre for site in region)
        fit = {
            title: (bearing * cmath.rect(1, -math.tau * point / len(_COMPASS))).real
            for point, title in enumerate(_COMPASS)
            if title not in titles
        }
        titles.append(max(fit, key=fit.__getitem__))

    def space(site: int, **more: Any) -> dict[str, Any]:
        place = {"x": int(places[site].real), "y": int(places[site].imag)}
        return {"name": names[site], **more, **place} | ({"closed": True} if site in closed else {})

    row = [START, *(site for region in regions for site in region)]
    ends = sorted(sorted(map(row.index, link)) for link in links)
    return {
        "start": space(START),
        "regions": titles,
        "sites": [
            space(site, region=title)
            for title, region in zip(titles, regions, strict=True)
            for site in region
        ],
        "links": [[names[row[first]], names[row[second]]] for first, second in ends],
    }


def _reading_order(places: Sequence[complex]) -> list[int]:
    down = sorted(range(len(places)), key=lambda site: places[site].imag)
    return sorted(down, key=lambda s: (down.index(s) * _NAME_ROWS // len(down), places[s].real))

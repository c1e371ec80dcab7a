"""Checking and walking the maps in component files. Sites are given by number."""

from collections.abc import Iterable, Mapping, Sequence

from future_energy_env.io.schema import require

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
    """For each of these sites, those of them that are next to it."""
    around: dict[int, set[int]] = {site: set() for site in sites}
    for first, second in links:
        if first in around and second in around:
            around[first].add(second)
            around[second].add(first)
    return around


def distances(neighbours: Mapping[int, set[int]], sources: set[int]) -> dict[int, int]:
    """The fewest links from any source to each site that can be reached."""
    found: dict[int, int] = {}
    frontier, links = sources, 0
    while frontier:
        found |= dict.fromkeys(frontier, links)
        frontier = {there for here in frontier for there in neighbours[here]} - found.keys()
        links += 1
    return found


def is_connected(sites: Iterable[int], links: Iterable[Link]) -> bool:
    """Whether these sites are all joined by links among them."""
    around = neighbours_among(sites, links)
    return len(distances(around, set(list(around)[:1]))) == len(around)

"""`Inventory`: what a component file holds, for `components check` and `components draw`.

A game makes one in its `setup/inventory.py`. The helpers here point out what looks like a slip.
"""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from future_energy_env.core.boards import Link, distances, neighbours_among
from future_energy_env.io.errors import listing
from future_energy_env.io.schema import differences, show_value

_LONG_LINK = 3.5  # times the median length


class MapSite(NamedTuple):
    name: str
    x: float
    y: float
    region: str = ""
    note: str = ""  # a few letters, drawn on the site


@dataclass(frozen=True)
class SiteMap:
    """A board as a graph. `noun` is the game's word for a site."""

    title: str
    noun: str
    sites: Sequence[MapSite]
    links: Sequence[Link]
    link_labels: Sequence[str] = ()
    key: str = ""  # what the sites' notes and the links' labels mean

    def region_sizes(self) -> Counter[str]:
        return Counter(site.region for site in self.sites if site.region)

    def slips(self) -> Iterator[tuple[int, str]]:
        """Each site that looks wrongly entered, with the reason."""
        around = neighbours_among(range(len(self.sites)), self.links)
        for region in self.region_sizes():
            members = [n for n, site in enumerate(self.sites) if site.region == region]
            within = neighbours_among(members, self.links)
            heartland = max((distances(within, {site}) for site in members), key=len)
            for site in (site for site in members if site not in heartland):
                beside = listing(sorted({self.sites[n].region for n in around[site]} - {""}))
                yield site, f"is cut off from the rest of {region}; its neighbours are in {beside}"
        spots: dict[tuple[float, float], str] = {}
        for number, (name, x, y, *_) in enumerate(self.sites):
            if (other := spots.setdefault((x, y), name)) != name:
                yield number, f"lies on the same spot as {other}"
        lengths = [math.dist(self.sites[a][1:3], self.sites[b][1:3]) for a, b in self.links]
        for (first, second), length in zip(self.links, lengths, strict=True):
            if length > _LONG_LINK * statistics.median(lengths):
                yield first, f"has a link across the board, to {self.sites[second].name}"

    def remarks(self) -> Iterator[str]:
        for site, reason in self.slips():
            yield f"On {self.title}, {self.sites[site].name} {reason}."
        sizes = self.region_sizes()
        if len(set(sizes.values())) > 1:
            told = listing(f"{region} {size}" for region, size in sizes.items())
            yield (
                f"On {self.title}, the regions differ in size: {told}. "
                f"Is a {self.noun} missing, or in the wrong one?"
            )


@dataclass(frozen=True)
class Inventory:
    counts: Sequence[str] = ()  # such as "24 contracts"
    remarks: Sequence[str] = ()  # sentences on what contradicts the rulebook or looks like a slip
    maps: Sequence[SiteMap] = ()
    # By kind, each card's name and a line on what it shows.
    cards: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


def against_rulebook(what: str, found: int, printed: int) -> Iterator[str]:
    if found != printed:
        yield f"The number of {what} is {found}, but the rulebook has {printed}."


def changed_from_print(
    own: Mapping[str, Any], shipped: Mapping[str, Any], printed: Sequence[str]
) -> Iterator[str]:
    """A remark for each value under the `printed` dotted keys that is not the shipped one."""
    for key, usual, value in differences(shipped, own):
        if f"{key}.".startswith(tuple(f"{table}." for table in printed)):
            found, wanted = ("none" if v is None else show_value(v) for v in (value, usual))
            yield f"{key} is {found:.80}, but the published game has {wanted:.80}."
